import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Damages real classes at random. For each number on standard input, prints a line of the number, a
 * verdict and the error's message. The damage follows from the number and the JDK alone.
 *
 * <p>With the argument "by-method", the verdict is a list: one for each method, alone in the class.
 * With "save", each class is also written to a file.
 */
public class Damaged {
    static final List<String> MODULES = List.of("java.xml", "jdk.compiler", "jdk.jshell");
    static final Path ASM = Path.of("/usr/share/java/asm.jar");
    static final int LARGEST_CLASS = 20_000;
    static final int[] OLD_VERSIONS = {45, 48, 49, 49, 50, 50, 51, 52};

    static final Map<String, Path> FILES = new TreeMap<>();
    static final Map<String, byte[]> CONTENTS = new HashMap<>();

    public static void main(String[] arguments) throws IOException {
        for (String module : MODULES)
            addClasses(FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules", module));
        addClasses(FileSystems.newFileSystem(ASM).getPath("/"));
        List<String> names = new ArrayList<>(FILES.keySet());

        List<String> modes = List.of(arguments);
        BufferedReader numbers = new BufferedReader(new InputStreamReader(System.in));
        for (String number; (number = numbers.readLine()) != null; ) {
            SplittableRandom dice = new SplittableRandom(Long.parseLong(number));
            String name;
            do name = names.get(dice.nextInt(names.size()));
            while (original(name).length > LARGEST_CLASS);
            Damage damage = new Damage(original(name), dice);
            byte[] damaged = damage.apply();
            if (modes.contains("save")) Files.write(Path.of(number + ".class"), damaged);
            System.out.println(number + "\t"
                    + (modes.contains("by-method") ? judgeEach(name, damage) : judge(name, damaged)));
        }
    }

    static void addClasses(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            files.forEach(file -> {
                String path = root.relativize(file).toString();
                if (path.endsWith(".class") && path.contains("/"))
                    FILES.put(path.substring(0, path.lastIndexOf('.')).replace('/', '.'), file);
            });
        }
    }

    static byte[] original(String name) throws IOException {
        if (!CONTENTS.containsKey(name)) CONTENTS.put(name, Files.readAllBytes(FILES.get(name)));
        return CONTENTS.get(name);
    }

    static String judge(String name, byte[] damaged) {
        Class<?> defined;
        try {
            defined = new Loader().define(name, damaged);
            defined.getFields(); // Links the class, and runs none of it.
        } catch (LinkageError | SecurityException error) {
            String message = String.valueOf(error.getMessage()).replaceAll("[^ -~]+", " ");
            return error.getClass().getSimpleName() + "\t" + message;
        }
        return "accepted\t" + reflectOn(defined);
    }

    static String judgeEach(String name, Damage damage) {
        List<String> verdicts = new ArrayList<>();
        for (Damage.Range method : damage.methods)
            verdicts.add(judge(name, damage.withOnly(method)).split("\t")[0]);
        return verdicts + "\t";
    }

    /** Has the VM read the parts that linking leaves alone. */
    static String reflectOn(Class<?> defined) {
        try {
            for (var method : defined.getDeclaredMethods()) method.getParameters();
            defined.getDeclaredConstructors();
            defined.getDeclaredFields();
            defined.getRecordComponents();
            defined.getPermittedSubclasses();
            defined.getNestHost();
            defined.getEnclosingClass();
            defined.getDeclaredAnnotations();
            return "";
        } catch (RuntimeException | Error error) {
            return "reflection: " + error.getClass().getSimpleName();
        }
    }

    /** Has its own copy of every class, so that the damaged one is among its package's others. */
    static class Loader extends ClassLoader {
        Class<?> define(String name, byte[] file) {
            return defineClass(name, file, 0, file.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!FILES.containsKey(name)) return super.loadClass(name, resolve);
            try {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : define(name, original(name));
            } catch (IOException failure) {
                throw new ClassNotFoundException(name, failure);
            }
        }
    }

    /** Most of a class file is text, so the damage is aimed at each kind of part in turn. */
    static class Damage {
        record Range(int start, int size) {}

        final SplittableRandom dice;
        final ByteBuffer file;
        final Map<Integer, String> texts = new HashMap<>();
        final List<Range> entries = new ArrayList<>(), code = new ArrayList<>();
        final List<Range> frames = new ArrayList<>(), framing = new ArrayList<>();
        final List<Range> methods = new ArrayList<>();
        int poolCount;

        Damage(byte[] original, SplittableRandom dice) {
            this.dice = dice;
            file = ByteBuffer.wrap(original.clone());
            readPool();
            mark(framing, 8);
            mark(framing, 2 * Short.toUnsignedInt(file.getShort(file.position() - 2)));
            readMembers(new ArrayList<>());
            readMembers(methods);
            readAttributes();
        }

        void readMembers(List<Range> members) {
            for (int count = u2(); count > 0; count--) {
                int start = file.position();
                mark(framing, 6);
                readAttributes();
                members.add(new Range(start, file.position() - start));
            }
        }

        int u2() {
            return Short.toUnsignedInt(file.getShort());
        }

        void mark(List<Range> ranges, int size) {
            if (size > 0) ranges.add(new Range(file.position(), size));
            file.position(file.position() + size);
        }

        void readPool() {
            poolCount = Short.toUnsignedInt(file.position(8).getShort());
            for (int index = 1; index < poolCount; index++) {
                int tag = file.get(file.position());
                if (tag == 1) {
                    byte[] text = new byte[Short.toUnsignedInt(file.getShort(file.position() + 1))];
                    file.position(file.position() + 3).get(text);
                    texts.put(index, new String(text, StandardCharsets.UTF_8));
                    continue;
                }
                mark(entries, switch (tag) {
                    case 7, 8, 16 -> 3;
                    case 15 -> 4;
                    case 5, 6 -> 9;
                    default -> 5;
                });
                if (tag == 5 || tag == 6) index++;
            }
        }

        void readAttributes() {
            for (int count = u2(); count > 0; count--) {
                String name = texts.get(u2());
                int size = file.getInt();
                if (!name.equals("Code")) {
                    mark(name.equals("StackMapTable") ? frames : framing, size);
                    continue;
                }
                mark(framing, 4);
                mark(code, file.getInt());
                mark(frames, 8 * u2());
                readAttributes();
            }
        }

        byte[] apply() {
            if (dice.nextInt(4) == 0)
                file.putShort(6, (short) OLD_VERSIONS[dice.nextInt(OLD_VERSIONS.length)]);
            do change(choosePlace());
            while (dice.nextInt(4) == 0);
            int size = file.limit();
            return Arrays.copyOf(file.array(), dice.nextInt(100) > 0 ? size : dice.nextInt(size + 9));
        }

        byte[] withOnly(Range method) {
            Range last = methods.get(methods.size() - 1);
            int end = last.start + last.size;
            ByteBuffer part = ByteBuffer.allocate(file.limit());
            part.put(file.array(), 0, methods.get(0).start - 2).putShort((short) 1);
            part.put(file.array(), method.start, method.size);
            part.put(file.array(), end, file.limit() - end);
            return Arrays.copyOf(part.array(), part.position());
        }

        int choosePlace() {
            List<Range> whole = List.of(new Range(0, file.limit()));
            List<List<Range>> kinds = List.of(whole, whole, entries, framing, frames, code, code);
            List<Range> ranges = kinds.get(dice.nextInt(kinds.size()));
            Range range = ranges.isEmpty() ? whole.get(0) : ranges.get(dice.nextInt(ranges.size()));
            return range.start + dice.nextInt(range.size);
        }

        void change(int place) {
            switch (dice.nextInt(6)) {
                case 0 -> file.put(place, (byte) (file.get(place) ^ 1 << dice.nextInt(8)));
                case 1 -> file.put(place, (byte) (file.get(place) + (dice.nextBoolean() ? 1 : -1)));
                case 2 -> file.put(place, (byte) 0);
                case 3 -> file.put(place, file.get(choosePlace()));
                case 4 -> file.putShort(Math.max(place - 1, 0), (short) dice.nextInt(poolCount));
                default -> file.put(place, (byte) dice.nextInt(256));
            }
        }
    }
}

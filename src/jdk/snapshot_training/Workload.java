import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.PushbackReader;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.ref.SoftReference;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.text.MessageFormat;
import java.text.SimpleDateFormat;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Random;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;

/**
 * General use of the class library, which {@code ibrik prepare} runs to learn the classes and the
 * hot methods that most programs share. Unlike {@link Training}, it leaves no object behind, so it
 * may do anything. Its argument is the jar that it is in.
 */
public class Workload {
    private static final int ROUNDS = 60;

    @Retention(RetentionPolicy.RUNTIME)
    @interface Label {
        String value();
    }

    private record Word(String text, int count, double share) { }

    private final Random random = new Random(1);
    private final Path jar;
    private final Path folder;
    private final PrintStream out = System.out;
    private final List<String> words = new ArrayList<>();

    private Workload(Path jar, Path folder) {
        this.jar = jar;
        this.folder = folder;
    }

    public static void main(String[] args) throws Throwable {
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        Path folder = Files.createTempDirectory("ibrik-prepare");
        try {
            for (int round = 0; round < ROUNDS; round++) {
                new Workload(Path.of(args[0]), folder).run();
            }
        } finally {
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
            }
        }
    }

    private void run() throws Throwable {
        Training.main(null);
        inventWords();
        maps();
        sequences();
        streams();
        text();
        formats();
        byteStreams();
        files();
        archives();
        classLoading();
        reflection();
        threads();
        if (ModuleLayer.boot().findModule("java.xml").isPresent()) {
            Markup.parse(words);
        }
        if (ModuleLayer.boot().findModule("java.logging").isPresent()) {
            Logger.getLogger("work").fine(words.get(0));
        }
    }

    private void inventWords() {
        for (int i = 0; i < 300; i++) {
            StringBuilder word = new StringBuilder();
            for (int length = 2 + random.nextInt(i % 7 == 0 ? 40 : 6); length > 0; length--) {
                word.append((char) ((length % 5 == 0 ? 'A' : 'a') + random.nextInt(26)));
            }
            words.add(i % 3 == 0 ? word.append('.').append(i).toString() : word.toString());
        }
    }

    private void maps() {
        List<Map<Object, Integer>> maps = List.of(new HashMap<>(), new LinkedHashMap<>(),
                new ConcurrentHashMap<>(), new WeakHashMap<>(), new IdentityHashMap<>(),
                new Hashtable<>());
        for (Map<Object, Integer> map : maps) {
            for (String word : words) {
                for (Object key : List.of(word, word.length(), List.of(word), new Word(word, 1, 1))) {
                    map.putIfAbsent(key, 1);
                    map.put(key, map.get(key) + map.getOrDefault(word.trim(), 0) % 2);
                    map.computeIfAbsent(key, Object::hashCode);
                    if (map.containsKey(word.length() + 1)) {
                        map.remove(key);
                    }
                }
            }
            map.entrySet().removeIf(entry -> entry.getValue() > 1);
            out.println(Map.copyOf(new HashMap<>(map)).size() + new ArrayList<>(map.values()).size());
        }
        Map<String, Integer> sorted = new TreeMap<>();
        words.forEach(word -> sorted.merge(word, 1, Integer::sum));
        out.println(sorted);
    }

    private void sequences() {
        List<Collection<String>> collections = List.of(new ArrayList<>(), new LinkedList<>(),
                new ArrayDeque<>(), new HashSet<>(), new LinkedHashSet<>(), new TreeSet<>(),
                new PriorityQueue<>(), new Vector<>(), new ConcurrentLinkedQueue<>());
        for (Collection<String> collection : collections) {
            collection.addAll(words);
            for (String word : Collections.unmodifiableList(words.subList(0, 40))) {
                collection.remove(word);
                out.print(collection.contains(word));
            }
            String[] array = collection.toArray(new String[0]);
            Arrays.sort(array);
            out.println(Arrays.binarySearch(array, "m") + Set.copyOf(collection).hashCode());
        }
        words.sort(Comparator.comparingInt(String::length).thenComparing(String::compareToIgnoreCase));
        BitSet bits = new BitSet();
        words.forEach(word -> bits.set(word.hashCode() & 1023));
        out.println(bits + " " + EnumSet.allOf(TimeUnit.class));
    }

    private void streams() {
        out.println(words.stream().map(word -> new Word(word, word.length(), random.nextDouble()))
                .filter(word -> word.count() > 2).sorted(Comparator.comparing(Word::text))
                .collect(Collectors.groupingBy(Word::count, TreeMap::new, Collectors.toList()))
                .toString());
        out.println(words.stream().flatMapToInt(String::chars).distinct().limit(40).sum());
    }

    private void text() throws IOException {
        Pattern name = Pattern.compile("([a-z]+)(?:\\.(\\d+))?|[A-Z]\\w*");
        for (String word : words) {
            String path = word.replace('.', '/').concat(".txt");
            out.println(path.substring(path.lastIndexOf('/') + 1).toUpperCase(Locale.ROOT));
            out.println(path.startsWith("a") || path.endsWith("z") || path.contains("an")
                    || word.equalsIgnoreCase(path) || word.intern().indexOf('x') > 0);
            out.println(name.matcher(word).matches() + word.toLowerCase().replaceAll("[aeiou]", "_"));
            out.println(new StringBuffer(word).append(word.split("\\.").length).reverse());
            out.println(new String(word.toCharArray()).chars().allMatch(Character::isJavaIdentifierPart));
            out.println(Long.parseLong(Long.toHexString(word.hashCode() & 0xffffL), 16));
        }
        String joined = String.join(" \u00e9\u20ac\n", words);
        out.println(new StringTokenizer(joined).countTokens() + joined.lines().count());
        try (PushbackReader reader = new PushbackReader(new BufferedReader(new StringReader(joined)))) {
            for (int c; (c = reader.read()) >= 0;) {
                out.print(Character.isWhitespace(c) || Character.isLetterOrDigit(c) ? 1 : 0);
            }
        }
    }

    private void formats() throws Exception {
        for (String word : words.subList(0, 30)) {
            out.printf("%-10s %5d %.2f%n", word, word.length(), random.nextDouble());
        }
        out.println(MessageFormat.format("{0} has {1} letters", words.get(0), words.size()));
        out.println(new SimpleDateFormat("yyyy-MM-dd HH:mm:ss").format(new Date()));
        out.println(DateTimeFormatter.ISO_DATE_TIME.format(Instant.now().atZone(ZoneId.systemDefault())));
        out.println(new BigDecimal(new BigInteger(200, random)).sqrt(MathContext.DECIMAL64));
        out.println(UUID.randomUUID());
        StringWriter trace = new StringWriter();
        new IOException(words.get(0)).printStackTrace(new PrintWriter(trace));
        out.println(trace);
    }

    private void byteStreams() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream data = new DataOutputStream(bytes)) {
            for (String word : words) {
                data.writeUTF(word);
                data.writeInt(word.hashCode());
            }
        }
        try (DataInputStream data = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
            while (data.available() > 0) {
                out.println(data.readUTF() + data.readInt());
            }
        }
        for (ByteBuffer buffer = ByteBuffer.wrap(bytes.toByteArray()); buffer.remaining() >= 7;) {
            out.print(buffer.get() + buffer.getShort() + buffer.getInt());
        }
        out.println(MessageDigest.getInstance("SHA-256").digest(bytes.toByteArray())[0]);
    }

    private void files() throws IOException {
        Properties properties = new Properties();
        words.forEach(word -> properties.setProperty(word, word));
        Path file = Files.createDirectories(folder.resolve("a/b")).resolve("words.properties");
        try (BufferedWriter writer = Files.newBufferedWriter(file)) {
            properties.store(writer, "words");
        }
        try (Reader reader = new InputStreamReader(new FileInputStream(file.toFile()))) {
            properties.load(reader);
        }
        for (String line : Files.readAllLines(file).subList(2, 60)) {
            Path other = file.resolveSibling("../" + line.replace('=', '/')).normalize();
            out.println(Files.exists(other) + " " + folder.relativize(other) + other.toUri().toURL());
            out.println(new File(other.toFile().getParentFile(), line).getCanonicalFile().toURI());
        }
        FileSystem modules = FileSystems.getFileSystem(URI.create("jrt:/"));
        try (Stream<Path> found = Files.walk(modules.getPath("/modules/java.base/java/io"))) {
            out.println(found.filter(Files::isRegularFile).map(Path::getFileName).count());
        }
    }

    private void archives() throws IOException {
        Path archive = folder.resolve("words.jar");
        try (OutputStream file = Files.newOutputStream(archive);
                JarOutputStream entries = new JarOutputStream(file, new Manifest())) {
            for (String word : new LinkedHashSet<>(words.subList(200, 300))) {
                entries.putNextEntry(new JarEntry("words/" + word));
                entries.write(word.repeat(20).getBytes(StandardCharsets.UTF_8));
            }
        }
        try (JarFile opened = new JarFile(archive.toFile())) {
            for (JarEntry entry : Collections.list(opened.entries())) {
                try (InputStream in = opened.getInputStream(opened.getEntry(entry.getName()))) {
                    out.println(new String(in.readAllBytes(), StandardCharsets.UTF_8).length());
                }
            }
        }
    }

    private void classLoading() throws Exception {
        URL[] path = {folder.resolve("words.jar").toUri().toURL(), jar.toUri().toURL()};
        for (int i = 0; i < 8; i++) {
            try (URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
                for (Class<?> member : Workload.class.getNestMembers()) {
                    out.println(loader.loadClass(member.getName()).getPackage());
                }
                for (String word : words.subList(198, 204)) {
                    out.println(loader.getResource("words/" + word));
                    probe(word, loader);
                }
                out.println(ServiceLoader.load(Runnable.class, loader).findFirst());
            }
        }
    }

    private void probe(String name, ClassLoader loader) {
        try {
            out.println(Class.forName(name, false, loader));
        } catch (ClassNotFoundException absent) {
            out.println(absent.getMessage());
        }
    }

    @Label("reflection")
    private void reflection() throws ReflectiveOperationException {
        for (Class<?> type : List.of(Workload.class, Word.class, TreeMap.class, Stream.class)) {
            for (Method method : type.getDeclaredMethods()) {
                out.println(method.toGenericString() + method.getAnnotation(Label.class));
            }
            out.println(type.getMethods().length + type.getDeclaredFields().length + type.getSimpleName());
        }
        List<?> proxy = (List<?>) Proxy.newProxyInstance(Workload.class.getClassLoader(),
                new Class<?>[] {List.class}, (self, method, values) -> method.invoke(words, values));
        for (int i = 0; i < proxy.size(); i++) {
            out.println(String.class.getMethod("length").invoke(proxy.get(i)));
        }
    }

    private void threads() {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        ReadWriteLock lock = new ReentrantReadWriteLock();
        ThreadLocal<SoftReference<String>> last = new ThreadLocal<>();
        for (String word : words.subList(0, 40)) {
            out.println(CompletableFuture.supplyAsync(() -> {
                lock.readLock().lock();
                last.set(new SoftReference<>(word));
                lock.readLock().unlock();
                return last.get().get();
            }, pool).join());
        }
        pool.shutdown();
    }

    /** Apart, since a runtime may lack the module. */
    private static final class Markup {
        static void parse(List<String> words) throws Exception {
            String document = words.stream().map(word -> "<w id='" + word + "'>" + word + "</w>\n")
                    .collect(Collectors.joining("", "<?xml version='1.0'?><all>", "</all>"));
            InputStream in = new ByteArrayInputStream(document.getBytes(StandardCharsets.UTF_8));
            System.out.println(DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(in)
                    .getDocumentElement().getTextContent());
        }
    }
}

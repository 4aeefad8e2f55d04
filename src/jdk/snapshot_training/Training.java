import java.io.IOException;
import java.io.PrintStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.runtime.ObjectMethods;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Ordinary Java, which is run before the boot snapshot is saved.
 *
 * <p>What it leaves behind must be the same for every run. So it makes no thread, and asks for no
 * time, random number, default locale, environment variable or resource. Nor does it sort objects,
 * since programs choose the algorithm by setting a property.
 */
public class Training {
    private enum Colour { RED, GREEN }

    private final PrintStream out;
    private volatile int counter;

    private Training(PrintStream out) {
        this.out = out;
    }

    public static void main(String[] args) throws Throwable {
        Training training = new Training(System.out);
        training.concatenation("text", 1, 2L, 3.5, 'c', true, Colour.RED);
        training.lambdas("text", 1);
        training.collections();
        training.streams();
        training.records();
        training.text();
        training.handles();
        training.concurrency();
        training.failures();
    }

    private void concatenation(String s, int i, long j, double d, char c, boolean z, Object o) {
        out.println("a" + s);
        out.println("a" + i);
        out.println("a" + j);
        out.println(o + "a");
        out.println(s + s);
        out.println("a" + s + "b");
        out.println("a" + i + "b");
        out.println("a" + s + "b" + s + "c");
        out.println(s + "a" + i);
        out.println(i + "a" + s);
        out.println(i + "a" + i);
        out.println(s + "a" + j);
        out.println(s + "a" + d);
        out.println(s + "a" + z);
        out.println(s + c);
        out.println(s + "a" + s + "b" + o);
        out.println(i);
        out.println(j);
        out.print(c);
        out.println();
    }

    private void lambdas(String text, int number) {
        Runnable plain = () -> { };
        Runnable withThis = () -> out.println();
        Runnable withTwo = () -> out.println(text);
        Supplier<String> withOne = () -> text;
        Supplier<Integer> withInt = () -> number;
        Supplier<String> withThree = () -> text.concat(toString()).repeat(number);
        Supplier<List<String>> constructor = ArrayList::new;
        Function<String, Integer> virtual = String::length;
        Predicate<List<String>> onInterface = List::isEmpty;
        Consumer<Object> bound = out::println;
        BiFunction<Integer, Integer, Integer> boxed = Integer::sum;
        IntBinaryOperator primitive = (a, b) -> a * b;

        plain.run();
        withThis.run();
        withTwo.run();
        bound.accept(virtual.andThen(length -> length + withInt.get()).apply(withOne.get()));
        bound.accept(onInterface.test(constructor.get()));
        bound.accept(boxed.apply(primitive.applyAsInt(2, 3), withThree.get().length()));
    }

    private void collections() {
        List<String> words = new ArrayList<>(List.of("pear", "fig", "apple", "fig"));
        Comparator<String> byLength = Comparator.comparing(String::length);
        out.println(Collections.max(words, byLength.thenComparing(Comparator.naturalOrder())));
        Map<String, Integer> counts = new HashMap<>();
        for (String word : words) {
            counts.merge(word, 1, Integer::sum);
        }
        counts.forEach((word, count) -> out.println(word));
        out.println(new TreeMap<>(counts));
        out.println(new LinkedHashMap<>(counts));
        out.println(new TreeSet<>(new HashSet<>(words)));
        out.println(new ArrayDeque<>(new LinkedList<>(words)));
        out.println(new EnumMap<>(Map.of(Colour.valueOf("GREEN"), 1)));
        int[] numbers = {3, 1, 2};
        Arrays.sort(numbers);
        out.println(Arrays.toString(numbers));
    }

    private void streams() {
        List<String> words = Arrays.asList("pear", "fig", "apple");
        out.println(words.stream().filter(word -> !word.isEmpty()).map(String::trim).toList());
        out.println(words.stream().distinct().collect(Collectors.toList()));
        out.println(words.stream().collect(Collectors.joining(", ")));
        out.println(words.stream().collect(Collectors.groupingBy(String::length)));
        out.println(words.stream().collect(Collectors.toMap(Function.identity(), String::length)));
        out.println(Stream.of(words).flatMap(List::stream).collect(Collectors.toSet()));
        out.println(List.copyOf(words).stream().count());
        out.println(new TreeSet<>(words).descendingSet().stream().count());
        out.println(words.stream().mapToInt(String::length).sum());
        out.println(words.stream().anyMatch(String::isBlank));
        out.println(words.stream().findFirst().or(Optional::empty).orElse(""));
        IntStream.range(0, 2).map(i -> i + 1).boxed().forEach(out::println);
    }

    /** Long stands in for a record: the library's handles would keep a real one loaded. */
    private void records() throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle[] getters = {
            lookup.findVirtual(Long.class, "toString", MethodType.methodType(String.class)),
            lookup.findVirtual(Long.class, "intValue", MethodType.methodType(int.class)),
            lookup.findVirtual(Long.class, "longValue", MethodType.methodType(long.class)),
            lookup.findVirtual(Long.class, "doubleValue", MethodType.methodType(double.class)),
        };
        for (String name : List.of("toString", "hashCode", "equals")) {
            MethodHandle method = (MethodHandle) ObjectMethods.bootstrap(
                    lookup, name, MethodHandle.class, Long.class, "a;b;c;d", getters);
            out.println(name.equals("equals") ? method.invoke(1L, 1L) : method.invoke(1L));
        }
        out.println(lookup.findGetter(Training.class, "out", PrintStream.class).invoke(this));
    }

    private void text() {
        Matcher matcher = Pattern.compile("^(\\w+)\\s*=\\s*([0-9]+|.*?)$").matcher("key = 12");
        if (matcher.find()) {
            out.println(Integer.parseInt(matcher.group(2)));
        }
        out.println(String.join("-", "a b,c".split("[ ,]")).replaceAll("-+", "_").replace("_", ""));
        out.println(String.format((Locale) null, "%s %5d %-4s %x%n", "a", 1, "b", 2));
        out.println(String.format((Locale) null, "%.2f %s", 2.5, Locale.Category.FORMAT));
        out.println(new String("Fig".getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
        out.println("Fig".toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT));
        out.println(Double.parseDouble("1.5"));
    }

    private void handles() throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType type = MethodType.methodType(String.class, String.class);
        MethodHandle concat = lookup.findVirtual(String.class, "concat", type);
        out.println((String) concat.invokeExact("a", "b"));
        out.println(concat.bindTo("a").invoke((Object) "b"));
        VarHandle field = lookup.findVarHandle(Training.class, "counter", int.class);
        out.println(field.compareAndSet(this, 0, 1));
        out.println(Training.class.getDeclaredField("counter").get(this));
        out.println(Training.class.getDeclaredConstructor(PrintStream.class).newInstance(out));
    }

    private void concurrency() {
        out.println(new AtomicBoolean().compareAndSet(false, true));
        out.println(new AtomicReference<>("a").compareAndSet("a", "b"));
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        lock.unlock();
    }

    private void failures() {
        try {
            throw new IllegalStateException("failure", new IOException("cause"));
        } catch (IllegalStateException e) {
            e.printStackTrace(out);
        }
    }
}

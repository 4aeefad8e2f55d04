import java.util.function.Function;
import java.util.function.Supplier;

/** Runs one call site of each kind that every release's javac emits. */
public class Sites {
    record Pair(int number, String text) {}

    public static void main(String[] args) {
        int count = args.length;
        Function<String, Pair> pair = text -> new Pair(count, text);
        Supplier<String> empty = String::new;
        Pair first = pair.apply("a"), second = pair.apply(empty.get());
        System.out.println(first + " " + first.equals(second) + " " + first.hashCode());
    }
}

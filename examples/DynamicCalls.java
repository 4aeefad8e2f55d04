import java.util.function.IntUnaryOperator;

/** A lambda and a concatenation are each an invokedynamic, which is linked when it first runs. */
public class DynamicCalls {
    static String scaled(int factor) {
        IntUnaryOperator times = value -> value * factor;
        return "7 becomes " + times.applyAsInt(7);
    }

    public static void main(String[] args) {
        System.out.println(scaled(2));
        System.out.println(scaled(6));
    }
}

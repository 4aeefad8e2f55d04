// Hot comparisons of short strings, remainders of doubles and chains of Optionals match the cold ones.
import java.util.Optional;
import java.util.Random;

public class SmallShortcuts {
    private static final double[] EDGES = {
        0.0, -0.0, 0.1, -0.3, 1, 3, 0x1p52, 0x1p53 + 2, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE,
        Double.NaN, Double.NEGATIVE_INFINITY
    };
    private static final Random RANDOM = new Random(5);
    private static Optional<String> kept;

    public static void main(String[] args) {
        for (int round = 0; round < 10; round++) {
            long texts = 0, remainders = 0, chains = 0;
            for (int i = 0; i < 20_000; i++) {
                String text = text(RANDOM.nextInt(20)), other = variant(text);
                texts = texts * 31 + text.compareTo(other) + (text.equals(other) ? 1_000 : 0);
                remainders = remainders * 31 + remainder(number());
                chains = chains * 31 + chain(text, round == 9 && i > 19_000);
            }
            System.out.println(texts + " " + remainders + " " + chains);
        }
    }

    /** Zeroes look like an array's padding, and a wide character makes a byte of each half. */
    private static String text(int length) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) {
            chars[i] = "\0\0a\u00ff\u0080a\0\u0100".charAt(RANDOM.nextInt(length == 5 ? 8 : 7));
        }
        return new String(chars);
    }

    private static String variant(String text) {
        int at = RANDOM.nextInt(text.length() + 1);
        return text.substring(0, at) + text(RANDOM.nextInt(2)) + text.substring(Math.min(at + RANDOM.nextInt(2), text.length()));
    }

    private static double number() {
        return RANDOM.nextInt(4) == 0 ? EDGES[RANDOM.nextInt(EDGES.length)] : Math.scalb(RANDOM.nextGaussian(), RANDOM.nextInt(60) - 20);
    }

    /** Just below a multiple, the rounded quotient is too great. */
    private static long remainder(double divisor) {
        double dividend = RANDOM.nextBoolean() ? number() : Math.nextDown(divisor * (RANDOM.nextLong() >> RANDOM.nextInt(64)));
        return Double.doubleToLongBits(dividend % divisor) + Float.floatToIntBits((float) dividend % (float) divisor);
    }

    private static int chain(String text, boolean keeps) {
        Optional<String> found = Optional.of(text).filter(t -> t.length() > 6);
        int length = found.map(String::length).orElse(-1);
        if (keeps) {
            kept = found;
            return kept == Optional.<String>empty() ? 100 : kept.get() == text && kept == found ? 200 : 300;
        }
        return length;
    }
}

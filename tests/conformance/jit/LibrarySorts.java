// Sorts of numbers are right for every type, size, range and pattern, and keep NaN's bits and -0.0.
import java.util.Arrays;
import java.util.Random;

public class LibrarySorts {
    private static final int PATTERNS = 9;
    private static final Random RANDOM = new Random(11);
    private static final double[] ODD = {
        Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, -Double.MIN_VALUE,
        Double.longBitsToDouble(0xfff8_1234_0000_0000L)
    };

    public static void main(String[] args) {
        for (int pattern = 0; pattern < PATTERNS; pattern++) {
            long sum = 0;
            for (int size = 0; size < 1_500; size += 1 + size / 70 * (size / 70)) {
                sum = sum * 31 + sortAll(pattern, size, false);
            }
            System.out.println(pattern + ": " + sum);
        }
        System.out.println(sortAll(0, 70_001, false));
        System.out.println(sortAll(2, 66_000, false));
        System.out.println(sortAll(1, 67_000, true));
    }

    private static long value(int pattern, int i, int size) {
        return switch (pattern) {
            case 0 -> RANDOM.nextLong();
            case 1 -> RANDOM.nextInt(5) - 2;
            case 2 -> RANDOM.nextBoolean() ? Long.MIN_VALUE : Long.MAX_VALUE - RANDOM.nextInt(2);
            case 3 -> RANDOM.nextBoolean() ? Integer.MIN_VALUE : Integer.MAX_VALUE;
            case 4 -> i / 3;
            case 5 -> -i / 2;
            case 6 -> Math.min(i, size - i);
            case 7 -> i % Math.max(size / 9, 1) < 3 ? i % 5 : RANDOM.nextInt(1 << 20);
            default -> i == size / 2 ? -1 : 7;
        };
    }

    /** Leaves a few elements on either side out of the range. */
    private static long sortAll(int pattern, int size, boolean parallel) {
        int from = size % 5, to = from + size, length = to + size % 3;
        int[] ints = new int[length];
        long[] longs = new long[length];
        float[] floats = new float[length];
        double[] doubles = new double[length];
        for (int i = 0; i < length; i++) {
            longs[i] = value(pattern, i, size);
            ints[i] = (int) longs[i];
            doubles[i] = pattern < 2 && i % 7 == 0 ? ODD[RANDOM.nextInt(ODD.length)] : longs[i];
            floats[i] = (float) doubles[i];
        }
        if (parallel) {
            Arrays.parallelSort(ints, from, to);
            Arrays.parallelSort(longs, from, to);
            Arrays.parallelSort(floats, from, to);
            Arrays.parallelSort(doubles, from, to);
        } else {
            Arrays.sort(ints, from, to);
            Arrays.sort(longs, from, to);
            Arrays.sort(floats, from, to);
            Arrays.sort(doubles, from, to);
        }
        long sum = 0;
        for (int i = 0; i < length; i++) {
            sum = sum * 31 + ints[i] + 3 * longs[i] + Float.floatToRawIntBits(floats[i]);
            sum = Long.rotateLeft(sum, 5) + Double.doubleToRawLongBits(doubles[i]);
        }
        return sum;
    }
}

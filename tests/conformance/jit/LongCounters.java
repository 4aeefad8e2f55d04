// Loops that count in a long, and unsigned divisions, stay right beyond the values that they began with.
public class LongCounters {
    private static final long[] EDGES = {
        0, 1, -1, 7, -9, Integer.MAX_VALUE, Integer.MAX_VALUE - (2 << 20), Integer.MIN_VALUE, 1L << 32,
        -(1L << 40), Long.MAX_VALUE - 100, Long.MIN_VALUE + 100
    };

    public static void main(String[] args) {
        int[] values = new int[90];
        long sum = 0;
        for (int i = 0; i < 5_000; i++) {
            sum += rising(i % 7, 60 + i % 5) + falling(60, i % 9) + atLeastOnce(i % 3, 50);
            sum += indexed(values, i % 4, 80 + i % 9) + quotients(sum, i + 1) + quotients((int) sum, i + 1);
        }
        System.out.println(sum);
        for (long edge : EDGES) {
            System.out.println(rising(edge - 20, edge + 20) + " " + falling(edge + 20, edge - 20) + " "
                    + atLeastOnce(edge, edge + 30) + " " + atLeastOnce(edge, edge - 30) + " " + rising(edge, Long.MIN_VALUE));
            try {
                System.out.println(indexed(values, edge, edge + 85));
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println("out of bounds with " + java.util.Arrays.hashCode(values));
            }
        }
        for (long divisor : EDGES) {
            for (long dividend : EDGES) {
                try {
                    System.out.println(quotients(dividend, divisor) + " " + quotients((int) dividend, (int) divisor));
                } catch (ArithmeticException e) {
                    System.out.println(e.getMessage());
                }
            }
        }
    }

    private static long rising(long from, long to) {
        long sum = 0;
        for (long i = from; i < to; i++) sum = sum * 3 + i;
        return sum;
    }

    private static long falling(long from, long to) {
        long sum = 0, i = from;
        for (; i >= to; i -= 3) sum ^= i * (int) i;
        return sum + i;
    }

    private static long atLeastOnce(long i, long to) {
        long sum = 0;
        do {
            sum += i >> 1;
            i += 2;
        } while (i <= to);
        return sum + i;
    }

    private static long indexed(int[] values, long from, long to) {
        for (long i = from; i < to; i++) values[(int) i] += (int) i;
        return values[11];
    }

    private static long quotients(long a, long b) {
        return Long.divideUnsigned(a, b) * 31 + Long.remainderUnsigned(a, b) + (a % b * 7 ^ a / b);
    }

    private static long quotients(int a, int b) {
        return Integer.remainderUnsigned(a, b) * 31L + Integer.divideUnsigned(a, b) + (a / b * 7 ^ a % b);
    }
}

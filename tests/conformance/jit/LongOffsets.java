// Tests of long offsets and of their alignment fail on the right trip, however they are hoisted.
public class LongOffsets {
    private static int trips;

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum += rising(i % 5, 40, 0, 8L * i, 400) + falling(40, i % 5, -1);
        }
        System.out.println(sum);
        for (int start : new int[] {0, -3, 50, Integer.MAX_VALUE - 60, Integer.MIN_VALUE}) {
            for (int shift : new int[] {0, 30, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
                for (long limit : new long[] {Long.MAX_VALUE, 1L << 34, 313, 312, 0, Long.MIN_VALUE}) {
                    report(() -> rising(start, start + 40, shift, 64, limit));
                    report(() -> rising(start, start + 40, shift, 68, limit));
                    report(() -> falling(start + 40, shift, -limit));
                }
            }
        }
    }

    private static void report(Runnable loop) {
        trips = 0;
        try {
            loop.run();
            System.out.println(trips);
        } catch (IllegalStateException e) {
            System.out.println("stopped after " + trips);
        }
    }

    private static long rising(int start, int end, int shift, long base, long limit) {
        long sum = 0;
        for (int i = start; i < end; i++) {
            long offset = 8L * (i + shift);
            if (offset >= limit || offset < 0 || (base + offset & 7) != 0) {
                throw new IllegalStateException();
            }
            sum += base + offset & 15;
            trips++;
        }
        return sum;
    }

    private static long falling(int start, int shift, long limit) {
        long sum = 0;
        for (int i = start; i > start - 40; i -= 2) {
            long offset = 12L * (i + shift);
            if (offset <= limit) {
                throw new IllegalStateException();
            }
            sum += offset;
            trips++;
        }
        return sum;
    }
}

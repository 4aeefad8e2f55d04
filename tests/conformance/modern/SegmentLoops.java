// release: 25
// Hot loops over segments stay right when these overlap, end early, are closed or lose their file.
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

public class SegmentLoops {
    private static final int BYTES = 1 << 13, KEPT = 1 << 12, ROUNDS = 400;

    public static void main(String[] args) throws Exception {
        truncation();
        try (Arena arena = Arena.ofConfined()) {
            overlaps(arena.allocate(BYTES, 8));
        }
        closing();
        onTheHeap(MemorySegment.ofArray(new int[BYTES / 4]));
    }

    private static void fill(MemorySegment segment, int from, int to, int seed) {
        for (int i = from; i < to; i++) segment.setAtIndex(JAVA_INT, i, i * 7 ^ seed);
    }

    private static long sum(MemorySegment segment, long from, long to) {
        long sum = 0;
        for (long i = from; i < to; i++) sum += segment.getAtIndex(JAVA_INT, i);
        return sum;
    }

    private static void add(MemorySegment source, MemorySegment target, int count) {
        for (int i = 0; i < count; i++) {
            target.setAtIndex(JAVA_INT_UNALIGNED, i, source.getAtIndex(JAVA_INT_UNALIGNED, i) + 3);
        }
    }

    private static void invert(MemorySegment source, MemorySegment target, long count) {
        for (long i = 0; i < count; i++) target.set(JAVA_BYTE, i, (byte) ~source.get(JAVA_BYTE, i));
    }

    private static void narrow(MemorySegment source, MemorySegment target, int count) {
        for (int i = 0; i < count; i++) {
            target.setAtIndex(JAVA_SHORT, i, (short) (source.getAtIndex(JAVA_INT, i) >> 3));
        }
    }

    private static void scale(double[] source, MemorySegment target) {
        for (int i = 0; i < source.length; i++) target.setAtIndex(JAVA_DOUBLE, i, source[i] * 1.5);
    }

    private static void overlaps(MemorySegment all) {
        double[] numbers = new double[101];
        Arrays.setAll(numbers, i -> i / 3.0);
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            fill(all, round % 9, 600 + round % 13, round);
            add(all.asSlice(40), all.asSlice(round % 90), 200 + round % 11);
            invert(all.asSlice(240), all.asSlice(200 + round % 80), 300 + round % 37);
            narrow(all.asSlice(1000), all.asSlice(960 + round % 50 * 2), 150);
            scale(numbers, all.asSlice(4000 + round % 5 * 8));
            checksum = checksum * 31 + sum(all, round % 7, 1300 + round % 17);
        }
        System.out.println(checksum + " " + Arrays.hashCode(all.toArray(JAVA_BYTE)));
        attempt("past the end", () -> fill(all, 100, BYTES / 4 + 3, 5));
        attempt("before the start", () -> sum(all, -1, 100));
        attempt("a limit that no int holds", () -> sum(all, 0, (1L << 32) + 100));
        attempt("a start that no int holds", () -> sum(all, 1L << 32, (1L << 32) + 100));
        System.out.println(sum(all, 0, BYTES / 4));
    }

    private static void shift(MemorySegment segment, int by) {
        for (int i = 20; i < 500; i++) {
            segment.setAtIndex(JAVA_INT, i + by, segment.getAtIndex(JAVA_INT, i) * 3 + i);
        }
    }

    private static void onTheHeap(MemorySegment segment) {
        for (int round = 0; round < ROUNDS; round++) shift(segment, round % 25 - 12);
        System.out.println(Arrays.hashCode(segment.toArray(JAVA_INT)));
    }

    private static int largest(MemorySegment segment, int count) {
        int largest = 0;
        for (int i = 0; i < count; i++) largest = Math.max(largest, segment.getAtIndex(JAVA_INT, i));
        return largest;
    }

    /** The segment is large enough to be unmapped when it is freed. */
    private static void closing() throws InterruptedException {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(40 << 20, 8);
        CountDownLatch warm = new CountDownLatch(ROUNDS);
        Runnable reading = () -> {
            for (; ; warm.countDown()) largest(segment, 1000);
        };
        Thread reader = Thread.ofPlatform().start(() -> attempt("closed meanwhile", reading));
        warm.await();
        arena.close();
        reader.join();
        attempt("closed before", () -> largest(segment, 1000));
    }

    private static int parity(MemorySegment segment, int count) {
        int parity = 0;
        for (int i = 0; i < count; i++) parity ^= segment.getAtIndex(JAVA_INT, i);
        return parity;
    }

    private static void increment(MemorySegment segment, int from, int to) {
        for (int i = from; i < to; i++) {
            segment.setAtIndex(JAVA_INT, i, segment.getAtIndex(JAVA_INT, i) + 1);
        }
    }

    private static void truncation() throws Exception {
        try (RandomAccessFile file = new RandomAccessFile("mapped", "rw"); Arena arena = Arena.ofConfined()) {
            MemorySegment mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, BYTES, arena);
            for (int round = 0; round < ROUNDS; round++) {
                increment(mapped, round % 5, BYTES / 4);
                parity(mapped, BYTES / 4);
            }
            file.setLength(KEPT);
            attempt("lost loads", () -> parity(mapped, KEPT / 4 + 30));
            attempt("lost stores", () -> increment(mapped, 3, KEPT / 4 + 30));
            System.out.println(Arrays.hashCode(mapped.asSlice(0, KEPT).toArray(JAVA_INT)));
        }
    }

    /** HotSpot may throw for a fault as late as its next return from the VM. */
    private static void attempt(String label, Runnable loop) {
        String outcome = "done";
        try {
            loop.run();
            Thread.sleep(1);
            Thread.currentThread().getStackTrace();
        } catch (RuntimeException | InternalError | InterruptedException e) {
            outcome = e.getClass().getName();
        }
        System.out.println(label + ": " + outcome);
    }
}

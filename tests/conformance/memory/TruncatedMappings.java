// Touching a mapped file beyond its end, after it has been truncated, throws InternalError, and the mapping works again once the file has grown.

import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;

public class TruncatedMappings {
    static final int SIZE = 1 << 16, KEPT = 1 << 12, LOST = 1 << 15;
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static long sink;

    public static void main(String[] args) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile("mapped", "rw")) {
            file.setLength(SIZE);
            MappedByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            for (int round = 0; round < 100; round++) {
                fill(buffer, SIZE, round);
                sink += sum(buffer, SIZE);
            }
            System.out.println("whole: " + sum(buffer, SIZE));

            file.setLength(KEPT);
            attempt("byte", () -> sink += buffer.get(LOST));
            attempt("short", () -> sink += buffer.getShort(LOST));
            attempt("long, not aligned", () -> sink += buffer.getLong(LOST + 3));
            attempt("double", () -> sink += buffer.getDouble(LOST));
            attempt("store", () -> buffer.putInt(LOST, 1));
            attempt("volatile", () -> sink += (int) INTS.getVolatile(buffer, LOST));
            attempt("copy out", () -> buffer.get(0, new byte[SIZE]));
            attempt("copy in", () -> buffer.put(LOST, new byte[100]));
            attempt("swapping copy", () -> buffer.asIntBuffer().get(new int[SIZE / 4]));
            attempt("hot loads", () -> sink += sum(buffer, KEPT + 4));
            attempt("hot stores", () -> fill(buffer, KEPT + 4, 7));
            attempt("what is left", () -> sink += sum(buffer, KEPT));

            file.setLength(SIZE);
            attempt("grown again", () -> buffer.putInt(LOST, 42));
            file.seek(LOST);
            System.out.println("in the file: " + file.readInt() + ", sum " + sum(buffer, SIZE));
        }
    }

    static void fill(ByteBuffer buffer, int size, int value) {
        for (int at = 0; at < size; at += 4) buffer.putInt(at, value);
    }

    static long sum(ByteBuffer buffer, int size) {
        long sum = 0;
        for (int at = 0; at < size; at += 4) sum += buffer.getInt(at);
        return sum;
    }

    /** HotSpot may throw as late as its next return from the VM. */
    static void attempt(String label, Runnable access) {
        String outcome = "done";
        try {
            access.run();
            Thread.sleep(1);
            Thread.currentThread().getStackTrace();
        } catch (InternalError | InterruptedException e) {
            outcome = e.getClass().getName();
        }
        System.out.println(label + ": " + outcome);
    }
}

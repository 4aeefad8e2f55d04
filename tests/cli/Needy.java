import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Makes the VM need memory and threads for each of its jobs, and prints one line. */
public class Needy {
    static final Object LOCK = new Object();
    static long total;

    record Pair(int left, String right) {}

    static void work(int turns) {
        List<Pair> kept = new ArrayList<>();
        for (int i = 0; i < turns; i++) kept.add(new Pair(i, "n" + i));
        synchronized (LOCK) {
            total += kept.stream().mapToInt(pair -> pair.right().length()).sum();
            LOCK.notifyAll();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread other = new Thread(() -> work(10));
        synchronized (LOCK) {
            other.setUncaughtExceptionHandler((thread, thrown) -> {
                thrown.printStackTrace();
                Runtime.getRuntime().halt(1);
            });
            other.start();
            LOCK.wait();
        }
        other.join();
        work(30_000);
        System.gc();
        total += ByteBuffer.allocateDirect(100).capacity();
        total += IntStream.of(1, 2).map(Pair.class.getName()::charAt).sum();
        total += new Throwable().getStackTrace().length;
        System.out.println(total);
    }
}

import java.util.Arrays;
import java.util.stream.IntStream;

/** What host.c calls. */
public class Guest {
    static native int twice(int n);

    static void describe() {
        Thread thread = Thread.currentThread();
        System.out.println(thread.getName() + " " + thread.isDaemon() + " " + twice(21));
    }

    static void recurse() {
        recurse();
    }

    static void churn() {
        System.out.println(IntStream.range(0, 100_000).map(n -> new byte[n % 999].length).sum());
    }

    static void addHook() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
    }

    static void exit() {
        System.exit(7);
    }

    /** Only the last of many reads is through null. */
    static void readNull() {
        int[][] rows = new int[100_000][];
        Arrays.fill(rows, 0, rows.length - 1, new int[1]);
        for (int[] row : rows) {
            rows[0][0] += row.length;
        }
    }
}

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
}

// release: 21
// flags: -Djdk.virtualThreadScheduler.parallelism=2
// Stack traces, walks and dumps of virtual threads, mounted or not, leave out the carrier, and the carrier's them.

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

public class VirtualTraces {
    static volatile boolean spinning, stopped, released;

    static void nest(int depth, Runnable innermost) {
        if (depth == 0) innermost.run();
        else nest(depth - 1, innermost);
    }

    static void look() {
        Thread.yield();
        print("throwable", Arrays.stream(new Throwable().getStackTrace()));
        print("own", Arrays.stream(Thread.currentThread().getStackTrace()));
        print("walker", StackWalker.getInstance().walk(s -> s.map(f -> f.toStackTraceElement()).toList()).stream());
    }

    static void spin() {
        while (!stopped) spinning = true;
    }

    static void park() {
        while (!released) LockSupport.park(VirtualTraces.class);
    }

    static void parkHolding(Object lock) {
        synchronized (lock) {
            park();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.startVirtualThread(() -> nest(1, VirtualTraces::look)).join();

        Thread unstarted = Thread.ofVirtual().unstarted(() -> { });
        print("unstarted", Arrays.stream(unstarted.getStackTrace()));
        Thread parked = Thread.ofVirtual().name("parked").start(() -> nest(2, VirtualTraces::park));
        Thread deep = Thread.startVirtualThread(() -> nest(700, VirtualTraces::park));
        reach(parked, Thread.State.WAITING);
        reach(deep, Thread.State.WAITING);
        System.gc();
        print("unmounted", Arrays.stream(parked.getStackTrace()));
        System.out.println("deep: " + deep.getStackTrace().length);

        // Release 21's scheduler can overlook a task that arrives while another has a carrier, until
        // that one gives it up. So `busy` and `holder`, which keep theirs, each run alone.
        Thread busy = Thread.ofVirtual().name("busy").start(() -> nest(1, VirtualTraces::spin));
        while (!spinning) Thread.sleep(1);
        System.out.println("mounted: " + Arrays.stream(busy.getStackTrace()).map(f -> f.getMethodName()).toList());
        System.out.println("a carrier shows it: " + Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream).anyMatch(f -> f.getMethodName().equals("spin")));
        dump("busy.txt", "parked");
        stopped = true;
        busy.join();

        Thread holder = Thread.ofVirtual().name("holder").start(() -> parkHolding(new CountDownLatch(1)));
        reach(holder, Thread.State.WAITING);
        print("holding", Arrays.stream(holder.getStackTrace()));
        dump("holding.txt", "holder");

        released = true;
        for (Thread thread : List.of(holder, parked, deep)) {
            LockSupport.unpark(thread);
            thread.join();
        }
        print("ended", Arrays.stream(parked.getStackTrace()));
    }

    static void dump(String fileName, String thread) throws Exception {
        Path file = Path.of(fileName).toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        String text = Files.readString(file);
        int start = text.indexOf('"' + thread + '"');
        text.substring(start, text.indexOf("\n\n", start)).lines()
                .map(line -> line.replaceAll("@\\p{XDigit}+| \\d{4}-.*Z", "")).forEach(System.out::println);
    }

    static void print(String label, Stream<StackTraceElement> trace) {
        System.out.println(label + ": " + trace.map(f -> f.getMethodName() + ":" + f.getLineNumber()).toList());
    }

    static void reach(Thread thread, Thread.State state) throws InterruptedException {
        for (int i = 0; i < 60_000 && thread.getState() != state; i++) Thread.sleep(1);
    }
}

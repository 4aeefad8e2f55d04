import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A program to attach to: two of its threads deadlock, and it lives until its input ends. */
public class Watched {
    record Item(int number, String label) {}

    /** Its initializer never ends. */
    static class Stuck {
        static {
            while (!Thread.interrupted()) {
                LockSupport.park();
            }
        }
    }

    static final List<Object> ITEMS = new ArrayList<>();

    public static void agentmain(String options, Instrumentation instrumentation) {
        System.out.println("agent " + options + " " + instrumentation.isModifiableClass(Item.class));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1234; i++) {
            ITEMS.add(new Item(i, "item " + i));
        }
        if (args.length == 2) {
            var target = com.sun.tools.attach.VirtualMachine.attach(args[0]);
            target.loadAgent(args[1], "attached");
            target.detach();
            return;
        }
        while (args.length == 1) {
            ITEMS.add(new long[10_000]);
        }
        deadlock();
        System.out.println("ready");
        System.in.read();
    }

    static void deadlock() throws InterruptedException {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch both = new CountDownLatch(2);
        Thread left = new Thread(() -> {
            synchronized (monitor) {
                meet(both);
                lock.lock();
            }
        }, "left");
        Thread right = new Thread(() -> {
            lock.lock();
            meet(both);
            synchronized (monitor) {
                lock.unlock();
            }
        }, "right");
        for (Thread thread : List.of(left, right, new Thread(Stuck::new), new Thread(Stuck::new))) {
            thread.setDaemon(true);
            thread.start();
        }
        while (!lock.hasQueuedThreads() || left.getState() != Thread.State.WAITING
                || right.getState() != Thread.State.BLOCKED) {
            Thread.sleep(5);
        }
    }

    static void meet(CountDownLatch both) {
        both.countDown();
        while (both.getCount() > 0) {
            Thread.yield();
        }
    }
}

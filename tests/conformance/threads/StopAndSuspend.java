// only: 17
// Thread.stop and Thread.suspend reach a thread that loops, recurses, allocates or blocks.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

@SuppressWarnings({"deprecation", "removal"})
public class StopAndSuspend {
    interface Body {
        void run() throws Exception;
    }

    static final Object LOCK = new Object();
    static volatile long progress;
    static volatile Object sink;

    static int tree(int depth) {
        progress++;
        return depth == 0 ? 1 : tree(depth - 1) + tree(depth - 1);
    }

    static void advance(long steps) throws InterruptedException {
        for (long goal = progress + steps; progress < goal; ) {
            Thread.sleep(1);
        }
    }

    static void control(String name, long warmUp, Body body) throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            try {
                synchronized (LOCK) {
                    started.countDown();
                    body.run();
                }
            } catch (Exception | ThreadDeath e) {
                System.out.println(name + ": " + e + ", locked " + Thread.holdsLock(LOCK));
            }
        });
        thread.start();
        started.await();
        if (warmUp > 0) {
            advance(warmUp);
            thread.suspend();
            long before = progress;
            System.gc();
            Thread.sleep(20);
            System.out.println(name + ": stands still " + (progress == before) + ", " + thread.getState());
            thread.resume();
            advance(warmUp);
        } else {
            while (thread.getState() == Thread.State.RUNNABLE) {
                Thread.sleep(1);
            }
        }
        thread.stop();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        for (long warmUp : new long[] {1, 3_000_000}) {
            control("loop", warmUp, () -> {
                for (; ; ) {
                    progress++;
                }
            });
            control("recursion", warmUp, () -> tree(60));
            control("allocation", warmUp, () -> {
                for (; ; progress++) {
                    sink = new int[8];
                }
            });
        }
        control("sleep", 0, () -> Thread.sleep(Long.MAX_VALUE));
        control("wait", 0, () -> LOCK.wait());
        control("park", 0, () -> {
            for (; ; ) {
                LockSupport.park();
            }
        });

        Thread sleeper = new Thread(() -> {
            Thread.currentThread().suspend();
            System.out.println("resumed");
        });
        sleeper.start();
        sleeper.join(50);
        System.out.println("resuming");
        while (sleeper.isAlive()) {
            sleeper.resume();
            sleeper.join(5);
        }
    }
}

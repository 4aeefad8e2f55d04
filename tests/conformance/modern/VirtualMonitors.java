// release: 25
// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// Virtual threads own their monitors: with two carriers, many block, wait and park while they hold them.

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

public class VirtualMonitors {
    static final Object LOCK = new Object();
    static long counter;

    /** Keeps values of every kind live across the monitorenter, where a compiler has them in registers. */
    static long contend(int id, int rounds) {
        long sum = id;
        double real = id * 0.25;
        int[] cell = {id};
        String text = "t" + id;
        for (int i = 0; i < rounds; i++) {
            synchronized (LOCK) {
                long seen = counter;
                if (i % 64 == 0) Thread.yield();
                counter = seen + 1;
            }
            real += 0.5;
            sum = sum * 31 + cell[0]++ + text.length();
        }
        return sum + (long) real;
    }

    static long below(int depth, int id) {
        return depth == 0 ? contend(id, 4000) : below(depth - 1, id) + depth;
    }

    static synchronized void statically(int depth) {
        if (depth > 0) statically(depth - 1);
        else Thread.yield();
        counter++;
    }

    static class Queue {
        final ArrayDeque<Integer> items = new ArrayDeque<>();

        synchronized void put(int item) throws InterruptedException {
            while (items.size() == 2) wait();
            items.add(item);
            notifyAll();
        }

        synchronized int take(long patience) throws InterruptedException {
            while (items.isEmpty()) wait(patience);
            notifyAll();
            return items.remove();
        }
    }

    /** A class's initializer is called from the VM, which pins the thread that runs it. */
    static class Pinning {
        static {
            synchronized (LOCK) {
                try {
                    LOCK.wait(5);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                LockSupport.parkNanos(1000);
                System.out.println("pinned holds: " + Thread.holdsLock(LOCK));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        blockedThreadsLeaveTheirCarriers();
        monitorsTravel();
        contention();
        handOver();
        waitEnds();
        start(true, Pinning::new).join();
    }

    static void blockedThreadsLeaveTheirCarriers() throws Exception {
        List<Thread> threads = new ArrayList<>();
        synchronized (LOCK) {
            for (int i = 0; i < 50; i++) threads.add(start(true, () -> contend(0, 1)));
            for (Thread thread : threads) reach(thread, Thread.State.BLOCKED);
            System.gc();
            start(true, () -> System.out.println("a carrier is free")).join();
            System.out.println("blocked in " + threads.get(7).getStackTrace()[0].getMethodName());
        }
        joinAll(threads);
        System.out.println("entered " + counter);
    }

    static void monitorsTravel() throws Exception {
        CountDownLatch parked = new CountDownLatch(100), gate = new CountDownLatch(1);
        AtomicInteger held = new AtomicInteger(), strangers = new AtomicInteger();
        Object[] locks = new Object[100];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < locks.length; i++) {
            Object own = locks[i] = new Object(), inner = new Object();
            threads.add(start(true, () -> {
                synchronized (own) {
                    synchronized (inner) {
                        synchronized (own) {
                            parked.countDown();
                            gate.await();
                        }
                    }
                    if (Thread.holdsLock(own) && !Thread.holdsLock(inner)) held.incrementAndGet();
                }
            }));
        }
        parked.await();
        start(true, () -> {
            for (Object lock : locks) if (!Thread.holdsLock(lock)) strangers.incrementAndGet();
        }).join();
        Thread rival = start(false, () -> {
            synchronized (locks[3]) {
                System.out.println("rival entered after the gate: " + (gate.getCount() == 0));
            }
        });
        reach(rival, Thread.State.BLOCKED);
        System.gc();
        gate.countDown();
        joinAll(threads);
        rival.join();
        System.out.println("held " + held + ", not by a stranger " + strangers);
    }

    static void contention() throws Exception {
        counter = 0;
        long[] sums = new long[24];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < sums.length; i++) {
            int id = i;
            threads.add(start(id % 8 != 0, () -> sums[id] = below(id * 5, id)));
        }
        joinAll(threads);
        System.out.println("counted " + counter + ", " + java.util.Arrays.hashCode(sums));
        for (int i = 0; i < 20; i++) {
            threads.add(start(true, () -> {
                for (int round = 0; round < 300; round++) statically(round % 50 == 0 ? 200 : round % 4);
            }));
        }
        joinAll(threads);
        System.out.println("counted " + counter);
    }

    static void handOver() throws Exception {
        Queue queue = new Queue();
        AtomicInteger total = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            long patience = i % 2;
            threads.add(start(i != 0, () -> {
                for (int item = 0; item < 400; item++) queue.put(item);
            }));
            threads.add(start(i != 1, () -> {
                for (int item = 0; item < 400; item++) total.addAndGet(queue.take(patience));
            }));
        }
        joinAll(threads);
        System.out.println("handed over " + total);
    }

    static void waitEnds() throws Exception {
        Thread notified = start(true, () -> await("notified", 0));
        reach(notified, Thread.State.WAITING);
        System.out.println("waits in " + notified.getStackTrace()[0].getMethodName());
        synchronized (LOCK) {
            LOCK.notify();
            reach(notified, Thread.State.BLOCKED);
        }
        notified.join();

        Thread interrupted = start(true, () -> await("interrupted", 1_000_000));
        reach(interrupted, Thread.State.TIMED_WAITING);
        synchronized (LOCK) {
            interrupted.interrupt();
            reach(interrupted, Thread.State.BLOCKED);
        }
        interrupted.join();

        start(true, () -> {
            await("timed out", 2);
            Thread.currentThread().interrupt();
            await("interrupted before", 0);
            try {
                LOCK.wait();
            } catch (IllegalMonitorStateException e) {
                System.out.println("not the owner");
            }
        }).join();
    }

    static void await(String label, long milliseconds) {
        synchronized (LOCK) {
            String outcome = "returns";
            try {
                synchronized (LOCK) {
                    LOCK.wait(milliseconds);
                }
            } catch (InterruptedException e) {
                outcome = "throws from " + e.getStackTrace()[0].getMethodName();
            }
            System.out.println(label + ": " + outcome + ", " + Thread.holdsLock(LOCK) + ", " + Thread.interrupted());
        }
    }

    interface Task { void run() throws Exception; }

    static Thread start(boolean virtual, Task task) {
        return (virtual ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
            try {
                task.run();
            } catch (Exception e) {
                System.out.println("failed: " + e);
            }
        });
    }

    static void joinAll(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static void reach(Thread thread, Thread.State state) throws InterruptedException {
        for (int i = 0; i < 60_000 && thread.getState() != state; i++) Thread.sleep(1);
        if (thread.getState() != state) System.out.println("never " + state);
    }
}

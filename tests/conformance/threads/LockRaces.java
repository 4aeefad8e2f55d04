// Monitors exclude and lose no wake-up while they are inflated, hashed, moved, timed out and interrupted all at once.

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;

/** For a longer search, give it a number of rounds. */
public class LockRaces {
    static final int THREADS = 8, STEPS = 1500, HANDOVERS = 100;
    static final AtomicInteger intruders = new AtomicInteger(), changedHashes = new AtomicInteger();
    static final AtomicInteger lostInterrupts = new AtomicInteger();

    static final class Cell {
        final AtomicInteger hash = new AtomicInteger();
        Thread owner;

        void checkHash() {
            int now = hashCode(), first = hash.compareAndExchange(0, now);
            changedHashes.addAndGet(first == 0 || first == now ? 0 : 1);
        }

        void claim(Thread expected, Thread next) {
            intruders.addAndGet(owner == expected && Thread.holdsLock(this) ? 0 : 1);
            owner = next;
        }

        /** Waiting must give up every level, and take them all back. */
        synchronized void visit(int depth, int action) throws InterruptedException {
            if (depth > 0) {
                visit(depth - 1, action);
                intruders.addAndGet(owner == null && Thread.holdsLock(this) ? 0 : 1);
                return;
            }
            claim(null, Thread.currentThread());
            switch (action) {
                case 0 -> Thread.yield();
                case 1, 2, 3 -> checkHash();
                case 4, 5, 6 -> notifyAll();
                default -> {}
            }
            claim(Thread.currentThread(), null);
            if (action == 7) {
                wait(1);
            } else if (action == 8) {
                throw new InterruptedException();
            }
        }
    }

    static void churn(AtomicReferenceArray<Cell> cells, List<Thread> all, int seed) {
        Random random = new Random(seed);
        for (int step = 0; step < STEPS; step++) {
            int at = random.nextInt(cells.length());
            switch (random.nextInt(20)) {
                case 0 -> cells.set(at, new Cell());
                case 1, 2 -> cells.get(at).checkHash();
                case 3 -> all.get(random.nextInt(THREADS)).interrupt();
                default -> {
                    try {
                        cells.get(at).visit(random.nextInt(4), random.nextInt(100));
                    } catch (InterruptedException e) {
                        intruders.addAndGet(Thread.holdsLock(cells.get(at)) ? 1 : 0);
                    }
                }
            }
            if (seed % THREADS == 0 && step % 500 == 250) {
                System.gc();
            }
        }
    }

    /** A single notify must reach a thread that will act on it, even as the waiters are interrupted. */
    static final class Tokens {
        int available;

        synchronized void give() {
            available++;
            notify();
        }

        synchronized void take() {
            while (available == 0) {
                try {
                    wait();
                } catch (InterruptedException e) {
                    continue;
                }
            }
            available--;
        }
    }

    static void handOver() throws InterruptedException {
        Tokens tokens = new Tokens();
        Semaphore taken = new Semaphore(0);
        List<Thread> takers = start((all, number) -> {
            for (int i = 0; i < HANDOVERS / 4; i++) {
                tokens.take();
                taken.release();
            }
        });
        for (int i = 0; i < THREADS * (HANDOVERS / 4); i++) {
            takers.get(i % THREADS).interrupt();
            tokens.give();
            taken.acquire();
        }
        join(takers);
    }

    /** Each is interrupted just as it starts, parks, sleeps or waits, and must not miss that. */
    static void interruptNewborns() throws InterruptedException {
        List<Thread> threads = start((all, number) -> {
            try {
                switch (number % 3) {
                    case 0 -> Thread.sleep(Long.MAX_VALUE);
                    case 1 -> Thread.currentThread().join();
                    default -> {
                        while (!Thread.interrupted()) {
                            LockSupport.park();
                        }
                        return;
                    }
                }
                lostInterrupts.incrementAndGet();
            } catch (InterruptedException e) {
                lostInterrupts.addAndGet(Thread.interrupted() ? 1 : 0);
            }
        });
        threads.forEach(Thread::getStackTrace);
        threads.forEach(Thread::interrupt);
        join(threads);
    }

    interface Body {
        void run(List<Thread> all, int number);
    }

    static List<Thread> start(Body body) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int number = i;
            threads.add(new Thread(() -> body.run(threads, number)));
            threads.get(i).setUncaughtExceptionHandler((thread, e) -> System.out.println(e));
        }
        threads.forEach(Thread::start);
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int round = args.length > 0 ? Integer.parseInt(args[0]) : 2; round > 0; round--) {
            AtomicReferenceArray<Cell> cells = new AtomicReferenceArray<>(new Cell[] {new Cell(), new Cell(), new Cell()});
            int seeds = round * THREADS;
            join(start((all, number) -> churn(cells, all, seeds + number)));
            handOver();
            interruptNewborns();
        }
        System.out.println(intruders + " intruders, " + changedHashes + " changed hashes, " + lostInterrupts
                + " lost interrupts");
    }
}

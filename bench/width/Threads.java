import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;

/** A monitor and a ReentrantLock that one thread takes: 1 of each, or 4 nested. */
final class UncontendedLocks extends Item {
    private final Object[] monitors = {new Object(), new Object(), new Object(), new Object()};
    private final ReentrantLock lock = new ReentrantLock();
    private final int depth;

    UncontendedLocks(Size size) {
        super(size.of(4_000, 1_000));
        depth = size.of(1, 4);
    }

    private long hold(int left, int i) {
        synchronized (monitors[left]) {
            lock.lock();
            try {
                return left == 0 ? i : hold(left - 1, i) + 1;
            } finally {
                lock.unlock();
            }
        }
    }

    @Override
    long step(int i) {
        return hold(depth - 1, i);
    }
}

/** An item whose step is shared by the threads of a pool. */
abstract class Shared extends Item {
    private final int threads;
    private final ExecutorService pool;

    Shared(int threads) {
        super(1);
        this.threads = threads;
        pool = Executors.newFixedThreadPool(threads, task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
        });
    }

    abstract long part(int thread, int i) throws InterruptedException;

    @Override
    final long step(int i) throws InterruptedException, ExecutionException {
        CompletionService<Long> parts = new ExecutorCompletionService<>(pool);
        for (int t = 0; t < threads; t++) {
            int thread = t;
            parts.submit(() -> part(thread, i));
        }
        long sum = 0;
        for (int t = 0; t < threads; t++) {
            sum += parts.take().get();
        }
        return sum;
    }
}

/** One monitor that 2 or 8 threads want. A volatile read keeps its uses from being joined. */
final class ContendedLocks extends Shared {
    private volatile int turns = 4_000;
    private long balance;

    ContendedLocks(Size size) {
        super(size.of(2, 8));
    }

    private synchronized long borrow(int amount) {
        balance += amount;
        long seen = balance;
        balance -= amount;
        return seen;
    }

    @Override
    long part(int thread, int i) {
        long sum = 0;
        for (int n = 0; n < turns; n++) {
            sum += borrow(i + n);
        }
        return sum;
    }
}

/** A producer and a consumer, with room for 16 or 1,024 items between them. */
final class Queues extends Shared {
    private final BlockingQueue<Integer> queue;

    Queues(Size size) {
        super(2);
        queue = new ArrayBlockingQueue<>(size.of(16, 1024));
    }

    @Override
    long part(int thread, int i) throws InterruptedException {
        long sum = 0;
        for (int n = 0; n < 1_000; n++) {
            if (thread == 0) {
                queue.put(i + n);
            } else {
                sum += queue.take();
            }
        }
        return sum;
    }
}

/** Starts 1 or 16 threads, and joins them. */
final class StartingThreads extends Item {
    private final long[] results;

    StartingThreads(Size size) {
        super(1);
        results = new long[size.of(1, 16)];
    }

    @Override
    long step(int i) throws InterruptedException {
        Thread[] threads = new Thread[results.length];
        for (int t = 0; t < threads.length; t++) {
            int index = t;
            threads[t] = new Thread(() -> results[index] = i + index);
            threads[t].start();
        }
        long sum = 0;
        for (int t = 0; t < threads.length; t++) {
            threads[t].join();
            sum += results[t];
        }
        return sum;
    }
}

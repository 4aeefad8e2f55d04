// release: 21

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;

/** Starts a million virtual threads, lets all of them park, and resumes them. Prints a checksum. */
public class Parking {
    static final int THREADS = 1_000_000;

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch parked = new CountDownLatch(THREADS);
        CountDownLatch gate = new CountDownLatch(1);
        CountDownLatch ended = new CountDownLatch(THREADS);
        LongAdder total = new LongAdder();
        for (int i = 0; i < THREADS; i++) {
            int id = i;
            Thread.startVirtualThread(() -> {
                parked.countDown();
                try {
                    gate.await();
                    total.add(id);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                } finally {
                    ended.countDown();
                }
            });
        }
        parked.await();
        gate.countDown();
        ended.await();
        System.out.println(total);
    }
}

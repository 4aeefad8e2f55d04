// The stack never overflows inside a ReentrantLock's critical section, so no lock is half taken.
import java.util.concurrent.locks.ReentrantLock;

public class ReservedStack {
    static final int ATTEMPTS = 400;
    static ReentrantLock[] locks;
    static final Error[] errors = new Error[ATTEMPTS];
    static int next;

    // Tries a lock in each of the last frames, so that some attempt overflows at every step of it.
    static void descend() {
        try {
            descend();
        } catch (StackOverflowError e) {
            // This is as deep as it goes.
        }
        if (next < ATTEMPTS) {
            int attempt = next++;
            try {
                locks[attempt].lock();
            } catch (StackOverflowError e) {
                errors[attempt] = e;
            }
        }
    }

    static void descendAfter(int padding, long a, long b) {
        if (padding > 0) {
            descendAfter(padding - 1, b, a);
        } else {
            descend();
        }
    }

    public static void main(String[] args) {
        int corrupt = 0;
        for (int padding = 0; padding < 12; padding++) {
            locks = new ReentrantLock[ATTEMPTS];
            java.util.Arrays.setAll(locks, i -> new ReentrantLock());
            next = 0;
            descendAfter(padding, 0, 0);
            for (ReentrantLock lock : locks) {
                corrupt += lock.isLocked() && !lock.isHeldByCurrentThread() ? 1 : 0;
            }
            for (Error error : errors) {
                corrupt += error != null && error.getStackTrace()[0].getMethodName().equals("initialTryLock") ? 1 : 0;
            }
        }
        System.out.println(corrupt + " corrupt");
    }
}

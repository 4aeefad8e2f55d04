// flags: -Xmx16m -XX:-UseGCOverheadLimit
// With the heap full, leaving code that had optimized a locked object away throws, and frees real locks.
public class NoRoomToDeoptimize {
    static final Object SHARED = new Object();
    static Object[] hoard;
    static Object escaped;

    static int work(boolean escapes) {
        synchronized (SHARED) {
            long[] local = new long[4];
            synchronized (local) {
                if (escapes) {
                    escaped = local;
                }
                return local.length;
            }
        }
    }

    static void fillHeap() {
        for (int size = 1 << 20; size > 0; size /= 2) {
            try {
                for (; ; ) {
                    Object[] link = new Object[size];
                    link[0] = hoard;
                    hoard = link;
                }
            } catch (OutOfMemoryError e) {
                // Smaller pieces may still fit.
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 5_000; i++) {
                work(false);
            }
            Thread.sleep(10);
        }
        fillHeap();
        try {
            work(true);
        } catch (OutOfMemoryError e) {
            // Whether this last object fits is the collector's affair.
        }
        hoard = null;
        System.out.println(Thread.holdsLock(SHARED) + " " + work(true));
    }
}

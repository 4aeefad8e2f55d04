/** A native method that the VM itself serves. */
final class VmCall implements Kernel {
    @Override
    public long round(int seed) {
        long held = seed;
        synchronized (this) {
            for (int i = 0; i < 10_000; i++) {
                held += Thread.holdsLock(this) ? 1 : 0;
            }
        }
        return held;
    }
}

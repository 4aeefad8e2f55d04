/** Counted loops with varying strides over a fresh array. */
final class Sieve implements Kernel {
    @Override
    public long round(int seed) {
        boolean[] composite = new boolean[200_000 + seed];
        long sum = 0;
        for (int n = 2; n < composite.length; n++) {
            if (!composite[n]) {
                sum += n;
                for (int multiple = 2 * n; multiple < composite.length; multiple += n) {
                    composite[multiple] = true;
                }
            }
        }
        return sum;
    }
}

/** Recursive static calls. */
final class Fibonacci implements Kernel {
    @Override
    public long round(int seed) {
        return fibonacci(25 + seed % 2);
    }

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }
}

/** Floating point in registers, in a loop with two exits. */
final class Mandelbrot implements Kernel {
    @Override
    public long round(int seed) {
        long total = 0;
        for (int row = 0; row < 48; row++) {
            for (int column = 0; column < 64; column++) {
                total += escapeTime(column / 24.0 - 2 + seed * 1e-4, row / 20.0 - 1.2);
            }
        }
        return total;
    }

    private static int escapeTime(double re, double im) {
        double x = 0;
        double y = 0;
        int steps = 0;
        while (steps < 120 && x * x + y * y <= 4) {
            double nextX = x * x - y * y + re;
            y = 2 * x * y + im;
            x = nextX;
            steps++;
        }
        return steps;
    }
}

/** Loops over arrays of primitives whose trips are independent, as vector instructions need. */
final class ArrayLoops implements Kernel {
    private static final int SIZE = 2000;

    private final int[] counts = new int[SIZE];
    private final float[] xs = new float[SIZE];
    private final float[] ys = new float[SIZE];
    private final byte[] text = new byte[SIZE];
    private final byte[] key = new byte[SIZE];

    @Override
    public long round(int seed) {
        for (int i = 0; i < SIZE; i++) {
            counts[i] = i * seed;
            xs[i] = i;
            ys[i] = seed;
            text[i] = (byte) i;
            key[i] = (byte) (i * seed >> 3);
        }
        long sum = 0;
        for (int pass = 0; pass < 200; pass++) {
            addScaled(ys, xs, 0.25f);
            mask(text, key, pass);
            sum += weigh(counts, text);
        }
        return sum + Float.floatToIntBits(ys[SIZE - 1]);
    }

    private static void addScaled(float[] to, float[] from, float factor) {
        for (int i = 0; i < to.length; i++) {
            to[i] += factor * from[i];
        }
    }

    private static void mask(byte[] text, byte[] key, int salt) {
        for (int i = 0; i < text.length; i++) {
            text[i] ^= key[i] + salt;
        }
    }

    private static int weigh(int[] weights, byte[] values) {
        int sum = 0;
        for (int i = 0; i < weights.length; i++) {
            sum += weights[i] * (values[i] & 0xff);
        }
        return sum;
    }
}

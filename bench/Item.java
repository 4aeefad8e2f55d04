import java.util.Random;

/** An operation of the width list. Each has a constructor that takes one of two sizes. */
abstract class Item implements Kernel {
    private final int steps;

    Item(int steps) {
        this.steps = steps;
    }

    /** Does the operation once, and returns a checksum that depends on the argument alone. */
    abstract long step(int i) throws Throwable;

    @Override
    public final long round(int seed) {
        long checksum = 0;
        try {
            for (int i = 0; i < steps; i++) {
                checksum = checksum * 31 + step(seed + i);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        return checksum;
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        new Random(count).nextBytes(bytes);
        return bytes;
    }

    /** Words, separated by the given character. */
    static String text(int length, char separator) {
        return String.join(String.valueOf(separator), Inputs.words(length)).substring(0, length);
    }
}

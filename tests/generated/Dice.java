import java.util.List;
import java.util.Random;

/** A generator's choices. java.util.Random is specified exactly, so a seed means the same on every JDK. */
final class Dice {
    private final Random random;

    Dice(long seed) {
        random = new Random(new Random(seed * 0x9e3779b97f4a7c15L).nextLong());
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    int between(int least, int most) {
        return least + below(most - least + 1);
    }

    boolean oneIn(int odds) {
        return below(odds) == 0;
    }

    int anyInt() {
        return oneIn(6) ? random.nextInt() : pick(1, 1, -1, 2, 3, 4, 5, -7, 8, 10, 31, 32, 33, 63, 64, -64, 127, 128,
                -129, 255, 256, 32767, 32768, 65535, 65536, Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    long anyLong() {
        return switch (below(6)) {
            case 0 -> random.nextLong();
            case 1 -> pick(List.of(0xffffffffL, 1L << 31, 1L << 32, Long.MIN_VALUE, Long.MAX_VALUE));
            default -> anyInt();
        };
    }

    double anyDouble() {
        return pick(oneIn(5)
                ? List.of(Double.NaN, 1 / 0.0, -1 / 0.0, 1e30, -1e19, 0x1p31, 0x1p-140, Double.MIN_VALUE)
                : List.of(0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 0.1, -3.5, 3.0, 1000.25));
    }

    int pick(int... choices) {
        return choices[below(choices.length)];
    }

    String pick(String... choices) {
        return choices[below(choices.length)];
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** Favours the last one. */
    <T> T recent(List<T> choices) {
        return oneIn(2) ? choices.get(choices.size() - 1) : pick(choices);
    }
}

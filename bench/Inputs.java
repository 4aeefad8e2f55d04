import java.util.Random;

/** Repeatable input for the kernels. */
final class Inputs {
    private static final String[] SYLLABLES = {
        "an", "be", "cor", "di", "el", "fa", "gu", "hil", "ing", "jo", "ka", "lum", "mi", "tion",
    };

    private Inputs() {}

    static int[] numbers(int count, int bound) {
        return new Random(count).ints(count, 0, bound).toArray();
    }

    static String[] words(int count) {
        Random random = new Random(count);
        String[] words = new String[count];
        for (int i = 0; i < count; i++) {
            StringBuilder word = new StringBuilder();
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                word.append(SYLLABLES[random.nextInt(SYLLABLES.length)]);
            }
            words[i] = word.toString();
        }
        return words;
    }
}

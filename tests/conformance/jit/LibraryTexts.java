// String search, comparison and coding, and Base64, are right at every length and for bad input.
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;

public class LibraryTexts {
    private static final String[] ALPHABETS = {"ab", "ab\0\u00e9", "ab\u0161\u6100", "a\u00ff\uffff\ud800"};
    private static final Charset[] CHARSETS = {
        StandardCharsets.US_ASCII, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_8, StandardCharsets.UTF_16
    };
    private static final Random RANDOM = new Random(13);
    private static long sum;

    public static void main(String[] args) {
        for (Runnable trial : new Runnable[] {
            LibraryTexts::search, LibraryTexts::compare, LibraryTexts::convert, LibraryTexts::base64
        }) {
            for (int i = 0; i < 12_000; i++) {
                try {
                    trial.run();
                } catch (IndexOutOfBoundsException e) {
                    note(1);
                } catch (IllegalArgumentException e) {
                    note(e.getMessage().hashCode());
                }
            }
            System.out.println(sum);
        }
    }

    private static void note(int value) {
        sum = sum * 31 + value;
    }

    /** Mostly one letter, so that what differs may lie far in. */
    private static String text(int bound) {
        String alphabet = ALPHABETS[RANDOM.nextInt(ALPHABETS.length)];
        char[] text = new char[RANDOM.nextInt(bound)];
        Arrays.fill(text, 'a');
        for (int left = RANDOM.nextInt(4); left > 0 && text.length > 0; left--) {
            text[RANDOM.nextInt(text.length)] = alphabet.charAt(RANDOM.nextInt(alphabet.length()));
        }
        return new String(text);
    }

    private static int near(int length) {
        return RANDOM.nextInt(length + 5) - 2;
    }

    private static void search() {
        String text = text(300), alphabet = ALPHABETS[RANDOM.nextInt(ALPHABETS.length)];
        int from = near(text.length());
        for (char c : alphabet.toCharArray()) {
            note(text.indexOf(c));
            note(text.indexOf(c, from));
        }
        String pattern = text(RANDOM.nextBoolean() ? 4 : 50);
        note(text.indexOf(pattern));
        note(text.indexOf(pattern, from));
        note(new StringBuilder(text).append(pattern).append('b').delete(text.length(), 999).indexOf(pattern));
        note(text.indexOf(text.substring(from), from / 2));
    }

    private static void compare() {
        String prefix = text(200), a = prefix + text(40), b = prefix + text(40);
        note(a.compareTo(b));
        note(b.compareTo(prefix));
        note(text(300).compareTo(a));
    }

    private static void convert() {
        String text = text(RANDOM.nextBoolean() ? 40 : 300);
        for (Charset charset : CHARSETS) {
            byte[] bytes = text.getBytes(charset);
            note(Arrays.hashCode(bytes));
            note(new String(bytes, charset).hashCode());
            note(charset.encode(CharBuffer.wrap(text.toCharArray())).hashCode());
        }
        note(("\u2014" + text).substring(1).hashCode());
        char[] chars = new char[text.length()];
        text.getChars(near(text.length() / 4), near(text.length()), chars, near(4));
        note(Arrays.hashCode(chars));
    }

    private static void base64() {
        Base64.Encoder[] encoders = {Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder()};
        Base64.Decoder[] decoders = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};
        byte[] data = new byte[RANDOM.nextInt(300)];
        RANDOM.nextBytes(data);
        int kind = RANDOM.nextInt(encoders.length);
        byte[] coded = encoders[kind].encode(data);
        note(Arrays.hashCode(coded));
        if (coded.length > 0 && RANDOM.nextInt(3) == 0) {
            coded[RANDOM.nextInt(coded.length)] = (byte) RANDOM.nextInt();
        }
        byte[] room = new byte[Math.max(0, data.length + near(40))];
        note(decoders[RANDOM.nextInt(8) == 0 ? 0 : kind].decode(coded, room));
        note(Arrays.hashCode(room));
    }
}

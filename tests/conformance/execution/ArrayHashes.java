// Hashes of arrays and strings, and the scan for non-ASCII bytes, match plain loops at every length.

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntUnaryOperator;

public class ArrayHashes {
    static int wrong;

    static void check(int actual, int seed, int length, IntUnaryOperator element) {
        int expected = seed;
        for (int i = 0; i < length; i++) {
            expected = 31 * expected + element.applyAsInt(i);
        }
        wrong += actual == expected ? 0 : 1;
    }

    public static void main(String[] args) {
        Random random = new Random(21);
        long decoded = 0;
        for (int length = 0; length < 400; length++) {
            int[] ints = random.ints(length).toArray();
            byte[] bytes = new byte[length];
            short[] shorts = new short[length];
            char[] chars = new char[length];
            for (int i = 0; i < length; i++) {
                bytes[i] = (byte) ints[i];
                shorts[i] = (short) ints[i];
                chars[i] = (char) ints[i];
            }
            check(Arrays.hashCode(ints), 1, length, i -> ints[i]);
            check(Arrays.hashCode(bytes), 1, length, i -> bytes[i]);
            check(Arrays.hashCode(shorts), 1, length, i -> shorts[i]);
            check(Arrays.hashCode(chars), 1, length, i -> chars[i]);
            check(new String(chars).hashCode(), 0, length, i -> chars[i]);
            check(new String(bytes, StandardCharsets.ISO_8859_1).hashCode(), 0, length, i -> bytes[i] & 0xff);

            String text = "a".repeat(length) + "\u00e9" + "b".repeat(length % 41);
            byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
            wrong += text.equals(new String(encoded, StandardCharsets.UTF_8)) ? 0 : 1;
            decoded = decoded * 31 + new String(encoded, length / 3, length - length / 3, StandardCharsets.US_ASCII).hashCode();
        }
        System.out.println("wrong: " + wrong + ", decoded: " + decoded);
    }
}

// Copies of a constant few bytes are right when they overlap, repeat, vanish or run out of bounds.
import java.util.Arrays;

public class ShortCopies {
    private static final byte[] TEXT = "abcdefghijklmnopqrstuvwxyz".getBytes();

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 60_000; i++) {
            byte[] bytes = Arrays.copyOf(TEXT, 80);
            try {
                overlapping(bytes, i % 7, i < 50_000 ? i % 11 : i % 90 - 5);
            } catch (ArrayIndexOutOfBoundsException e) {
                sum++;
            }
            repeated(bytes, 1 + i % 9);
            sum = sum * 31 + Arrays.hashCode(bytes) + throughTemporary(bytes, i % 50);
        }
        System.out.println(sum);
    }

    private static void overlapping(byte[] bytes, int from, int to) {
        System.arraycopy(bytes, from, bytes, to, 0);
        System.arraycopy(bytes, from, bytes, to, 1);
        System.arraycopy(bytes, to, bytes, from + 1, 3);
        System.arraycopy(bytes, from, bytes, to + 1, 4);
        System.arraycopy(bytes, to, bytes, from + 2, 7);
        bytes[from + 3]++;
        System.arraycopy(bytes, from, bytes, to + 2, 11);
        System.arraycopy(bytes, to, bytes, from, 16);
        System.arraycopy(bytes, from, bytes, to + 3, 17);
    }

    private static void repeated(byte[] bytes, int distance) {
        for (int at = 0; at < 64; at += 4) {
            System.arraycopy(bytes, at, bytes, at + distance, 4);
        }
        for (int at = 0; at < 64; at++) {
            System.arraycopy(bytes, at + distance, bytes, at, 2);
        }
    }

    private static int throughTemporary(byte[] bytes, int from) {
        byte[] temporary = new byte[8];
        temporary[2] = 9;
        System.arraycopy(bytes, from, temporary, 1, 6);
        temporary[4] = 7;
        System.arraycopy(temporary, 3, temporary, 0, 2);
        return temporary[0] + 3 * temporary[1] + 5 * temporary[2] + 7 * temporary[6] + temporary[7];
    }
}

// Checksums, digests, big products and array copies are right at every size and offset, cold and hot.
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class LibraryKernels {
    public static void main(String[] args) throws Exception {
        Random random = new Random(7);
        byte[] data = new byte[700];
        random.nextBytes(data);
        byte[] ones = new byte[100_003];
        Arrays.fill(ones, (byte) -1);
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            for (int i = 0; i < 20_000; i++) {
                checksum.update(data, i % 17, i % 600);
                checksum.update(i);
            }
            checksum.update(ones);
            checksum.update(ByteBuffer.allocateDirect(ones.length).put(ones).position(3));
            System.out.println(checksum.getValue());
        }
        for (String name : new String[] {"SHA-1", "SHA-224", "SHA-256"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            for (int i = 0; i < 5_000; i++) {
                digest.update(data, i % 17, i % 600);
            }
            System.out.println(new BigInteger(1, digest.digest()).toString(16));
        }
        products(random);
        copies();
    }

    private static BigInteger number(Random random, int bits) {
        BigInteger allOnes = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
        return random.nextInt(4) == 0 ? allOnes : new BigInteger(bits, random);
    }

    private static void products(Random random) {
        long sum = 0;
        for (int i = 0; i < 6_000; i++) {
            BigInteger a = number(random, 1 + random.nextInt(i % 500 == 0 ? 40_000 : 2_500));
            BigInteger b = number(random, 1 + random.nextInt(2_500));
            sum = sum * 31 + a.multiply(b).hashCode() + b.pow(2).hashCode();
            if (i % 8 == 0) {
                sum += a.modPow(number(random, 40), b.setBit(0)).hashCode();
            }
        }
        System.out.println(sum);
    }

    private static void copies() {
        byte[] bytes = new byte[90];
        long[] longs = new long[90];
        long sum = 0;
        for (int i = 0; i < 300_000; i++) {
            int slack = i < 250_000 ? 0 : 2;
            int from = i % 19 - slack, to = i % 23 - slack, count = i % (68 + 9 * slack) - slack;
            bytes[i % 90] = (byte) i;
            longs[i % 90] = sum;
            try {
                sum += copy(i == 280_000 ? null : bytes, longs, from, to, count);
            } catch (IndexOutOfBoundsException | NullPointerException e) {
                sum += e.getClass().getName().length();
            }
        }
        System.out.println(sum + " " + Arrays.hashCode(bytes) + " " + Arrays.hashCode(longs));
    }

    private static long copy(byte[] bytes, long[] longs, int from, int to, int count) {
        long before = longs[20] + bytes.clone()[20];
        System.arraycopy(bytes, from, bytes, to, count);
        System.arraycopy(longs, from, longs, to, count);
        return before * 3 + longs[20] + bytes[20];
    }
}

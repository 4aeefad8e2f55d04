// Ciphers, digests and checksums are right at every size and offset, in pieces, and for bad arguments.
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class LibraryCiphers {
    private static final Random RANDOM = new Random(11);
    private static final byte[] DATA = bytes(5_000);

    public static void main(String[] args) throws Exception {
        for (String name : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-384", "SHA-512/256", "SHA3-256"}) {
            digests(MessageDigest.getInstance(name));
        }
        checksums(new CRC32());
        checksums(new CRC32C());
        for (String mode : new String[] {"ECB/PKCS5Padding", "CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding"}) {
            for (int keySize = 16; keySize <= 32; keySize += 8) {
                ciphers("AES", mode, keySize);
            }
        }
        ciphers("DESede", "CBC/PKCS5Padding", 24);
        ciphers("DESede", "CTR/NoPadding", 24);
    }

    private static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    private static int size(int i) {
        return i % 3 == 0 ? RANDOM.nextInt(4_900) : i % 300;
    }

    private static void refused(Callable<?> action) {
        try {
            System.out.println("gave " + action.call());
        } catch (Exception e) {
            System.out.println(e.getClass().getName());
        }
    }

    private static void digests(MessageDigest digest) {
        long sum = 0;
        for (int i = 0; i < 1_000; i++) {
            digest.update(DATA, i % 19, size(i));
            if (i % 4 == 0) {
                sum = sum * 31 + Arrays.hashCode(digest.digest());
            }
        }
        System.out.println(digest.getAlgorithm() + " " + sum);
        refused(() -> {
            digest.update(DATA, 4_000, 1_024);
            return null;
        });
    }

    private static void checksums(Checksum checksum) {
        ByteBuffer direct = ByteBuffer.allocateDirect(DATA.length).put(DATA);
        long sum = 0;
        for (int i = 0; i < 6_000; i++) {
            checksum.update(DATA, i % 19, size(i));
            checksum.update(direct.clear().position(i % 7).limit(i % 7 + size(i)));
            sum = sum * 31 + checksum.getValue();
        }
        System.out.println(sum);
        for (int[] range : new int[][] {{-1, 64}, {1, -1}, {1, DATA.length}, {1, Integer.MAX_VALUE}}) {
            refused(() -> {
                checksum.update(DATA, range[0], range[1]);
                return null;
            });
        }
    }

    private static void start(Cipher cipher, int direction, SecretKeySpec key, byte[] iv) throws Exception {
        if (cipher.getAlgorithm().contains("GCM")) {
            cipher.init(direction, key, new GCMParameterSpec(128, iv, 0, iv[0] < 0 ? 12 : 16));
            cipher.updateAAD(DATA, 3, iv[1] & 0xff);
        } else if (cipher.getAlgorithm().contains("ECB")) {
            cipher.init(direction, key);
        } else {
            cipher.init(direction, key, new IvParameterSpec(iv));
        }
    }

    private static void ciphers(String name, String mode, int keySize) throws Exception {
        Cipher cipher = Cipher.getInstance(name + "/" + mode);
        SecretKeySpec key = new SecretKeySpec(bytes(keySize), name);
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            byte[] iv = bytes(cipher.getBlockSize());
            if (i % 5 == 0) { // The counter carries out of its last 4, 8 or 12 bytes.
                Arrays.fill(iv, Math.max(2, iv.length - 4 - i % 3 * 4), iv.length - 1, (byte) -1);
            }
            int size = size(i), first = RANDOM.nextInt(size + 1);
            byte[] sealed = new byte[size + 64];
            start(cipher, Cipher.ENCRYPT_MODE, key, iv);
            int end = 5 + cipher.update(DATA, 1, first, sealed, 5);
            end += cipher.doFinal(DATA, 1 + first, size - first, sealed, end);
            sum = sum * 31 + Arrays.hashCode(sealed);

            int to = i % 8; // Within one array: before, at and after the input.
            start(cipher, Cipher.DECRYPT_MODE, key, iv);
            int opened = cipher.doFinal(sealed, 5, end - 5, sealed, to);
            sum += Arrays.equals(sealed, to, to + opened, DATA, 1, 1 + size) ? 1 : 0;
        }
        System.out.println(cipher.getAlgorithm() + " " + keySize + " " + sum);
        byte[] iv = bytes(cipher.getBlockSize());
        start(cipher, Cipher.ENCRYPT_MODE, key, iv);
        refused(() -> cipher.update(DATA, 4_990, 32).length);
        refused(() -> cipher.update(DATA, 0, 512, new byte[512], 100));
        start(cipher, Cipher.DECRYPT_MODE, key, iv);
        refused(() -> cipher.doFinal(DATA, 0, 2_048).length);
    }
}

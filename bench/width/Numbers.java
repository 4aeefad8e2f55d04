import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Math's functions, of arguments below 1 or in the thousands. */
final class MathFunctions extends Item {
    private final double scale;

    MathFunctions(Size size) {
        super(1_000);
        scale = size.of(1, 5_000) / 1024.0;
    }

    @Override
    long step(int i) {
        double x = (1 + (i & 1023)) * scale;
        double sum = Math.sin(x) + Math.cos(x) + Math.log(x) + Math.exp(1 / (1 + x));
        sum += Math.pow(x, 0.3) + Math.sqrt(x) + Math.max(x, 0.5) + Math.floorMod(i, 7);
        return Math.round(sum * 1000);
    }
}

/** Multiplication, division and a modular power, at 128 or 2,048 bits. */
final class BigIntegers extends Item {
    private final BigInteger number, modulus, exponent = BigInteger.valueOf(65_537);

    BigIntegers(Size size) {
        super(size.of(50, 3));
        modulus = new BigInteger(1, bytes(size.of(16, 256))).setBit(0);
        number = modulus.shiftRight(3);
    }

    @Override
    long step(int i) {
        BigInteger x = number.add(BigInteger.valueOf(i));
        return x.multiply(number).mod(modulus).modPow(exponent, modulus).longValue();
    }
}

/** The checksum of 32 bytes or 16 KB. */
abstract class Checksums extends Item {
    private final Checksum checksum;
    private final byte[] data;

    Checksums(Size size, Checksum checksum) {
        super(size.of(5_000, 100));
        this.checksum = checksum;
        data = bytes(size.of(32, 16_384));
    }

    @Override
    final long step(int i) {
        checksum.reset();
        checksum.update(data, i & 3, data.length - 4);
        return checksum.getValue();
    }
}

final class Crc32 extends Checksums {
    Crc32(Size size) {
        super(size, new CRC32());
    }
}

final class Crc32c extends Checksums {
    Crc32c(Size size) {
        super(size, new CRC32C());
    }
}

/** The digest of 32 bytes or 16 KB. */
abstract class Digests extends Item {
    private final MessageDigest digest;
    private final byte[] data;

    Digests(Size size, String algorithm) throws NoSuchAlgorithmException {
        super(size.of(500, 5));
        digest = MessageDigest.getInstance(algorithm);
        data = bytes(size.of(32, 16_384));
    }

    @Override
    final long step(int i) {
        data[0] = (byte) i;
        return ByteBuffer.wrap(digest.digest(data)).getLong();
    }
}

final class Md5 extends Digests {
    Md5(Size size) throws NoSuchAlgorithmException {
        super(size, "MD5");
    }
}

final class Sha256 extends Digests {
    Sha256(Size size) throws NoSuchAlgorithmException {
        super(size, "SHA-256");
    }
}

final class Sha512 extends Digests {
    Sha512(Size size) throws NoSuchAlgorithmException {
        super(size, "SHA-512");
    }
}

/** Seals and opens a message of 64 bytes or 16 KB. */
final class AesGcm extends Item {
    private final Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    private final SecretKeySpec key = new SecretKeySpec(bytes(32), "AES");
    private final byte[] message;

    AesGcm(Size size) throws GeneralSecurityException {
        super(size.of(100, 10));
        message = bytes(size.of(64, 16_384));
    }

    @Override
    long step(int i) throws GeneralSecurityException {
        GCMParameterSpec nonce = new GCMParameterSpec(128, ByteBuffer.allocate(12).putInt(i).array());
        cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
        byte[] sealed = cipher.doFinal(message);
        cipher.init(Cipher.DECRYPT_MODE, key, nonce);
        return sealed[sealed.length - 1] + cipher.doFinal(sealed)[i & 15];
    }
}

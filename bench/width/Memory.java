import java.nio.*;
import java.util.zip.*;

/** JNI functions for which neither VM has an intrinsic: one of ints, or one that pins arrays. */
final class JniCalls extends Item {
    private final Adler32 checksum = new Adler32();
    private final Inflater inflater = new Inflater();
    private final byte[] packed = new byte[128], unpacked = new byte[64];
    private final Size size;

    JniCalls(Size size) {
        super(size.of(5_000, 300));
        this.size = size;
        Deflater deflater = new Deflater(Deflater.NO_COMPRESSION);
        deflater.setInput(bytes(unpacked.length));
        deflater.finish();
        deflater.deflate(packed);
    }

    @Override
    long step(int i) throws DataFormatException {
        if (size == Size.small) {
            checksum.reset();
            checksum.update(i);
            return checksum.getValue();
        }
        inflater.reset();
        inflater.setInput(packed);
        return inflater.inflate(unpacked) + unpacked[i & 63];
    }
}

/** Fills a buffer of 64 bytes or 16 KB by relative puts, and sums it by absolute gets. */
abstract class Buffers extends Item {
    private final ByteBuffer buffer;

    Buffers(ByteBuffer buffer) {
        super(100_000 / buffer.capacity());
        this.buffer = buffer.order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    final long step(int i) {
        ByteBuffer buffer = this.buffer.clear();
        while (buffer.hasRemaining()) {
            buffer.putLong(i++);
        }
        int sum = 0;
        for (int at = 0; at < buffer.limit(); at += Integer.BYTES) {
            sum += buffer.getInt(at);
        }
        return sum;
    }
}

final class HeapBuffers extends Buffers {
    HeapBuffers(Size size) {
        super(ByteBuffer.allocate(size.of(64, 16_384)));
    }
}

final class DirectBuffers extends Buffers {
    DirectBuffers(Size size) {
        super(ByteBuffer.allocateDirect(size.of(64, 16_384)));
    }
}

/** Copies about 12 or 4,000 elements of arrays of bytes, ints and references. */
final class ArrayCopies extends Item {
    private final byte[] bytes;
    private final int[] ints;
    private final Object[] words;
    private final byte[] bytesCopy;
    private final int[] intsCopy;
    private final Object[] wordsCopy;

    ArrayCopies(Size size) {
        super(size.of(5_000, 100));
        int length = size.of(16, 4_000);
        bytesCopy = (bytes = bytes(length)).clone();
        intsCopy = (ints = Inputs.numbers(length, 1000)).clone();
        wordsCopy = (words = Inputs.words(length)).clone();
    }

    @Override
    long step(int i) {
        int from = i & 7, count = bytes.length - from;
        System.arraycopy(bytes, from, bytesCopy, 0, count);
        System.arraycopy(ints, from, intsCopy, 0, count);
        System.arraycopy(words, from, wordsCopy, 0, count);
        return bytesCopy[1] + intsCopy[2] + wordsCopy[3].hashCode();
    }
}

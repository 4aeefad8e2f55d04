import java.util.zip.Adler32;

/** A JNI function that does next to nothing, and for which neither VM has an intrinsic. */
final class JniCall implements Kernel {
    @Override
    public long round(int seed) {
        Adler32 checksum = new Adler32();
        for (int i = 0; i < 10_000; i++) {
            checksum.update(seed + i);
        }
        return checksum.getValue();
    }
}

/** Shifts, rotations, multiplications and table look-ups over bytes. */
final class Hashing implements Kernel {
    private final byte[] data = String.join(" ", Inputs.words(12_000)).getBytes();
    private final int[] crcTable = new int[256];

    Hashing() {
        for (int i = 0; i < crcTable.length; i++) {
            int entry = i;
            for (int bit = 0; bit < 8; bit++) {
                entry = (entry >>> 1) ^ (-(entry & 1) & 0xEDB88320);
            }
            crcTable[i] = entry;
        }
    }

    @Override
    public long round(int seed) {
        int crc = ~seed;
        for (byte b : data) {
            crc = crcTable[(crc ^ b) & 0xFF] ^ (crc >>> 8);
        }
        long hash = crc;
        int ones = 0;
        for (byte b : data) {
            hash = Long.rotateLeft(hash ^ b, 27) * 0x9E3779B97F4A7C15L;
            ones += Long.bitCount(hash);
        }
        return hash + ones;
    }
}

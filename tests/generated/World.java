import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A program's inputs, and the digest of all that it does to them. The early rounds are tame, so that the compiler
 * speculates. The late ones bring nulls, aliases, short arrays, NaN and extreme bounds.
 */
public final class World {
    public static final int LENGTH = 100;
    /** The stage from which inputs may be wild. By then a program is hot. */
    public static final int WILD = 55;

    private static final int ROUNDS_PER_FILLING = 32;
    private static final int[] EDGES = {
        0, 1, -1, 2, 3, 5, -7, LENGTH - 1, LENGTH, LENGTH + 1, Integer.MAX_VALUE, Integer.MAX_VALUE - 1,
        Integer.MAX_VALUE - 9, Integer.MIN_VALUE, Integer.MIN_VALUE + 1, Integer.MIN_VALUE + 9
    };
    private static final double[] REAL_EDGES = {
        0.0, -0.0, 0.5, -0.5, 0.49999999999999994, -2.5, 1, -1, 8388609, 4503599627370497.0, 0x1p31, -0x1p31,
        0x1p31 - 1, 0x1p63, -0x1p63, 0x1p-140, Double.NaN, Double.NaN, 1 / 0.0, -1 / 0.0
    };
    private static final ByteBuffer ON_HEAP = ByteBuffer.allocate(8 * LENGTH).order(ByteOrder.nativeOrder());
    private static final ByteBuffer OFF_HEAP = ByteBuffer.allocateDirect(8 * LENGTH).order(ByteOrder.nativeOrder());
    private static final Columns FIRST_VALUES = new Columns();

    /** The round's number, and the percentage of the rounds that are over. */
    public int n = -1, stage;
    /** When tame, 1 to 3, 36 to 41, and 1 to 4. */
    public int lo, hi, k;
    public double real;
    public Box p, q;
    public byte[] byte0, byte1;
    public char[] char0, char1;
    public short[] short0, short1;
    public int[] int0, int1;
    public long[] long0, long1;
    public float[] float0, float1;
    public double[] double0, double1;
    public ByteBuffer buffer0, buffer1;
    public boolean[] flags = new boolean[16];
    public Object[] things;
    public int[][] grid = new int[4][8];

    private final int rounds;
    private final Columns[] columns = new Columns[2];
    private long noise, digest;

    /** An array of each numeric type. */
    private record Columns(byte[] b, char[] c, short[] s, int[] i, long[] j, float[] f, double[] d) {
        Columns() {
            this(new byte[256], new char[256], new short[256], new int[256], new long[256], new float[256],
                    new double[256]);
            for (int at = 0; at < 256; at++) {
                long bits = (at + 1) * 0x9e3779b97f4a7c15L >> at % 5 * 14;
                b[at] = (byte) bits;
                c[at] = (char) bits;
                s[at] = (short) bits;
                i[at] = (int) bits;
                j[at] = bits;
                d[at] = (short) bits / 7.0;
                f[at] = (float) d[at];
            }
        }

        Columns slice(int from, int length) {
            int to = from + length;
            return new Columns(Arrays.copyOfRange(b, from, to), Arrays.copyOfRange(c, from, to),
                    Arrays.copyOfRange(s, from, to), Arrays.copyOfRange(i, from, to), Arrays.copyOfRange(j, from, to),
                    Arrays.copyOfRange(f, from, to), Arrays.copyOfRange(d, from, to));
        }

        void put(int at, double value) {
            d[at] = value;
            f[at] = (float) value;
            j[at] = (long) value;
            i[at] = (int) value;
        }

        long digest() {
            long sum = 0;
            for (int at = 0; at < b.length; at++) {
                sum = sum * 31 + b[at] + 3 * c[at] + 5 * s[at] + 7 * i[at] + 11 * j[at];
                sum += 13 * (f[at] == f[at] ? Float.floatToRawIntBits(f[at]) : 1);
                sum += 17 * (d[at] == d[at] ? Double.doubleToRawLongBits(d[at]) : 1);
                sum ^= sum >>> 29;
            }
            return sum;
        }
    }

    World(long seed, int rounds) {
        this.rounds = rounds;
        noise = seed;
        Box.shared = 0;
        Box.kept = new Box(1);
        Arrays.fill(Box.TABLE, 0);
    }

    /** Ends a round. Returns whether another has begun. */
    public boolean advance() {
        if (n >= 0) {
            mix(Box.digest(p) + 3 * Box.digest(q) + Box.shared + Box.kept.x + (Thread.holdsLock(p) ? 1 : 0));
        }
        stage = 100 * ++n / rounds;
        if (n % ROUNDS_PER_FILLING == 0 || n >= rounds) {
            refill();
        }
        lo = edgeOr(1 + below(3));
        hi = edgeOr(36 + below(6));
        k = edgeOr(1 + below(4));
        real = isWild() ? REAL_EDGES[below(REAL_EDGES.length)] : n / 7.0;
        p = new Box(n);
        q = isWild() ? p : isWild() ? null : isWild() ? Box.make(n) : new Box(lo);
        p.next = isWild() ? q : new Box(hi);
        aim(columns[0], isWild() ? columns[0] : isWild() && isWild() ? spare() : columns[1]);
        buffer0 = isWild() ? ON_HEAP : OFF_HEAP;
        buffer1 = isWild() ? buffer0.slice(below(9), 700).order(ByteOrder.nativeOrder()) : ON_HEAP;
        int1 = isWild() && isWild() ? null : int1;
        return n < rounds;
    }

    public void mix(long value) {
        digest = (digest ^ digest >>> 31) * 0x9e3779b97f4a7c15L + value;
    }

    /** Where it was thrown and what it says count too. */
    public void mix(RuntimeException e) {
        StackTraceElement top = e.getStackTrace()[0];
        mix(e.toString().hashCode() + 31L * top.getMethodName().hashCode() + top.getLineNumber());
    }

    long digest() {
        return digest;
    }

    private int below(int bound) {
        noise = noise * 6364136223846793005L + 1442695040888963407L;
        return (int) (noise >>> 33) % bound;
    }

    private boolean isWild() {
        return stage >= WILD && below(stage < 80 ? 30 : 5) == 0;
    }

    private int edgeOr(int usual) {
        return isWild() ? EDGES[below(EDGES.length)] : usual;
    }

    /** Replaces the second arrays with ones that may be too short. */
    private Columns spare() {
        mix(columns[1].digest());
        return columns[1] = FIRST_VALUES.slice(below(100), below(LENGTH));
    }

    private void refill() {
        for (int i = 0; i < 2; i++) {
            mix(n == 0 ? 0 : columns[i].digest());
            columns[i] = FIRST_VALUES.slice(below(156), LENGTH);
            for (int at = 0; stage >= WILD && at < LENGTH; at += 1 + below(3)) {
                columns[i].put(at, REAL_EDGES[below(REAL_EDGES.length)]);
            }
            long[] buffered = new long[LENGTH];
            (i == 0 ? ON_HEAP : OFF_HEAP).asLongBuffer().get(0, buffered).put(0, columns[i].j);
            mix(n == 0 ? 0 : Arrays.hashCode(buffered));
        }
        mix(Arrays.hashCode(Box.TABLE) + 3L * Arrays.hashCode(flags) + 5L * Arrays.deepHashCode(grid));
        for (int i = 0; n > 0 && i < things.length; i++) {
            mix(things[i] instanceof Box box ? Box.digest(box) : 2);
        }
        things = stage > 90 ? new Box.Tall[4] : new Object[4];
        Arrays.fill(things, stage > 90 ? new Box.Tall(n) : new Box(n));
    }

    private void aim(Columns first, Columns second) {
        byte0 = first.b;
        byte1 = second.b;
        char0 = first.c;
        char1 = second.c;
        short0 = first.s;
        short1 = second.s;
        int0 = first.i;
        int1 = second.i;
        long0 = first.j;
        long1 = second.j;
        float0 = first.f;
        float1 = second.f;
        double0 = first.d;
        double1 = second.d;
    }
}

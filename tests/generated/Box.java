import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.function.IntUnaryOperator;

/** The objects that programs make and pass around, and small methods for the compiler to inline. */
public class Box implements IntUnaryOperator {
    public static final VarHandle X;
    public static final int[] TABLE = new int[16];
    public static int shared;
    public static Box kept;

    private static final MethodHandle APPLY;

    public int x, y;
    public volatile int v;
    public long j;
    public float f;
    public double d;
    public boolean z;
    public byte b;
    public char c;
    public short s;
    public Box next;

    static {
        try {
            X = MethodHandles.lookup().findVarHandle(Box.class, "x", int.class);
            APPLY = MethodHandles.lookup()
                    .findVirtual(IntUnaryOperator.class, "applyAsInt", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static class Tall extends Box implements Cloneable {
        public Tall(int x) {
            super(x);
        }

        @Override
        public int applyAsInt(int by) {
            return y++ + by;
        }
    }

    public static final class Wide extends Tall {
        public Wide(int x) {
            super(x);
        }

        @Override
        public int applyAsInt(int by) {
            return new int[by & 63].length ^ x;
        }
    }

    public record Pair(int left, long right) {}

    public Box(int x) {
        this.x = x;
    }

    public static Box make(int n) {
        return n % 3 == 0 ? new Box(n) : n % 3 == 1 ? new Tall(n) : new Wide(n);
    }

    @Override
    public int applyAsInt(int by) {
        return x * by;
    }

    public synchronized int bump(int by) {
        return x += by;
    }

    public Box plus(int by) {
        Box sum = new Box(x + by);
        sum.y = y ^ x;
        return sum;
    }

    /** Its profile mixes all its callers, so only compiled code can learn what one of them passes. */
    public static int through(IntUnaryOperator operator, int by) {
        return operator.applyAsInt(by);
    }

    public static int throughHandle(IntUnaryOperator operator, int by) {
        try {
            return (int) APPLY.invokeExact(operator, by);
        } catch (Throwable t) {
            return -1;
        }
    }

    public static boolean between(int low, int value, int high) {
        return low <= value && value < high;
    }

    public static int risky(int n) {
        if ((n & 15) == 7) {
            throw new IllegalStateException();
        }
        return n;
    }

    /** Has more arguments than there are registers for, and shuffles them. */
    public static long many(int depth, double a, Box b, long c, float d, int e, Box f, double g) {
        if (depth > 0) {
            return many(depth - 1, g, f, c + e, d, b.x, b, a) * 3;
        }
        return Double.doubleToLongBits(a - g) + c + Float.floatToIntBits(d) + e + b.x - f.x;
    }

    /** Covers the object and the one that follows it. */
    public static long digest(Box box) {
        return box == null ? 1 : box.fields() * 31 + (box.next == null ? 1 : box.next.fields());
    }

    private long fields() {
        return x + 3 * y + 5 * v + 7 * j + 11 * Float.floatToIntBits(f) + 13 * Double.doubleToLongBits(d)
                + (z ? 17 : 0) + 19 * b + 23 * c + 29 * s;
    }
}

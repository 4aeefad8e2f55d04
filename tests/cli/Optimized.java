import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/** Runs each method whose name starts with "shape", until it is told to stop or minutes pass. */
public class Optimized {
    private interface Figure {
        int area();
    }

    private record Square(int side) implements Figure {
        public int area() {
            return side * side;
        }
    }

    private record Strip(int length) implements Figure {
        public int area() {
            return length;
        }
    }

    private static final class Key {
        int value;

        @Override
        public int hashCode() {
            return value;
        }
    }

    private static final MethodHandle TWICE;
    private static final VarHandle COUNT;
    private static final Method REFLECTED;
    private static final RuntimeException STOP = new RuntimeException();
    private static final Object[] OTHERS = {"", 1L, 1.0, 'c', true};
    private static int count;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            TWICE = lookup.findStatic(Optimized.class, "twice", MethodType.methodType(int.class, int.class));
            COUNT = lookup.findStaticVarHandle(Optimized.class, "count", int.class);
            REFLECTED = Optimized.class.getMethod("twice", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        int[] numbers = new int[256];
        Arrays.setAll(numbers, i -> i * 37 % 100);
        Object[] keys = new Object[64];
        Arrays.setAll(keys, i -> new Key());
        Figure[] figures = {new Square(2), new Strip(3)};
        ByteBuffer buffer = ByteBuffer.allocateDirect(256);
        for (long end = System.nanoTime() + 200_000_000_000L; !isStopped() && System.nanoTime() < end; ) {
            for (int i = 0; i < 500; i++) {
                useSharedMethodsOtherwise();
                shapePolymorphic(figures[i % 2]);
                shapeHandle(i);
                shapeVarHandle();
                shapeLambda(i);
                shapeOptional(i);
                shapeReflection(i);
                shapeCaught(i);
                shapeSwitch(figures[i % 2]);
                shapeSharedCall(keys);
                shapeSharedBranch(i);
                shapeVector(numbers, new int[numbers.length]);
                shapeCount(numbers);
                shapeUnswitched(numbers, new int[numbers.length], i % 2 == 0);
                shapeLongCounter(numbers, numbers.length);
                shapeBuffer(buffer, buffer.limit());
                shapeColdCall(numbers, i);
            }
        }
    }

    private static void useSharedMethodsOtherwise() {
        for (int i = 0; i < 300; i++) {
            Objects.hashCode(OTHERS[i % OTHERS.length]);
            scaled(i, i % 2 == 0);
        }
    }

    private static boolean isStopped() throws IOException {
        return System.in.available() > 0;
    }

    public static int twice(int x) {
        return 2 * x;
    }

    static int shapePolymorphic(Figure figure) {
        return figure.area();
    }

    static int shapeHandle(int x) throws Throwable {
        return (int) TWICE.invokeExact(x);
    }

    static int shapeVarHandle() {
        return (int) COUNT.getAndAdd(1);
    }

    static int shapeLambda(int x) {
        IntUnaryOperator adding = y -> x + y;
        return adding.applyAsInt(3);
    }

    static int shapeOptional(int x) {
        return Optional.of(STOP).filter(e -> x % 2 == 0).map(e -> 7).orElse(9);
    }

    static int shapeReflection(int x) throws ReflectiveOperationException {
        return (Integer) REFLECTED.invoke(null, x);
    }

    private static int evenOnly(int x) {
        if (x % 2 != 0) {
            throw STOP;
        }
        return x;
    }

    static int shapeCaught(int x) {
        try {
            return evenOnly(x);
        } catch (RuntimeException e) {
            return -1;
        }
    }

    static int shapeSwitch(Figure figure) {
        switch (figure instanceof Square ? 7 : 9) {
            case 7:
                return ((Square) figure).side;
            case 9:
                return count;
            default:
                return 0;
        }
    }

    static int shapeSharedCall(Object[] keys) {
        int hash = 0;
        for (Object key : keys) {
            hash += Objects.hashCode(key);
        }
        return hash;
    }

    private static int scaled(int x, boolean multiplies) {
        return multiplies ? x * 1_001 : x + 1;
    }

    /** Its callee is too large for quick code, which therefore counts. */
    static int shapeSharedBranch(int x) {
        return scaled(x, x > 1_000) + mixed(x);
    }

    private static int mixed(int x) {
        x ^= x << 13 ^ x >>> 17 ^ x << 5 ^ x >>> 3;
        x ^= x << 11 ^ x >>> 19 ^ x << 7 ^ x >>> 9;
        return x;
    }

    static void shapeVector(int[] from, int[] to) {
        for (int i = 0; i < from.length; i++) {
            to[i] = from[i] * 3 + i;
        }
    }

    static int shapeCount(int[] numbers) {
        int large = 0;
        for (int number : numbers) {
            if (number > 50) {
                large++;
            }
        }
        return large;
    }

    static void shapeUnswitched(int[] from, int[] to, boolean adds) {
        for (int i = 0; i < from.length; i++) {
            if (adds) {
                to[i] += from[i];
            } else {
                to[i] = from[i] * 3;
            }
        }
    }

    static int shapeLongCounter(int[] numbers, long length) {
        int sum = 0;
        for (long i = 0; i < length; i++) {
            sum += numbers[(int) i];
        }
        return sum;
    }

    static int shapeBuffer(ByteBuffer buffer, int length) {
        int sum = 0;
        for (int i = 0; i < length; i++) {
            sum += buffer.get(i);
        }
        return sum;
    }

    static int shapeColdCall(int[] numbers, int seed) {
        int a = seed, b = 1, c = 2, d = 3;
        for (int i = 0; i < numbers.length; i++) {
            if (i == seed) {
                Thread.holdsLock(numbers);
            }
            a += numbers[i] ^ d;
            b ^= a;
            c += b;
            d -= c;
        }
        return a + b + c + d;
    }
}

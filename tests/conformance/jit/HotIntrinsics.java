// Methods that a compiler knows by name, and constants that it folds, stay right when hot.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;

public class HotIntrinsics {
    interface Step {
        long apply(int i) throws Throwable;
    }

    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    static final MethodHandle LENGTH;
    static final VarHandle COUNT;
    static final Object[] THINGS = {"é", 1, null, new int[2], new String[1], List.of(), 2.5, "€uro"};
    static final Class<?>[] TYPES = {
        Object.class, Number.class, int.class, Comparable.class, Object[].class, int[].class
    };

    static {
        try {
            var type = MethodType.methodType(int.class);
            LENGTH = LOOKUP.findVirtual(CharSequence.class, "length", type);
            COUNT = LOOKUP.findVarHandle(HotIntrinsics.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    int count;

    static class Early {
        static int seen = loop();
        static final int LATE = Integer.parseInt("7");

        static int loop() {
            int sum = 0;
            for (int i = 0; i < 100_000; i++) {
                sum += Reader.read();
            }
            return sum;
        }
    }

    static class Reader {
        static int read() {
            return Early.LATE + 1;
        }
    }

    // The rare arguments come only once the step is hot.
    static void run(String name, Step step) {
        long hash = 0;
        for (int i = 0; i < 60_000; i++) {
            try {
                hash = 31 * hash + step.apply(i < 40_000 ? i : i % 3 == 0 ? -i : i * 0x9e3779b9);
            } catch (Throwable e) {
                hash = 31 * hash + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    static Object thing(int i) {
        return THINGS[i < 0 ? i & 7 : i & 1];
    }

    static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    static long classes(int i) {
        Class<?> type = TYPES[Math.floorMod(i, TYPES.length)];
        return (type.isInstance(thing(i)) ? 1 : 0)
                + (type.isArray() ? 2 : 0)
                + (type.isInterface() ? 4 : 0)
                + (type.isPrimitive() ? 8 : 0)
                + (type.isAssignableFrom(thing(i).getClass()) ? 16 : 0)
                + (type.getSuperclass() == null ? 32 : 0);
    }

    static long copies(int i) {
        Object[] target = i < 0 ? new String[8] : new Object[8];
        System.arraycopy(THINGS, i & 3, target, 0, i < 0 ? i % 7 + 6 : 4);
        int[] numbers = {i, 2, 3};
        System.arraycopy(numbers, 0, numbers, 1, 2);
        return Arrays.copyOf(target, 2).length + Arrays.hashCode(numbers.clone());
    }

    static long buffers(ByteBuffer buffer, int i) {
        buffer.putLong(i % 50, i * 77L).putShort(3, (short) i);
        return buffer.getInt(i % 31) + buffer.get(4) + buffer.getChar(5);
    }

    public static void main(String[] args) {
        run("bits", i -> Integer.bitCount(i) + 33L * Long.numberOfLeadingZeros(i)
                + Integer.numberOfTrailingZeros(i) + Long.reverseBytes(i) + Integer.reverseBytes(i)
                + Integer.rotateLeft(i, i) + Long.rotateRight(i, 7) + Math.multiplyHigh(i, -1L << 50));
        run("math", i -> bits(Math.floor(i / 8.0)) + bits(Math.ceil(i / 7.0)) + bits(Math.sqrt(i))
                + bits(Math.rint(i / 2.0)) + bits(Math.abs(i * -0.0)) + bits(Math.fma(i, 0.1, 1))
                + Math.min(i, 9) + Math.max(i, -9) + bits(i % 3.5f));
        run("classes", HotIntrinsics::classes);
        run("copies", HotIntrinsics::copies);
        run("index", i -> Objects.checkIndex(i % 100, 100 + i % 2));
        run("arrays", i -> ((String[]) Array.newInstance(String.class, i % 5)).length);
        run("strings", i -> (THINGS[i < 0 ? 7 : 0] + ":" + i).hashCode() + ("a" + i).indexOf('7'));
        run("handle", i -> (int) LENGTH.invokeExact((CharSequence) (i > 0 ? "ab" : thing(i))));

        ByteBuffer heap = ByteBuffer.allocate(64), direct = ByteBuffer.allocateDirect(64);
        run("buffers", i -> buffers(i % 5 == 0 ? direct : heap, i));

        var counter = new HotIntrinsics();
        var longs = new AtomicLongArray(4);
        var reference = new AtomicReference<Object>();
        run("atomics", i -> (int) COUNT.getAndAdd(i < -50_000 ? null : counter, i) + counter.count
                + longs.addAndGet(i % 4, i) + longs.compareAndExchange(0, i, 1)
                + (reference.compareAndSet(reference.getAndSet(thing(i)), null) ? 1 : 0));

        var weak = new WeakReference<>(THINGS);
        run("identity", i -> (System.identityHashCode(thing(i)) == 0 ? 1 : 0)
                + (weak.get() == THINGS ? 2 : 0) + (weak.refersTo(null) ? 4 : 0));
        run("site", i -> {
            if (i % 9973 == 0) {
                SITE.setTarget(MethodHandles.constant(int.class, i));
            }
            return (int) INVOKER.invokeExact();
        });
        MethodHandle two = MethodHandles.constant(int.class, 2);
        run("new site", i -> {
            var site = new MutableCallSite(INVOKER);
            site.setTarget(two);
            return site.getTarget() == two ? 1 : 0;
        });
        System.out.println("initializing " + Early.seen + " " + Reader.read());
    }
}

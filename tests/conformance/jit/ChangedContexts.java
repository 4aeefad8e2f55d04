// Shared methods stay right when a caller that long passed them one kind of value passes another.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

public class ChangedContexts {
    private static final MethodHandle HASH;
    private static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    private static final Method HASH_CODE;
    private static final Object[] OTHERS = {"text", 7L, 2.5, 'c', List.of(1), null, new Failing()};

    static {
        try {
            HASH = MethodHandles.lookup().findVirtual(Object.class, "hashCode", MethodType.methodType(int.class));
            HASH_CODE = Object.class.getMethod("hashCode");
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    record Key(int value) {}

    static final class Failing {
        @Override
        public int hashCode() {
            throw new IllegalStateException();
        }
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 3_000; i++) {
            Objects.hashCode(OTHERS[i % 6]);
            signed(i % 3 - 1);
        }
        Object[] keys = new Key[200];
        Arrays.setAll(keys, Key::new);
        System.out.println(inOneLoop(keys));
        long sum = 0;
        for (int i = 0; i < 3_000; i++) {
            sum += hashes(keys) + indirectly(keys, keys[i % keys.length]);
        }
        System.out.println(sum);

        Object[] mixed = Arrays.copyOf(keys, keys.length, Object[].class);
        for (Object other : OTHERS) {
            mixed[100] = other;
            mixed[101] = new Key(-5);
            report(() -> hashes(mixed));
            report(() -> indirectly(mixed, other));
            report(() -> indirectly(keys, other));
        }
    }

    private interface Work {
        long run() throws Throwable;
    }

    private static void report(Work work) {
        try {
            System.out.println(work.run());
        } catch (Throwable e) {
            System.out.println(e.getClass() + (e instanceof InvocationTargetException ? " " + e.getCause() : ""));
        }
    }

    private static int signed(int hash) {
        return hash < 0 ? ~hash * 3 : hash + 1;
    }

    private static long hashes(Object[] keys) {
        long sum = 0;
        for (Object key : keys) {
            sum = sum * 3 + signed(Objects.hashCode(key));
        }
        return sum;
    }

    /** Its code may be replaced while it runs, with a lock held. */
    private static synchronized long inOneLoop(Object[] keys) {
        long sum = 0;
        for (int i = 0; i < 2_000_000; i++) {
            sum = sum * 3 + Objects.hashCode(i < 1_900_000 ? keys[i % keys.length] : OTHERS[i % 6]);
        }
        return sum;
    }

    private static long indirectly(Object[] keys, Object key) throws Throwable {
        Object[] copy = keys.clone();
        ELEMENT.setVolatile(copy, 0, key);
        return (Integer) HASH_CODE.invoke(copy[0]) * 31L + (int) HASH.invokeExact(key) + copy[199].hashCode();
    }
}

// release: 25

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

/** A C function that does next to nothing, called through a constant handle. */
final class Downcall implements Kernel {
    private static final MethodHandle LABS = link();

    @SuppressWarnings("restricted")
    private static MethodHandle link() {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow("labs"),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
    }

    @Override
    public long round(int seed) {
        long sum = 0;
        try {
            for (long i = 0; i < 20_000; i++) {
                sum += (long) LABS.invokeExact(seed - i);
            }
        } catch (Throwable t) {
            throw new AssertionError(t);
        }
        return sum;
    }
}

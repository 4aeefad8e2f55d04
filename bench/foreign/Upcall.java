// release: 25

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** C's qsort, with a comparator in Java. */
@SuppressWarnings("restricted")
final class Upcall implements Kernel {
    private static final int COUNT = 500;

    private final MemorySegment numbers = Arena.global().allocate(JAVA_INT, COUNT);
    private final MemorySegment comparator;
    private final MethodHandle qsort;

    Upcall() throws ReflectiveOperationException {
        Linker linker = Linker.nativeLinker();
        MemoryLayout pointer = ADDRESS.withTargetLayout(JAVA_INT);
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, pointer, pointer);
        MethodHandle compare =
                MethodHandles.lookup().findStatic(Upcall.class, "compare", type.toMethodType());
        comparator = linker.upcallStub(compare, type, Arena.global());
        qsort =
                linker.downcallHandle(
                        linker.defaultLookup().findOrThrow("qsort"),
                        FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
    }

    private static int compare(MemorySegment a, MemorySegment b) {
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    @Override
    public long round(int seed) {
        for (int i = 0; i < COUNT; i++) {
            numbers.setAtIndex(JAVA_INT, i, (seed + i) * 0x9e3779b9);
        }
        try {
            qsort.invokeExact(numbers, (long) COUNT, JAVA_INT.byteSize(), comparator);
        } catch (Throwable t) {
            throw new AssertionError(t);
        }
        return numbers.getAtIndex(JAVA_INT, COUNT / 3);
    }
}

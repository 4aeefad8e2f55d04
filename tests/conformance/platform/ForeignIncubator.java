// only: 17
// flags: --add-modules=jdk.incubator.foreign --enable-native-access=ALL-UNNAMED
// Release 17's incubating foreign linker calls and is called back, and its shared scopes close safely.

import static jdk.incubator.foreign.CLinker.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.incubator.foreign.*;

public class ForeignIncubator {
    static final CLinker LINKER = CLinker.getInstance();
    static final ResourceScope SCOPE = ResourceScope.globalScope();

    static MethodHandle function(String name, String descriptor, FunctionDescriptor layouts) {
        MethodType type = MethodType.fromMethodDescriptorString(descriptor
                .replace("P", "Ljdk/incubator/foreign/MemoryAddress;")
                .replace("G", "Ljdk/incubator/foreign/MemorySegment;"), null);
        return LINKER.downcallHandle(systemLookup().lookup(name).orElseThrow(), SegmentAllocator.ofScope(SCOPE), type, layouts);
    }

    static MethodHandle own(String name, MethodType type) throws ReflectiveOperationException {
        return MethodHandles.lookup().findStatic(ForeignIncubator.class, name, type);
    }

    static double weigh(long[] values) {
        System.out.println("received: " + Arrays.toString(values));
        return values[values.length - 1] / 4.0;
    }

    static long onThreadOfC(long argument) {
        System.gc();
        return argument + 1;
    }

    public static void main(String[] args) throws Throwable {
        System.out.println("ldexp: " + function("ldexp", "(DI)D", FunctionDescriptor.of(C_DOUBLE, C_DOUBLE, C_INT)).invoke(1.5, 4));
        MemorySegment quotient = (MemorySegment) function("ldiv", "(JJ)G",
                FunctionDescriptor.of(MemoryLayout.structLayout(C_LONG, C_LONG), C_LONG, C_LONG)).invoke(-17L, 5L);
        System.out.println("ldiv: " + Arrays.toString(quotient.toLongArray()));
        MemoryLayout complex = MemoryLayout.structLayout(C_DOUBLE, C_DOUBLE);
        MemorySegment number = SegmentAllocator.ofScope(SCOPE).allocateArray(C_DOUBLE, new double[] {1.5, 2.5});
        number = (MemorySegment) function("conj", "(G)G", FunctionDescriptor.of(complex, complex)).invoke(number);
        System.out.println("conj: " + Arrays.toString(number.toDoubleArray()));

        MemorySegment text = MemorySegment.allocateNative(100, SCOPE);
        function("snprintf", "(PJPIDJIII)I", FunctionDescriptor.of(C_INT, C_POINTER, C_LONG, C_POINTER, C_INT, C_DOUBLE,
                C_LONG, C_INT, C_INT, C_INT)).invoke(text.address(), 100L,
                toCString("%d %.2f %ld %d %d %d", SCOPE).address(), 1, 2.5, 1L << 40, -4, 5, 6);
        System.out.println("variadic: " + toJavaString(text));

        try (ResourceScope scope = ResourceScope.newConfinedScope()) {
            MethodHandle weigh = own("weigh", MethodType.methodType(double.class, long[].class)).asCollector(long[].class, 9);
            FunctionDescriptor nine = FunctionDescriptor.of(C_DOUBLE, Collections.nCopies(9, C_LONG).toArray(MemoryLayout[]::new));
            System.out.println("round trip: " + LINKER.downcallHandle(LINKER.upcallStub(weigh, nine, scope), weigh.type(), nine)
                    .invoke(1, 2, 3, 4, 5, 6, 7, 8, 9));
        }

        MemorySegment word = MemorySegment.allocateNative(8, SCOPE);
        MemoryAddress body = LINKER.upcallStub(own("onThreadOfC", MethodType.methodType(long.class, long.class)),
                FunctionDescriptor.of(C_LONG, C_LONG), SCOPE);
        function("pthread_create", "(PJPJ)I", FunctionDescriptor.of(C_INT, C_POINTER, C_LONG, C_POINTER, C_LONG))
                .invoke(word.address(), 0L, body, 41L);
        function("pthread_join", "(JP)I", FunctionDescriptor.of(C_INT, C_LONG, C_POINTER))
                .invoke(MemoryAccess.getLong(word), word.address());
        System.out.println("from a thread of C: " + MemoryAccess.getLong(word));
        closeWhileInUse();
    }

    /** The segment is large enough to be unmapped when it is freed, so a late access would crash. */
    static void closeWhileInUse() throws InterruptedException {
        int stopped = 0;
        for (int round = 0; round < 12; round++) {
            ResourceScope scope = ResourceScope.newSharedScope();
            MemorySegment segment = MemorySegment.allocateNative(40 << 20, scope);
            CountDownLatch running = new CountDownLatch(2);
            AtomicInteger refusals = new AtomicInteger();
            Runnable reader = () -> {
                try {
                    for (int pass = 0; pass < 50; pass++) scan(segment, 1000);
                    running.countDown();
                    scan(segment, Long.MAX_VALUE);
                } catch (IllegalStateException closed) {
                    refusals.incrementAndGet();
                }
            };
            Thread[] readers = {new Thread(reader), new Thread(reader)};
            for (Thread thread : readers) thread.start();
            running.await();
            Thread.sleep(10);
            while (!tryClose(scope)) Thread.yield();
            for (Thread thread : readers) thread.join();
            stopped += refusals.get();
        }
        System.out.println("readers stopped by the close: " + stopped);
    }

    static long scan(MemorySegment segment, long count) {
        long sum = 0;
        for (long i = 0; i < count; i++) sum += MemoryAccess.getIntAtIndex(segment, i & 1023);
        return sum;
    }

    static boolean tryClose(ResourceScope scope) {
        try {
            scope.close();
            return true;
        } catch (IllegalStateException inUse) {
            return false;
        }
    }
}

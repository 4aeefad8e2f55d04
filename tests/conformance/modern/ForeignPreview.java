// only: 21
// flags: --enable-preview --enable-native-access=ALL-UNNAMED
// Release 21's preview of the foreign linker calls and is called back, and its shared arenas close safely.

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

public class ForeignPreview {
    static final Linker LINKER = Linker.nativeLinker();
    static final StructLayout MIXED = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_LONG);
    static final FunctionDescriptor UNARY = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG);
    static final MethodHandle LABS = function("labs", UNARY), TRIVIAL = function("labs", UNARY, Linker.Option.isTrivial());

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), type, options);
    }

    static MemorySegment stub(String name, FunctionDescriptor type) throws ReflectiveOperationException {
        return LINKER.upcallStub(
                MethodHandles.lookup().findStatic(ForeignPreview.class, name, type.toMethodType()), type, Arena.global());
    }

    static MemorySegment scale(MemorySegment pair, float first, byte second) {
        pair.set(JAVA_DOUBLE, 0, pair.get(JAVA_DOUBLE, 0) * first);
        pair.set(JAVA_LONG, 8, pair.get(JAVA_LONG, 8) * second);
        return Arena.global().allocate(MIXED).copyFrom(pair);
    }

    static long onThreadOfC(long argument) {
        System.gc();
        return Thread.currentThread().isDaemon() ? argument + 1 : 0;
    }

    public static void main(String[] args) throws Throwable {
        Arena arena = Arena.global();
        MemorySegment text = arena.allocate(100);
        function("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE,
                        JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT), Linker.Option.firstVariadicArg(3))
                .invoke(text, 100L, arena.allocateUtf8String("%d %.2f %ld %d %d %d"), 1, 2.5, 1L << 40, -4, 5, 6);
        System.out.println("variadic: " + text.getUtf8String(0));

        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        System.out.println("close: " + function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT),
                Linker.Option.captureCallState("errno")).invoke(state, -1) + ", errno " + state.get(JAVA_INT, 0));

        FunctionDescriptor scaling = FunctionDescriptor.of(MIXED, MIXED, JAVA_FLOAT, JAVA_BYTE);
        MemorySegment pair = arena.allocate(MIXED);
        pair.set(JAVA_DOUBLE, 0, 1.5);
        pair.set(JAVA_LONG, 8, 7);
        pair = (MemorySegment) LINKER.downcallHandle(stub("scale", scaling), scaling).invoke(arena, pair, 2f, (byte) -3);
        System.out.println("struct: " + pair.get(JAVA_DOUBLE, 0) + " " + pair.get(JAVA_LONG, 8));

        MemorySegment word = arena.allocate(JAVA_LONG);
        function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG))
                .invoke(word, 0L, stub("onThreadOfC", UNARY), 41L);
        function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(word.get(JAVA_LONG, 0), word);
        System.out.println("from a thread of C: " + word.get(JAVA_LONG, 0));

        long sum = 0;
        for (long i = 0; i < 200_000; i++) sum += (long) LABS.invokeExact(-i) + (long) TRIVIAL.invokeExact(i - sum % 9);
        System.out.println("hot: " + sum);
        closeWhileInUse();
    }

    /** The segment is large enough to be unmapped when it is freed, so a late access would crash. */
    static void closeWhileInUse() throws InterruptedException {
        int stopped = 0;
        for (int round = 0; round < 12; round++) {
            Arena scope = Arena.ofShared();
            MemorySegment segment = scope.allocate(40 << 20);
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
        for (long i = 0; i < count; i++) sum += segment.get(JAVA_INT, (i & 1023) * 4);
        return sum;
    }

    static boolean tryClose(Arena scope) {
        try {
            scope.close();
            return true;
        } catch (IllegalStateException inUse) {
            return false;
        }
    }
}

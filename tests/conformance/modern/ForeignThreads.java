// release: 25
// flags: --enable-native-access=ALL-UNNAMED
// exit: 1
// Upcalls nest, attach C's own threads as daemons and free their stubs; a blocked downcall holds up no collection; an exception in an upcall ends the VM.

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

public class ForeignThreads {
    static final Linker LINKER = Linker.nativeLinker();
    static final FunctionDescriptor UNARY = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG);
    static final MethodHandle CALL = LINKER.downcallHandle(UNARY);
    static MemorySegment recursive;

    static MethodHandle function(String name, MemoryLayout... parameters) {
        return LINKER.downcallHandle(
                LINKER.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }

    static MemorySegment stub(Arena arena, LongUnaryOperator body) throws ReflectiveOperationException {
        MethodHandle apply =
                MethodHandles.lookup().findVirtual(LongUnaryOperator.class, "applyAsLong", UNARY.toMethodType());
        return LINKER.upcallStub(apply.bindTo(body), UNARY, arena);
    }

    static long call(MemorySegment function, long argument) {
        try {
            return (long) CALL.invokeExact(function, argument);
        } catch (Throwable t) {
            throw new AssertionError(t);
        }
    }

    public static void main(String[] args) throws Throwable {
        nest();
        fromThreadsOfC();
        collectWhileBlocked();
        freeStubs();
        MemorySegment sleeper = stub(Arena.global(), x -> {
            LockSupport.parkNanos(1_000_000);
            Thread.yield();
            return Thread.currentThread().isVirtual() ? x : 0;
        });
        Thread.ofVirtual().start(() -> System.out.println("on a virtual thread: " + call(sleeper, 7))).join();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
        try {
            call(stub(Arena.global(), x -> 1 / x), 0);
        } finally {
            System.out.println("not reached");
        }
    }

    static void nest() throws Throwable {
        recursive = stub(Arena.global(), depth -> {
            long[] held = {depth};
            if (depth > 0) return call(recursive, depth - 1) + held[0];
            System.gc();
            return Arrays.stream(new Throwable().getStackTrace()).filter(at -> at.getMethodName().equals("call")).count();
        });
        System.out.println("nested: " + call(recursive, 50));
        MemorySegment twice = stub(Arena.global(), x -> 2 * x);
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += call(twice, i);
        System.out.println("hot: " + sum);
    }

    static void fromThreadsOfC() throws Throwable {
        Queue<Thread> seen = new ConcurrentLinkedQueue<>();
        MethodHandle create = function("pthread_create", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG);
        MethodHandle join = function("pthread_join", JAVA_LONG, ADDRESS);
        try (Arena arena = Arena.ofShared()) {
            MemorySegment body = stub(arena, x -> {
                seen.add(Thread.currentThread());
                System.gc();
                return x * x;
            });
            MemorySegment ids = arena.allocate(JAVA_LONG, 8), result = arena.allocate(JAVA_LONG);
            for (long i = 0; i < 8; i++) create.invoke(ids.asSlice(8 * i), MemorySegment.NULL, body, i);
            for (long i = 0; i < 8; i++) {
                join.invoke(ids.getAtIndex(JAVA_LONG, i), result);
                System.out.println("thread " + i + " returned " + result.get(JAVA_LONG, 0));
            }
        }
        System.out.println("distinct: " + new HashSet<>(seen).size() + ", daemons: "
                + seen.stream().allMatch(Thread::isDaemon) + ", alive: " + seen.stream().anyMatch(Thread::isAlive));
    }

    static void collectWhileBlocked() throws Throwable {
        MemorySegment semaphore = Arena.global().allocate(64, 8);
        function("sem_init", ADDRESS, JAVA_INT, JAVA_INT).invoke(semaphore, 0, 0);
        MethodHandle await = function("sem_wait", ADDRESS), post = function("sem_post", ADDRESS);
        Thread waiter = Thread.ofPlatform().start(() -> {
            String held = new String("kept");
            try {
                System.out.println("woken: " + (int) await.invokeExact(semaphore) + ", " + held);
            } catch (Throwable t) {
                throw new AssertionError(t);
            }
        });
        for (int i = 0; i < 3; i++) {
            Thread.sleep(20);
            System.gc();
        }
        System.out.println("while blocked: " + waiter.getState());
        post.invoke(semaphore);
        waiter.join();
    }

    static void freeStubs() throws Throwable {
        Set<Long> addresses = new HashSet<>();
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            long addend = i;
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment add = stub(arena, x -> x + addend);
                addresses.add(add.address());
                sum += call(add, 1);
            }
        }
        System.out.println("stubs: " + sum + ", reused: " + (addresses.size() < 1500));

        Arena own = Arena.ofConfined();
        MemorySegment closing = stub(own, x -> {
            own.close();
            return x + 1;
        });
        System.out.println("freed while it runs: " + call(MemorySegment.ofAddress(closing.address()), 1));
    }
}

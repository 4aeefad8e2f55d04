// release: 25
// Closing a shared arena stops every thread that is using it, even in a hot loop, and disturbs no other.

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjLongConsumer;

public class SharedArenas {
    /** Large enough to be unmapped when it is freed, so that a late access would crash. */
    static final long SIZE = 40 << 20;
    static final VarHandle LONGS = JAVA_LONG.varHandle();
    static long sink;

    public static void main(String[] args) throws InterruptedException {
        Arena unrelated = Arena.ofShared();
        MemorySegment other = unrelated.allocate(SIZE);
        Thread bystander = Thread.ofPlatform().start(() -> {
            try {
                while (true) other.asSlice(0, 1 << 16).fill((byte) 1);
            } catch (IllegalStateException closed) {
                System.out.println("bystander stopped; its own arena is alive: " + unrelated.scope().isAlive());
            }
        });

        race("loads", (segment, count) -> {
            long sum = 0;
            for (long i = 0; i < count; i++) sum += segment.get(JAVA_INT, (i & 1023) * 4);
            sink = sum;
        });
        race("stores", (segment, count) -> {
            for (long i = 0; i < count; i++) segment.set(JAVA_LONG, 64, i);
        });
        race("atomics", (segment, count) -> {
            for (long i = 0; i < count; i++) sink = (long) LONGS.getAndBitwiseXor(segment, 8L, i);
        });
        race("buffer views", (segment, count) -> {
            var buffer = segment.asByteBuffer();
            for (long i = 0; i < count; i++) buffer.put((int) i & 255, (byte) i);
        });
        race("copies", (segment, count) -> {
            for (long i = 0; i < count; i++) MemorySegment.copy(segment, 0, segment, 4096, 512);
        });
        unrelated.close();
        bystander.join();
    }

    static void race(String label, ObjLongConsumer<MemorySegment> use) throws InterruptedException {
        AtomicInteger stopped = new AtomicInteger();
        for (int round = 0; round < 4; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(SIZE);
            CountDownLatch running = new CountDownLatch(2);
            Runnable user = () -> {
                try {
                    for (int pass = 0; pass < 20; pass++) use.accept(segment, 1000);
                    running.countDown();
                    use.accept(segment, Long.MAX_VALUE);
                } catch (IllegalStateException closed) {
                    stopped.incrementAndGet();
                }
            };
            Thread first = Thread.ofPlatform().start(user), second = Thread.ofPlatform().start(user);
            running.await();
            Thread.sleep(20);
            arena.close();
            first.join();
            second.join();
        }
        System.out.println(label + ": " + stopped + " threads stopped");
    }
}

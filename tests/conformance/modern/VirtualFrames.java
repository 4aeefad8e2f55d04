// release: 21
// flags: -Xmx128m -XX:-UseGCOverheadLimit
// The frames of parked virtual threads: deep, overflowing, invalidated, keeping classes loaded, and with no heap left.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

public class VirtualFrames {
    public static void main(String[] args) throws Throwable {
        deep();
        overflow();
        invalidated();
        keepsItsClass();
        inSubroutine();
        fullHeap();
    }

    static long descend(int depth, int every) {
        if (depth % every == 0) Thread.yield();
        if (depth == 0) return 0;
        long[] cell = {depth};
        long below = descend(depth - 1, every);
        if (depth % every == 1) Thread.yield();
        return below * 3 + cell[0];
    }

    static void deep() throws Exception {
        AtomicLong total = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            int depth = 400 * (i + 1), every = 2 + 20 * i;
            threads.add(Thread.startVirtualThread(() -> total.addAndGet(descend(depth, every))));
        }
        for (Thread thread : threads) thread.join();
        System.out.println("deep: " + total);
    }

    /** Yields a little above the deepest frame, where there is just room to. */
    static int plunge() {
        int height;
        try {
            height = plunge() + 1;
        } catch (StackOverflowError e) {
            return 0;
        }
        if (height == 500) Thread.yield();
        return height;
    }

    static void overflow() throws Exception {
        Thread.startVirtualThread(() -> {
            for (int i = 0; i < 3; i++) {
                Thread.yield();
                System.out.println("overflowed: " + (plunge() > 500));
            }
        }).join();
    }

    static class Shape {
        int sides() { return 3; }
    }

    static class Square extends Shape {
        @Override int sides() { return 4; }
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 100));
    static final MethodHandle FACTOR = SITE.dynamicInvoker();
    static Shape shape = new Shape();

    /** Compiled code takes both the method and the call site's target for constants. */
    static long measure(CountDownLatch parked, CountDownLatch gate, int id) throws Throwable {
        int[] before = {shape.sides() * (int) FACTOR.invokeExact()};
        parked.countDown();
        gate.await();
        return before[0] * 100_000L + shape.sides() * (int) FACTOR.invokeExact() + id;
    }

    static long round(int count, Task whileParked) throws Throwable {
        CountDownLatch parked = new CountDownLatch(count), gate = new CountDownLatch(1);
        AtomicLong total = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int id = i;
            threads.add(start(() -> total.addAndGet(measure(parked, gate, id))));
        }
        for (Thread thread : threads) reach(thread, Thread.State.WAITING);
        whileParked.run();
        gate.countDown();
        for (Thread thread : threads) thread.join();
        return total.get();
    }

    static void warmUp() throws Throwable {
        CountDownLatch open = new CountDownLatch(0);
        for (int i = 0; i < 6; i++) {
            round(1000, () -> { });
            for (int call = 0; call < 20_000; call++) measure(open, open, call);
        }
    }

    static void invalidated() throws Throwable {
        warmUp();
        System.out.println("new subclass: " + round(200, () -> {
            shape = (Shape) Class.forName("VirtualFrames$Square").getDeclaredConstructor().newInstance();
            System.gc();
        }));
        warmUp();
        System.out.println("new target: " + round(200, () -> {
            SITE.setTarget(MethodHandles.constant(int.class, 7));
            MutableCallSite.syncAll(new MutableCallSite[] {SITE});
            System.gc();
            warmUp();
        }));
    }

    public static class Guest {
        public static void stay(boolean parks) {
            while (parks && !Thread.interrupted()) LockSupport.park();
        }
    }

    static WeakReference<Class<?>> guestClass;

    static MethodHandle newGuest() throws Exception {
        byte[] bytes = VirtualFrames.class.getResourceAsStream("VirtualFrames$Guest.class").readAllBytes();
        Class<?> cls = new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
        guestClass = new WeakReference<>(cls);
        return MethodHandles.publicLookup().findStatic(cls, "stay", MethodType.methodType(void.class, boolean.class));
    }

    static void keepsItsClass() throws Exception {
        Thread thread = start(() -> {
            MethodHandle stay = newGuest();
            for (int i = 0; i < 50_000; i++) stay.invokeExact(false);
            stay.invokeExact(true);
        });
        reach(thread, Thread.State.WAITING);
        System.gc();
        System.gc();
        System.out.println("kept: " + (guestClass.get() != null));
        thread.interrupt();
        thread.join();
        for (int i = 0; i < 10 && guestClass.get() != null; i++) System.gc();
        System.out.println("then unloaded: " + (guestClass.get() == null));
    }

    /** Yields and collects with a return address in a local, which only classes of version 49 can. */
    static void inSubroutine() throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(Opcodes.V1_5, Opcodes.ACC_PUBLIC, "Old", null, "java/lang/Object", null);
        MethodType type = MethodType.methodType(Object.class, Object.class);
        MethodVisitor code = writer.visitMethod(Opcodes.ACC_STATIC, "pass", type.descriptorString(), null, null);
        Label subroutine = new Label();
        code.visitJumpInsn(Opcodes.JSR, subroutine);
        code.visitJumpInsn(Opcodes.JSR, subroutine);
        code.visitVarInsn(Opcodes.ALOAD, 0);
        code.visitInsn(Opcodes.ARETURN);
        code.visitLabel(subroutine);
        code.visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/Thread", "yield", "()V", false);
        code.visitVarInsn(Opcodes.ASTORE, 1);
        code.visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/System", "gc", "()V", false);
        code.visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/Thread", "yield", "()V", false);
        code.visitVarInsn(Opcodes.RET, 1);
        code.visitMaxs(0, 0);
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle pass = lookup.findStatic(lookup.defineClass(writer.toByteArray()), "pass", type);
        start(() -> System.out.println("subroutine: " + pass.invoke(new StringBuilder("kept")))).join();
    }

    static Object[] ballast;

    /** With no room for its frames a yield may throw, but it must leave them intact. */
    static long starve(int depth) {
        if (depth > 0) {
            long[] cell = {depth};
            return starve(depth - 1) * 3 + cell[0];
        }
        for (int size = 1 << 20; size >= 256; size /= 16) {
            try {
                while (true) ballast = new Object[] {ballast, new byte[size]};
            } catch (OutOfMemoryError full) {
                // Smaller pieces may still fit.
            }
        }
        try {
            Thread.yield();
        } catch (OutOfMemoryError expected) {
            // The thread goes on without having yielded.
        }
        synchronized (VirtualFrames.class) {
            try {
                VirtualFrames.class.wait(1);
            } catch (InterruptedException | OutOfMemoryError e) {
                // Only the frames matter here.
            }
        }
        ballast = null;
        Thread.yield();
        return 0;
    }

    static void fullHeap() throws Exception {
        long[] result = {0};
        Thread thread = start(() -> result[0] = starve(3000));
        while (thread.isAlive()) LockSupport.parkNanos(1_000_000);
        System.out.println("after a full heap: " + result[0]);
    }

    interface Task { void run() throws Throwable; }

    static Thread start(Task task) {
        return Thread.startVirtualThread(() -> {
            try {
                task.run();
            } catch (Throwable t) {
                System.out.println("failed: " + t);
            }
        });
    }

    static void reach(Thread thread, Thread.State state) throws InterruptedException {
        for (int i = 0; i < 60_000 && thread.getState() != state; i++) Thread.sleep(1);
    }
}

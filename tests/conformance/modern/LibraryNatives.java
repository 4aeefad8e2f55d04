// release: 21
// What the library has asked of the VM since release 17: thread fields, access flags, frames and reflection on handles.

import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

public class LibraryNatives {
    private static final class Cell {
        static int count;
        final long value = System.nanoTime() & 0;

        int divide(int by) {
            return 6 / by;
        }
    }

    static void attempt(String name, Callable<?> action) {
        try {
            System.out.println(name + ": " + action.call());
        } catch (InvocationTargetException e) {
            System.out.println(name + " threw " + e.getCause() + " under " + methods(e.getCause().getStackTrace()).subList(0, 3));
        } catch (Exception e) {
            System.out.println(name + " refused: " + e);
        }
    }

    static List<String> methods(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    static void threads() throws Exception {
        Thread main = Thread.currentThread();
        System.out.println("main: " + main + " " + main.getState() + " " + main.isDaemon());
        Thread parked = Thread.ofPlatform().daemon().priority(3).stackSize(1 << 18).start(() -> {
            while (!Thread.interrupted()) {
                LockSupport.park();
            }
        });
        while (parked.getState() != Thread.State.WAITING) {
            Thread.sleep(Duration.ofNanos(100_000));
        }
        System.out.println("parked: " + parked.isDaemon() + " " + parked.getPriority() + " " + (parked.threadId() > main.threadId()));
        System.out.println("its trace: " + methods(parked.getStackTrace()));
        System.out.println("among all: " + methods(Thread.getAllStackTraces().get(parked)));
        parked.interrupt();
        parked.join();
        System.out.println("ended: " + parked.getState() + " " + parked.getStackTrace().length);

        long start = System.nanoTime();
        Thread.sleep(20, 500_000);
        System.out.println("slept enough: " + (System.nanoTime() - start >= 20_500_000));
        var bean = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long own = bean.getCurrentThreadAllocatedBytes();
        System.out.println("all allocated more: " + (bean.getTotalThreadAllocatedBytes() >= own));
    }

    static Object depth(int more) {
        return more > 0 ? depth(more - 1) : StackWalker.getInstance().walk(frames -> frames.skip(more).count());
    }

    static void reflection() throws Exception {
        Cell cell = new Cell();
        Method divide = Cell.class.getDeclaredMethod("divide", int.class);
        Field count = Cell.class.getDeclaredField("count");
        Field value = Cell.class.getDeclaredField("value");
        attempt("widened", () -> divide.invoke(cell, (byte) 2));
        attempt("by zero", () -> divide.invoke(cell, 0));
        attempt("wrong type", () -> divide.invoke(cell, "2"));
        attempt("wrong count", () -> divide.invoke(cell));
        attempt("wrong receiver", () -> divide.invoke("cell", 2));
        attempt("static field", () -> { count.setShort(null, (short) 7); return count.get(null); });
        attempt("final field", () -> { value.set(cell, 1L); return null; });
        attempt("opened final field", () -> { value.setAccessible(true); value.set(cell, 1); return value.get(cell); });
        attempt("caller sensitive", () -> ((MethodHandles.Lookup) MethodHandles.class.getMethod("lookup").invoke(null)).lookupClass());
        attempt("native", () -> Object.class.getMethod("getClass").invoke(cell));
    }

    public static void main(String[] args) throws Exception {
        threads();
        reflection();
        for (Class<?> type : List.of(LibraryNatives.class, Cell.class, Cell[].class, int.class, int[].class, Runnable.class, Runnable[].class)) {
            System.out.println(type.getName() + " " + type.accessFlags());
        }
        for (int frames : new int[] {0, 5, 6, 7, 8, 30, 31, 32, 33, 300}) {
            System.out.print(depth(frames) + " ");
        }
        PhantomReference<Object> phantom = new PhantomReference<>(args, null);
        System.out.print(phantom.refersTo(args));
        phantom.clear();
        System.out.println(" " + phantom.refersTo(null));
    }
}

// release: 21
// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -esa
// The library's Continuation: values, nested scopes, pinning, exceptions, moving between threads and walks.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.List;

public class Continuations {
    /** Reached through handles, since the package is not exported to javac. Unlike reflection they never pin. */
    static final Class<?> CONTINUATION = type("Continuation"), SCOPE = type("ContinuationScope");
    static final MethodHandle NEW, NEW_SCOPE, RUN, YIELD, IS_DONE, IS_PINNED, PIN, UNPIN, TRACE;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            NEW = lookup.unreflectConstructor(CONTINUATION.getConstructor(SCOPE, Runnable.class));
            NEW_SCOPE = lookup.unreflectConstructor(SCOPE.getConstructor(String.class));
            RUN = lookup.unreflect(CONTINUATION.getMethod("run"));
            YIELD = lookup.unreflect(CONTINUATION.getMethod("yield", SCOPE));
            IS_DONE = lookup.unreflect(CONTINUATION.getMethod("isDone"));
            IS_PINNED = lookup.unreflect(CONTINUATION.getMethod("isPinned", SCOPE));
            PIN = lookup.unreflect(CONTINUATION.getMethod("pin"));
            UNPIN = lookup.unreflect(CONTINUATION.getMethod("unpin"));
            TRACE = lookup.unreflect(CONTINUATION.getMethod("getStackTrace"));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Object outer, inner;

    public static void main(String[] args) throws Throwable {
        outer = NEW_SCOPE.invoke("outer");
        inner = NEW_SCOPE.invoke("inner");
        values();
        nesting();
        pinning();
        exceptions();
        deep();
        if (System.getProperty("java.vm.name").contains("Ibrik")) resumedWithoutRoom(); // HotSpot may crash
        if (Runtime.version().feature() < 24) underOtherLocks(); // later, HotSpot mixes up the owners
    }

    static double mix(int depth, long a, double b, float c, Object d, int e, byte f, long g, String h) throws Throwable {
        if (depth == 0) {
            YIELD.invoke(outer);
            return 0;
        }
        long[] cell = {a ^ g};
        double below = mix(depth - 1, a * 0x101 + 1, b / 3, c + 1, depth % 2 == 0 ? null : cell, -e, (byte) ~f, g >>> 7, h);
        return below + (cell[0] % 1009) + (a % 97) + b + c + (d == null ? 1 : 2) + e + f + (g % 89) + h.length();
    }

    static void values() throws Throwable {
        double[] total = {0};
        Object continuation = create(outer, () -> {
            for (int i = 0; i < 6000; i++) total[0] += mix(i % 97 == 0 ? 150 : i % 11, i, -i, i, null, i, (byte) i, -1L - i, "h" + i);
        });
        int runs = 0;
        for (; !(boolean) IS_DONE.invoke(continuation); runs++) {
            if (runs % 1500 == 0) {
                System.gc();
                Thread other = new Thread(unchecked(() -> RUN.invoke(continuation)));
                other.start();
                other.join();
            } else {
                runBelow(runs % 5, continuation);
            }
        }
        System.out.println("values: " + runs + ", " + total[0]);
        attempt("after the end", () -> RUN.invoke(continuation));
    }

    static void runBelow(int depth, Object continuation) throws Throwable {
        if (depth == 0) RUN.invoke(continuation);
        else runBelow(depth - 1, continuation);
    }

    static void innerBody() throws Throwable {
        System.out.println("trace inside: " + ours(new Throwable().getStackTrace()));
        YIELD.invoke(inner);
        YIELD.invoke(outer);
        System.out.println("inner ends");
    }

    static void outerBody() throws Throwable {
        Object child = create(inner, Continuations::innerBody);
        RUN.invoke(child);
        System.out.println("child alone: " + ours((StackTraceElement[]) TRACE.invoke(child)));
        RUN.invoke(child);
        System.out.println("outer ends");
    }

    static void nesting() throws Throwable {
        Object parent = create(outer, Continuations::outerBody);
        System.out.println("not started: " + ours((StackTraceElement[]) TRACE.invoke(parent)));
        RUN.invoke(parent);
        System.gc();
        System.out.println("both: " + ours((StackTraceElement[]) TRACE.invoke(parent)));
        RUN.invoke(parent);
        System.out.println("done: " + IS_DONE.invoke(parent));
    }

    static class Initializer {
        static {
            attempt("in an initializer", () -> YIELD.invoke(outer));
        }
    }

    static void pinning() throws Throwable {
        Object continuation = create(outer, () -> {
            PIN.invoke();
            PIN.invoke();
            UNPIN.invoke();
            attempt("in a critical section", () -> YIELD.invoke(outer));
            RUN.invoke(create(inner, () -> {
                System.out.println("nested: " + IS_PINNED.invoke(outer));
                attempt("through a pinned parent", () -> YIELD.invoke(outer));
            }));
            UNPIN.invoke();
            attempt("unpinned too often", () -> UNPIN.invoke());
            new Initializer();
            synchronized (inner) {
                attempt("with a monitor", () -> YIELD.invoke(outer));
            }
        });
        RUN.invoke(continuation);
        System.out.println("done: " + IS_DONE.invoke(continuation));
        if (!(boolean) IS_DONE.invoke(continuation)) RUN.invoke(continuation);
        attempt("outside", () -> YIELD.invoke(outer));
    }

    static void exceptions() throws Throwable {
        Object continuation = create(outer, () -> {
            try {
                YIELD.invoke(outer);
                throw new IllegalStateException("after a yield");
            } finally {
                YIELD.invoke(outer);
            }
        });
        for (int i = 0; i < 3; i++) attempt("run " + i, () -> RUN.invoke(continuation));
        System.out.println("done: " + IS_DONE.invoke(continuation));
    }

    /** Yields on the way down and up; every seventh frame sees an exception pass, and every 40th catches it. */
    static long dive(int depth, long a, int b, int c, int d, int e, Object f, double g) throws Throwable {
        if (depth % 5 == 0) YIELD.invoke(outer);
        if (depth == 0) return ours(new Throwable().getStackTrace()).size();
        long below;
        try {
            below = dive(depth - 1, a + 1, c, d, e, b, new int[] {depth}, g + 1);
        } catch (ArithmeticException caught) {
            if (depth % 40 != 0) throw caught;
            below = caught.getMessage().length();
        } finally {
            if (depth % 7 == 0) YIELD.invoke(outer);
        }
        if (depth % 80 == 3 && a % 2 == 0) throw new ArithmeticException("at " + below);
        return below * 3 + a + b + e + ((int[]) f)[0] + (long) g;
    }

    static void deep() throws Throwable {
        long[] total = {0};
        Object continuation = create(outer, () -> {
            for (int i = 0; i < 150; i++) total[0] = total[0] * 7 + dive(i % 3 * 40 + 40, i, 1, 2, 3, 4, new int[1], 0.5);
        });
        long frames = 0;
        for (int runs = 0; !(boolean) IS_DONE.invoke(continuation); runs++) {
            runBelow(runs % 3, continuation);
            if (runs % 61 == 0) frames += ours((StackTraceElement[]) TRACE.invoke(continuation)).size();
            if (runs % 1001 == 0) System.gc();
        }
        System.out.println("deep: " + total[0] + ", " + frames);
    }

    /** Tries to go on from the end of the carrier's stack, and then from ever higher up. */
    static void runFromTheBrink(Object continuation, int[] height) throws Throwable {
        try {
            runFromTheBrink(continuation, height);
        } catch (StackOverflowError e) {
            height[0] = 0;
        }
        if (++height[0] % 1000 != 0 || (boolean) IS_DONE.invoke(continuation)) return;
        try {
            RUN.invoke(continuation);
        } catch (StackOverflowError e) {
            // The continuation is as it was.
        }
    }

    static int count(int depth) throws Throwable {
        if (depth == 0) return (boolean) YIELD.invoke(outer) ? 0 : -1;
        return count(depth - 1) + 1;
    }

    static void resumedWithoutRoom() throws Throwable {
        int[] counted = {0};
        Object continuation = create(outer, () -> counted[0] = count(5000));
        RUN.invoke(continuation);
        runFromTheBrink(continuation, new int[1]);
        if (counted[0] != 5000) System.out.println("without room, counted " + counted[0]);
    }

    /** A frame that uses monitors is resumed while its carrier holds more of them, and then fewer. */
    static void underOtherLocks() throws Throwable {
        Object continuation = create(outer, () -> {
            for (int i = 0; i < 3; i++) {
                synchronized (inner) {
                    System.out.println("carrier's lock: " + Thread.holdsLock(outer));
                }
                YIELD.invoke(outer);
            }
        });
        RUN.invoke(continuation);
        for (int i = 0; i < 2; i++) {
            synchronized (outer) {
                RUN.invoke(continuation);
                System.out.println("still held: " + Thread.holdsLock(outer));
            }
            if (i == 0) RUN.invoke(continuation);
        }
    }

    interface Task { void run() throws Throwable; }

    static Object create(Object scope, Task task) throws Throwable {
        return NEW.invoke(scope, unchecked(task));
    }

    static Runnable unchecked(Task task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                throw e;
            } catch (Throwable t) {
                throw new AssertionError(t);
            }
        };
    }

    static void attempt(String label, Task task) {
        try {
            task.run();
            System.out.println(label + ": completes");
        } catch (Throwable t) {
            boolean saysWhy = String.valueOf(t.getMessage()).startsWith("Pinned");
            System.out.println(label + ": " + (saysWhy ? t.getMessage() : t.getClass().getName()));
        }
    }

    static List<String> ours(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(f -> f.getClassName().equals("Continuations"))
                .map(StackTraceElement::getMethodName).filter(name -> !name.startsWith("lambda")).toList();
    }

    static Class<?> type(String name) {
        try {
            return Class.forName("jdk.internal.vm." + name);
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }
}

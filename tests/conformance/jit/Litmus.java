// flags: -Xbatch
// Compiled code keeps each kind of ordering, reads a racy field only once, and writes only where it is told to.

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** For a longer search, give it a number of batches. */
public class Litmus {
    static final int BATCH = 2000, PATIENCE = 500_000;
    static final VarHandle X = field("x"), Y = field("y"), ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);
    static int batches;

    static final class State {
        int x, y, left, right;
        volatile int flag;
        volatile long wide;
        Object object;
        final int[] ints = new int[2];
        final byte[] bytes = new byte[80];
    }

    record Frozen(int[] cells) {}

    interface Actor {
        void act(State s);
    }

    static VarHandle field(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(State.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** Keeps in step with the other actor, but gives up on one that has no processor. */
    static void actOnAll(State[] states, Actor actor, AtomicInteger own, AtomicInteger other) {
        int patience = PATIENCE;
        for (int at = 0; at < states.length; at++) {
            if (at % 4 == 0) {
                own.set(at);
                while (other.get() < at && patience > 0) {
                    patience--;
                }
            }
            actor.act(states[at]);
        }
    }

    /** The two actors run over the same states. The first batch makes them hot. */
    static void test(String name, Actor left, Actor right, Predicate<State> isForbidden) throws InterruptedException {
        long seen = 0;
        for (int batch = 0; batch < batches; batch++) {
            State[] states = new State[BATCH];
            Arrays.setAll(states, i -> new State());
            AtomicInteger leftAt = new AtomicInteger(-1), rightAt = new AtomicInteger(-1);
            Thread other = new Thread(() -> actOnAll(states, right, rightAt, leftAt));
            other.start();
            actOnAll(states, left, leftAt, rightAt);
            other.join();
            seen += Arrays.stream(states).filter(isForbidden).count();
        }
        System.out.println(name + ": " + seen + " forbidden");
    }

    /** Each stores, and then loads what the other stores. */
    static void storeBuffering() throws InterruptedException {
        Predicate<State> bothMissed = s -> s.left == 0 && s.right == 0;
        test("volatile", s -> { s.flag = 1; s.left = (int) s.wide; }, s -> { s.wide = 1; s.right = s.flag; }, bothMissed);
        test("volatile elements",
                s -> { ELEMENT.setVolatile(s.ints, 0, 1); s.left = (int) ELEMENT.getVolatile(s.ints, 1); },
                s -> { ELEMENT.setVolatile(s.ints, 1, 1); s.right = (int) ELEMENT.getVolatile(s.ints, 0); }, bothMissed);
        test("full fences", s -> { s.left = s.y; s.x = 1; VarHandle.fullFence(); s.left = s.y; },
                s -> { s.right = s.x; s.y = 1; VarHandle.fullFence(); s.right = s.x; }, bothMissed);
        test("atomics", s -> { X.getAndAdd(s, 1); s.left = (int) Y.getVolatile(s); },
                s -> { Y.compareAndSet(s, 0, 1); s.right = (int) X.getVolatile(s); }, bothMissed);
        test("monitors", s -> { s.x = 1; synchronized (s) { s.left = s.y; } },
                s -> { s.y = 1; synchronized (s) { s.right = s.x; } }, bothMissed);
    }

    /** The reader has loaded the data before the flag too, and must not make do with that. */
    static void messagePassing() throws InterruptedException {
        Predicate<State> stale = s -> s.right == 1 && s.left < 2;
        test("volatile flag", s -> { s.x = 2; s.flag = 1; s.x = 3; },
                s -> { int early = s.x; s.right = s.flag; s.left = s.x | early; }, stale);
        test("release and acquire", s -> { s.x = 2; Y.setRelease(s, 1); s.x = 3; },
                s -> { int early = s.x; s.right = (int) Y.getAcquire(s); s.left = s.x | early; }, stale);
        test("half fences", s -> { s.x = 2; VarHandle.storeStoreFence(); s.y = 1; s.x = 3; },
                s -> { int early = s.x; s.right = s.y; VarHandle.loadLoadFence(); s.left = s.x | early; }, stale);
        test("coherence", s -> X.setOpaque(s, 1),
                s -> { s.right = (int) X.getOpaque(s); s.left = 2 * (int) X.getOpaque(s); }, stale);
        test("final fields", s -> s.object = new Frozen(new int[] {1, 2}),
                s -> { if (s.object instanceof Frozen f) { s.right = 1; s.left = f.cells()[1]; } }, stale);
    }

    static void nothingInvented() throws InterruptedException {
        test("one read", s -> { for (int i = 0; i < 8; i++) { X.setOpaque(s, i); } },
                s -> { int once = s.x; s.left = once + 1; s.right = once < 4 ? once * 3 : -once; },
                s -> s.right != (s.left <= 4 ? 3 * (s.left - 1) : 1 - s.left));
        test("no store on the other path", s -> s.x = 1,
                s -> { for (int i = 0; i < 4; i++) { if (s.y > i) { s.x++; } } }, s -> s.x != 1);
        test("neighbouring elements", s -> { for (int i = 0; i < 37; i++) { s.bytes[i] += 1; } },
                s -> { s.bytes[37] = 1; System.arraycopy(s.bytes, 37, s.bytes, 38, 1); Arrays.fill(s.bytes, 39, 80, (byte) 1); },
                s -> { for (byte b : s.bytes) { if (b != 1) { return true; } } return false; });
    }

    /** The loop is compiled as it runs, and must still see the store. */
    static void ends(String name, Actor spin, Actor stop) throws InterruptedException {
        State state = new State();
        Thread spinner = new Thread(() -> spin.act(state));
        state.object = spinner;
        spinner.start();
        while ((int) Y.getOpaque(state) < 20_000) {
            Thread.sleep(1);
        }
        stop.act(state);
        spinner.join();
        System.out.println(name + ": ends");
    }

    static void turn(State s) {
        Y.setOpaque(s, Math.min(s.y + 1, 20_000));
    }

    static void progress() throws InterruptedException {
        ends("volatile loop", s -> { while (s.flag == 0) { turn(s); } }, s -> s.flag = 1);
        ends("opaque loop", s -> { while ((int) X.getOpaque(s) == 0) { turn(s); } }, s -> X.setOpaque(s, 1));
        ends("locking loop", s -> { for (;;) { synchronized (s) { if (s.x != 0) { return; } } turn(s); } },
                s -> { synchronized (s) { s.x = 1; } });
        ends("interrupted loop", s -> { while (!Thread.currentThread().isInterrupted()) { turn(s); } },
                s -> ((Thread) s.object).interrupt());
    }

    public static void main(String[] args) throws InterruptedException {
        batches = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        storeBuffering();
        messagePassing();
        nothingInvented();
        progress();
    }
}

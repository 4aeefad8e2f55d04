// Threads in hot code see a new subclass, target or static at once, while others compile, trace and unload that code.

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VolatileCallSite;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntToLongFunction;

/** For a longer search, give it a number of rounds. */
public class InvalidationRaces {
    static final int THREADS = 6;

    /** Defines its own copies of the classes named Own..., so that each round is compiled afresh. */
    static class Fresh extends ClassLoader {
        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = name.contains("$Own") ? findLoadedClass(name) : super.loadClass(name, resolve);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] file = in.readAllBytes();
                return defineClass(name, file, 0, file.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public interface OwnFace {
        int face();
    }

    public static class OwnBase implements OwnFace {
        int kind;

        int kind() {
            return 0;
        }

        @Override
        public int face() {
            return 0;
        }
    }

    public static class OwnLate extends OwnBase {
        static final int ONE;

        static {
            Thread.yield();
            ONE = 1;
        }

        static OwnBase make() {
            OwnBase late = new OwnLate();
            late.kind = ONE;
            return late;
        }

        @Override
        int kind() {
            return ONE;
        }

        @Override
        public int face() {
            return ONE;
        }
    }

    /** Counts the wrong results that one thread sees. The thread that is given a fuse changes things when it is spent. */
    public static class OwnWork implements IntToLongFunction {
        static final VolatileCallSite SITE = new VolatileCallSite(MethodHandles.constant(int.class, 0));
        static final MethodHandle TARGET = SITE.dynamicInvoker();
        static volatile OwnBase current = new OwnBase();
        static volatile int announced;
        long guarded;

        int check(int n) throws Throwable {
            int[] scratch = {n, 0};
            OwnBase object = current;
            int least = announced;
            synchronized (scratch) {
                synchronized (this) {
                    guarded++;
                    scratch[1] = object.kind() + ((OwnFace) object).face();
                    guarded--;
                    scratch[1] += (int) guarded;
                }
            }
            return scratch[0] == n && scratch[1] == 2 * object.kind && (int) TARGET.invokeExact() >= least ? 0 : 1;
        }

        @Override
        public long applyAsLong(int fuse) {
            long wrong = 0;
            try {
                for (int n = 1, left = 2000; left > 0; n++, left -= announced) {
                    wrong += check(n);
                    if (n == fuse) {
                        current = OwnLate.make();
                    } else if (fuse > 0 && n == 2 * fuse) {
                        SITE.setTarget(MethodHandles.constant(int.class, 1));
                        announced = 1;
                    } else if (n % 512 == 0) {
                        Thread.yield();
                    }
                }
            } catch (Throwable t) {
                throw new AssertionError(t);
            }
            return wrong;
        }
    }

    static long round(ExecutorService pool, int round) throws Exception {
        Class<?> type = new Fresh().loadClass("InvalidationRaces$OwnWork");
        IntToLongFunction work = (IntToLongFunction) type.getConstructor().newInstance();
        List<Future<Long>> results = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int fuse = i == 0 ? 50 + round * 997 % 4000 : 0;
            results.add(pool.submit(() -> work.applyAsLong(fuse)));
        }
        Thread.getAllStackTraces();
        if (round % 4 == 0) {
            System.gc();
        }
        long wrong = 0;
        for (Future<Long> result : results) {
            wrong += result.get();
        }
        return wrong;
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        long wrong = 0;
        try {
            for (int round = args.length > 0 ? Integer.parseInt(args[0]) : 8; round > 0; round--) {
                wrong += round(pool, round);
            }
        } finally {
            pool.shutdown();
        }
        System.out.println(wrong + " wrong results");
    }
}

// Threads that load, link and initialize the same classes at once agree on all of it, while older ones are unloaded.

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** For a longer search, give it a number of rounds. */
public class LoadingRaces {
    static final int THREADS = 8;
    static final Map<String, byte[]> FILES = new ConcurrentHashMap<>();

    /** Defines its own copies of the classes named Own..., and takes no lock to do so. */
    public static class Racer extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final AtomicInteger definitions = new AtomicInteger(), refusals = new AtomicInteger();
        final List<String> initialized = new ArrayList<>();

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.contains("$Own")) {
                return super.loadClass(name, resolve);
            } else if (name.endsWith("Flaky") && refusals.getAndIncrement() == 0) {
                throw new ClassNotFoundException(name);
            }
            byte[] file = FILES.computeIfAbsent(name, LoadingRaces::read);
            Thread.yield();
            try {
                Class<?> defined = defineClass(name, file, 0, file.length);
                definitions.addAndGet(name.endsWith("Flaky") ? 0 : 1);
                return defined;
            } catch (LinkageError duplicate) {
                return findLoadedClass(name);
            }
        }

        public static int note(Class<?> initializing) {
            Racer loader = (Racer) initializing.getClassLoader();
            Thread.yield();
            synchronized (loader.initialized) {
                loader.initialized.add(initializing.getName().substring("LoadingRaces$Own".length()));
            }
            return 7;
        }
    }

    public interface OwnFace {
        int FACE = Racer.note(OwnFace.class);

        default int face() {
            return FACE;
        }
    }

    public static class OwnBase {
        static int base = Racer.note(OwnBase.class);
    }

    public static class OwnLeaf extends OwnBase implements OwnFace {
        static int leaf = base + Racer.note(OwnLeaf.class);
    }

    public static class OwnBroken {
        static int never = Racer.note(OwnBroken.class) / (OwnLeaf.leaf - 14);
    }

    public static class OwnFlaky {}

    /** Each of its answers must be equal in all threads. */
    public static class OwnQuestions implements IntFunction<Object> {
        static final int COUNT = 9;

        @Override
        public Object apply(int question) {
            try {
                return switch (question) {
                    case 0 -> OwnLeaf.leaf;
                    case 1 -> new OwnLeaf().face() + OwnBase.base;
                    case 2 -> ((Supplier<Object>) OwnLeaf::new).getClass();
                    case 3 -> new OwnLeaf[1][1][1][0][0].getClass();
                    case 4 -> Array.newInstance(OwnFace.class, 0, 0, 0).getClass();
                    case 5 -> System.identityHashCode(OwnBase.class) + " " + OwnBase.class.getPackage().hashCode();
                    case 6 -> MethodHandles.lookup().findVirtual(OwnLeaf.class, "face", MethodType.methodType(int.class))
                            .type().parameterType(0);
                    case 7 -> OwnFlaky.class;
                    default -> OwnBroken.never;
                };
            } catch (LinkageError | ReflectiveOperationException e) {
                return e instanceof LinkageError ? "failed" : e;
            }
        }
    }

    static byte[] read(String name) {
        try (InputStream in = LoadingRaces.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static List<Object> answers(Racer loader, int first) throws ReflectiveOperationException {
        Class<?> type = Class.forName("LoadingRaces$OwnQuestions", true, loader);
        IntFunction<?> questions = (IntFunction<?>) type.getConstructor().newInstance();
        Object[] answers = new Object[OwnQuestions.COUNT];
        for (int i = 0; i < answers.length; i++) {
            answers[(first + i) % answers.length] = questions.apply((first + i) % answers.length);
        }
        return Arrays.asList(answers);
    }

    static String round(ExecutorService pool, int round) throws Exception {
        Racer loader = new Racer();
        CyclicBarrier start = new CyclicBarrier(THREADS);
        List<Callable<List<Object>>> tasks = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int first = round + i * (round % 3), thread = i;
            tasks.add(() -> {
                start.await();
                if (thread == 0 && round % 16 == 0) {
                    System.gc();
                }
                return answers(loader, first);
            });
        }
        Set<List<Object>> distinct = ConcurrentHashMap.newKeySet();
        for (Future<List<Object>> answers : pool.invokeAll(tasks)) {
            distinct.add(answers.get());
        }
        List<Object> any = distinct.iterator().next();
        List<String> order = loader.initialized;
        boolean isInOrder = order.indexOf("Leaf") > Math.max(order.indexOf("Base"), order.indexOf("Face"));
        return distinct.size() + " set of answers, starting " + any.subList(0, 2) + " and ending " + any.get(8) + "; "
                + loader.definitions + " definitions; initialized " + order.stream().sorted().toList()
                + (isInOrder ? " in order" : " out of order");
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        Set<String> outcomes = new TreeSet<>();
        try {
            for (int round = args.length > 0 ? Integer.parseInt(args[0]) : 16; round > 0; round--) {
                outcomes.add(round(pool, round));
            }
        } finally {
            pool.shutdown();
        }
        outcomes.forEach(System.out::println);
    }
}

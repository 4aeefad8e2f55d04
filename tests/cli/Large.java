import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * Large SHAPE SIZE [old] [hot] [in-order]: builds something of that size, uses it, and prints the size or the error.
 * The cost of using it goes to standard error, for comparing two sizes.
 */
public class Large {
    private static final int HOT_CALLS = 4;

    public static void main(String[] args) throws Throwable {
        List<String> words = List.of(args);
        int size = Integer.parseInt(args[1]);
        Job job = switch (args[0]) {
            case "threads" -> () -> threads(size);
            case "loaders" -> () -> loaders(size);
            case "locks" -> () -> locks(size);
            case "strings" -> () -> strings(size);
            default -> build(args[0], size, words);
        };
        long start = processorMillis();
        try {
            System.out.println(job.run());
        } catch (InvocationTargetException e) {
            System.out.println(e.getCause());
        } catch (LinkageError | VirtualMachineError e) {
            System.out.println(e);
        }
        System.err.println(processorMillis() - start + " ms");
    }

    interface Job {
        int run() throws Exception;
    }

    private static long processorMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
    }

    private static Job build(String shape, int size, List<String> words) throws ReflectiveOperationException {
        boolean isMethod = Arrays.stream(LargeMethods.class.getDeclaredMethods()).anyMatch(m -> m.getName().equals(shape));
        Shapes shapes = isMethod ? new LargeMethods() : new LargeClasses();
        shapes.version = words.contains("old") ? 49 : shapes.version;
        shapes.getClass().getDeclaredMethod(shape, int.class).invoke(shapes, size);
        return () -> {
            for (String name : words.contains("in-order") ? shapes.files.keySet() : List.<String>of()) {
                shapes.loadClass(name);
            }
            Method run = shapes.loadClass("Main").getMethod("run", int.class);
            int result = (Integer) run.invoke(null, 0);
            for (int i = 0; words.contains("hot") && i < HOT_CALLS; i++) {
                result = result == (Integer) run.invoke(null, 0) ? result : -1;
            }
            return result;
        };
    }

    public static void readAnnotations(Class<?> annotated) throws NoSuchMethodException {
        annotated.getMethod("run", int.class).getAnnotations();
    }

    public static int callersLine(int before) {
        return new Throwable().getStackTrace()[1].getLineNumber();
    }

    /** All wait on one monitor, through a collection and a dump of their stacks. */
    private static int threads(int count) throws InterruptedException {
        Object lock = new Object();
        CountDownLatch waiting = new CountDownLatch(count);
        int[] woken = {-1};
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(new Thread(() -> {
                synchronized (lock) {
                    waiting.countDown();
                    while (woken[0] < 0) {
                        try {
                            lock.wait();
                        } catch (InterruptedException e) {
                            throw new AssertionError(e);
                        }
                    }
                    woken[0]++;
                }
            }));
            threads.get(i).start();
        }
        waiting.await();
        System.gc();
        boolean areDumped = Thread.getAllStackTraces().keySet().containsAll(threads);
        synchronized (lock) {
            woken[0] = 0;
            lock.notifyAll();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return areDumped ? woken[0] : -1;
    }

    /** Each has one class. All are alive at once, and then all die at once. */
    private static int loaders(int count) throws ReflectiveOperationException {
        LargeMethods first = new LargeMethods();
        first.expression(1);
        List<Class<?>> classes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Shapes loader = new Shapes();
            loader.files.putAll(first.files);
            classes.add(Class.forName("Main", true, loader));
        }
        System.gc();
        int loaded = classes.size();
        classes.clear();
        System.gc();
        return loaded;
    }

    /** One thread holds that many monitors of different objects. */
    private static int locks(int count) throws InterruptedException {
        int[] depth = new int[1];
        Thread thread = new Thread(null, () -> depth[0] = lockMore(count), "deep", 1L << 30);
        thread.start();
        thread.join();
        return depth[0];
    }

    private static int lockMore(int left) {
        Object lock = new Object();
        synchronized (lock) {
            lock.notify();
            return left == 0 ? 0 : lockMore(left - 1) + 1;
        }
    }

    /** They are interned, and all have one hashCode. */
    private static int strings(int count) {
        List<String> kept = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            StringBuilder text = new StringBuilder();
            for (int bit = 0; bit < 20; bit++) {
                text.append((i >> bit & 1) == 0 ? "Aa" : "BB");
            }
            kept.add(text.toString().intern());
        }
        return (int) kept.stream().filter(text -> new String(text).intern() == text).count();
    }
}

import java.lang.reflect.Method;

/** Method.invoke as frameworks use it: on a constant, and on several methods held in an array. */
final class MethodInvoke implements Kernel {
    static final class Counter {
        private int total;

        int add(int amount) {
            return total += amount;
        }

        int mix(int amount) {
            return total ^= amount * 31;
        }

        static int triple(int amount) {
            return 3 * amount;
        }
    }

    private static final Method ADD = find("add");
    private final Method[] methods = {find("add"), find("mix"), find("triple")};

    private static Method find(String name) {
        try {
            return Counter.class.getDeclaredMethod(name, int.class);
        } catch (NoSuchMethodException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public long round(int seed) {
        Counter counter = new Counter();
        long sum = 0;
        try {
            for (int i = 0; i < 10_000; i++) {
                sum += (int) ADD.invoke(counter, i + seed);
                sum += (int) methods[i % methods.length].invoke(counter, i);
            }
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
        return sum;
    }
}

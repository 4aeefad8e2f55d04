/**
 * Times one kernel in steady state: {@code Harness KERNEL [ROUNDS [SECONDS]]}.
 *
 * <p>An iteration is ROUNDS rounds (100). Iterations repeat for SECONDS (1.5), and the fastest
 * counts, which leaves out both the warm-up and the machine's noise. The output is the kernel's
 * name, that time in nanoseconds, and the checksum, which every iteration must reproduce.
 */
public final class Harness {
    private static final int FEWEST_ITERATIONS = 8;

    /** A busy machine would leave a VM no time to warm up, so processor time must pass as well. */
    private static final class Budget {
        private static final int MOST_EXTENSIONS = 20;
        private final long nanoseconds;
        private long deadline;
        private int extensions;

        Budget(long nanoseconds) {
            this.nanoseconds = nanoseconds;
            deadline = System.nanoTime() + nanoseconds;
        }

        boolean isSpent() {
            if (System.nanoTime() - deadline < 0) {
                return false;
            }
            long used = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
            deadline = System.nanoTime() + nanoseconds - used;
            return used >= nanoseconds * 0.9 || extensions++ == MOST_EXTENSIONS;
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        if (args.length < 1 || args.length > 3) {
            System.err.println("usage: Harness KERNEL [ROUNDS [SECONDS]]");
            System.exit(2);
        }
        Kernel kernel = make(args[0].split("/"));
        int rounds = args.length > 1 ? Integer.parseInt(args[1]) : 100;
        double seconds = args.length > 2 ? Double.parseDouble(args[2]) : 1.5;

        Budget budget = new Budget((long) (seconds * 1e9));
        long checksum = iterate(kernel, rounds);
        long best = Long.MAX_VALUE;
        for (int done = 1; done < FEWEST_ITERATIONS || !budget.isSpent(); done++) {
            long start = System.nanoTime();
            long again = iterate(kernel, rounds);
            best = Math.min(best, System.nanoTime() - start);
            if (again != checksum) {
                throw new AssertionError("the checksum changed in iteration " + done);
            }
        }
        System.out.println(args[0] + " " + best + " " + Long.toHexString(checksum));
    }

    /** The name is a class, and for an item of the width list its size too. */
    private static Kernel make(String[] name) throws ReflectiveOperationException {
        Class<? extends Kernel> type = Class.forName(name[0]).asSubclass(Kernel.class);
        return name.length == 1
                ? type.getDeclaredConstructor().newInstance()
                : type.getDeclaredConstructor(Size.class).newInstance(Size.valueOf(name[1]));
    }

    private static long iterate(Kernel kernel, int rounds) {
        long checksum = 0;
        for (int seed = 1; seed <= rounds; seed++) {
            checksum = checksum * 1_000_003 + kernel.round(seed);
        }
        return checksum;
    }
}

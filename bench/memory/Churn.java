import java.util.SplittableRandom;

/**
 * Keeps a table of small trees alive, and replaces random ones amid much short-lived garbage until
 * twice the live data has been replaced. Prints a checksum. The arguments are the live megabytes, the
 * number of idle threads, and optionally how many megabytes to replace instead.
 */
public class Churn {
    record Node(Node left, Node right, long value) {}

    static final int DEPTH = 4;
    static final int TREE_BYTES = 24 * ((2 << DEPTH) - 1);
    static final int GARBAGE_PER_KEPT = 9;

    static Node tree(int depth, long value) {
        return depth == 0
                ? new Node(null, null, value)
                : new Node(tree(depth - 1, value + 1), tree(depth - 1, value * 3), value);
    }

    static long leftmost(Node node) {
        return node.left == null ? node.value : leftmost(node.left);
    }

    static void startIdleThread() {
        Thread thread = new Thread(() -> {
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) {
        long liveBytes = Long.parseLong(args[0]) << 20;
        long replacedBytes = args.length > 2 ? Long.parseLong(args[2]) << 20 : 2 * liveBytes;
        for (int i = Integer.parseInt(args[1]); i > 0; i--) {
            startIdleThread();
        }
        Node[] table = new Node[(int) (liveBytes / TREE_BYTES)];
        for (int i = 0; i < table.length; i++) {
            table[i] = tree(DEPTH, i);
        }

        System.out.println("built");
        SplittableRandom random = new SplittableRandom(1);
        long checksum = 0;
        for (long step = 0; step < replacedBytes / TREE_BYTES; step++) {
            for (int i = 0; i < GARBAGE_PER_KEPT; i++) {
                checksum += leftmost(tree(DEPTH, step + i));
            }
            int index = random.nextInt(table.length);
            checksum += leftmost(table[index]);
            table[index] = tree(DEPTH, step);
        }
        System.out.println("checksum " + checksum);
    }
}

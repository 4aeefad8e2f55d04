import java.util.Random;

/** Virtual calls with many receivers: an interpreter that walks a tree. */
final class ExpressionTree implements Kernel {
    private abstract static class Node {
        Node left, right;

        abstract long evaluate(long x);
    }

    private static final class Variable extends Node {
        @Override
        long evaluate(long x) {
            return x;
        }
    }

    private static final class Sum extends Node {
        @Override
        long evaluate(long x) {
            return left.evaluate(x) + right.evaluate(x + 1);
        }
    }

    private static final class Product extends Node {
        @Override
        long evaluate(long x) {
            return left.evaluate(x) * (right.evaluate(x) | 1);
        }
    }

    private static final class Larger extends Node {
        @Override
        long evaluate(long x) {
            return Math.max(left.evaluate(x), right.evaluate(x));
        }
    }

    private final Node root = grow(new Random(1), 8);

    private static Node grow(Random random, int depth) {
        if (depth == 0) {
            return new Variable();
        }
        Node node = switch (random.nextInt(3)) {
            case 0 -> new Sum();
            case 1 -> new Product();
            default -> new Larger();
        };
        node.left = grow(random, depth - 1);
        node.right = grow(random, depth - 1);
        return node;
    }

    @Override
    public long round(int seed) {
        long total = 0;
        for (int x = 0; x < 250; x++) {
            total += root.evaluate(x + seed);
        }
        return total;
    }
}

/** Allocation of linked objects: most die young, some replace parts of an old structure. */
final class Trees implements Kernel {
    private record Tree(Tree left, Tree right) {
        static Tree ofDepth(int depth) {
            return depth == 0
                    ? new Tree(null, null)
                    : new Tree(ofDepth(depth - 1), ofDepth(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    private final Tree[] survivors = new Tree[100];

    @Override
    public long round(int seed) {
        survivors[seed % survivors.length] = Tree.ofDepth(10);
        long nodes = survivors[seed % survivors.length].size();
        for (int i = 0; i < 55; i++) {
            nodes += Tree.ofDepth(7 + (seed + i) % 5).size();
        }
        return nodes;
    }
}

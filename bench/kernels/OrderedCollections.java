import java.util.ArrayDeque;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;

/** A balanced tree, a heap and a deque of boxed numbers. */
final class OrderedCollections implements Kernel {
    private final int[] numbers = Inputs.numbers(1500, 100_000);

    @Override
    public long round(int seed) {
        TreeMap<Integer, Integer> tree = new TreeMap<>();
        Queue<Integer> heap = new PriorityQueue<>();
        Queue<Integer> window = new ArrayDeque<>();
        for (int n : numbers) {
            tree.put(n ^ seed, n);
            heap.add(n);
            window.add(n ^ seed);
            if (window.size() > 500) {
                tree.remove(window.remove());
            }
        }
        long total = 0;
        while (!heap.isEmpty()) {
            Integer floor = tree.floorKey(heap.remove());
            total = total * 3 + (floor == null ? 0 : floor);
        }
        return total;
    }
}

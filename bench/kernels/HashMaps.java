import java.util.HashMap;
import java.util.Map;

/** Hash maps keyed by strings, boxes and records. */
final class HashMaps implements Kernel {
    private record Cell(int row, int column) {}

    private final String[] words = Inputs.words(4000);
    private final int[] numbers = Inputs.numbers(4000, 3000);

    @Override
    public long round(int seed) {
        Map<String, Integer> counts = new HashMap<>();
        for (String word : words) {
            counts.merge(word, 1, Integer::sum);
        }
        Map<Integer, Cell> cells = new HashMap<>();
        Map<Cell, String> labels = new HashMap<>();
        for (int n : numbers) {
            Cell cell = cells.computeIfAbsent(n + seed, key -> new Cell(key / 30, key % 30));
            labels.put(cell, words[n]);
        }
        long total = 0;
        for (Map.Entry<Cell, String> entry : labels.entrySet()) {
            total += entry.getKey().row() * counts.get(entry.getValue());
        }
        return total;
    }
}

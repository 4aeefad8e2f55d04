import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The library's sorts: of numbers, and of objects by a composed comparator. */
final class Sorting implements Kernel {
    private record Player(String name, int score) {}

    private static final Comparator<Player> RANKING =
            Comparator.comparingInt(Player::score).reversed().thenComparing(Player::name);

    private final int[] numbers = Inputs.numbers(3000, 1_000_000);
    private final String[] names = Inputs.words(1000);

    @Override
    public long round(int seed) {
        int[] sorted = new int[numbers.length];
        Arrays.setAll(sorted, i -> numbers[i] * seed % 1_000_003);
        Arrays.sort(sorted);

        List<Player> players = new ArrayList<>();
        for (int i = 0; i < names.length; i++) {
            players.add(new Player(names[i], (numbers[i] + seed) % 100));
        }
        players.sort(RANKING);
        return Arrays.hashCode(sorted) + players.get(500).name().hashCode();
    }
}

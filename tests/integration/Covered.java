import java.util.stream.IntStream;

/** Takes the branches that its argument chooses, some only after they have been compiled. */
public class Covered {
    static int step(int n, int rare) {
        if (n == rare) {
            return -1;
        }
        return n % 2 == 0 ? n / 2 : 3 * n + 1;
    }

    public static void main(String[] args) {
        int rare = Integer.parseInt(args[0]);
        System.out.println(IntStream.range(0, 3_000_000).map(n -> step(n, rare)).sum());
    }
}

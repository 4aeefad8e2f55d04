// A chain of appends gives the right text at any length, and a builder that is seen keeps its capacity.
public class BuilderChains {
    private static final String[] TEXTS = {"", "short", "\u2014wide", null, "long ".repeat(200)};
    private static StringBuilder kept;

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 50_000; i++) {
            sum = sum * 31 + unseen(i).hashCode() + seen(i);
        }
        System.out.println(sum);
    }

    private static String unseen(int i) {
        try {
            return new StringBuilder().append("a constant text: ").append(TEXTS[i % 5]).append('=')
                    .append(new StringBuilder().append(i * 1e9).append((long) i << 40).toString())
                    .append(1_000 / (i - 45_000)).toString();
        } catch (ArithmeticException e) {
            return "none";
        }
    }

    private static StringBuilder keep(StringBuilder builder) {
        return kept = builder;
    }

    private static int seen(int i) {
        StringBuilder local;
        int sum = new StringBuilder().append(TEXTS[1]).append(i).capacity();
        sum += (local = new StringBuilder()).append(TEXTS[1]).append(i).toString().length() + local.capacity();
        sum += (kept = new StringBuilder().append(TEXTS[1])).append(i).toString().length() + kept.capacity();
        return sum + keep(new StringBuilder().append(TEXTS[1])).append(i).toString().length() + kept.capacity();
    }
}

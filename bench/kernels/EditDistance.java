/** Dynamic programming over the characters of two strings. */
final class EditDistance implements Kernel {
    private final String text = String.join(" ", Inputs.words(400));

    @Override
    public long round(int seed) {
        int start = seed % 500;
        return distance(text.substring(start, start + 350), text.substring(1000, 1350));
    }

    private static int distance(String from, String to) {
        int[] previous = new int[to.length() + 1];
        int[] current = new int[to.length() + 1];
        for (int j = 0; j < previous.length; j++) {
            previous[j] = j;
        }
        for (int i = 1; i <= from.length(); i++) {
            current[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int change = previous[j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                current[j] = Math.min(change, Math.min(previous[j], current[j - 1]) + 1);
            }
            int[] finished = current;
            current = previous;
            previous = finished;
        }
        return previous[to.length()];
    }
}

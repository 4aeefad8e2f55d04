import java.util.Locale;

/** Building, searching, splitting and converting strings. */
final class Strings implements Kernel {
    private final String[] words = Inputs.words(3500);

    @Override
    public long round(int seed) {
        StringBuilder table = new StringBuilder();
        for (int i = 0; i < words.length; i++) {
            String row = words[i] + '=' + (i * seed) + ", " + words[i].length();
            table.append(row).append('\n');
        }
        long total = 0;
        for (String row : table.toString().split("\n")) {
            int equals = row.indexOf('=');
            String key = row.substring(0, equals);
            total += Integer.parseInt(row.substring(equals + 1, row.indexOf(", ")));
            total += key.toUpperCase(Locale.ROOT).hashCode();
            if (key.endsWith("tion") || key.equals("an")) {
                total += row.replace('i', 'y').compareTo(row);
            }
        }
        return total;
    }
}

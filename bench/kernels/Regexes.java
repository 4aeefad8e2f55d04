import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Regular expressions: groups, classes, alternatives and replacement. */
final class Regexes implements Kernel {
    private static final Pattern ADDRESS = Pattern.compile("(\\w+)@([a-z]+)\\.(?:com|org)");
    private static final Pattern DATE = Pattern.compile("(\\d{4})-(\\d\\d)-(\\d\\d)");

    private final String log;

    Regexes() {
        StringBuilder lines = new StringBuilder();
        for (String word : Inputs.words(300)) {
            lines.append("on 2020-03-").append(10 + word.length()).append(" mail from ");
            lines.append(word).append("@example.").append(word.length() % 2 == 0 ? "org\n" : "net\n");
        }
        log = lines.toString();
    }

    @Override
    public long round(int seed) {
        long total = seed;
        Matcher address = ADDRESS.matcher(log);
        while (address.find()) {
            total += address.group(1).hashCode() + address.end(2);
        }
        return total + DATE.matcher(log).replaceAll("$3.$2.$1").hashCode();
    }
}

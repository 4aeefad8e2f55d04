import java.util.List;
import java.util.regex.Pattern;

/** A small program of the usual kind: a record, a stream, String.format and a regex. */
public class Summary {
    record Item(String name, int count) { }

    public static void main(String[] args) {
        Pattern entry = Pattern.compile("(\\w+)=(\\d+)");
        List<Item> items = entry.matcher("pears=3, figs=12, plums=7").results()
                .map(match -> new Item(match.group(1), Integer.parseInt(match.group(2))))
                .filter(item -> item.count() > 5).toList();
        int total = items.stream().mapToInt(Item::count).sum();
        System.out.println(String.format("%s: %d in all, %.1f each", items, total, total / 2.0));
    }
}

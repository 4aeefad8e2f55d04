import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A recursive-descent parser of nested data: characters, switches and short-lived collections. */
final class Parsing implements Kernel {
    private final String text;
    private int position;

    Parsing() {
        StringBuilder document = new StringBuilder("[");
        for (String word : Inputs.words(1200)) {
            document.append("{name:").append(word).append(",sizes:[").append(word.length());
            document.append(",1024,77],owner:{id:").append(document.length() % 9973).append("}},");
        }
        text = document.append("end]").toString();
    }

    @Override
    public long round(int seed) {
        position = 0;
        return value().hashCode() + seed;
    }

    private Object value() {
        return switch (text.charAt(position)) {
            case '[' -> list();
            case '{' -> map();
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> Integer.valueOf(token());
            default -> token();
        };
    }

    private List<Object> list() {
        List<Object> list = new ArrayList<>();
        while (text.charAt(position++) != ']') {
            list.add(value());
        }
        return list;
    }

    private Map<String, Object> map() {
        Map<String, Object> map = new LinkedHashMap<>();
        while (text.charAt(position++) != '}') {
            String key = token();
            position++;
            map.put(key, value());
        }
        return map;
    }

    private String token() {
        int start = position;
        while (Character.isLetterOrDigit(text.charAt(position))) {
            position++;
        }
        return text.substring(start, position);
    }
}

// flags: --enable-preview
// Pattern switches find the first label that matches, and initialize nothing more.

import java.util.Arrays;
import java.util.List;

public class SwitchSites {
    enum Color { RED, GREEN { @Override public String toString() { return "green"; } }, BLUE }

    enum Untouched {
        ONLY;

        static { print("Untouched initialized"); }
    }

    static class Lazy {
        static { print("Lazy initialized"); }
    }

    static String type(Object value) {
        return switch (value) {
            case null -> "null";
            case Lazy lazy -> "lazy";
            case String s -> "string";
            case Integer i -> "integer";
            case Number n -> "number";
            case int[] array -> "ints";
            case Object[] array -> "objects";
            case List<?> list -> "list";
            case Color color -> "color";
            default -> "other";
        };
    }

    static String number(Integer value) {
        return switch (value) {
            case 1, -70000 -> "listed";
            case Integer i -> "unlisted";
        };
    }

    static String character(Character value) {
        return switch (value) {
            case 'a', '\uffff' -> "listed";
            case Character c -> "unlisted";
        };
    }

    static String text(String value) {
        return switch (value) {
            case null -> "null";
            case "", "\u4e16" -> "listed";
            case String s -> "unlisted";
        };
    }

    static String color(Color value) {
        return switch (value) {
            case RED, GREEN -> "listed";
            case Color c -> "unlisted";
        };
    }

    static String untouched(Untouched value) {
        return switch (value) {
            case null -> "null";
            case ONLY -> "only";
            case Untouched u -> "unlisted";
        };
    }

    public static void main(String[] args) {
        Object[] values = {null, "", 1, 2L, new int[0], new String[0], List.of(), Color.GREEN, 'c'};
        for (Object value : values) print(type(value));
        print(number(1), number(-70000), number(2), character('a'), character('\uffff'), character('b'));
        print(text(null), text(new String("")), text("\u4e16"), text("x"));
        for (Color value : Color.values()) print(value, color(value));
        print(untouched(null));
        print(untouched(Untouched.ONLY));
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += type(values[i % values.length]).length() + number(i).length();
        print(sum);
    }

    static void print(Object... values) {
        System.out.println(Arrays.toString(values));
    }
}

import java.util.List;
import java.util.regex.Pattern;

/** Writes a loop that a compiler may vectorize, over arrays that may be the same. */
final class VectorLoop {
    private static final List<String> ELEMENTS = List.of("byte", "char", "short", "int", "int", "long", "float", "double");
    private static final Pattern ACCESS = Pattern.compile("\\[|buffer");

    private final Dice dice;
    private final Scope scope;
    private final Expressions values;
    private final String type, i;
    private final boolean hasLongCounter, usesBuffers;

    VectorLoop(Dice dice, Scope scope) {
        this.dice = dice;
        this.scope = scope;
        values = new Expressions(dice, scope);
        type = dice.pick(ELEMENTS);
        i = scope.freshName("i");
        hasLongCounter = dice.oneIn(5);
        // The bits of a NaN may differ between VMs, so none goes into a buffer.
        usesBuffers = !Expressions.isFloating(type) && dice.oneIn(5);
    }

    String text() {
        String total = scope.freshName("total"), wide = type.equals("long") ? type : "int";
        StringBuilder text = new StringBuilder("{\n" + wide + " " + total + " = n;\n" + type + " same" + i + " = "
                + values.of(type, 0) + ";\nfor (" + (hasLongCounter ? "long " : "int ") + i + " = "
                + dice.pick("1", "lo") + "; " + i + dice.pick(" < ", " <= ")
                + dice.pick("hi", "hi + n % 40", "2 * hi", "65") + "; " + i + "++) {\n");
        // On wild bounds, only an array's end stops it.
        int start = text.length();
        for (int left = dice.pick(1, 1, 2, 3); left > 0 || !ACCESS.matcher(text).find(start); left--) {
            String value = Expressions.cast(type, lanewise(dice.between(1, 2)));
            text.append(Expressions.isFloating(type) || !dice.oneIn(3) ? store(value)
                    : total + dice.pick(" += (", " -= (", " ^= (", " |= (", " &= (", " = Math.max(" + total + ", ",
                            " = Math.min(" + total + ", ") + value + ");\n");
        }
        return text + "}\n" + values.variable("long") + " += " + total + ";\n}\n";
    }

    private String index() {
        return (hasLongCounter ? "(int) " : "") + i
                + dice.pick("", "", "", "", "", " + 1", " - 1", " + 7", " + 8", " + k", " + (n >> 2 & 15)");
    }

    private String element(String of) {
        return values.array(of) + "[" + index() + "]";
    }

    /** The start of a call such as `buffer0.getInt(4 * i`. */
    private String bufferAccess(String verb) {
        String name = type.equals("byte") ? "" : Expressions.capitalized(type);
        int size = type.equals("long") ? 8 : type.equals("int") ? 4 : type.equals("byte") ? 1 : 2;
        return scope.input("java.nio.ByteBuffer", "buffer0", "buffer1") + "." + verb + name + "(" + size + " * (" + index()
                + ")";
    }

    private String load() {
        return usesBuffers && !dice.oneIn(3) ? bufferAccess("get") + ")" : element(type);
    }

    private String store(String value) {
        return usesBuffers && !dice.oneIn(3) ? bufferAccess("put") + ", " + value + ");\n"
                : element(type) + " = " + value + ";\n";
    }

    private String lanewise(int depth) {
        if (depth == 0 || dice.oneIn(4)) {
            return switch (dice.below(8)) {
                case 0 -> "same" + i;
                case 1 -> dice.oneIn(2) ? values.constant(type) : Expressions.cast(hasLongCounter ? type : "int", i);
                case 2 -> Expressions.cast(type, element(dice.pick(ELEMENTS)));
                default -> load();
            };
        }
        String a = lanewise(depth - 1), b = lanewise(depth - 1);
        String both = dice.pick(a + dice.pick(" + ", " - ", " * ") + b, "-" + a,
                dice.pick("Math.max(", "Math.min(") + a + ", " + b + ")", "Math.abs(" + a + ")");
        return "(" + (Expressions.isFloating(type)
                ? dice.pick(both, both, a + " / (" + type + ") " + b, "(" + type + ") Math.sqrt(" + a + ")")
                : dice.pick(both, both, a + dice.pick(" & ", " | ", " ^ ") + b,
                        a + dice.pick(" << ", " >> ", " >>> ") + dice.pick("3", "9", "n", b),
                        dice.pick("~", "(byte) ", "(char) ") + a, "Integer.rotateLeft((int) " + a + ", 5)",
                        a + dice.pick(" < ", " > ", " == ") + b + " ? " + a + " : " + b)) + ")";
    }
}

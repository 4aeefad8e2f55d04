import java.util.List;

/** Writes a loop that a compiler may vectorize, over arrays that may be the same. */
final class VectorLoop {
    private static final List<String> ELEMENTS = List.of("byte", "char", "short", "int", "int", "long", "float", "double");

    private final Dice dice;
    private final Scope scope;
    private final Expressions values;
    private final String type, i;

    VectorLoop(Dice dice, Scope scope) {
        this.dice = dice;
        this.scope = scope;
        values = new Expressions(dice, scope);
        type = dice.pick(ELEMENTS);
        i = scope.freshName("i");
    }

    String text() {
        String total = scope.freshName("total"), wide = type.equals("long") ? type : "int";
        StringBuilder text = new StringBuilder("{\n" + wide + " " + total + " = n;\n" + type + " same" + i + " = "
                + values.of(type, 0) + ";\nfor (int " + i + " = " + dice.pick("1", "lo") + "; " + i + dice.pick(" < ", " <= ")
                + dice.pick("hi", "hi + n % 40", "2 * hi", "65") + "; " + i + "++) {\n");
        // On wild bounds, only an array's end stops it.
        int start = text.length();
        for (int left = dice.pick(1, 1, 2, 3); left > 0 || text.indexOf("[", start) < 0; left--) {
            String value = Expressions.cast(type, lanewise(dice.between(1, 2)));
            text.append(Expressions.isFloating(type) || !dice.oneIn(3) ? element(type) + " = " + value + ";\n"
                    : total + dice.pick(" += (", " -= (", " ^= (", " |= (", " &= (", " = Math.max(" + total + ", ",
                            " = Math.min(" + total + ", ") + value + ");\n");
        }
        return text + "}\n" + values.variable("long") + " += " + total + ";\n}\n";
    }

    private String element(String of) {
        return values.array(of) + "[" + i + dice.pick("", "", "", "", "", " + 1", " - 1", " + 7", " + 8", " + k",
                " + (n >> 2 & 15)") + "]";
    }

    private String lanewise(int depth) {
        if (depth == 0 || dice.oneIn(4)) {
            return switch (dice.below(8)) {
                case 0 -> "same" + i;
                case 1 -> dice.oneIn(2) ? values.constant(type) : i;
                case 2 -> Expressions.cast(type, element(dice.pick(ELEMENTS)));
                default -> element(type);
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

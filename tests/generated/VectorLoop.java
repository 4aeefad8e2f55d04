import java.util.ArrayList;
import java.util.List;

/** Writes a loop that a compiler may vectorize or unswitch, over arrays and buffers that may overlap. */
final class VectorLoop {
    private static final List<String> MIXES = List.of("byte", "char", "short", "int", "int", "long", "float", "double",
            "int byte short", "int char", "int float", "long double", "int long", "int double float");

    private final Dice dice;
    private final Scope scope;
    private final Expressions values;
    private final List<String> types;
    private final String i, total, totalType;
    private final boolean hasLongCounter, usesBuffers;
    /** Elements that each trip starts by loading, so that the arms of a choice have nothing to check. */
    private final List<String> loaded = new ArrayList<>();

    VectorLoop(Dice dice, Scope scope) {
        this.dice = dice;
        this.scope = scope;
        values = new Expressions(dice, scope);
        types = List.of(dice.pick(MIXES).split(" "));
        i = scope.freshName("i");
        total = scope.freshName("total");
        totalType = types.contains("long") ? "long" : "int";
        hasLongCounter = dice.oneIn(5);
        usesBuffers = dice.oneIn(6);
    }

    /** On wild bounds, the first load stops it. */
    String text() {
        StringBuilder before = new StringBuilder(totalType + " " + total + " = n;\n"), body = new StringBuilder();
        for (String type : types) {
            before.append(type + " same_" + type + " = " + values.of(type, 0) + ";\n");
            for (int left = dice.between(1, 2); left > 0; left--) {
                loaded.add(scope.freshName(type));
                body.append(type + " " + loaded.get(loaded.size() - 1) + " = " + load(type) + ";\n");
            }
        }
        for (int left = dice.pick(1, 1, 1, 2, 3); left > 0; left--) {
            body.append(statement());
        }
        return "{\n" + before + "for (" + (hasLongCounter ? "long " : "int ") + i + " = " + dice.pick("1", "lo") + "; "
                + i + dice.pick(" < ", " <= ") + dice.pick("hi", "hi + n % 40", "2 * hi", "65") + "; " + i + "++) {\n"
                + body + "}\n" + values.variable("long") + " += " + total + ";\n}\n";
    }

    private String statement() {
        String type = dice.pick(types);
        return switch (dice.below(8)) {
            case 0, 1 -> total + dice.pick(" += (", " -= (", " ^= (", " |= (", " &= (", " = Math.max(" + total + ", ",
                    " = Math.min(" + total + ", ") + Expressions.cast(totalType, value(type, 1)) + ");\n";
            case 2 -> "if (" + condition(type, 0) + ") " + total + dice.pick("++;\n", " += 3;\n", " -= k;\n");
            case 3 -> "if (" + invariant() + ") " + store(type, 1) + "else " + statement();
            default -> store(type, dice.between(1, 2));
        };
    }

    private String index() {
        return (hasLongCounter ? "(int) " : "") + i
                + dice.pick("", "", "", "", "", " + 1", " - 1", " + 7", " + 8", " + k", " + (n >> 2 & 15)");
    }

    /** The bits of a NaN may differ between VMs, so none goes into a buffer. */
    private boolean choosesBuffer(String type) {
        return usesBuffers && !Expressions.isFloating(type) && !dice.oneIn(3);
    }

    /** The start of a call such as `buffer0.getInt(4 * i`. */
    private String bufferAccess(String verb, String type) {
        int size = type.equals("long") ? 8 : type.equals("int") ? 4 : type.equals("byte") ? 1 : 2;
        return scope.input("java.nio.ByteBuffer", "buffer0", "buffer1") + "." + verb
                + (size == 1 ? "" : Expressions.capitalized(type)) + "(" + size + " * (" + index() + ")";
    }

    private String load(String type) {
        return choosesBuffer(type) ? bufferAccess("get", type) + ")" : values.array(type) + "[" + index() + "]";
    }

    private String store(String type, int depth) {
        return choosesBuffer(type) ? bufferAccess("put", type) + ", " + value(type, depth) + ");\n"
                : values.array(type) + "[" + index() + "] = " + value(type, depth) + ";\n";
    }

    private String invariant() {
        return dice.pick("k > 2", "(n & 1) == 0", values.array("int") + " == " + values.array("int"));
    }

    private String condition(String type, int depth) {
        String comparison = value(type, depth) + dice.pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + value(type, 0);
        return dice.pick(comparison, comparison, "!(" + comparison + ")", invariant());
    }

    private String value(String type, int depth) {
        return Expressions.cast(type, "(" + (depth == 0 ? leaf(type) : operation(type, depth - 1)) + ")");
    }

    private String leaf(String type) {
        return switch (dice.below(10)) {
            case 0 -> "same_" + type;
            case 1 -> dice.pick(values.constant(type), "k", i);
            case 2 -> load(type);
            case 3 -> dice.pick(loaded);
            default -> dice.pick(loaded.stream().filter(name -> name.startsWith(type)).toList());
        };
    }

    private String operation(String type, int depth) {
        String a = value(type, depth), b = value(type, dice.below(depth + 1));
        boolean isFloating = Expressions.isFloating(type);
        return switch (dice.below(10)) {
            case 0, 1 -> a + dice.pick(" + ", " - ", " * ") + b;
            case 2, 3 -> a + (isFloating ? dice.pick(" / ", " - ") : dice.pick(" & ", " | ", " ^ ")) + b;
            case 4 -> isFloating ? "Math." + dice.pick("sqrt(", "round(", "floor(") + a + ")"
                    : a + dice.pick(" << ", " >> ", " >>> ") + dice.pick("3", "9", "n", b);
            case 5 -> condition(dice.pick(types), depth) + " ? " + value(type, 0) + " : " + value(type, 0);
            case 6 -> dice.pick("Math.max(", "Math.min(") + a + ", " + b + ")";
            case 7 -> dice.pick("-(", "Math.abs(") + a + ")";
            case 8 -> isFloating ? a : dice.pick("~" + a, "(byte) " + a, "(char) " + a, "Integer.rotateLeft((int) " + a + ", 5)");
            default -> value(dice.pick(types), depth);
        };
    }
}

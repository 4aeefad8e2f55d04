import java.util.List;
import java.util.stream.Collectors;

/** Writes Java expressions. Each is a primary, or in parentheses, unless it is an index or a condition. */
final class Expressions {
    static final List<String> NUMBERS = List.of("int", "int", "int", "long", "long", "float", "double");
    static final List<String> NARROW = List.of("byte", "char", "short");

    private final Dice dice;
    private final Scope scope;

    Expressions(Dice dice, Scope scope) {
        this.dice = dice;
        this.scope = scope;
    }

    static boolean isFloating(String type) {
        return type.equals("float") || type.equals("double");
    }

    static String wrapper(String type) {
        return type.equals("int") ? "Integer" : type.equals("char") ? "Character" : capitalized(type);
    }

    static String capitalized(String word) {
        return Character.toUpperCase(word.charAt(0)) + word.substring(1);
    }

    static String cast(String type, String value) {
        return "((" + type + ") " + value + ")";
    }

    String of(String type, int depth) {
        if (type.equals("Box")) {
            return object(depth);
        } else if (type.equals("boolean")) {
            return "(" + condition(depth) + ")";
        } else if (depth <= 0 || dice.oneIn(6)) {
            return leaf(type);
        } else if (NARROW.contains(type)) {
            return cast(type, of(dice.pick(NUMBERS), depth - 1));
        }
        boolean folds = dice.oneIn(12);
        String a = folds ? constant(type) : of(type, depth - 1), b = folds ? constant(type) : of(type, dice.below(depth));
        return "(" + switch (dice.below(14)) {
            case 0 -> cast(type, of(dice.pick(dice.oneIn(2) ? NUMBERS : NARROW), depth - 1));
            case 1 -> condition(depth - 1) + " ? " + a + " : " + b;
            case 2 -> call(type, a);
            case 3 -> dice.oneIn(2) ? a : place(type) + dice.pick("++", "--", " += " + a, " = " + a);
            case 4, 5, 6, 7 -> a + dice.pick(" + ", " + ", " - ", " * ") + b;
            default -> isFloating(type) ? floating(type, a, b) : integral(type, a, b);
        } + ")";
    }

    String constant(String type) {
        return switch (type) {
            case "long" -> "(" + dice.anyLong() + "L)";
            case "float", "double" -> cast(type, Double.toHexString(dice.anyDouble())
                    .replace("NaN", "Double.NaN").replace("Infinity", "Double.POSITIVE_INFINITY"));
            default -> cast(type, "(" + (dice.oneIn(12) ? 0 : dice.anyInt()) + ")");
        };
    }

    private String leaf(String type) {
        return switch (dice.below(8)) {
            case 0 -> constant(type);
            case 1 -> cast(type, isFloating(type) ? "w.real" : dice.pick("n", "lo", "hi", "k"));
            case 2 -> scope.counters.isEmpty() ? variable(type) : cast(type, dice.recent(scope.counters));
            case 3, 4 -> place(type);
            case 5 -> cast(type, scope.variable(wrapper(type), () -> variable(type)));
            default -> variable(type);
        };
    }

    String variable(String type) {
        return scope.variable(type, () -> field(type));
    }

    /** Something to assign. */
    String place(String type) {
        return switch (dice.below(type.equals("int") ? 8 : 6)) {
            case 0, 1 -> array(type) + "[" + index() + "]";
            case 2, 3, 4 -> field(type);
            case 5 -> variable(type);
            case 6 -> scope.variable("int[]", () -> "Box.TABLE") + "[" + dice.pick("0", "1", "2", "k & 1") + "]";
            default -> dice.pick("counter", "Box.shared", "Box.TABLE[" + masked(15) + "]",
                    "w.grid[" + masked(3) + "][" + masked(7) + "]");
        };
    }

    private String field(String type) {
        return object(0) + "." + switch (type) {
            case "int" -> dice.oneIn(12) ? "v" : dice.pick("x", "x", "y");
            case "long" -> "j";
            case "boolean" -> "z";
            default -> type.substring(0, 1);
        };
    }

    String array(String type) {
        return scope.input(type + "[]", type + "0", type + "0", type + "1");
    }

    private String masked(int mask) {
        return (scope.counters.isEmpty() || dice.oneIn(3) ? scope.variable("int", () -> "n")
                : dice.recent(scope.counters)) + " & " + mask;
    }

    /** In bounds while the inputs are tame, as a counter is then from 1 to 41. */
    String index() {
        if (scope.counters.isEmpty() || dice.oneIn(8)) {
            return dice.pick("0", "1", "lo", "hi", "k", "k + 1", "k % hi", "n % 50", masked(63), masked(15));
        }
        return dice.pick("#", "#", "#", "#", "# + 1", "# - 1", "# + k", "# - lo + 3", "2 * #", "hi - # + 9", "# >> 1",
                "(int) ((long) # + k)", "# % 5").replace("#", dice.recent(scope.counters));
    }

    String object(int depth) {
        String known = scope.variable("Box", () -> scope.input("Box", "p", "p", "q"));
        return switch (dice.below(depth > 0 ? 14 : 7)) {
            case 0, 1 -> scope.input("Box", "p", "p", "q");
            case 2 -> dice.oneIn(3) ? dice.pick("Box.kept", "w.p.next") : known;
            case 7, 8 -> "new " + dice.pick("Box", "Box", "Box.Tall") + "(" + of("int", depth - 1) + ")";
            case 9 -> dice.pick("Box.make", known + ".plus") + "(" + of("int", depth - 1) + ")";
            case 10 -> "(" + known + ".next == null ? " + known + " : " + known + ".next)";
            case 11 -> "(" + condition(depth - 1) + " ? " + known + " : " + object(depth - 1) + ")";
            case 12 -> dice.oneIn(2) ? "((Box) w.things[" + masked(3) + "])"
                    : "(" + lateCondition() + " ? (Box.Tall) " + known + " : " + known + ")";
            case 13 -> helperCall("Box", known);
            default -> known;
        };
    }

    /** False until the program is hot. */
    String lateCondition() {
        return "stage > " + dice.between(World.WILD, 95) + dice.pick("", " && n % 5 == 0");
    }

    String condition(int depth) {
        String type = dice.pick(NUMBERS), comparison = dice.pick(" < ", " <= ", " > ", " >= ", " == ", " != ");
        return switch (dice.below(depth > 0 ? 12 : 9)) {
            case 0 -> object(0) + dice.pick(" instanceof Box.Tall", " instanceof Box.Wide", " instanceof Cloneable",
                    ".getClass() == Box.class", ".next == null", " == " + object(0), " != null");
            case 1 -> "(" + of(dice.pick("int", "long"), depth) + " & " + dice.pick("1", "3", "8", "k") + ") == 0";
            case 2 -> dice.oneIn(2) ? variable("boolean") : "Box.between(lo, " + of("int", depth) + ", hi)";
            case 3, 4 -> "(" + index() + ")" + comparison + dice.pick("0", "2", "lo", "hi", "k", "20");
            case 5 -> lateCondition();
            case 9 -> "!(" + condition(depth - 1) + ")";
            case 10 -> "(" + condition(depth - 1) + dice.pick(") && (", ") || (", ") ^ (") + condition(0) + ")";
            default -> of(type, depth) + comparison + of(type, 0);
        };
    }

    private String floating(String type, String a, String b) {
        return cast(type, switch (dice.below(7)) {
            case 0, 1 -> "(" + a + " / " + b + ")";
            case 2 -> "(" + a + dice.pick(" * ", " / ", " + ", " - ", " % ") + constant(type) + ")";
            case 3 -> dice.oneIn(8) ? "Math.fma(" + a + ", " + b + ", " + variable(type) + ")" : "-" + a;
            case 4 -> "Math." + dice.pick("min", "max") + "(" + a + ", " + b + ")";
            default -> "Math." + dice.pick("abs", "sqrt", "floor", "ceil", "rint", "round", "signum") + "(" + a + ")";
        });
    }

    private String integral(String type, String a, String b) {
        String box = wrapper(type) + ".";
        return switch (dice.below(15)) {
            case 0, 1, 2 -> a + dice.pick(" & ", " | ", " ^ ", " & ~") + (dice.oneIn(2) ? b : constant(type));
            case 3, 4 -> a + dice.pick(" << ", " >> ", " >>> ") + (dice.oneIn(3) ? of("int", 0) : constant("int"));
            case 5 -> dice.oneIn(4) ? box + dice.pick("divide", "remainder") + "Unsigned(" + a + ", " + b + " | 1)"
                    : a + dice.pick(" / ", " % ") + dice.pick("k", "(" + b + " | 1)");
            case 6, 7 -> dice.pick(a, "(" + a + " >>> 1)") + dice.pick(" / ", " % ", " * ")
                    + (type.equals("int") ? "(" + dice.anyInt() + ")" : constant(type));
            case 8 -> cast(type, dice.pick("(byte) ", "(char) ", "(short) ", "(int) ", "-", "~") + a);
            case 9 -> cast(type, box + dice.pick("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros",
                    "reverseBytes", "signum", "lowestOneBit") + "(" + a + ")");
            case 10 -> cast(type, dice.pick("Math.max", "Math.min", box + "compare", box + "compareUnsigned")
                    + "(" + a + ", " + b + ")");
            case 11 -> box + dice.pick("rotateLeft(", "rotateRight(") + a + ", " + of("int", 0) + ")";
            case 12 -> cast(type, dice.pick("Math.abs(" + a + ")", "Math.floorMod(" + a + ", hi)",
                    "Math.multiplyHigh(" + a + ", " + b + ")", "Math.addExact((long) (int) " + a + ", hi)",
                    "Double.doubleToLongBits(" + of("double", 0) + ")"));
            case 13 -> "# / @ * 3 + # % @".replace("#", scope.variable(type, () -> "n")).replace("@", dice.pick("k", "10"));
            default -> a + " + " + place(dice.pick(NARROW));
        };
    }

    private String call(String type, String a) {
        String number = cast("int", a);
        return cast(type, switch (dice.below(10)) {
            case 0 -> "Box.through(" + object(1) + ", " + number + ")";
            case 1 -> object(1) + dice.pick(".applyAsInt(", ".bump(") + number + ")";
            case 2 -> dice.pick("self.hook(", "hook(") + number + ")";
            case 3 -> "Box.many(n & 3, " + of("double", 0) + ", " + object(0) + ", " + of("long", 0) + ", "
                    + of("float", 0) + ", " + number + ", " + object(0) + ", " + of("double", 0) + ")";
            case 4 -> dice.pick("new Box.Pair(" + number + ", n)" + dice.pick(".left()", ".right()"),
                    "Integer.valueOf(" + number + ").intValue()", "(long) (Long) (Object) (long) " + a,
                    "Math.sqrt(Double.valueOf(" + a + "))");
            case 5 -> dice.pick("(int) Box.X.getAndAdd(" + object(0) + ", " + number + ")",
                    "(int) Box.X.compareAndExchange(" + object(0) + ", n, " + number + ")",
                    "Box.throughHandle(" + object(0) + ", " + number + ")",
                    "\"generated\".charAt(" + number + " & 7)", "(\"#\" + (byte) " + a + ").hashCode()",
                    "java.util.Objects.checkIndex(" + index() + ", 90)", array("int") + ".length");
            default -> helperCall(dice.pick("int", "long", "double"), a);
        });
    }

    private String helperCall(String result, String otherwise) {
        List<SourceProgram.Helper> fitting = scope.helpers.stream().filter(h -> h.result().equals(result)).toList();
        return fitting.isEmpty() ? otherwise : helperCall(dice.pick(fitting));
    }

    String helperCall(SourceProgram.Helper helper) {
        return helper.name() + "(w"
                + helper.parameters().stream().map(type -> ", " + of(type, 0)).collect(Collectors.joining()) + ")";
    }
}

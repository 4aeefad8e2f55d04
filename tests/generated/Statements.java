import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Writes Java statements. Each can complete normally, as far as javac knows, and every loop ends. */
final class Statements {
    private static final int LONG_TRIPS = 40, SHORT_TRIPS = 4;
    private static final List<String> BOXED = List.of("int", "int", "long", "char", "double");

    private final Dice dice;
    private final Scope scope;
    private final Expressions values;
    private final List<String> labels = new ArrayList<>();
    /** How many times the next statement may be repeated, while the inputs are tame. */
    private int tripsLeft;
    private int mostTrips = 1;

    Statements(Dice dice, Scope scope) {
        this.dice = dice;
        this.scope = scope;
        values = new Expressions(dice, scope);
    }

    /** About how often its busiest loop turns in a round. */
    int mostTrips() {
        return mostTrips;
    }

    String declarations(int most) {
        StringBuilder text = new StringBuilder("int " + scope.declare("int") + " = n * " + dice.anyInt() + ";\n");
        if (dice.oneIn(3)) {
            String type = dice.pick(BOXED), wrapper = Expressions.wrapper(type);
            text.append(wrapper + " " + scope.declare(wrapper) + " = (" + type + ") (n - 200);\n");
        }
        for (int left = dice.between(2, most); left > 0; left--) {
            String type = dice.oneIn(3) ? dice.pick("Box", "Box", "boolean", "byte", "char", "short")
                    : dice.pick(Expressions.NUMBERS);
            text.append(type + " " + scope.declare(type) + " = " + switch (type) {
                case "Box" -> dice.pick("new Box(n)", "new Box(k)", "Box.make(n)", "w.p");
                case "boolean" -> "k > 2";
                default -> Expressions.cast(type, "(" + dice.pick("n", "lo", "w.real") + " * " + dice.anyInt() + ")");
            } + ";\n");
        }
        return text.toString();
    }

    String mainBody() {
        tripsLeft = SHORT_TRIPS * SHORT_TRIPS;
        StringBuilder text = new StringBuilder(dice.oneIn(2) ? statement(2) : "");
        if (dice.oneIn(3)) {
            text.append(block(3) + block(2) + loop(1, false));
        } else {
            tripsLeft = LONG_TRIPS * (dice.oneIn(4) ? SHORT_TRIPS : 1);
            text.append(switch (dice.below(5)) {
                case 0, 2 -> vectorLoop() + (dice.oneIn(2) ? vectorLoop() : "");
                case 1 -> withNewObject(() -> loop(dice.below(3), true));
                default -> loop(dice.below(3), true);
            });
            tripsLeft = SHORT_TRIPS;
        }
        text.append(statement(2));
        for (SourceProgram.Helper helper : scope.helpers) {
            text.append(values.variable(helper.result().equals("Box") ? "int" : helper.result()) + " += "
                    + values.helperCall(helper) + (helper.result().equals("Box") ? ".x;\n" : ";\n"));
        }
        return text.toString();
    }

    String helperBody(String result) {
        tripsLeft = dice.oneIn(4) ? SHORT_TRIPS : 1;
        String early = dice.oneIn(3) ? "if (" + values.condition(1) + ") return " + values.of(result, 1) + ";\n" : "";
        return early + (dice.oneIn(4) ? "" : statement(1)) + "return " + values.of(result, 2) + ";\n";
    }

    private String block(int depth) {
        StringBuilder text = new StringBuilder();
        for (int left = dice.between(1, 2); left > 0; left--) {
            text.append(statement(depth));
        }
        return text.toString();
    }

    private String braced(int depth) {
        return "{\n" + block(depth) + "}\n";
    }

    private String statement(int depth) {
        if (depth == 0 || dice.oneIn(3)) {
            return simple() + "\n";
        }
        return switch (dice.below(11)) {
            case 0, 1 -> "if (" + values.condition(2) + ") " + braced(depth - 1)
                    + (dice.oneIn(2) ? "else " + braced(depth - 1) : "");
            case 2 -> "if (" + values.lateCondition() + ") " + braced(depth - 1);
            case 3 -> "synchronized (" + values.object(1) + ") " + braced(depth - 1);
            case 4 -> tryStatement(depth - 1);
            case 5 -> switchStatement();
            case 6, 7 -> withNewObject(() -> block(depth - 1));
            default -> tripsLeft >= SHORT_TRIPS ? loop(depth - 1, false) : statement(0);
        };
    }

    private String simple() {
        String type = dice.pick(dice.oneIn(5) ? Expressions.NARROW : Expressions.NUMBERS);
        String operator = Expressions.isFloating(type) ? dice.pick(" = ", " += ", " -= ", " *= ")
                : dice.pick(" = ", " += ", " += ", " -= ", " ^= ", " |= ");
        if (scope.hasLateClass() && dice.oneIn(5)) {
            return "if (" + values.lateCondition() + " && (" + values.condition(0) + ")) self = Late.make();\n"
                    + values.variable("int") + " += self.hook(" + values.of("int", 0) + ");";
        }
        return switch (dice.below(16)) {
            case 0 -> swap(dice.oneIn(3) ? "Box" : type);
            case 1, 2, 3, 4 -> values.place(type) + operator + values.of(type, 2) + ";";
            case 5 -> boxVariable() + " = " + values.object(2) + ";";
            case 6 -> dice.pick("", "if (" + values.lateCondition() + ") ") + escape(values.object(1));
            case 7 -> dice.pick(values.variable("boolean"), "w.flags[n & 15]") + " = " + values.condition(1) + ";";
            case 8 -> labels.isEmpty() ? values.variable(type) + "++;"
                    : "if (" + values.condition(1) + ") " + dice.pick("break ", "continue ") + dice.recent(labels) + ";";
            case 9 -> dice.oneIn(2) ? arrayOperation(type) : values.place(type) + " = " + values.constant(type) + ";";
            case 10 -> rebox(dice.pick(BOXED));
            default -> values.variable(type) + operator + values.of(type, 3) + ";";
        };
    }

    private String rebox(String type) {
        String boxed = scope.variable(Expressions.wrapper(type), () -> "");
        return boxed.isEmpty() ? dice.pick("Thread.onSpinWait();", "java.lang.invoke.VarHandle.fullFence();", "counter++;")
                : boxed + " = " + Expressions.cast(type, "(" + dice.pick(boxed + " + k", values.of(type, 1)) + ")") + ";";
    }

    private String boxVariable() {
        return scope.variable("Box", () -> "w.q");
    }

    private String swap(String type) {
        String spare = scope.freshName("spare");
        String one = type.equals("Box") ? boxVariable() : values.variable(type);
        String other = type.equals("Box") ? boxVariable() : values.place(type);
        return "{ " + type + " " + spare + " = " + one + "; " + one + " = " + other + "; " + other + " = " + spare + "; }";
    }

    private String escape(String object) {
        return dice.pick("w.things[n & 3]", "w.q", values.object(0) + ".next") + " = " + object + ";";
    }

    private String arrayOperation(String type) {
        return switch (dice.below(3)) {
            case 0 -> "java.util.Arrays.fill(" + values.array(type) + ", lo, lo + k, " + values.of(type, 0) + ");";
            case 1 -> values.variable("int") + " += " + dice.pick("((Box) w.things.clone()[k & 1]).x;",
                    scope.variable("int[]", () -> "Box.TABLE") + ".clone()[k & 1];");
            default -> "System.arraycopy(" + values.array(type) + ", " + values.index() + ", " + values.array(type)
                    + ", " + values.index() + ", " + dice.pick("1", "2", "3", "8", "k") + ");";
        };
    }

    /** The object often lives and dies here, so that it need not be made. */
    private String withNewObject(Supplier<String> body) {
        return scope.nested(() -> {
            String first = values.of("int", 1), total = values.variable("int");
            if (dice.oneIn(3)) {
                String array = scope.declare("int[]");
                return "{\nint[] " + array + " = " + dice.pick("{" + first + ", k, 0}", "new int[3]", "new int[3 + (k & 3)]")
                        + ";\n" + body.get() + total + " += " + array + "[0] - " + array + "[" + dice.pick("1", "n & 1")
                        + "];\n}\n";
            }
            String link = values.object(0), box = scope.declare("Box");
            return "{\nBox " + box + " = new Box(" + first + ");\n" + dice.pick("", box + ".next = " + link + ";\n")
                    + body.get() + dice.pick("", "", "if (" + values.lateCondition() + ") " + escape(box) + "\n")
                    + total + " += " + box + ".x ^ " + box + ".y + " + box + ".b;\n}\n";
        });
    }

    private String tryStatement(int depth) {
        String e = scope.freshName("e"), total = values.variable("int");
        String risk = dice.pick(total + " += Box.risky(" + values.of("int", 1) + ");",
                total + " += 1000 / (" + values.of("int", 1) + " & 7);",
                total + " += " + values.array("int") + "[" + values.of("int", 1) + " & 127];",
                "if (" + values.lateCondition() + ") throw new IllegalArgumentException();", "");
        String handler = "catch (" + dice.pick("RuntimeException", "RuntimeException", "ArithmeticException",
                "NullPointerException | IndexOutOfBoundsException") + " " + e + ") {\n"
                + dice.pick("", "", "if (n % 8 == 0) w.mix(" + e + ");\n", "if (k == 0) throw " + e + ";\n")
                + block(0) + "}\n";
        return "try {\n" + block(depth) + risk + "\n" + block(0) + "} "
                + dice.pick(handler, handler, handler + "finally " + braced(0));
    }

    private String switchStatement() {
        int key = dice.pick(-3, 0, 0, 1, Integer.MAX_VALUE - 300, Integer.MIN_VALUE);
        StringBuilder text = new StringBuilder("switch (" + key + " + " + dice.pick("k", "stage / 12",
                "(" + values.index() + ")", "(" + values.of("int", 1) + " & 7)", values.of("int", 1) + " % 40") + ") {\n");
        for (int left = dice.between(1, 6); left > 0; left--) {
            text.append("case " + key + ": " + statement(0) + dice.pick("break;\n", "break;\n", ""));
            key += dice.oneIn(8) ? dice.between(1, 40) : dice.between(1, 2);
        }
        return text + dice.pick("", "default: " + statement(0)) + "}\n";
    }

    private String vectorLoop() {
        mostTrips = LONG_TRIPS;
        return new VectorLoop(dice, scope).text();
    }

    private String loop(int depth, boolean isLong) {
        String i = scope.freshName("i"), label = scope.freshName("loop");
        int before = tripsLeft;
        tripsLeft /= isLong ? LONG_TRIPS : SHORT_TRIPS;
        labels.add(label);
        String text = dice.oneIn(5) ? wrappingLoop(i, label, depth, isLong) : countedLoop(i, label, depth, isLong);
        labels.remove(label);
        tripsLeft = before;
        return text;
    }

    private String loopBody(String i, int depth) {
        scope.counters.add(i);
        String body = block(depth) + (dice.oneIn(2) ? block(0) : "");
        scope.counters.remove(i);
        return body;
    }

    /** On wild bounds, it is stopped by an index out of bounds or by running out of fuel. */
    private String countedLoop(String i, String label, int depth, boolean isLong) {
        boolean rises = !dice.oneIn(3), isFixed = !isLong && dice.oneIn(2);
        String low = isFixed ? dice.pick("1", "2") : dice.pick("lo", "lo", "1", "2");
        String high = isLong ? dice.pick("hi", "hi", "hi - 1", values.array("int") + ".length / 2 - 10")
                : isFixed ? dice.pick("2", "4", "5") : dice.pick("lo + 3", "k + 3", "(n & 3) + 3");
        int stride = dice.pick(1, 1, 1, 1, 2, 3, 4);
        mostTrips = Math.max(mostTrips, isLong ? LONG_TRIPS / stride : 1);
        String step = i + (rises ? " += " : " -= ") + stride;
        String test = i + (stride == 1 && dice.oneIn(4) ? " != " : (rises ? " <" : " >") + dice.pick(" ", " ", "= "))
                + (rises ? high : low);
        String total = values.variable("int"), start = "int " + i + " = " + (rises ? low : high) + "; ";
        String brake = dice.pick(total + " += " + values.array("int") + "[" + i + "];\n", "if (--fuel < 0) break;\n");
        String body = "{\n" + (isFixed && dice.oneIn(2) && !test.contains("!=") ? "" : brake) + loopBody(i, depth) + "}";
        return switch (dice.below(5)) {
            case 0 -> "{\n" + start + label + ": do {\nif (--fuel < 0) break;\n" + body + "} while ((" + step + ")"
                    + test.substring(i.length()) + ");\n" + total + " ^= " + i + ";\n}\n";
            case 1 -> "{\n" + start + "int j" + i + " = k;\n" + label + ": for (; " + test + "; " + step + ") {\n"
                    + values.array("int") + "[j" + i + "++]++;\n" + body + "}\n" + total + " += j" + i + ";\n}\n";
            default -> label + ": for (" + start + test + "; " + step + ") " + body + "\n";
        };
    }

    /** Its counter is near the end of its type's range, and may step over it. */
    private String wrappingLoop(String i, String label, int depth, boolean isLong) {
        String type = dice.pick("int", "int", "int", "long", "long", "long", "byte", "short", "char"), at = "at" + i;
        String span = isLong ? "hi" : "k";
        boolean rises = dice.oneIn(2);
        String end = Expressions.wrapper(type.equals("long") && dice.oneIn(2) ? "int" : type)
                + (rises ? ".MAX_VALUE" : ".MIN_VALUE");
        String back = rises ? " - " : " + ", margin = dice.pick("0", "1", "lo", "(stage > 70 ? 0 : 5)");
        // A long may also cross the end of an int's range.
        end += end.startsWith("Integer") && type.equals("long") ? dice.pick(" + 0L", " + 2L", " - 2L") : "";
        String start = Expressions.cast(type, "(" + end + back + span + ")");
        return label + ": for (" + type + " " + at + " = " + start + "; " + at + (rises ? " <" : " >")
                + dice.pick(" ", " ", "= ") + end + back + margin + "; " + at + (rises ? " += " : " -= ")
                + dice.pick(1, 1, 2, 3, 7) + ") {\nif ((fuel -= " + (isLong ? 4 : 20) + ") < 0) break;\nint " + i + " = ((int) " + at
                + " & 31) + 1;\n" + values.variable("long") + " += " + at + dice.pick("", " >> 3", " + 1", " < 0 ? 1 : 2")
                + ";\n" + loopBody(i, depth) + "}\n";
    }
}

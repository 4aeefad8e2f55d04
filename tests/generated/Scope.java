import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The names that the Java method being written can use. */
final class Scope {
    private record Variable(String type, String name) {}

    /** Those of the enclosing loops. Nothing but its loop assigns one. */
    final List<String> counters = new ArrayList<>();
    final List<SourceProgram.Helper> helpers;

    private final Dice dice;
    private final boolean hasLateClass;
    private final List<Variable> variables = new ArrayList<>();
    private final Map<String, String> inputs = new TreeMap<>();
    private int names;

    Scope(Dice dice, List<SourceProgram.Helper> helpers, boolean hasLateClass) {
        this.dice = dice;
        this.helpers = helpers;
        this.hasLateClass = hasLateClass;
    }

    boolean hasLateClass() {
        return hasLateClass;
    }

    String freshName(String stem) {
        return stem + "_" + names++;
    }

    String declare(String type) {
        String name = freshName(type.toLowerCase(Locale.ROOT).replace("[]", "s"));
        variables.add(new Variable(type, name));
        return name;
    }

    /** Forgets the variables that `writer` declares. */
    String nested(Supplier<String> writer) {
        int count = variables.size();
        String text = writer.get();
        variables.subList(count, variables.size()).clear();
        return text;
    }

    /** A variable of the type, or else the result of `otherwise`. */
    String variable(String type, Supplier<String> otherwise) {
        List<String> fitting = variables.stream().filter(v -> v.type.equals(type)).map(Variable::name).toList();
        return fitting.isEmpty() ? otherwise.get() : dice.recent(fitting);
    }

    /** One of the World's fields, which the method copies to a local. */
    String input(String type, String... choices) {
        String name = dice.pick(choices);
        inputs.put(name, type);
        return name;
    }

    /** Declares the inputs that have been used. */
    String inputs() {
        return "int n = w.n, lo = w.lo, hi = w.hi, k = w.k, stage = w.stage, fuel = 200;\n" + inputs.entrySet().stream()
                .map(input -> input.getValue() + " " + input.getKey() + " = w." + input.getKey() + ";\n")
                .collect(Collectors.joining());
    }

    /** An expression that depends on every variable. */
    String digest() {
        String sum = "(long) counter";
        for (Variable variable : variables) {
            sum = "(" + sum + ") * 31 + " + switch (variable.type) {
                // Small ones are shared, even if they were optimized away.
                case "Integer", "Long", "Character" -> "$ + ($ == #.valueOf($) ? 9 : 0)".replace("#", variable.type)
                        .replace("$", variable.name);
                case "float", "double", "Double" -> "Double.doubleToLongBits(" + variable.name + ")";
                case "boolean" -> "(" + variable.name + " ? 1 : 0)";
                case "Box" -> "Box.digest(" + variable.name + ")";
                default -> variable.name;
            };
        }
        return sum;
    }
}

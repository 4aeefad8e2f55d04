import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Writes a program in Java: a few helper methods, a subclass that is loaded late, and `run`. */
final class SourceProgram {
    /** A method is hot after 300 calls or 3,000 trips of a loop, which must come before the inputs turn wild. */
    private static final int MOST_ROUNDS = 600, ENOUGH_TRIPS = 7500;
    private static final List<String> PARAMETER_TYPES =
            List.of("int", "int", "long", "float", "double", "Box", "byte", "char");

    /** An instance method, whose first parameter is the World. */
    record Helper(String name, String result, List<String> parameters) {}

    private final String name;
    private final Dice dice;
    private final List<Helper> helpers = new ArrayList<>();

    SourceProgram(String name, Dice dice) {
        this.name = name;
        this.dice = dice;
    }

    String text() {
        StringBuilder members = new StringBuilder();
        for (int left = dice.below(3); left > 0; left--) {
            members.append(helper());
        }
        Scope scope = new Scope(dice, helpers, dice.oneIn(3));
        Statements statements = new Statements(dice, scope);
        String locals = statements.declarations(dice.oneIn(4) ? 20 : 6);
        String body = statements.mainBody();
        boolean isOneCall = statements.mostTrips() * MOST_ROUNDS > ENOUGH_TRIPS && dice.oneIn(2);
        return """
            public class %s extends Program {
            static int counter;
            %1$s self = this;
            int hook(int x) { return x * 3 + counter; }
            public int rounds() { return %d; }
            %s%s%s}
            """.formatted(name, Math.min(MOST_ROUNDS, ENOUGH_TRIPS / statements.mostTrips()),
                scope.hasLateClass() ? lateClass() : "", members,
                isOneCall ? runAllRounds(scope, locals, body) : runOneRound(scope, locals, body));
    }

    /** Loading it breaks the assumption that `hook` has no override, and initializing it writes to memory. */
    private String lateClass() {
        return """
            static class Late extends %s {
            static { counter += 5; Box.shared++; }
            static %1$s make() { return new Late(); }
            int hook(int x) { counter++; return x ^ 77; }
            }
            """.formatted(name);
    }

    private String runOneRound(Scope scope, String locals, String body) {
        String guarded = dice.oneIn(2) ? body : "try {\n" + body + "} catch (RuntimeException e) { w.mix(e); }\n";
        String result = scope.digest();
        return "public long run(World w) {\n" + scope.inputs() + locals + guarded + "return " + result + ";\n}\n";
    }

    /** Being called once, it can reach compiled code only in mid-loop. */
    private String runAllRounds(Scope scope, String locals, String body) {
        String result = scope.digest();
        return "public " + dice.pick("", "", "synchronized ") + "long run(World w) {\nlong total = 0;\ndo {\n" + scope.inputs() + locals + "try {\n" + body
                + "} catch (RuntimeException e) { w.mix(e); }\ntotal = total * 31 + " + result
                + ";\n} while (w.advance());\nreturn total;\n}\n";
    }

    private String helper() {
        Scope scope = new Scope(dice, List.copyOf(helpers), false);
        List<String> types = new ArrayList<>();
        for (int left = dice.oneIn(4) ? 10 : dice.between(1, 3); left > 0; left--) {
            types.add(dice.pick(PARAMETER_TYPES));
        }
        Helper helper = new Helper("h" + helpers.size(), dice.pick("int", "int", "long", "double", "Box"), types);
        helpers.add(helper);
        String parameters = types.stream().map(t -> ", " + t + " " + scope.declare(t)).collect(Collectors.joining());
        String body = new Statements(dice, scope).helperBody(helper.result);
        return dice.pick("", "", "private ", "final ", "synchronized ") + helper.result + " " + helper.name
                + "(World w" + parameters + ") {\n" + scope.inputs() + body + "}\n";
    }
}

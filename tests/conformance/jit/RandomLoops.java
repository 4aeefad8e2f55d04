// Seeded random loops over arrays, fields and short-lived objects give the same when hot, also on
// arguments that break what the compiler has assumed.

import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.tools.ToolProvider;

public class RandomLoops {
    static final int METHODS = 60;
    static final int LENGTH = 90;
    static final int[] EDGES = {
        0, 1, -1, 2, 3, 5, -7, LENGTH - 1, LENGTH, LENGTH + 1, Integer.MAX_VALUE,
        Integer.MAX_VALUE - 1, Integer.MAX_VALUE - 9, Integer.MIN_VALUE, Integer.MIN_VALUE + 1,
        Integer.MIN_VALUE + 9
    };

    public static class Box {
        public static int shared, fuel;
        public int x, y;
        public byte small;
        public Box next;

        public synchronized int bump(int by) {
            return x += by;
        }

        public Box plus(int by) {
            Box sum = new Box();
            sum.x = x + by;
            sum.y = y ^ x;
            return sum;
        }

        public static boolean between(int low, int value, int high) {
            return low <= value && value < high;
        }
    }

    final Random random;
    final List<String> counters = new ArrayList<>();
    final List<String> boxes = new ArrayList<>(List.of("p", "q"));
    int names;

    RandomLoops(long seed) {
        random = new Random(seed);
    }

    String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    String latest(List<String> list) {
        return list.get(random.nextInt(3) > 0 ? list.size() - 1 : random.nextInt(list.size()));
    }

    String local() {
        return pick("s", "t", "u");
    }

    String index() {
        if (counters.isEmpty() || random.nextInt(8) == 0) {
            return pick("0", "1", "lo", "hi", "k", "k + 1", "s & 15", "t & a.length - 1", "k % hi");
        }
        return pick("#", "#", "#", "# + 1", "# - 1", "# + k", "# - lo", "2 * #", "hi - # + 1", "# >> 1")
                .replace("#", latest(counters));
    }

    String place() {
        return switch (random.nextInt(7)) {
            case 0, 1, 2 -> pick("a", "a", "b", "bytes") + "[" + index() + "]";
            case 3, 4 -> latest(boxes) + pick(".x", ".x", ".y", ".small");
            case 5 -> pick("Box.shared", "p.next.x", "pair[0]", "pair[1]");
            default -> local();
        };
    }

    String value(int depth) {
        return switch (random.nextInt(depth > 0 ? 8 : 4)) {
            case 0 -> pick("0", "1", "-3", "200", "lo", "hi", "k", "a.length");
            case 1 -> counters.isEmpty() ? local() : latest(counters);
            case 2, 3 -> place();
            case 4 -> "(" + condition(depth - 1) + " ? " + value(0) + " : " + value(depth - 1) + ")";
            case 5 -> "(" + value(depth - 1) + pick(" / k", " % 7", " / 4", " >>> 3", " * 31") + ")";
            default -> "(" + value(depth - 1) + pick(" + ", " - ", " ^ ", " & ") + value(0) + ")";
        };
    }

    String condition(int depth) {
        String comparison = pick(" < ", " <= ", " > ", " >= ", " == ", " != ");
        return switch (random.nextInt(7)) {
            case 0 -> "Box.between(lo, " + value(depth) + ", hi)";
            case 1 -> "(" + value(depth) + " & 1) == 0";
            case 2 -> pick("flag", "!flag", "p == q", "b != null", latest(boxes) + ".next == null");
            case 3, 4 -> "(" + index() + ")" + comparison + pick("0", "lo", "hi", "k", "a.length");
            default -> value(depth) + comparison + value(0);
        };
    }

    /** A loop that might run for long burns fuel, and the others are left bare. */
    String loop(int depth) {
        String i = "i" + names++;
        boolean rises = random.nextInt(3) > 0;
        String low = pick("lo", "lo", "1", "2"), high = pick("hi", "hi", "hi - 1", "a.length / 2 - 2");
        if (random.nextInt(5) == 0) {
            low = pick("1", "2");
            high = pick("2", "4", "5");
        }
        String step = i + (rises ? " += " : " -= ") + pick("1", "1", "1", "2", "3", "4");
        String test = rises ? pick(" < ", " < ", " <= ") + high : pick(" > ", " >= ") + low;
        if (step.endsWith("1") && random.nextInt(4) == 0) {
            test = " != " + (rises ? high : low);
        }
        counters.add(i);
        String bound = pick("s += a[" + i + "];", "if (--Box.fuel < 0) return s + " + i + ";");
        String body = random.nextBoolean() ? bound + block(depth) : block(depth) + bound;
        counters.remove(i);
        String start = "int " + i + " = " + (rises ? low : high) + ";";
        return switch (random.nextInt(5)) {
            case 0 -> "{" + start + "do {" + body + step + ";} while (" + i + test + "); t ^= " + i + ";}";
            case 1 -> "{" + start + "int j" + i + " = k; for (;" + i + test + ";" + step + ") { b[j" + i
                    + "++] += 1;" + body + "} u += j" + i + ";}";
            default -> "for (" + start + i + test + ";" + step + ") {" + body + "}";
        };
    }

    String withNewBox(int depth) {
        String box = "box" + names++;
        String made = "Box " + box + " = new Box();" + box + ".y = " + value(1) + ";";
        if (random.nextBoolean()) {
            made += box + ".next = " + latest(boxes) + ";";
        }
        boxes.add(box);
        String body = block(depth) + block(depth);
        boxes.remove(box);
        String escape = pick("", "", "if (k < 0) q.next = " + box + ";", "p.next = " + box + ";");
        return "{" + made + body + escape + "u += " + box + ".x ^ " + box + ".small;}";
    }

    String statement(int depth) {
        String box = latest(boxes);
        if (box.startsWith("box") && random.nextInt(4) == 0) {
            return box + " = " + pick(box + ".plus(t)", box + ".plus(1)", latest(boxes)) + ";";
        }
        return switch (random.nextInt(depth > 0 ? 13 : 6)) {
            case 0, 1 -> local() + pick(" += ", " ^= ", " = ") + value(2) + ";";
            case 2, 3 -> place() + pick(" += ", " ^= ", " = (byte) ") + value(1) + ";";
            case 4 -> "flag = " + condition(1) + ";";
            case 5 -> pick("s += " + latest(boxes) + ".bump(t);", local() + "++;", place() + " = 0;");
            case 6 -> "if (" + condition(1) + ") {" + block(depth - 1) + "} else {" + block(0) + "}";
            case 7 -> "if (" + condition(0) + ")"
                    + (counters.isEmpty() ? "{" + block(depth - 1) + "}" : "break;");
            case 8 -> withNewBox(depth - 1);
            case 9 -> random.nextBoolean()
                    ? "synchronized (" + latest(boxes) + ") {" + block(depth - 1) + "}"
                    : "try {" + block(depth - 1) + "} catch (RuntimeException e" + names++ + ") { t++; }";
            default -> counters.size() < 2 ? loop(depth - 1) : statement(0);
        };
    }

    String block(int depth) {
        return statement(depth) + "\n" + (random.nextBoolean() ? statement(depth) + "\n" : "");
    }

    String method(int number) {
        String body = statement(2) + (number % 3 == 0 ? withNewBox(2) : "") + loop(number % 3);
        return "public static int m" + number
                + "(int[] a, int[] b, byte[] bytes, Box p, Box q, int lo, int hi, int k) {\n"
                + "int s = k, t = 1, u = 2; boolean flag = k > 2; int[] pair = {lo, hi};\n" + body
                + "\nreturn s * 31 + t * 7 + u + pair[1] + (flag ? 1 : 0);\n}\n";
    }

    static Class<?> compile(long seed) throws Exception {
        StringBuilder text = new StringBuilder("public class Loops {\n");
        for (int i = 0; i < METHODS; i++) {
            text.append(new RandomLoops(seed * METHODS + i).method(i));
        }
        Path source = Files.writeString(Path.of("Loops.java"), (text + "}\n").replace("Box", "RandomLoops.Box"));
        String path = System.getProperty("java.class.path");
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", path, source.toString()) != 0) {
            throw new AssertionError("the source does not compile");
        }
        return new URLClassLoader(new URL[] {new File(".").toURI().toURL()}).loadClass("Loops");
    }

    static int edge(Random random, boolean wild, int usual) {
        return wild && random.nextInt(3) == 0 ? EDGES[random.nextInt(EDGES.length)] : usual;
    }

    static int call(Method method, Random random, boolean wild) throws Exception {
        int[] a = new int[wild && random.nextInt(4) == 0 ? random.nextInt(40) : LENGTH];
        Arrays.setAll(a, i -> random.nextInt(60) - 10);
        int[] b = !wild || random.nextInt(4) > 0 ? new int[LENGTH] : random.nextBoolean() ? a : null;
        byte[] bytes = new byte[LENGTH];
        Box p = new Box();
        Box q = !wild || random.nextInt(4) > 0 ? new Box() : random.nextBoolean() ? p : null;
        p.next = wild && random.nextBoolean() ? q : new Box();
        Box.shared = 0;
        Box.fuel = 3000;
        int lo = edge(random, wild, 1 + random.nextInt(3)), hi = edge(random, wild, 36 + random.nextInt(6));
        int k = edge(random, wild, 1 + random.nextInt(4)), result;
        try {
            result = (Integer) method.invoke(null, a, b, bytes, p, q, lo, hi, k);
        } catch (ReflectiveOperationException e) {
            result = e.getCause().getClass().getName().hashCode();
        }
        int[] all = {
            result, Arrays.hashCode(a), Arrays.hashCode(b), Arrays.hashCode(bytes), p.x, p.y, p.small,
            q == null || q.next == null ? 0 : q.next.y, Box.shared, Box.fuel
        };
        return Arrays.hashCode(all);
    }

    /** An argument chooses other methods. */
    public static void main(String[] args) throws Exception {
        Method[] methods = compile(args.length > 0 ? Long.parseLong(args[0]) : 0).getDeclaredMethods();
        Arrays.sort(methods, (x, y) -> x.getName().compareTo(y.getName()));
        int[] hashes = new int[METHODS];
        Random random = new Random(1);
        for (int round = 0; round < 12; round++) {
            for (int i = 0; i < METHODS; i++) {
                for (int n = 0; n < (round == 0 ? 600 : 120); n++) {
                    hashes[i] = hashes[i] * 31 + call(methods[i], random, round > 1 && n < 4 * round);
                }
            }
        }
        for (int i = 0; i < METHODS; i++) {
            System.out.println(methods[i].getName() + " " + hashes[i]);
        }
    }
}

// Random methods with many live values compute the same once hot, and when rare paths are then taken.
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import javax.tools.ToolProvider;

/** For a longer search, run it on two VMs as {@code RandomPrograms SEED COUNT}. */
public class RandomPrograms {
    private static final String SUPPORT = """
        public class Generated {
            interface Shape { int area(int scale); }
            static class Box implements Shape {
                int i; long j; double d; byte b; volatile int v; Box next;
                Box(int i) { this.i = i; }
                public int area(int scale) { return i * scale; }
            }
            static class Tall extends Box implements Comparable<Box> {
                Tall(int i) { super(i); }
                public int area(int scale) { return i + scale; }
                public int compareTo(Box other) { return i - other.i; }
            }
            static final class Wide extends Tall {
                Wide(int i) { super(i); }
                public int area(int scale) { return new int[64 + (scale & 63)].length ^ i; }
            }
            static final int[] TABLE = new int[16];
            static int counter;
            static Box kept = new Box(1);
            static Box make(int n) { return n % 3 == 0 ? new Box(n) : n % 3 == 1 ? new Tall(n) : new Wide(n); }
            static int risky(int n) { if ((n & 15) == 7) throw new IllegalStateException(); return n; }
            static long many(int depth, double a, Box b, long c, float d, int e, Box f, double g) {
                if (depth > 0) return many(depth - 1, g, f, c + e, d, b.i, b, a) * 3;
                return Double.doubleToLongBits(a - g) + c + Float.floatToIntBits(d) + e + b.i - f.i;
            }
        """;
    private static final String[] TYPES = {"int", "long", "float", "double"};
    private static final String[] ELEMENTS = {"byte", "char", "short", "int", "long", "float", "double"};
    private static final int INT = 0, LONG = 1, FLOAT = 2, DOUBLE = 3;

    private final Random random;
    private final StringBuilder out = new StringBuilder();
    private int variables;
    private int names;
    private String counter = "i0";

    private RandomPrograms(long seed) {
        random = new Random(seed);
    }

    public static void main(String[] args) throws Exception {
        int count = args.length > 1 ? Integer.parseInt(args[1]) : 30;
        RandomPrograms generator = new RandomPrograms(args.length > 0 ? Long.parseLong(args[0]) : 1);
        Path folder = Files.createDirectories(Path.of("generated"));
        Path source = Files.writeString(folder.resolve("Generated.java"), generator.program(count));
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()) != 0) {
            throw new AssertionError("the generated program does not compile");
        }
        Class<?> generated = new URLClassLoader(new URL[] {folder.toUri().toURL()}).loadClass("Generated");
        long[] sums = new long[count];
        for (int from = 0; from < 12_000; from += 1000) {
            for (int m = 0; m < count; m++) {
                Method method = generated.getMethod("m" + m, int.class);
                for (int n = from; n < from + 1000; n++) {
                    sums[m] = sums[m] * 31 + (Long) method.invoke(null, n);
                }
            }
        }
        for (int m = 0; m < count; m++) {
            System.out.println("m" + m + " " + Long.toHexString(sums[m]));
        }
    }

    private String program(int count) {
        out.append(SUPPORT);
        for (int m = 0; m < count; m++) {
            if (m % 2 == 0) {
                method("m" + m);
            } else {
                arrayMethod("m" + m);
            }
        }
        return out.append("}\n").toString();
    }

    private void method(String name) {
        variables = 1 + random.nextInt(9);
        line("public static long " + name + "(int n) {");
        line("int[] is = new int[16]; long[] js = new long[16]; double[] ds = new double[16];");
        line("byte[] bs = new byte[16]; char[] cs = new char[16]; Box[] os = new Box[16];");
        for (int k = 0; k < variables; k++) {
            line("int i#= n * " + random.nextInt() + "; long j#= n * " + random.nextLong() + "L;", k);
            line("float f#= n / 7f - #; double d#= n * 1.5 + #; Box o#= make(n + #);", k);
        }
        line("try {");
        block(3, 4 + random.nextInt(10));
        line("} catch (RuntimeException e) { i0 += e.getClass().getName().length(); }");
        line("long sum = counter + TABLE[n & 15] + kept.i;");
        for (int k = 0; k < variables; k++) {
            line("sum = (sum * 31 + i#) * 31 + j#+ Float.floatToIntBits(f#) + Double.doubleToLongBits(d#);", k);
            line("sum += o#.i + o#.j + o#.b + o#.v + Double.doubleToLongBits(o#.d);", k);
        }
        line("for (int k = 0; k < 16; k++) sum = sum * 3 + is[k] + js[k] + bs[k] + cs[k]");
        line("    + Double.doubleToLongBits(ds[k]) + (os[k] == null ? 1 : os[k].i);");
        line("return sum; }");
    }

    /** Loops that a compiler may vectorize, over arrays that may be the same. */
    private void arrayMethod(String name) {
        line("public static long " + name + "(int n) { long sum = 0;");
        for (String type : ELEMENTS) {
            line("@[] @0 = new @[150], @1 = (n & 3) == 0 ? @0 : new @[150]; @ @Start = (@) (n * 7919);"
                    .replace("@", type));
            line("for (int k = 0; k < 150; k++) { @0[k] = (@) (k * 0x9e3779b9 + n); @1[k] += k - 70; }"
                    .replace("@", type));
        }
        for (int loops = 0; loops < 4; loops++) {
            String type = pick(ELEMENTS), total = "t" + names++, wide = type.equals("long") ? type : "int";
            line(wide + " " + total + " = n; for (int k = 1; k " + pick("<", "<=") + " 40 + n % 90; k++) {");
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                String value = "(" + type + ") " + elementwise(type, 2);
                line(type.equals("float") || type.equals("double") || random.nextInt(3) > 0
                        ? element(type) + " = " + value + ";"
                        : total + pick(" += (", " -= (", " ^= (", " |= (", " &= (", " = Math.max(" + total + ", ",
                                " = Math.min(" + total + ", ") + value + ");");
            }
            line("} sum = sum * 31 + " + total + ";");
        }
        for (String type : ELEMENTS) {
            String bits = type.equals("long") ? "" : "Double.doubleToLongBits";
            line("for (int k = 0; k < 150; k++) sum = sum * 3 + " + bits + "(" + type + "0[k]) - " + bits + "("
                    + type + "1[k]);");
        }
        line("return sum; }");
    }

    private String element(String type) {
        return type + random.nextInt(2) + "[k" + pick("", "", "", "", " + 1", " - 1", " + 7", " + 8",
                " + (n >> 2 & 15)") + "]";
    }

    private String elementwise(String type, int depth) {
        if (depth == 0 || random.nextInt(4) == 0) {
            return pick(element(type), element(type), element(type), element(type), type + "Start", "3", "k",
                    "(" + type + ") " + element(random.nextBoolean() ? "int" : pick(ELEMENTS)));
        }
        String a = elementwise(type, depth - 1), b = elementwise(type, depth - 1);
        if (type.equals("float") || type.equals("double")) {
            return "(" + pick(a + pick(" + ", " - ", " * ") + b, a + " / (" + type + ") " + b, "-" + a,
                    "(" + type + ") Math." + pick("abs", "sqrt") + "((" + type + ") " + a + ")") + ")";
        }
        return "(" + pick(a + pick(" + ", " - ", " * ") + b, a + pick(" & ", " | ", " ^ ") + b,
                a + pick(" << ", " >> ", " >>> ") + pick("3", "n", b), pick("-", "~", "(byte) ", "(char) ") + a,
                pick("Math.max(" + a + ", " + b + ")", "Integer.rotateLeft((int) " + a + ", 5)")) + ")";
    }

    private void line(String text) {
        out.append(text).append('\n');
    }

    private void line(String text, int number) {
        line(text.replace("#", number + " "));
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private void block(int depth, int length) {
        for (int k = 0; k < length; k++) {
            if (depth > 0 && random.nextInt(3) == 0) {
                compound(depth - 1);
            } else {
                line(simple());
            }
        }
    }

    private void nested(String opening, int depth, String closing) {
        line(opening + " {");
        block(depth, 1 + random.nextInt(4));
        line(closing + "}");
    }

    private void compound(int depth) {
        String name = "t" + names++;
        switch (random.nextInt(9)) {
            case 0, 1, 2 -> loop(name, depth);
            case 3, 4 -> {
                nested("if (" + condition(2) + ")", depth, "");
                nested("else", depth, "");
            }
            case 5 -> nested("if (n > " + (5000 + random.nextInt(7000)) + ")", depth, "");
            case 6 -> nested("synchronized (" + object() + ")", depth, "");
            case 7 -> {
                nested("try", depth, variable(INT) + " += risky(" + expression(INT, 1) + ");");
                nested("catch (RuntimeException " + name + ")", depth, "");
            }
            default -> {
                line("switch (" + expression(INT, 1) + " % " + pick("7", "40") + ") {");
                for (int key = -3, left = 1 + random.nextInt(8); left > 0; left--) {
                    key += 1 + random.nextInt(random.nextInt(8) == 0 ? 90 : 2);
                    nested("case " + key + ":", 0, pick("break;", "break;", ""));
                }
                line("}");
            }
        }
    }

    private void loop(String name, int depth) {
        String outer = counter;
        String header = pick("@ = 0; @ < 15; @++", "@ = 1; @ < (n & 7); @++", "@ = 14; @ > 0; @ -= 3",
                "@ = -1; @ <= 2; @++", "@ = n & 3; @ < is.length - 1; @ += 2");
        counter = name;
        nested("for (int " + header.replace("@", name) + ")", depth,
                pick("", "", "if (" + condition(1) + ") break;"));
        counter = outer;
    }

    private String simple() {
        int type = random.nextInt(4);
        String one = variable(type), other = variable(type), spare = "t" + names++;
        return switch (random.nextInt(12)) {
            case 0 -> TYPES[type] + " " + spare + " = " + one + "; " + one + " = " + other + "; " + other
                    + " = " + spare + ";";
            case 1, 2 -> place(type) + pick(" = ", " += ", " -= ") + expression(type, 2) + ";";
            case 3 -> "o" + random.nextInt(variables) + " = " + object() + ";";
            case 4 -> pick("os[" + index() + "]", object() + ".next", "kept") + " = " + object() + ";";
            case 5 -> pick("bs[" + index() + "]", "cs[" + index() + "]", object() + ".b") + pick(" += ", " ^= ")
                    + expression(INT, 1) + ";";
            default -> one + pick(" = ", " += ") + expression(type, 3) + ";";
        };
    }

    private String variable(int type) {
        return "ijfd".substring(type, type + 1) + random.nextInt(variables);
    }

    private String index() {
        return switch (random.nextInt(6)) {
            case 0 -> "" + random.nextInt(16);
            case 1, 2 -> counter.equals("i0") ? "n & 15" : counter + pick("", " + 1", " + 1", " - 1");
            default -> variable(INT) + " & 15";
        };
    }

    private String place(int type) {
        return switch (type) {
            case INT -> pick("is[" + index() + "]", "TABLE[" + index() + "]", object() + pick(".i", ".v"), "counter");
            case LONG -> pick("js[" + index() + "]", object() + ".j");
            case FLOAT -> variable(FLOAT);
            default -> pick("ds[" + index() + "]", object() + ".d");
        };
    }

    private String object() {
        String local = "o" + random.nextInt(variables);
        return switch (random.nextInt(12)) {
            case 0 -> "new Box(" + variable(INT) + ")";
            case 1 -> "make(" + variable(INT) + ")";
            case 2 -> "(" + local + ".next == null ? " + local + " : " + local + ".next)";
            case 3 -> "(n < 9000 ? " + local + " : make(os[n & 15].i))";
            default -> local;
        };
    }

    private String condition(int depth) {
        int type = random.nextInt(4);
        return switch (random.nextInt(8)) {
            case 0 -> "(Object) " + object() + " instanceof " + pick("Tall", "Wide", "Comparable");
            case 1 -> "(" + expression(type & 1, depth) + " & " + expression(type & 1, 0) + ") == 0";
            case 2 -> "!(" + condition(depth) + ")";
            default -> expression(type, depth) + pick(" < ", " <= ", " > ", " >= ", " == ", " != ")
                    + expression(type, 0);
        };
    }

    private String constant(int type) {
        return "(" + switch (type) {
            case INT -> pick("1", "-1", "2", "3", "-7", "8", "10", "31", "255", "65535", "-64", "0x80000000",
                    "" + (random.nextInt() | 1));
            case LONG -> pick("1", "-1", "2", "5", "-16", "255", "1000", "0xffffffff", "0x8000000000000000", ""
                    + (random.nextLong() | 1)) + "L";
            default -> pick("0.0", "-0.0", "1.0", "2.0", "0.1", "-3.5", "1e30") + (type == FLOAT ? "f" : "");
        } + ")";
    }

    private String expression(int type, int depth) {
        if (depth == 0 || random.nextInt(6) == 0) {
            return switch (random.nextInt(6)) {
                case 0 -> constant(type);
                case 1 -> place(type);
                default -> variable(type);
            };
        }
        String a = expression(type, depth - 1), b = expression(type, depth - 1);
        return "(" + switch (random.nextInt(10)) {
            case 0 -> "(" + TYPES[type] + ") " + expression(random.nextInt(4), depth - 1);
            case 1 -> condition(depth - 1) + " ? " + a + " : " + b;
            case 2, 3, 4 -> a + pick(" + ", " + ", " - ", " * ") + b;
            default -> type >= FLOAT ? floating(type, a, b) : integral(type, a, b);
        } + ")";
    }

    private String floating(int type, String a, String b) {
        return "(" + TYPES[type] + ") " + pick("(" + a + " / " + b + ")", "-" + a,
                "Math." + pick("abs", "sqrt", "floor", "ceil", "rint") + "(" + a + ")",
                "Math." + pick("min", "max") + "(" + a + ", " + b + ")",
                "(" + a + " * " + constant(type) + ")");
    }

    private String integral(int type, String a, String b) {
        String box = type == INT ? "Integer." : "Long.";
        return switch (random.nextInt(12)) {
            case 0, 1 -> a + pick(" & ", " | ", " ^ ", " & ~") + b;
            case 2, 3 -> a + pick(" << ", " >> ", " >>> ") + pick("1", "2", "3", "33", variable(INT));
            case 4 -> a + pick(" / ", " % ") + "(" + b + " | 1)";
            case 5, 6 -> pick(a, "(" + a + " >>> 1)") + pick(" / ", " % ", " * ") + constant(type);
            case 7 -> "(" + TYPES[type] + ") " + pick("(byte) ", "(char) ", "(short) ", "-", "~") + a;
            case 8 -> "(" + TYPES[type] + ") " + box
                    + pick("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "reverseBytes") + "(" + a + ")";
            case 9 -> pick(box + "rotateLeft(" + a + ", " + expression(INT, 0) + ")", "Math.max(" + a + ", " + b + ")");
            case 10 -> a + " + " + pick("bs", "cs") + "[" + index() + "]";
            default -> type == INT ? "((Shape) " + object() + ").area(" + a + ")"
                    : "many(n & 3, " + variable(DOUBLE) + ", " + object() + ", " + a + ", " + variable(FLOAT)
                            + ", " + variable(INT) + ", " + object() + ", " + variable(DOUBLE) + ")";
        };
    }
}

// Seeded random loops that work element by element give the same when hot, on extreme values, on
// arrays that overlap, and whichever way their invariant tests go.

import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import javax.tools.ToolProvider;

public class RandomVectors {
    static final int METHODS = 80, LENGTH = 150;
    static final double[] EDGES = {
        0.0, -0.0, 0.5, -0.5, 0.49999999999999994, -2.5, 1, -1, 8388609, 4503599627370497.0, 0x1p31, -0x1p31,
        0x1p31 - 1, 0x1p63, -0x1p63, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };

    public static class Data {
        public int[] ints, otherInts;
        public long[] longs = new long[LENGTH];
        public float[] floats = new float[LENGTH];
        public double[] doubles = new double[LENGTH];
        public byte[] bytes = new byte[LENGTH];
        public short[] shorts = new short[LENGTH];
    }

    final Random random;
    final String[] types;

    RandomVectors(long seed) {
        random = new Random(seed * 0x9e3779b97f4a7c15L);
        types = pick("int", "int byte short", "int float", "long double", "int long", "int double float").split(" ");
    }

    String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    String element(String type) {
        return (type.equals("int") ? pick("ints", "otherInts") : type + "s") + pick("[at]", "[at]", "[at]", "[at + 1]", "[at + k]");
    }

    String condition(String type, int depth) {
        String comparison = value(type, depth) + pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + value(type, 0);
        return pick(comparison, comparison, "!(" + comparison + ")", pick("flag", "k > 2", "ints == otherInts"));
    }

    /** Each is a local, so that the arms of a choice have nothing to check. */
    String value(String type, int depth) {
        boolean isFloat = type.equals("float") || type.equals("double");
        String text = switch (depth == 0 ? random.nextInt(2) : 2 + random.nextInt(7)) {
            case 0 -> pick(type + "0", type + "1", pick(types) + "0");
            case 1 -> pick(type + "0", type + "1", pick("0", "3", "-200", "k", "at"));
            case 2, 3 -> value(type, depth - 1) + (isFloat ? pick("+", "-", "*", "/") : pick("+", "-", "*", "&", "^", "<<", ">>", ">>>"))
                    + value(type, depth - 1);
            case 4, 5 -> condition(pick(type, type, pick(types)), depth - 1) + "?" + value(type, 0) + ":" + value(type, 0);
            case 6 -> pick("Math.min(", "Math.max(") + value(type, depth - 1) + "," + value(type, 0) + ")";
            case 7 -> pick("-(", "Math.abs(", isFloat ? "Math.round(" : "~(") + value(type, depth - 1) + ")";
            default -> value(pick(types), depth - 1);
        };
        return "((" + type + ") (" + text + "))";
    }

    String statement() {
        String type = pick(types), sum = type.equals("long") ? "total" : "sum";
        return switch (random.nextInt(7)) {
            case 0 -> sum + pick(" += ", " ^= ", " -= ") + "(" + (type.equals("long") ? "long" : "int") + ")" + value(type, 1) + ";";
            case 1 -> "if (" + condition(type, 0) + ") " + sum + pick("++;", " += 3;", " -= k;");
            case 2 -> "sum = " + pick("Math.min", "Math.max") + "(sum, (int) " + value(type, 1) + ");";
            case 3 -> "if (flag) " + element(type) + " = " + value(type, 1) + "; else " + statement();
            default -> element(type) + " = " + value(type, 2) + ";";
        };
    }

    String method(int number) {
        StringBuilder text = new StringBuilder("public static long m" + number);
        text.append("(RandomVectors.Data d, int from, int to, int k, boolean flag) { int sum = k; long total = 1;");
        text.append("int[] ints = d.ints, otherInts = d.otherInts;");
        for (String type : "long float double byte short".split(" ")) {
            text.append(type + "[] " + type + "s = d." + type + "s;");
        }
        text.append("for (" + pick("int", "int", "long") + " i = from; i < to; i++) { int at = (int) i;\n");
        for (String type : types) {
            text.append(type + " " + type + "0 = " + element(type) + ", " + type + "1 = " + element(type) + ";");
        }
        return text + statement() + (random.nextBoolean() ? statement() : "") + "\n} return total * 31 + sum; }\n";
    }

    static Class<?> compile(long seed) throws Exception {
        StringBuilder text = new StringBuilder("public class Vectors {\n");
        for (int i = 0; i < METHODS; i++) {
            text.append(new RandomVectors(seed * METHODS + i).method(i));
        }
        Path source = Files.writeString(Path.of("Vectors.java"), text + "}\n");
        String path = System.getProperty("java.class.path");
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", path, source.toString()) != 0) {
            throw new AssertionError("the source does not compile");
        }
        return new URLClassLoader(new URL[] {new File(".").toURI().toURL()}).loadClass("Vectors");
    }

    static double number(Random random, boolean wild) {
        return wild && random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextInt(15) - 7;
    }

    static Data data(Random random, boolean wild) {
        Data d = new Data();
        d.ints = new int[LENGTH];
        d.otherInts = random.nextInt(4) == 0 ? d.ints : new int[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            d.ints[i] = (int) (d.doubles[i] = number(random, wild));
            d.longs[i] = (long) (d.floats[i] = (float) number(random, wild));
            d.otherInts[i] = d.shorts[i] = (short) random.nextInt(wild ? 1 << 16 : 9);
            d.bytes[i] = (byte) random.nextInt();
        }
        return d;
    }

    static int call(Method method, Random random, boolean wild) throws Exception {
        Data d = data(random, wild);
        int from = random.nextInt(6), to = LENGTH - 10 - random.nextInt(30), k = random.nextInt(wild ? 14 : 6);
        long result;
        try {
            result = (Long) method.invoke(null, d, from, to, k, random.nextBoolean());
        } catch (ReflectiveOperationException e) {
            result = e.getCause().getClass().getName().hashCode();
        }
        return Arrays.deepHashCode(new Object[] {result, d.ints, d.otherInts, d.longs, d.floats, d.doubles, d.bytes, d.shorts});
    }

    /** An argument chooses other methods. */
    public static void main(String[] args) throws Exception {
        Method[] methods = compile(args.length > 0 ? Long.parseLong(args[0]) : 0).getDeclaredMethods();
        Arrays.sort(methods, (x, y) -> x.getName().compareTo(y.getName()));
        int[] hashes = new int[METHODS];
        Random random = new Random(1);
        for (int round = 0; round < 5; round++) {
            for (int i = 0; i < METHODS; i++) {
                for (int n = 0; n < 40; n++) {
                    hashes[i] = hashes[i] * 31 + call(methods[i], random, round > 1);
                }
            }
        }
        for (int i = 0; i < METHODS; i++) {
            System.out.println(methods[i].getName() + " " + hashes[i]);
        }
    }
}

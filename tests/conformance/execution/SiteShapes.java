// Concatenations and lambdas of every shape, right or wrong, link and run as the library has them.

import static org.objectweb.asm.Opcodes.*;

import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.StringConcatFactory;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

public class SiteShapes {
    static final String OBJECT = "Ljava/lang/Object;", STRING = "Ljava/lang/String;";
    static final Handle CONCAT = bootstrap(StringConcatFactory.class, "makeConcatWithConstants");
    static final Handle LAMBDA = bootstrap(LambdaMetafactory.class, "metafactory");
    static final Handle ALTERNATE = bootstrap(LambdaMetafactory.class, "altMetafactory");
    static final Random RANDOM = new Random(1);
    static final StringBuilder LOG = new StringBuilder();

    public interface First {}
    public interface Second {}
    public static class Third {}
    public sealed interface Closed {}
    record Member() implements Closed {}
    interface Secluded {}

    /** Notes when, and through which frames, it is asked. */
    record Noisy(String text) {
        @Override public String toString() {
            LOG.append(text).append(':');
            for (StackTraceElement frame : new Throwable().getStackTrace()) {
                if (frame.getClassName().equals("Site")) break;
                LOG.append(frame.getMethodName()).append(' ');
            }
            return text;
        }
    }

    /** Defines one class, and notes what it is asked for. */
    static class Loader extends ClassLoader {
        final List<String> asked = new ArrayList<>();

        Class<?> define(ClassWriter writer) {
            byte[] bytes = writer.toByteArray();
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("java.")) asked.add(name);
            if (name.equals("Refused")) throw new IllegalStateException();
            return super.loadClass(name, resolve);
        }
    }

    static Handle bootstrap(Class<?> owner, String name) {
        Method m = Arrays.stream(owner.getMethods()).filter(x -> x.getName().equals(name)).findAny().get();
        return new Handle(H_INVOKESTATIC, Type.getInternalName(owner), name, Type.getMethodDescriptor(m), false);
    }

    static ClassWriter begin(int access, String name) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(V17, access, name, null, "java/lang/Object", null);
        return writer;
    }

    static void addSite(ClassWriter writer, String method, String name, String type, Handle bootstrap, Object... args) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, method, type, null, null);
        int slot = 0;
        for (Type parameter : Type.getArgumentTypes(type)) {
            code.visitVarInsn(parameter.getOpcode(ILOAD), slot);
            slot += parameter.getSize();
        }
        code.visitInvokeDynamicInsn(name, type, bootstrap, args);
        code.visitInsn(Type.getReturnType(type).getOpcode(IRETURN));
        code.visitMaxs(0, 0);
    }

    static Object call(Class<?> owner, String name, Object... values) throws Exception {
        Method method = Arrays.stream(owner.getMethods()).filter(m -> m.getName().equals(name)).findAny().get();
        MethodHandle handle = MethodHandles.publicLookup().unreflect(method);
        try {
            return handle.invokeWithArguments(values);
        } catch (Throwable thrown) {
            return thrown.getClass() + " of " + (thrown.getCause() == null ? null : thrown.getCause().getClass());
        }
    }

    static Object concat(String type, Handle bootstrap, Object[] values, Object... args) throws Exception {
        ClassWriter writer = begin(ACC_PUBLIC, "Site");
        addSite(writer, "run", "concat", type, bootstrap, args);
        return call(new Loader().define(writer), "run", values);
    }

    @SafeVarargs
    static <T> T pick(T... choices) {
        return choices[RANDOM.nextInt(choices.length)];
    }

    static Object valueOf(String type) {
        return switch (type) {
            case "Z" -> RANDOM.nextBoolean();
            case "B" -> (byte) RANDOM.nextInt();
            case "S" -> (short) RANDOM.nextInt();
            case "C" -> pick('x', '\u00ff', '\u0100', '\ud800');
            case "I" -> pick(0, -1, 1000, Integer.MIN_VALUE);
            case "J" -> pick(9L, Long.MIN_VALUE, Long.MAX_VALUE);
            case "F" -> pick(0.1f, -0f, Float.NaN, 1e10f);
            case "D" -> pick(0.1, Double.MIN_VALUE, Double.NEGATIVE_INFINITY);
            case STRING -> pick("", "s", "\u20ac", null);
            default -> pick(null, new Noisy(null), new Noisy(""), new Noisy("a"), new Noisy("b\u4e16"));
        };
    }

    static void concatenations() throws Exception {
        for (int round = 0; round < 250; round++) {
            Object[] values = new Object[pick(0, 1, 1, 1, 2, 2, 3, 5)];
            StringBuilder type = new StringBuilder("("), recipe = new StringBuilder();
            List<Object> args = new ArrayList<>();
            for (int i = 0; i <= values.length; i++) {
                recipe.append(pick("", "", "", "t", "\u00e9\0", "\u03b1", "<\2"));
                if (recipe.toString().endsWith("\2")) args.add(pick("\1", "", "\u03b2\2", "k", 7));
                if (i == values.length) break;
                String parameter = pick("Z", "B", "S", "C", "I", "J", "F", "D", STRING, OBJECT, OBJECT, OBJECT, OBJECT);
                type.append(parameter);
                recipe.append('\1');
                values[i] = valueOf(parameter);
            }
            args.add(0, recipe.toString());
            LOG.setLength(0);
            Object result = concat(type + ")" + STRING, CONCAT, values, args.toArray());
            // Equal strings have equal coders, so this fails on one that is wider than it need be.
            boolean compact = result.equals(new String(result.toString().toCharArray()));
            print(type, result, compact, Arrays.stream(values).anyMatch(v -> v == result), LOG);
        }
        for (int count = 100; count <= 101; count++) {
            Object[] values = new Object[count];
            Arrays.setAll(values, i -> i * 0.5);
            print(concat("(" + "D".repeat(count) + ")" + STRING, CONCAT, values, "\1,".repeat(count)));
        }
        Object[] one = {1};
        print(concat("(IC)" + STRING, bootstrap(StringConcatFactory.class, "makeConcat"), new Object[] {1, 'c'}));
        print(concat("(I)" + OBJECT, CONCAT, one, "=\1"), concat("(I)I", CONCAT, one, "\1"));
        for (Object[] args : new Object[][] {{}, {""}, {"\1\1"}, {"\1\2"}, {"\1", "spare"}, {1}})
            print(concat("(I)" + STRING, CONCAT, one, args));
    }

    /** Passes a value through a lambda whose implementation returns its argument. */
    static Object convert(String erased, String dynamic, String implemented, String result, Object value)
            throws Exception {
        Loader loader = new Loader();
        ClassWriter writer = begin(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, "Function");
        String method = "(" + erased + ")" + result, own = "(" + implemented + ")" + implemented;
        writer.visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "apply", method, null, null);
        MethodVisitor code = writer.visitMethod(ACC_PRIVATE | ACC_STATIC, "same", own, null, null);
        code.visitVarInsn(Type.getType(implemented).getOpcode(ILOAD), 0);
        code.visitInsn(Type.getType(implemented).getOpcode(IRETURN));
        code.visitMaxs(0, 0);
        addSite(writer, "make", "apply", "()LFunction;", LAMBDA, Type.getType(method),
                new Handle(H_INVOKESTATIC, "Function", "same", own, true), Type.getType("(" + dynamic + ")" + result));
        Class<?> function = loader.define(writer);
        Object lambda = call(function, "make");
        return lambda instanceof String ? "refused" : call(function, "apply", lambda, value);
    }

    static void conversions() throws Exception {
        String[] types = {"Z", "B", "C", "I", "J", "F", "D", "Ljava/lang/Character;", "Ljava/lang/Integer;",
            "Ljava/lang/Number;", "Ljava/lang/Comparable;", OBJECT};
        Object[] values = {true, (byte) -2, 'c', 16777217, 1L << 60, 0.1f, 0.1, 'd', 5, 2.5, "text", 6L};
        for (int from = 0; from < types.length; from++) {
            String type = types[from], erased = type.length() == 1 ? type : OBJECT;
            List<Object> row = new ArrayList<>();
            for (String to : types) {
                row.add(convert(erased, type, to, OBJECT, values[from]));
                row.add(convert(type, type, type, to, values[from]));
            }
            print(type, row);
        }
    }

    /** Two sites share their static arguments, and each is run twice. */
    static void link(String what, String name, String type, Handle bootstrap, Object... args) throws Exception {
        ClassWriter writer = begin(ACC_PUBLIC, "Site");
        for (String method : List.of("first", "second")) {
            MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, method, "()V", null, null);
            for (Type parameter : Type.getArgumentTypes(type)) code.visitInsn(ACONST_NULL);
            code.visitInvokeDynamicInsn(name, type, bootstrap, args);
            code.visitInsn(RETURN);
            code.visitMaxs(0, 0);
        }
        writer.visitMethod(ACC_STATIC | ACC_NATIVE, "target", "(LSiteShapes$Third;)V", null, null);
        Loader loader = new Loader();
        Class<?> site = loader.define(writer);
        List<Object> outcomes = new ArrayList<>();
        for (String method : List.of("first", "first", "second")) {
            try {
                MethodHandles.publicLookup().findStatic(site, method, MethodType.methodType(void.class)).invoke();
                outcomes.add("linked");
            } catch (Throwable t) {
                outcomes.add(t.getClass().getSimpleName());
            }
        }
        print(what, outcomes, loader.asked);
    }

    static void linkage() throws Exception {
        Type none = Type.getType("()V"), third = Type.getType("(LSiteShapes$Third;)V");
        Type marker = Type.getType(Second.class), missing = Type.getType("(LMissing;)V");
        String first = "()LSiteShapes$First;";
        Handle target = new Handle(H_INVOKESTATIC, "Site", "target", third.getDescriptor(), false);
        link("right", "run", first, LAMBDA, third, target, third);
        link("captured", "run", "(LSiteShapes$Third;)LSiteShapes$First;", LAMBDA, none, target, none);
        link("miscaptured", "run", "(" + OBJECT + ")LSiteShapes$First;", LAMBDA, none, target, none);
        link("arity", "run", first, LAMBDA, none, target, none);
        link("class", "run", "()LSiteShapes$Third;", LAMBDA, third, target, third);
        link("sealed", "run", "()LSiteShapes$Closed;", LAMBDA, third, target, third);
        link("secluded", "run", "()LSiteShapes$Secluded;", LAMBDA, third, target, third);
        link("missing interface", "run", "()LMissing;", LAMBDA, third, target, third);
        link("missing type", "run", first, LAMBDA, missing, target, third);
        link("refused type", "run", first, LAMBDA, Type.getType("(LRefused;)V"), target, third);
        link("few", "run", first, LAMBDA, third, target);
        link("many", "run", first, LAMBDA, third, target, third, third);
        for (Handle wrong : List.of(new Handle(H_INVOKESTATIC, "Site", "absent", "()V", false),
                new Handle(H_INVOKESTATIC, "Missing", "absent", "()V", false),
                new Handle(H_INVOKESTATIC, "SiteShapes", "linkage", "()V", false),
                new Handle(H_INVOKEVIRTUAL, "Site", "first", "()V", false),
                new Handle(H_INVOKESTATIC, "Site", "first", "()V", true),
                new Handle(H_GETSTATIC, "java/lang/System", "out", "Ljava/io/PrintStream;", false)))
            link(wrong.getName(), "run", first, LAMBDA, none, wrong, none);
        link("marked", "run", first, ALTERNATE, third, target, third, 6, 1, marker,
                1, Type.getType("(" + OBJECT + ")V"));
        link("marked twice", "run", first, ALTERNATE, third, target, third, 2, 2, marker, marker);
        link("bridged twice", "run", first, ALTERNATE, third, target, third, 4, 1, third);
        link("negative", "run", first, ALTERNATE, third, target, third, 2, -1);
        link("concat", "run", "(LSiteShapes$Second;LMissing;)" + STRING, CONCAT, "\1\1");
    }

    public static void main(String[] args) throws Exception {
        concatenations();
        conversions();
        linkage();
    }

    static void print(Object... values) {
        StringBuilder line = new StringBuilder();
        Arrays.toString(values).chars().forEach(c -> line.append(c >= ' ' && c < 127 ? (char) c : "#" + c));
        System.out.println(line);
    }
}

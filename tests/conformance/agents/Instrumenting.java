// An agent transforms, retransforms and redefines classes, whether their methods are running, inlined or the JDK's.

import java.io.InputStream;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

public class Instrumenting {
    static Instrumentation agent;

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value();
    }

    static class Loaded {
        static String word() { return "word-0"; }
    }

    static class Base {
        String inherited() { return "base"; }
    }

    @Tag("word-0")
    static class Subject extends Base implements Supplier<String> {
        static int initializations;
        static { initializations++; }

        private final String secret = "kept";

        @Tag("word-0")
        static String word() { return "word-0"; }

        @Override
        public synchronized String get() { return "word-0 " + secret + " " + super.inherited(); }

        Supplier<String> lambda() { return () -> "word-0 " + secret; }

        static String across(Callable<?> change) throws Exception {
            if (change != null) change.call();
            return "word-0 then " + word();
        }

        static Throwable thrown() { return new Throwable("word-0"); }
    }

    public static void premain(String options, Instrumentation instrumentation) {
        agent = instrumentation;
        print("premain", options, agent.isRedefineClassesSupported(), agent.isRetransformClassesSupported());
    }

    public static void main(String[] args) throws Exception {
        if (agent == null) {
            runWithAgent();
            return;
        }
        transformsOnLoad();
        redefines();
        refuses();
        retransformsTheJdk();
        print("size", agent.getObjectSize(new long[100]) > 800);
        print("listed", Arrays.asList(agent.getAllLoadedClasses()).contains(Subject.class),
                Arrays.asList(agent.getInitiatedClasses(null)).contains(Subject.class),
                Arrays.asList(agent.getInitiatedClasses(Subject.class.getClassLoader())).contains(Subject.class));
        Runnable hidden = () -> {};
        print("modifiable", agent.isModifiableClass(String.class), agent.isModifiableClass(int.class),
                agent.isModifiableClass(int[].class), agent.isModifiableClass(hidden.getClass()));
    }

    static void transformsOnLoad() throws Exception {
        ClassFileTransformer once = transformer("Instrumenting$Loaded", bytes -> replace(bytes, "word-0", "word-1"));
        ClassFileTransformer again = transformer("Instrumenting$Loaded", bytes -> replace(bytes, "word-1", "word-2"));
        agent.addTransformer(again, true);
        agent.addTransformer(once);
        print("on load", Loaded.word());
        agent.removeTransformer(once);
        agent.removeTransformer(again);
        agent.retransformClasses(Loaded.class);
        print("retransformed without the second", Loaded.word());
    }

    static String hot(Supplier<String> subject) throws Exception {
        String last = null;
        for (int i = 0; i < 300_000; i++) last = i % 2 == 0 ? Subject.across(null) : subject.get();
        return last + ", " + Subject.across(null);
    }

    static void redefines() throws Exception {
        Subject subject = new Subject();
        Supplier<String> lambda = subject.lambda();
        Throwable old = Subject.thrown();
        print("before", hot(subject), Subject.class.getAnnotation(Tag.class).value());
        for (int i = 1; i <= 3; i++) {
            byte[] next = replace(bytesOf(Subject.class), "word-0", "word-" + i);
            print("running", Subject.across(() -> redefine(Subject.class, next)));
            print("after", hot(subject), lambda.get(), subject.lambda().get(), Subject.initializations);
        }
        print("annotations", Subject.class.getAnnotation(Tag.class).value(),
                Subject.class.getDeclaredMethod("word").getAnnotation(Tag.class).value());
        print("reflected", Subject.class.getDeclaredMethod("word").invoke(null));
        print("traces", old.getStackTrace()[0].getMethodName(), Subject.thrown().getStackTrace()[0]);
    }

    record Boxed<Content>(Content content) {}

    static void refuses() throws Exception {
        byte[] bytes = bytesOf(Subject.class);
        attempt("another class", bytesOf(Loaded.class));
        attempt("renamed field", replace(bytes, "secret", "secreT"));
        attempt("renamed method", replace(bytes, "across", "acrosS"));
        attempt("another superclass", replace(bytes, "$Base", "$Tag_"));
        attempt("cut short", Arrays.copyOf(bytes, bytes.length / 2));
        attempt("unverifiable", prepend(bytes, "word", code -> code.visitInsn(Opcodes.POP)));
        print("unchanged", Subject.word());
        try {
            redefine(Boxed.class, replace(bytesOf(Boxed.class), "TContent;", "TContenT;"));
        } catch (UnsupportedOperationException e) {
            print("another signature of a component", "refused");
        }
    }

    static void retransformsTheJdk() throws Exception {
        ClassFileTransformer constant = transformer("java/util/StringJoiner", bytes -> prepend(bytes, "length", code -> {
            code.visitVarInsn(Opcodes.ALOAD, 0);
            code.visitLdcInsn("added");
            code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, "java/util/StringJoiner", "add",
                    "(Ljava/lang/CharSequence;)Ljava/util/StringJoiner;", false);
            code.visitInsn(Opcodes.POP);
        }));
        agent.addTransformer(constant, true);
        agent.retransformClasses(java.util.StringJoiner.class, Object.class, String.class);
        print("the JDK's", new java.util.StringJoiner(",").length());
        agent.removeTransformer(constant);
        agent.retransformClasses(java.util.StringJoiner.class);
        print("restored", new java.util.StringJoiner(",").length());
    }

    static void attempt(String label, byte[] bytes) {
        try {
            redefine(Subject.class, bytes);
            print(label, "accepted");
        } catch (Exception | LinkageError e) {
            print(label, e instanceof NoClassDefFoundError || e instanceof UnsupportedOperationException
                    ? "refused" : e.getClass().getName());
        }
    }

    static Object redefine(Class<?> type, byte[] bytes) throws Exception {
        agent.redefineClasses(new ClassDefinition(type, bytes));
        return null;
    }

    static ClassFileTransformer transformer(String subject, UnaryOperator<byte[]> change) {
        return new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return subject.equals(name) ? change.apply(bytes) : null;
            }
        };
    }

    static byte[] replace(byte[] bytes, String from, String to) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Puts code at the start of a method. Newer class files pass through ASM as those of release 17. */
    static byte[] prepend(byte[] bytes, String method, java.util.function.Consumer<MethodVisitor> code) {
        byte major = bytes[7];
        bytes = bytes.clone();
        bytes[7] = 61;
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(bytes).accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, signature, thrown);
                return !name.equals(method) ? next : new MethodVisitor(Opcodes.ASM9, next) {
                    @Override
                    public void visitCode() {
                        super.visitCode();
                        code.accept(next);
                    }
                };
            }
        }, 0);
        byte[] result = writer.toByteArray();
        result[7] = major;
        return result;
    }

    static byte[] bytesOf(Class<?> type) throws Exception {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(type.getName() + ".class")) {
            return in.readAllBytes();
        }
    }

    static void runWithAgent() throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "Instrumenting");
        manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        new JarOutputStream(Files.newOutputStream(Path.of("an agent.jar")), manifest).close();

        String vm = System.getenv().getOrDefault("CONFORMANCE_VM", System.getProperty("java.home") + "/bin/java");
        List<String> command = new ArrayList<>(vm.lines().toList());
        command.addAll(List.of("-javaagent:an agent.jar=a=b", "-cp", System.getProperty("java.class.path"), "Instrumenting"));
        print("exit", new ProcessBuilder(command).inheritIO().start().waitFor());
    }

    static void print(String label, Object... values) {
        String list = Arrays.deepToString(values);
        System.out.println(label + ": " + list.substring(1, list.length() - 1));
    }
}

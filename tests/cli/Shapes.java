import static org.objectweb.asm.Opcodes.*;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntConsumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;

/** Writes classes, and is their loader. The class Main has a method `static int run(int)`. */
class Shapes extends ClassLoader {
    static final String OBJECT = "java/lang/Object";
    static final int CLASS = ACC_PUBLIC | ACC_SUPER, INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT;

    final Map<String, byte[]> files = new LinkedHashMap<>();
    int version = V17;
    /** Those of the class and the method being written. */
    ClassWriter out;
    MethodVisitor code;

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] file = files.get(name.replace('.', '/'));
        if (file == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, file, 0, file.length);
    }

    /** Spares each of them the parent's search. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded
                : files.containsKey(name.replace('.', '/')) ? findClass(name) : super.loadClass(name, resolve);
    }

    void type(int access, String name, String parent, String[] interfaces, Runnable members) {
        out = new ClassWriter(0);
        out.visit(version, access, name, null, parent, interfaces);
        members.run();
        files.put(name, out.toByteArray());
    }

    void concrete(String name, String parent, String[] interfaces, Runnable members) {
        type(CLASS, name, parent, interfaces, () -> {
            method(ACC_PUBLIC, "<init>", "()V", 1, 1, () -> {
                code.visitVarInsn(ALOAD, 0);
                code.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", false);
                code.visitInsn(RETURN);
            });
            members.run();
        });
    }

    void method(int access, String name, String descriptor, int stack, int locals, Runnable body) {
        code = out.visitMethod(access, name, descriptor, null, null);
        body.run();
        code.visitMaxs(stack, locals);
    }

    void constant(int access, String name, String descriptor, int value) {
        method(access, name, descriptor, 1, 4, () -> {
            code.visitIntInsn(SIPUSH, value);
            code.visitInsn(IRETURN);
        });
    }

    /** The body leaves the result on the stack. */
    void run(int stack, int locals, Runnable body) {
        method(ACC_PUBLIC | ACC_STATIC, "run", "(I)I", stack, locals, () -> {
            body.run();
            code.visitInsn(IRETURN);
        });
    }

    void main(int stack, int locals, Runnable body) {
        type(CLASS, "Main", OBJECT, null, () -> run(stack, locals, body));
    }

    void make(String name) {
        code.visitTypeInsn(NEW, name);
        code.visitInsn(DUP);
        code.visitMethodInsn(INVOKESPECIAL, name, "<init>", "()V", false);
    }

    static void times(int count, IntConsumer action) {
        for (int i = 0; i < count; i++) {
            action.accept(i);
        }
    }
}

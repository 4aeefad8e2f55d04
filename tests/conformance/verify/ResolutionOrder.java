// A handle constant's member is resolved before its type, and invokespecial passes over a static method.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

public class ResolutionOrder implements Opcodes {
    public static class Base {
        public String name() {
            return "Base";
        }
    }

    static Class<?> define(String name, String parent, int access, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(V1_8, ACC_PUBLIC | ACC_SUPER, name, null, parent, null);
        MethodVisitor constructor = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        constructor.visitVarInsn(ALOAD, 0);
        constructor.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", false);
        constructor.visitInsn(RETURN);
        constructor.visitMaxs(0, 0);
        MethodVisitor method = writer.visitMethod(ACC_PUBLIC | access, "name", "()Ljava/lang/String;", null, null);
        body.accept(method);
        method.visitInsn(ARETURN);
        method.visitMaxs(0, 0);
        return MethodHandles.lookup().defineClass(writer.toByteArray());
    }

    static void show(Class<?> cls) throws Exception {
        try {
            System.out.println(cls.getMethod("name").invoke(cls.getConstructor().newInstance()));
        } catch (InvocationTargetException e) {
            System.out.println(e.getCause().getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        Handle[] handles = {
            new Handle(H_INVOKESTATIC, "java/lang/String", "absent", "()LAbsent;", false),
            new Handle(H_GETSTATIC, "java/lang/String", "absent", "LAbsent;", false),
        };
        for (Handle handle : handles) {
            show(define("Loads" + handle.getTag(), "java/lang/Object", 0, m -> {
                m.visitLdcInsn(handle);
                m.visitInsn(ACONST_NULL);
            }));
        }
        define("Middle", "ResolutionOrder$Base", ACC_STATIC, m -> m.visitLdcInsn("Middle"));
        show(define("Leaf", "Middle", 0, m -> {
            m.visitVarInsn(ALOAD, 0);
            m.visitMethodInsn(INVOKESPECIAL, "ResolutionOrder$Base", "name", "()Ljava/lang/String;", false);
        }));
    }
}

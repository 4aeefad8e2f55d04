// An interface's invokespecial refuses a receiver that does not implement it, hot or cold.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

public class SpecialReceiver implements Opcodes {
    // interface Face { private int own() { return 7; } static int call(Object o) { return o.own(); } }
    static byte[] face() {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(V1_8, ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, "Face", null, "java/lang/Object", null);
        MethodVisitor own = writer.visitMethod(ACC_PRIVATE, "own", "()I", null, null);
        own.visitIntInsn(BIPUSH, 7);
        own.visitInsn(IRETURN);
        own.visitMaxs(0, 0);
        MethodVisitor call = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "call", "(Ljava/lang/Object;)I", null, null);
        call.visitVarInsn(ALOAD, 0);
        call.visitMethodInsn(INVOKESPECIAL, "Face", "own", "()I", true);
        call.visitInsn(IRETURN);
        call.visitMaxs(0, 0);
        return writer.toByteArray();
    }

    public static void main(String[] args) throws Throwable {
        Class<?> face = MethodHandles.lookup().defineClass(face());
        MethodHandle call = MethodHandles.lookup().findStatic(face, "call", MethodType.methodType(int.class, Object.class));
        Object proper = Proxy.newProxyInstance(face.getClassLoader(), new Class<?>[] {face}, (p, m, a) -> null);
        for (int calls : new int[] {1, 200_000}) {
            long sum = 0;
            for (int i = 0; i < calls; i++) {
                sum += (int) call.invokeExact(proper);
            }
            System.out.println(sum);
            for (Object other : new Object[] {"text", new int[0], null}) {
                try {
                    System.out.println((int) call.invokeExact(other));
                } catch (LinkageError | NullPointerException e) {
                    System.out.println(e.getClass());
                }
            }
        }
    }
}

// Every route of an interface call refuses a method that is not public, hot or cold; other calls run it.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

public class RestrictedSelection extends ClassLoader implements Opcodes {
    public interface Sized { int size(); }
    public abstract static class Base implements Sized {}
    public static class Open extends Base { public int size() { return 1; } }

    interface Route { int call(Base receiver) throws Throwable; }

    static final MethodHandle SIZE;
    static final Method REFLECTED;

    static {
        try {
            SIZE = MethodHandles.lookup().findVirtual(Sized.class, "size", MethodType.methodType(int.class));
            REFLECTED = Sized.class.getMethod("size");
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    Base subclass(int version, String name, String parent, int access, int size) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(version, ACC_PUBLIC | ACC_SUPER, name, null, parent, null);
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", false);
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);
        code = writer.visitMethod(access, "size", "()I", null, null);
        if ((access & ACC_ABSTRACT) == 0) {
            code.visitIntInsn(BIPUSH, size);
            code.visitInsn(IRETURN);
            code.visitMaxs(0, 0);
        }
        byte[] bytes = writer.toByteArray();
        return (Base) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }

    static Object outcome(Route route, Base receiver) {
        try {
            return route.call(receiver);
        } catch (Throwable e) {
            return (e instanceof InvocationTargetException ? e.getCause() : e).getClass();
        }
    }

    public static void main(String[] args) throws Throwable {
        RestrictedSelection loader = new RestrictedSelection();
        String base = "RestrictedSelection$Base", open = "RestrictedSelection$Open";
        Base guarded = loader.subclass(V1_8, "a/Guarded", base, ACC_PROTECTED, 2);
        Base local = loader.subclass(V1_8, "a/Local", base, 0, 3);
        Base hollow = loader.subclass(V1_8, "a/Hollow", base, ACC_PROTECTED | ACC_ABSTRACT, 0);
        Base[] proper = {
            new Open(),
            loader.subclass(V1_8, "a/Reopened", "a/Guarded", ACC_PUBLIC, 4),
            loader.subclass(V1_8, "a/Other", base, ACC_PUBLIC, 5),
        };
        Route[] routes = {
            receiver -> ((Sized) receiver).size(),
            receiver -> (int) SIZE.invokeExact((Sized) receiver),
            receiver -> (int) REFLECTED.invoke(receiver),
            receiver -> receiver.size(),
        };
        for (Route route : routes) {
            for (int calls : new int[] {0, 100_000}) {
                int sum = 0;
                for (int i = 0; i < calls; i++) {
                    sum += route.call(proper[i % proper.length]);
                }
                System.out.println(sum + " " + outcome(route, guarded) + " " + outcome(route, local) + " "
                        + outcome(route, hollow));
            }
        }

        // Whether a method overrides past a package-private one depends on its class's version.
        loader.subclass(V1_8, "a/Narrowed", open, 0, 6);
        for (int version : new int[] {V1_6, V1_7}) {
            Open widened = (Open) loader.subclass(version, "b/Widened" + version, "a/Narrowed", ACC_PUBLIC, 7);
            System.out.println(version + ": " + widened.size());
        }
    }
}

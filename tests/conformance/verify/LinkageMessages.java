// The errors for a broken nest or loader constraint say what HotSpot's say; a call that can only fail constrains nothing.
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

public class LinkageMessages implements Opcodes {
    static final int FACE = ACC_INTERFACE | ACC_ABSTRACT;
    static final String OBJECT = "java/lang/Object";

    static class Loader extends ClassLoader {
        final Map<String, byte[]> files = new HashMap<>();

        Loader(String name, ClassLoader parent) {
            super(name, parent);
        }

        Loader add(int access, String name, String parent, Consumer<ClassWriter> members, String... faces) {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            writer.visit(V11, ACC_PUBLIC | access, name, null, parent, faces);
            members.accept(writer);
            files.put(name.replace('/', '.'), writer.toByteArray());
            return this;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            byte[] file = files.remove(name);
            return file == null ? super.loadClass(name, resolve) : defineClass(name, file, 0, file.length);
        }
    }

    static void getter(ClassWriter writer, int access) {
        MethodVisitor code = writer.visitMethod(access, "get", "()Lp/Item;", null, null);
        code.visitInsn(ACONST_NULL);
        code.visitInsn(ARETURN);
        code.visitMaxs(0, 0);
    }

    static void reader(ClassWriter writer, String owner) {
        MethodVisitor code = writer.visitMethod(ACC_STATIC, "<clinit>", "()V", null, null);
        code.visitFieldInsn(GETSTATIC, owner, "item", "Lp/Item;");
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);
    }

    static void initialize(Loader loader, String name) throws Exception {
        try {
            System.out.println(Class.forName(name, true, loader));
        } catch (LinkageError e) {
            System.out.println(e.toString().replaceAll(" @\\p{XDigit}+", ""));
        }
    }

    static void nests() throws Exception {
        for (String host : new String[] {"p/Missing", "p/Stranger", "q/Stranger", "[Lp/Stranger;"}) {
            Loader loader = new Loader("nest", null)
                    .add(0, "p/Stranger", OBJECT, w -> {})
                    .add(0, "q/Stranger", OBJECT, w -> {})
                    .add(0, "p/User", OBJECT, w -> reader(w, "p/Member"))
                    .add(0, "p/Member", OBJECT, w -> {
                        w.visitNestHost(host);
                        w.visitField(ACC_PRIVATE | ACC_STATIC, "item", "Lp/Item;", null, null);
                    });
            initialize(loader, "p.User");
        }
    }

    static void constraints() throws Exception {
        Loader upper = new Loader("upper", null)
                .add(0, "p/Item", OBJECT, w -> {})
                .add(FACE, "p/Left", OBJECT, w -> getter(w, ACC_PUBLIC))
                .add(FACE, "p/Right", OBJECT, w -> getter(w, ACC_PUBLIC))
                .add(0, "p/Parent", OBJECT, w -> {
                    getter(w, ACC_PUBLIC);
                    w.visitField(ACC_PUBLIC | ACC_STATIC, "item", "Lp/Item;", null, null);
                });
        Loader lower = new Loader("lower", upper)
                .add(0, "p/Item", OBJECT, w -> {})
                .add(0, "p/Child", "p/Parent", w -> getter(w, ACC_PUBLIC))
                .add(0, "p/Implementor", OBJECT, w -> getter(w, ACC_PUBLIC), "p/Left")
                .add(0, "p/Torn", OBJECT, w -> {}, "p/Left", "p/Right")
                .add(0, "p/User", OBJECT, w -> reader(w, "p/Parent"));
        initialize(upper, "p.Item");
        for (String name : new String[] {"p.Item", "p.Child", "p.Implementor", "p.Torn", "p.User"}) {
            initialize(lower, name);
        }
    }

    public static void main(String[] args) throws Exception {
        nests();
        constraints();
    }
}

import static org.objectweb.asm.Opcodes.*;

import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.objectweb.asm.Attribute;
import org.objectweb.asm.ByteVector;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;

/** Deep and wide hierarchies, and classes that fill a table of the class file. Each `run` returns its size. */
class LargeClasses extends Shapes {
    private static final int ITEMS_PER_METHOD = 8000;
    private static final String[] RESULTS = {"I", "S", "C"};

    void superclasses(int n) {
        times(n, i -> concrete("C" + i, i == 0 ? OBJECT : "C" + (i - 1), null, () -> {
            out.visitField(0, "f" + i, "Ljava/lang/Object;", null, null);
            constant(ACC_PUBLIC, "m", "()I", i + 1);
            constant(ACC_PUBLIC, "m" + i, "()I", 0);
        }));
        main(2, 1, () -> {
            make("C" + (n - 1));
            code.visitMethodInsn(INVOKEVIRTUAL, "C0", "m", "()I", false);
        });
    }

    /** Each overrides the default method of the one before. */
    void superinterfaces(int n) {
        times(n, i -> type(INTERFACE, "I" + i, OBJECT, i == 0 ? null : new String[] {"I" + (i - 1)},
                () -> constant(ACC_PUBLIC, "m", "()I", i + 1)));
        callThrough("I0", "I" + (n - 1));
    }

    /** There are 2 to the power of n paths to the top. The field is where a search looks last. */
    void diamonds(int n) {
        type(INTERFACE, "Top", OBJECT, null, () -> constant(ACC_PUBLIC, "m", "()I", n - 1));
        times(2 * n, i -> type(INTERFACE, "I" + i, OBJECT,
                i < 2 ? new String[] {"Top"} : new String[] {"I" + (i / 2 * 2 - 2), "I" + (i / 2 * 2 - 1)}, () -> {}));
        concrete("Base", OBJECT, null, () -> out.visitField(ACC_STATIC | ACC_FINAL, "one", "I", null, 1));
        concrete("C", "Base", new String[] {"I" + (2 * n - 1)}, () -> {});
        main(2, 1, () -> {
            make("C");
            code.visitMethodInsn(INVOKEINTERFACE, "I" + (2 * n - 1), "m", "()I", true);
            code.visitFieldInsn(GETSTATIC, "C", "one", "I");
            code.visitInsn(IADD);
        });
    }

    /** All declare the same method, and only the last has a body for it. */
    void interfaces(int n) {
        times(n - 1, i -> type(INTERFACE, "I" + i, OBJECT, null,
                () -> out.visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "m", "()I", null, null)));
        type(INTERFACE, "I" + (n - 1), OBJECT, names("I", n - 1), () -> constant(ACC_PUBLIC, "m", "()I", n));
        callThrough("I0", names("I", n));
    }

    /** Each has a default method of its own. */
    void mixins(int n) {
        times(n, i -> type(INTERFACE, "I" + i, OBJECT, null, () -> constant(ACC_PUBLIC, i == 0 ? "m" : "m" + i, "()I", n)));
        callThrough("I0", names("I", n));
    }

    private static String[] names(String stem, int count) {
        return IntStream.range(0, count).mapToObj(i -> stem + i).toArray(String[]::new);
    }

    private void callThrough(String declarer, String... interfaces) {
        concrete("C", OBJECT, interfaces, () -> {});
        main(2, 1, () -> {
            make("C");
            code.visitMethodInsn(INVOKEINTERFACE, declarer, "m", "()I", true);
        });
    }

    /** Main is the sum of n terms, in as many classes as that takes. */
    private void sum(int n, IntConsumer term) {
        int parts = (n + ITEMS_PER_METHOD - 1) / ITEMS_PER_METHOD;
        times(parts, part -> type(CLASS, "Part" + part, OBJECT, null, () -> run(3, 1, () -> terms(part, n, term))));
        main(2, 1, () -> {
            code.visitVarInsn(ILOAD, 0);
            times(parts, part -> code.visitMethodInsn(INVOKESTATIC, "Part" + part, "run", "(I)I", false));
        });
    }

    private void terms(int part, int n, IntConsumer term) {
        code.visitVarInsn(ILOAD, 0);
        for (int i = part * ITEMS_PER_METHOD; i < Math.min(n, (part + 1) * ITEMS_PER_METHOD); i++) {
            term.accept(i);
            code.visitInsn(IADD);
        }
    }

    /** Members share names, as the pool has no room for one each. All are declared, overridden and called. */
    void methods(int n) {
        type(INTERFACE, "I", OBJECT, null, () -> times(n,
                i -> out.visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "m" + i / 3, "()" + RESULTS[i % 3], null, null)));
        Runnable all = () -> times(n - 1, i -> constant(ACC_PUBLIC, "m" + i / 3, "()" + RESULTS[i % 3], 1));
        concrete("Base", OBJECT, new String[] {"I"}, all);
        concrete("C", "Base", null, all);
        type(CLASS, "H", OBJECT, null, () -> {
            out.visitField(ACC_STATIC, "c", "LC;", null, null);
            method(ACC_STATIC, "<clinit>", "()V", 2, 0, () -> {
                make("C");
                code.visitFieldInsn(PUTSTATIC, "H", "c", "LC;");
                code.visitInsn(RETURN);
            });
        });
        sum(n, i -> {
            code.visitFieldInsn(GETSTATIC, "H", "c", "LC;");
            code.visitMethodInsn(INVOKEVIRTUAL, "C", "m" + i % (n - 1) / 3, "()" + RESULTS[i % (n - 1) % 3], false);
        });
    }

    /** All have one name. */
    void overloads(int n) {
        type(CLASS, "C", OBJECT, null, () -> times(n, i -> constant(ACC_STATIC, "m", "(LA" + i + ";)I", 1)));
        sum(n, i -> {
            code.visitInsn(ACONST_NULL);
            code.visitMethodInsn(INVOKESTATIC, "C", "m", "(LA" + i + ";)I", false);
        });
    }

    void fields(int n) {
        type(CLASS, "C", OBJECT, null,
                () -> times(n, i -> out.visitField(ACC_STATIC | ACC_FINAL, "f" + i / 3, RESULTS[i % 3], null, 1)));
        sum(n, i -> code.visitFieldInsn(GETSTATIC, "C", "f" + i / 3, RESULTS[i % 3]));
    }

    /** The last of them must survive a collection. */
    void references(int n) {
        String[] types = {"LC;", "Ljava/lang/Object;", "[I"};
        concrete("C", OBJECT, null, () -> times(n, i -> out.visitField(0, "f" + i / 3, types[2 - (n - 1 - i) % 3], null, null)));
        main(3, 1, () -> {
            make("C");
            code.visitInsn(DUP);
            code.visitLdcInsn(n);
            code.visitIntInsn(NEWARRAY, T_INT);
            code.visitFieldInsn(PUTFIELD, "C", "f" + (n - 1) / 3, "[I");
            code.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
            code.visitFieldInsn(GETFIELD, "C", "f" + (n - 1) / 3, "[I");
            code.visitInsn(ARRAYLENGTH);
        });
    }

    /** The pool's count is n, and every number in it is loaded. */
    void constants(int n) {
        type(CLASS, "Main", OBJECT, null, () -> {
            int parts = n / ITEMS_PER_METHOD + 1, used = 8 + 3 * parts;
            run(1, 1, () -> {
                code.visitIntInsn(SIPUSH, used);
                times(parts, part -> code.visitMethodInsn(INVOKESTATIC, "Main", "p" + part, "(I)I", false));
            });
            times(parts, part -> method(ACC_STATIC, "p" + part, "(I)I", 3, 1, () -> {
                terms(part, n - used, i -> {
                    code.visitLdcInsn(2 * i + 1);
                    code.visitInsn(ICONST_1);
                    code.visitInsn(IAND);
                });
                code.visitInsn(IRETURN);
            }));
        });
    }

    /** Each is a permitted subclass, a nestmate and an inner class of one host, whose secret it reads. */
    void nestmates(int n) {
        type(CLASS, "Host", OBJECT, null, () -> {
            out.visitField(ACC_PRIVATE | ACC_STATIC | ACC_FINAL, "one", "I", null, 1);
            times(n, i -> {
                out.visitNestMember("C" + i);
                out.visitPermittedSubclass("C" + i);
                out.visitInnerClass("C" + i, "Host", "C" + i, ACC_STATIC);
            });
        });
        times(n, i -> type(CLASS, "C" + i, "Host", null, () -> {
            out.visitNestHost("Host");
            out.visitInnerClass("C" + i, "Host", "C" + i, ACC_STATIC);
            method(ACC_STATIC, "m", "()I", 1, 0, () -> {
                code.visitFieldInsn(GETSTATIC, "Host", "one", "I");
                code.visitInsn(IRETURN);
            });
        }));
        sum(n, i -> code.visitMethodInsn(INVOKESTATIC, "C" + i, "m", "()I", false));
    }

    /** Ten to a package, and all with one superclass. */
    void classes(int n) {
        times(n, i -> type(CLASS, "p" + i / 10 + "/C" + i, OBJECT, null, () -> constant(ACC_PUBLIC | ACC_STATIC, "m", "()I", 1)));
        sum(n, i -> code.visitMethodInsn(INVOKESTATIC, "p" + i / 10 + "/C" + i, "m", "()I", false));
    }

    /** Each class's initializer needs the one before. */
    void initializers(int n) {
        times(n, i -> type(CLASS, "C" + i, OBJECT, null, () -> {
            out.visitField(ACC_STATIC, "f", "I", null, null);
            method(ACC_STATIC, "<clinit>", "()V", 2, 0, () -> {
                code.visitFieldInsn(GETSTATIC, "C" + Math.max(i - 1, 0), "f", "I");
                code.visitInsn(ICONST_1);
                code.visitInsn(IADD);
                code.visitFieldInsn(PUTSTATIC, "C" + i, "f", "I");
                code.visitInsn(RETURN);
            });
        }));
        main(1, 1, () -> code.visitFieldInsn(GETSTATIC, "C" + (n - 1), "f", "I"));
    }

    void dimensions(int n) {
        main(n, 1, () -> {
            times(n, i -> code.visitInsn(ICONST_1));
            code.visitMultiANewArrayInsn("[".repeat(n) + "LMain;", n);
            code.visitTypeInsn(CHECKCAST, "[".repeat(n) + "Ljava/lang/Object;");
            times(n - 1, i -> {
                code.visitInsn(ICONST_0);
                code.visitInsn(AALOAD);
            });
            code.visitInsn(ARRAYLENGTH);
            code.visitLdcInsn(n);
            code.visitInsn(IMUL);
        });
    }

    /** Annotations within annotations, on `run`. Reflection reads them. */
    void annotations(int n) {
        type(CLASS, "Main", OBJECT, null, () -> run(2, 1, () -> {
            code.visitAttribute(new Attribute("RuntimeVisibleAnnotations") {
                @Override
                protected ByteVector write(ClassWriter writer, byte[] bytes, int length, int stack, int locals) {
                    int type = writer.newUTF8("LAbsent;"), name = writer.newUTF8("value");
                    ByteVector contents = new ByteVector().putShort(1);
                    times(n, i -> contents.putShort(type).putShort(1).putShort(name).putByte('@'));
                    return contents.putShort(type).putShort(0);
                }
            });
            code.visitLdcInsn(Type.getObjectType("Main"));
            code.visitMethodInsn(INVOKESTATIC, "Large", "readAnnotations", "(Ljava/lang/Class;)V", false);
            code.visitLdcInsn(n);
        }));
    }
}

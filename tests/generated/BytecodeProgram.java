import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;

/** Writes a program in valid bytecode that javac would never emit. */
final class BytecodeProgram {
    static final String NARROW = "ZBCS";

    final String name;
    final Dice dice;
    /** An old class has no stack maps, and may have subroutines. */
    final boolean isOld;
    /** The methods written so far, each of which takes the World and an int. */
    final List<String> callees = new ArrayList<>();

    private final ClassWriter writer;

    BytecodeProgram(String name, Dice dice) {
        this.name = name;
        this.dice = dice;
        isOld = dice.oneIn(2);
        writer = new ClassWriter(isOld ? ClassWriter.COMPUTE_MAXS : ClassWriter.COMPUTE_FRAMES) {
            @Override
            protected String getCommonSuperClass(String one, String other) {
                boolean areThrown = one.endsWith("Exception") || one.endsWith("Throwable");
                return areThrown ? "java/lang/Throwable" : "java/lang/Object";
            }
        };
    }

    byte[] bytes() {
        writer.visit(isOld ? V1_5 : V17, ACC_PUBLIC | ACC_SUPER, name, null, "Program", null);
        method(ACC_PUBLIC, "<init>", "()V", code -> {
            code.visitVarInsn(ALOAD, 0);
            code.visitMethodInsn(INVOKESPECIAL, "Program", "<init>", "()V", false);
            code.visitInsn(RETURN);
        });
        method(ACC_PUBLIC, "rounds", "()I", code -> {
            code.visitLdcInsn(560);
            code.visitInsn(IRETURN);
        });
        for (char type : NARROW.toCharArray()) {
            narrowMembers(type);
        }
        for (int left = dice.below(3); left > 0; left--) {
            String callee = "h" + callees.size();
            boolean hasSubroutines = isOld && dice.oneIn(2);
            method(ACC_PUBLIC, callee, "(LWorld;I)J", code -> new Flow(this, code, hasSubroutines).helper());
            callees.add(callee);
        }
        method(ACC_PUBLIC, "run", "(LWorld;)J", code -> new Flow(this, code, false).run());
        return writer.toByteArray();
    }

    /** A return narrows its value (JVMS 6.5 ireturn), and a call does not narrow its arguments. */
    private void narrowMembers(char type) {
        writer.visitField(ACC_STATIC, "static" + type, "" + type, null, null);
        for (String descriptor : List.of("(I)" + type, "(" + type + ")I")) {
            method(ACC_STATIC, "same", descriptor, code -> {
                code.visitVarInsn(ILOAD, 0);
                code.visitInsn(IRETURN);
            });
        }
    }

    private void method(int access, String method, String descriptor, Consumer<MethodVisitor> body) {
        MethodVisitor code = writer.visitMethod(access, method, descriptor, null, null);
        code.visitCode();
        body.accept(code);
        code.visitMaxs(0, 0);
        code.visitEnd();
    }
}

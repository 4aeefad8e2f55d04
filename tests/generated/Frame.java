import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/**
 * Writes loads and stores, and knows the type of each operand and local. A type is a letter: I, J, F, D, or A for a Box.
 * The fixed locals keep their types, so that any handler can read them. The scratch locals are reused for any type.
 */
final class Frame {
    static final String TYPES = "IIIIJJFDA";
    static final int THIS = 0, WORLD = 1, FUEL = 2, SUM = 3, INTS = 5, BYTES = 6, FLAGS = 7, UNBORN = 8, RETURNS = 9;

    private static final int FIXED_START = 12, SCRATCH_SIZE = 7;
    /** A dash is the second half of a wide value, and a dot is no value. */
    private static final String FIXED = "IIIJ-FD-A";

    /** The types on the stack and in the scratch locals. */
    record Shape(String stack, String scratch) {}

    String stack = "";

    private final Dice dice;
    private final MethodVisitor code;
    private final int scratchStart;
    private final char[] scratch = new char[SCRATCH_SIZE];

    Frame(Dice dice, MethodVisitor code) {
        this.dice = dice;
        this.code = code;
        // Beyond 255, a local needs the prefix `wide`.
        scratchStart = dice.pick(21, 21, 21, 60, 252);
        Arrays.fill(scratch, '.');
    }

    static boolean isWide(char type) {
        return type == 'J' || type == 'D';
    }

    private static int opcode(char type, int forInt) {
        return Type.getType(type == 'A' ? "LBox;" : "" + type).getOpcode(forInt);
    }

    char anyType() {
        return TYPES.charAt(dice.below(TYPES.length()));
    }

    Shape anyShape(int deepest) {
        StringBuilder operands = new StringBuilder(), locals = new StringBuilder();
        for (int left = dice.below(deepest + 1); left > 0; left--) {
            operands.append(anyType());
        }
        while (locals.length() < SCRATCH_SIZE) {
            char type = dice.oneIn(2) || locals.length() == SCRATCH_SIZE - 1 ? '.' : anyType();
            locals.append(type).append(isWide(type) ? "-" : "");
        }
        return new Shape(operands.toString(), locals.toString());
    }

    /** At a label. */
    void assume(Shape shape) {
        stack = shape.stack;
        shape.scratch.getChars(0, SCRATCH_SIZE, scratch, 0);
    }

    void assumeNothing() {
        assume(new Shape("", ".".repeat(SCRATCH_SIZE)));
    }

    /** Before a jump. Nothing that it writes can throw. */
    void become(Shape shape) {
        while (!shape.stack.startsWith(stack)) {
            store();
        }
        for (int i = 0; i < SCRATCH_SIZE; i++) {
            char type = shape.scratch.charAt(i);
            if (Character.isLetter(type) && scratch[i] != type) {
                load(type);
                storeScratch(i);
            }
        }
        while (stack.length() < shape.stack.length()) {
            load(shape.stack.charAt(stack.length()));
        }
    }

    char top() {
        return stack.charAt(stack.length() - 1);
    }

    /** Records an instruction's effect. */
    void replace(int popped, String pushed) {
        stack = stack.substring(0, stack.length() - popped) + pushed;
    }

    /** Puts these types on top, using as many as it can of the operands that are there. */
    void need(String types) {
        int present = types.length();
        while (!stack.endsWith(types.substring(0, present))) {
            present--;
        }
        types.substring(present).chars().forEach(type -> load((char) type));
    }

    void readWorld(String field, String descriptor) {
        code.visitVarInsn(ALOAD, WORLD);
        code.visitFieldInsn(GETFIELD, "World", field, descriptor);
    }

    void initialize() {
        for (int i = 0; i < FIXED.length(); i++) {
            switch (FIXED.charAt(i)) {
                case 'I' -> readWorld(List.of("n", "k", "hi").get(i), "I");
                case 'J' -> code.visitLdcInsn(dice.anyLong());
                case 'F' -> code.visitLdcInsn((float) dice.anyDouble());
                case 'D' -> readWorld("real", "D");
                case 'A' -> readWorld("p", "LBox;");
                default -> {
                    continue;
                }
            }
            code.visitVarInsn(opcode(FIXED.charAt(i), ISTORE), FIXED_START + i);
        }
    }

    int local(char type) {
        List<Integer> fitting = new ArrayList<>();
        for (int i = 0; i < FIXED.length(); i++) {
            if (FIXED.charAt(i) == type) {
                fitting.add(FIXED_START + i);
            }
            if (i < SCRATCH_SIZE && scratch[i] == type) {
                fitting.add(scratchStart + i);
            }
        }
        return dice.pick(fitting);
    }

    void load(char type) {
        if (type == 'A' || !dice.oneIn(4)) {
            code.visitVarInsn(opcode(type, ILOAD), local(type));
        } else {
            code.visitLdcInsn(switch (type) {
                case 'I' -> (Object) dice.anyInt();
                case 'J' -> (Object) dice.anyLong();
                case 'F' -> (Object) (float) dice.anyDouble();
                default -> (Object) dice.anyDouble();
            });
        }
        stack += type;
    }

    /** Takes the top operand. */
    void store() {
        switch (dice.below(3)) {
            case 0 -> storeScratch(dice.below(SCRATCH_SIZE - 1));
            case 1 -> {
                code.visitVarInsn(opcode(top(), ISTORE), local(top()));
                replace(1, "");
            }
            default -> addToSum();
        }
    }

    /** ASM hears of the handlers last, so it needs a label to see that they must allow for the new type. */
    void retype(char type, int local) {
        code.visitVarInsn(opcode(type, ISTORE), local);
        code.visitLabel(new Label());
    }

    /** It may land on half of a wide value, which is then lost. */
    private void storeScratch(int slot) {
        char type = top();
        retype(type, scratchStart + slot);
        replace(1, "");
        int last = isWide(type) ? slot + 1 : slot;
        if (scratch[slot] == '-') {
            scratch[slot - 1] = '.';
        }
        if (isWide(scratch[last])) {
            scratch[last + 1] = '.';
        }
        scratch[last] = '-';
        scratch[slot] = type;
    }

    void addToSum() {
        switch (top()) {
            case 'I' -> code.visitInsn(I2L);
            case 'F' -> {
                code.visitMethodInsn(INVOKESTATIC, "java/lang/Float", "floatToIntBits", "(F)I", false);
                code.visitInsn(I2L);
            }
            case 'D' -> code.visitMethodInsn(INVOKESTATIC, "java/lang/Double", "doubleToLongBits", "(D)J", false);
            case 'A' -> code.visitMethodInsn(INVOKESTATIC, "Box", "digest", "(LBox;)J", false);
            default -> {}
        }
        code.visitVarInsn(LLOAD, SUM);
        code.visitLdcInsn(31L);
        code.visitInsn(LMUL);
        code.visitInsn(LADD);
        code.visitVarInsn(LSTORE, SUM);
        replace(1, "");
    }

    /** Returns a sum of all the operands and fixed locals. */
    void finish() {
        for (int i = 0; i < FIXED.length(); i++) {
            if (FIXED.charAt(i) != '-') {
                code.visitVarInsn(opcode(FIXED.charAt(i), ILOAD), FIXED_START + i);
                stack += FIXED.charAt(i);
            }
        }
        // A return may leave operands behind.
        for (int kept = dice.below(2); stack.length() > kept;) {
            addToSum();
        }
        code.visitVarInsn(LLOAD, SUM);
        code.visitInsn(LRETURN);
    }
}

import static org.objectweb.asm.Opcodes.*;

import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** Writes short runs of bytecode that work on whatever operands the frame has. */
final class Instructions {
    private record Family(String pops, String pushes, int... opcodes) {}

    private static final int DEEPEST = 6;
    private static final List<Family> ARITHMETIC = List.of(
            new Family("II", "I", IADD, IADD, ISUB, IMUL, ISHL, ISHR, IUSHR, IAND, IOR, IXOR),
            new Family("II", "I", IADD, ISUB, IXOR, IDIV, IREM), new Family("I", "I", INEG, I2B, I2C, I2S),
            new Family("JJ", "J", LADD, LADD, LSUB, LMUL, LAND, LOR, LXOR, LXOR, LDIV, LREM),
            new Family("JI", "J", LSHL, LSHR, LUSHR), new Family("J", "J", LNEG), new Family("JJ", "I", LCMP),
            new Family("FF", "F", FADD, FSUB, FMUL, FDIV), new Family("FF", "I", FCMPL, FCMPG),
            new Family("DD", "D", DADD, DADD, DSUB, DSUB, DMUL, DMUL, DDIV, DREM), new Family("DD", "I", DCMPL, DCMPG),
            new Family("F", "F", FNEG), new Family("D", "D", DNEG), new Family("I", "J", I2L), new Family("I", "F", I2F),
            new Family("I", "D", I2D), new Family("J", "I", L2I), new Family("J", "F", L2F), new Family("J", "D", L2D),
            new Family("F", "I", F2I), new Family("F", "J", F2L), new Family("F", "D", F2D), new Family("D", "I", D2I),
            new Family("D", "J", D2L), new Family("D", "F", D2F));

    private final BytecodeProgram program;
    private final Dice dice;
    private final MethodVisitor code;
    private final Frame frame;

    Instructions(BytecodeProgram program, MethodVisitor code, Frame frame) {
        this.program = program;
        this.code = code;
        this.frame = frame;
        dice = program.dice;
    }

    void any() {
        switch (frame.stack.length() > DEEPEST ? 0 : dice.below(20)) {
            case 0, 1, 2, 3 -> {
                frame.need("" + (frame.stack.isEmpty() ? frame.anyType() : frame.top()));
                frame.store();
            }
            case 4 -> frame.load(frame.anyType());
            case 5, 6, 7 -> shuffle();
            case 8 -> code.visitIincInsn(frame.local('I'), dice.pick(1, -1, 5, 128, -32768));
            case 9 -> field();
            case 10 -> element();
            case 11 -> narrowing();
            case 12 -> allocation();
            case 13 -> choice();
            case 14 -> call();
            default -> arithmetic();
        }
    }

    private void arithmetic() {
        List<Family> fitting = ARITHMETIC.stream().filter(f -> frame.stack.endsWith(f.pops.substring(0, 1))).toList();
        Family family = dice.pick(fitting.isEmpty() || dice.oneIn(3) ? ARITHMETIC : fitting);
        frame.need(family.pops);
        code.visitInsn(dice.pick(family.opcodes));
        frame.replace(family.pops.length(), family.pushes);
    }

    /** The operands that fill just so many slots, below the top `skipped` ones; or null. */
    private String operandsIn(int slots, int skipped) {
        int end = frame.stack.length() - skipped, start = end;
        while (slots > 0 && start > 0) {
            slots -= Frame.isWide(frame.stack.charAt(--start)) ? 2 : 1;
        }
        return slots == 0 ? frame.stack.substring(start, end) : null;
    }

    /** Any form of dup, swap or pop that fits. */
    private void shuffle() {
        int size = dice.between(1, 2), depth = dice.below(3);
        String moved = operandsIn(size, 0), passed = moved == null ? null : operandsIn(depth, moved.length());
        if (passed == null) {
            frame.load(frame.anyType());
        } else if (size == 1 && depth == 1 && dice.oneIn(2)) {
            code.visitInsn(SWAP);
            frame.replace(2, moved + passed);
        } else if (depth == 0 && dice.oneIn(4)) {
            code.visitInsn(size == 1 ? POP : POP2);
            frame.replace(moved.length(), "");
        } else {
            code.visitInsn((size == 1 ? DUP : DUP2) + depth);
            frame.replace(moved.length() + passed.length(), moved + passed + moved);
        }
    }

    /** A store to a narrow field takes any int. */
    private void field() {
        String[] field = dice.pick("x I", "y I", "j J", "f F", "d D", "z Z", "b B", "c C", "s S").split(" ");
        String type = BytecodeProgram.NARROW.contains(field[1]) ? "I" : field[1];
        boolean stores = dice.oneIn(2), thenLoads = stores && dice.oneIn(2);
        if (thenLoads) {
            frame.need("A");
            code.visitInsn(DUP);
            frame.replace(0, "A");
        }
        if (stores) {
            frame.need("A" + type);
            code.visitFieldInsn(PUTFIELD, "Box", field[0], field[1]);
            frame.replace(2, "");
        }
        if (thenLoads || !stores) {
            frame.need("A");
            code.visitFieldInsn(GETFIELD, "Box", field[0], field[1]);
            frame.replace(1, type);
        }
    }

    /** The operands are put in order by swapping, so they are older than the array. */
    private void element() {
        int array = dice.pick(Frame.INTS, Frame.INTS, Frame.BYTES, Frame.FLAGS);
        boolean stores = dice.oneIn(2);
        frame.need(stores ? "II" : "I");
        code.visitIntInsn(BIPUSH, array == Frame.FLAGS ? 15 : dice.pick(1, 7, 63, 63, 127));
        code.visitInsn(IAND);
        code.visitVarInsn(ALOAD, array);
        if (stores) {
            code.visitInsn(DUP_X2);
            code.visitInsn(POP);
        }
        code.visitInsn(SWAP);
        code.visitInsn((stores ? IASTORE : IALOAD) + (array == Frame.INTS ? 0 : BALOAD - IALOAD));
        frame.replace(stores ? 2 : 1, stores ? "" : "I");
    }

    /** Sends any int through something that is declared narrower. */
    private void narrowing() {
        int which = dice.below(4);
        char type = BytecodeProgram.NARROW.charAt(which);
        frame.need("I");
        switch (dice.below(4)) {
            case 0 -> {
                code.visitFieldInsn(PUTSTATIC, program.name, "static" + type, "" + type);
                code.visitFieldInsn(GETSTATIC, program.name, "static" + type, "" + type);
            }
            case 1 -> {
                code.visitInsn(ICONST_1);
                code.visitIntInsn(NEWARRAY, new int[] {T_BOOLEAN, T_BYTE, T_CHAR, T_SHORT}[which]);
                int load = new int[] {BALOAD, BALOAD, CALOAD, SALOAD}[which];
                for (int opcode : new int[] {DUP_X1, SWAP, ICONST_0, SWAP, load + IASTORE - IALOAD, ICONST_0, load}) {
                    code.visitInsn(opcode);
                }
            }
            default -> code.visitMethodInsn(INVOKESTATIC, program.name, "same",
                    dice.oneIn(4) ? "(" + type + ")I" : "(I)" + type, false);
        }
    }

    /** The object waits for its constructor across a branch, on the stack or in a local. */
    private void allocation() {
        boolean waitsInLocal = dice.oneIn(2);
        frame.need("I");
        code.visitTypeInsn(NEW, "Box");
        if (waitsInLocal) {
            code.visitInsn(DUP);
            frame.retype('A', Frame.UNBORN);
        } else {
            code.visitInsn(DUP_X1);
        }
        code.visitInsn(SWAP);
        if (dice.oneIn(2)) {
            choose('I');
        }
        code.visitMethodInsn(INVOKESPECIAL, "Box", "<init>", "(I)V", false);
        if (waitsInLocal) {
            code.visitVarInsn(ALOAD, Frame.UNBORN);
        }
        frame.replace(1, "A");
    }

    private void choice() {
        char type = frame.anyType();
        frame.need("" + type);
        choose(type);
    }

    /** May replace the top operand. */
    private void choose(char type) {
        Label end = new Label();
        jumpSometimes(end);
        code.visitInsn(Frame.isWide(type) ? POP2 : POP);
        frame.replace(1, "");
        if (type == 'A' && dice.oneIn(2)) {
            frame.readWorld("q", "LBox;");
            frame.replace(0, "A");
        } else {
            frame.load(type);
        }
        code.visitLabel(end);
    }

    /** Leaves the frame as it is. */
    void jumpSometimes(Label target) {
        int test = dice.below(6), before = frame.stack.length();
        switch (dice.below(8)) {
            case 0 -> {
                frame.readWorld("stage", "I");
                code.visitIntInsn(BIPUSH, dice.between(World.WILD, 95));
                code.visitJumpInsn(dice.pick(IF_ICMPGT, IF_ICMPGT, IF_ICMPLT), target);
            }
            case 1 -> {
                frame.load('A');
                frame.load('A');
                code.visitJumpInsn(dice.pick(IF_ACMPEQ, IF_ACMPNE), target);
            }
            case 2, 3 -> {
                char type = "JFD".charAt(dice.below(3));
                frame.load(type);
                frame.load(type);
                code.visitInsn(type == 'J' ? LCMP : (type == 'F' ? FCMPL : DCMPL) + dice.below(2));
                code.visitJumpInsn(IFEQ + test, target);
            }
            case 4, 5 -> {
                smallInt();
                code.visitJumpInsn(dice.pick(IFEQ, IFNE), target);
            }
            default -> {
                frame.load('I');
                frame.load('I');
                code.visitJumpInsn(IF_ICMPEQ + test, target);
            }
        }
        frame.replace(frame.stack.length() - before, "");
    }

    /** From 0 to 7, and not the same each time. */
    void smallInt() {
        frame.load('I');
        code.visitVarInsn(ILOAD, Frame.FUEL);
        code.visitInsn(IADD);
        code.visitIntInsn(BIPUSH, dice.pick(1, 3, 7));
        code.visitInsn(IAND);
    }

    private void call() {
        if (program.callees.isEmpty() || dice.oneIn(2)) {
            boolean isVirtual = dice.oneIn(2);
            frame.need(isVirtual ? "AI" : "I");
            code.visitMethodInsn(isVirtual ? INVOKEVIRTUAL : INVOKESTATIC, "Box",
                    isVirtual ? dice.pick("applyAsInt", "bump") : "risky", "(I)I", false);
            frame.replace(isVirtual ? 2 : 1, "I");
            return;
        }
        frame.need("I");
        for (int argument : new int[] {Frame.THIS, Frame.WORLD}) {
            code.visitVarInsn(ALOAD, argument);
            code.visitInsn(SWAP);
        }
        code.visitMethodInsn(dice.pick(INVOKEVIRTUAL, INVOKESPECIAL), program.name, dice.pick(program.callees),
                "(LWorld;I)J", false);
        frame.replace(1, "J");
    }
}

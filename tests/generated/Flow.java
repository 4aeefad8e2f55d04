import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/**
 * Writes a method whose blocks jump anywhere, with operands on the stack, under handlers that overlap. Each block and
 * handler burns fuel, so the method ends.
 */
final class Flow {
    private record Target(Label label, Frame.Shape shape) {}

    private final Dice dice;
    private final MethodVisitor code;
    private final Frame frame;
    private final Instructions instructions;
    private final boolean hasSubroutines;
    private final List<Frame.Shape> shapes = new ArrayList<>();
    private final List<Label> exits = new ArrayList<>(), marks = new ArrayList<>();
    private List<Target> blocks, subroutines = List.of();
    private List<Label> handlers;
    private boolean isHelper;

    Flow(BytecodeProgram program, MethodVisitor code, boolean hasSubroutines) {
        this.code = code;
        this.hasSubroutines = hasSubroutines;
        dice = program.dice;
        frame = new Frame(dice, code);
        instructions = new Instructions(program, code, frame);
    }

    /** Some start with one long run, which compiled code must take over. */
    void run() {
        Label ready = new Label();
        code.visitIntInsn(BIPUSH, 12);
        if (dice.oneIn(3)) {
            frame.readWorld("n", "I");
            code.visitJumpInsn(IFNE, ready);
            code.visitIntInsn(SIPUSH, 1000);
            code.visitInsn(IMUL);
        }
        code.visitLabel(ready);
        code.visitVarInsn(ISTORE, Frame.FUEL);
        code.visitInsn(LCONST_1);
        body(dice.between(3, 10));
    }

    void helper() {
        isHelper = true;
        code.visitVarInsn(ILOAD, Frame.FUEL);
        code.visitInsn(I2L);
        code.visitInsn(ICONST_2);
        code.visitVarInsn(ISTORE, Frame.FUEL);
        body(dice.between(1, 3));
    }

    /** Takes the sum's first value from the stack. */
    private void body(int blockCount) {
        code.visitVarInsn(LSTORE, Frame.SUM);
        copyInput("int1", "[I", Frame.INTS);
        copyInput("byte0", "[B", Frame.BYTES);
        copyInput("flags", "[Z", Frame.FLAGS);
        frame.initialize();
        for (int left = dice.between(1, Math.min(blockCount, 3)); left > 0; left--) {
            shapes.add(frame.anyShape(3));
            exits.add(new Label());
        }
        blocks = targets(blockCount);
        subroutines = targets(hasSubroutines ? 3 : 0);
        handlers = Stream.generate(Label::new).limit(dice.below(blockCount / 2 + 2)).toList();
        blocks.forEach(this::block);
        jumpTo(dice.pick(blocks));
        handlers.forEach(this::handler);
        mark();
        coverWithHandlers();
        for (int i = 0; i < subroutines.size(); i++) {
            subroutine(i);
        }
        for (int i = 0; i < shapes.size(); i++) {
            code.visitLabel(exits.get(i));
            frame.assume(shapes.get(i));
            frame.finish();
        }
    }

    private void copyInput(String field, String descriptor, int local) {
        frame.readWorld(field, descriptor);
        code.visitVarInsn(ASTORE, local);
    }

    private List<Target> targets(int count) {
        return Stream.generate(() -> new Target(new Label(), dice.pick(shapes))).limit(count).toList();
    }

    /** A place where a handler's range may start or end. Its line number shows in stack traces. */
    private void mark() {
        Label label = new Label();
        marks.add(label);
        code.visitLabel(label);
        code.visitLineNumber(marks.size(), label);
        code.visitInsn(NOP);
    }

    private void burnFuel(Frame.Shape shape) {
        code.visitIincInsn(Frame.FUEL, -1);
        code.visitVarInsn(ILOAD, Frame.FUEL);
        code.visitJumpInsn(IFLT, exits.get(shapes.indexOf(shape)));
    }

    private void jumpTo(Target target) {
        frame.become(target.shape);
        code.visitJumpInsn(GOTO, target.label);
    }

    private void block(Target block) {
        frame.become(block.shape);
        code.visitLabel(block.label);
        frame.assume(block.shape);
        burnFuel(block.shape);
        mark();
        for (int left = dice.between(2, 10); left > 0; left--) {
            instructions.any();
            if (dice.oneIn(4)) {
                mark();
            }
        }
        if (!subroutines.isEmpty() && dice.oneIn(2)) {
            call(subroutines.get(dice.below(2)));
        } else if (dice.oneIn(10)) {
            twoMonitors();
        }
        Target target = dice.pick(blocks);
        switch (dice.below(8)) {
            case 0 -> switchTo(target.shape);
            case 1 -> throwSometimes();
            default -> {
                frame.become(target.shape);
                instructions.jumpSometimes(target.label);
            }
        }
    }

    private void switchTo(Frame.Shape shape) {
        Label next = new Label();
        List<Label> fitting = blocks.stream().filter(b -> b.shape.equals(shape)).map(Target::label).toList();
        int[] keys = IntStream.range(-1, dice.below(7)).toArray();
        Label[] cases = Stream.generate(() -> dice.pick(fitting)).limit(keys.length).toArray(Label[]::new);
        frame.become(shape);
        instructions.smallInt();
        frame.replace(1, "");
        if (dice.oneIn(2)) {
            code.visitTableSwitchInsn(keys[0], keys[keys.length - 1], next, cases);
        } else {
            keys[0] = Integer.MIN_VALUE;
            code.visitLookupSwitchInsn(next, keys, cases);
        }
        code.visitLabel(next);
    }

    /** With operands still on the stack; or else it jumps into a handler, with nothing thrown. */
    private void throwSometimes() {
        Label next = new Label();
        boolean jumps = !handlers.isEmpty() && dice.oneIn(2);
        while (jumps && !frame.stack.isEmpty()) {
            frame.store();
        }
        instructions.jumpSometimes(next);
        if (dice.oneIn(2)) {
            code.visitInsn(ACONST_NULL);
        } else {
            code.visitTypeInsn(NEW, "java/lang/ArithmeticException");
            code.visitInsn(DUP);
            code.visitMethodInsn(INVOKESPECIAL, "java/lang/ArithmeticException", "<init>", "()V", false);
        }
        if (jumps) {
            code.visitJumpInsn(GOTO, dice.pick(handlers));
        } else {
            code.visitInsn(ATHROW);
        }
        code.visitLabel(next);
    }

    /** Only a helper may leave them out of order, as that keeps it interpreted. The handler is never needed. */
    private void twoMonitors() {
        Label held = new Label(), bothHeld = new Label(), skipped = new Label();
        Label handler = new Label(), end = new Label();
        monitor(MONITORENTER, Frame.WORLD);
        code.visitLabel(held);
        monitor(MONITORENTER, Frame.THIS);
        code.visitLabel(bothHeld);
        code.visitVarInsn(ILOAD, frame.local('I'));
        code.visitJumpInsn(IFLT, skipped);
        code.visitIincInsn(frame.local('I'), 3);
        code.visitLabel(skipped);
        int first = isHelper ? dice.pick(Frame.WORLD, Frame.THIS) : Frame.THIS;
        monitor(MONITOREXIT, first);
        monitor(MONITOREXIT, Frame.WORLD + Frame.THIS - first);
        code.visitJumpInsn(GOTO, end);
        code.visitLabel(handler);
        monitor(MONITOREXIT, Frame.WORLD);
        code.visitInsn(ATHROW);
        code.visitLabel(end);
        code.visitTryCatchBlock(held, bothHeld, handler, null);
    }

    private void monitor(int opcode, int local) {
        code.visitVarInsn(ALOAD, local);
        code.visitInsn(opcode);
    }

    private void handler(Label label) {
        mark();
        code.visitLabel(label);
        frame.assumeNothing();
        if (dice.oneIn(2)) {
            code.visitInsn(POP);
        } else {
            code.visitTypeInsn(INSTANCEOF, "java/lang/ArithmeticException");
            frame.replace(0, "I");
            frame.addToSum();
        }
        Frame.Shape shape = dice.pick(shapes);
        frame.become(shape);
        burnFuel(shape);
        instructions.any();
        jumpTo(dice.pick(blocks));
    }

    /** A range may cover handlers too, its own among them. */
    private void coverWithHandlers() {
        for (Label handler : handlers) {
            for (int left = dice.between(1, 3); left > 0; left--) {
                int start = dice.oneIn(3) ? 0 : dice.below(marks.size() - 1);
                String type = dice.pick("RuntimeException", "ArithmeticException", "IndexOutOfBoundsException", "", "");
                code.visitTryCatchBlock(marks.get(start), marks.get(dice.between(start + 1, marks.size() - 1)), handler,
                        type.isEmpty() ? null : "java/lang/" + type);
            }
        }
    }

    private void call(Target subroutine) {
        frame.become(subroutine.shape);
        code.visitJumpInsn(JSR, subroutine.label);
        frame.assume(subroutine.shape);
    }

    /** Blocks call the first two, and the first may call the third. */
    private void subroutine(int number) {
        Target subroutine = subroutines.get(number);
        code.visitLabel(subroutine.label);
        frame.assume(subroutine.shape);
        code.visitVarInsn(ASTORE, Frame.RETURNS + number);
        for (int left = dice.between(1, 4); left > 0; left--) {
            instructions.any();
        }
        if (number == 0 && dice.oneIn(2)) {
            call(subroutines.get(2));
        }
        frame.become(subroutine.shape);
        code.visitVarInsn(RET, Frame.RETURNS + number);
    }
}

import static org.objectweb.asm.Opcodes.*;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;

/** Methods of up to 64 KB. Each `run` returns its size, when given zero. */
class LargeMethods extends Shapes {
    private static final Object[] THROWN = {"java/lang/Throwable"};

    private Label here() {
        Label label = new Label();
        code.visitLabel(label);
        return label;
    }

    private static Label[] labels(int count) {
        return Stream.generate(Label::new).limit(count).toArray(Label[]::new);
    }

    /** The locals are as at the last frame. */
    private void target(Label label, Object... stack) {
        code.visitLabel(label);
        if (version > V1_5) {
            code.visitFrame(stack.length == 0 ? F_SAME : F_SAME1, 0, null, stack.length, stack);
        }
    }

    private void count() {
        code.visitIincInsn(0, 1);
    }

    private void counting(int stack, int locals, Runnable body) {
        main(stack, locals, () -> {
            body.run();
            code.visitVarInsn(ILOAD, 0);
        });
    }

    /** One after another, and each catches something. */
    void handlers(int n) {
        counting(1, 1, () -> times(n, i -> {
            Label start = here(), handler = new Label();
            code.visitTryCatchBlock(start, handler, handler, "java/lang/NullPointerException");
            code.visitInsn(ACONST_NULL);
            code.visitInsn(ATHROW);
            target(handler, THROWN);
            code.visitInsn(POP);
            count();
        }));
    }

    /** All cover the same n stores and divisions, of which none throws. */
    void overlaps(int n) {
        Label[] handlers = labels(n);
        main(2, 1, () -> {
            Label start = here();
            times(n, i -> {
                code.visitVarInsn(ILOAD, 0);
                code.visitInsn(ICONST_1);
                code.visitInsn(IADD);
                code.visitInsn(ICONST_1);
                code.visitInsn(IDIV);
                code.visitVarInsn(ISTORE, 0);
            });
            Label end = here();
            code.visitVarInsn(ILOAD, 0);
            times(n, i -> {
                code.visitInsn(IRETURN);
                code.visitTryCatchBlock(start, end, handlers[i], "java/lang/ArithmeticException");
                target(handlers[i], THROWN);
                code.visitVarInsn(ILOAD, 0);
            });
        });
    }

    void branches(int n) {
        counting(1, 1, () -> times(n, i -> {
            Label next = new Label();
            code.visitVarInsn(ILOAD, 0);
            code.visitJumpInsn(IFLT, next);
            count();
            target(next);
        }));
    }

    /** Each block jumps to the one before it, which is the worst order for inferring types. */
    void backwards(int n) {
        Label[] blocks = labels(n + 1);
        main(1, 1, () -> {
            code.visitJumpInsn(GOTO, blocks[n]);
            target(blocks[0]);
            code.visitVarInsn(ILOAD, 0);
            code.visitInsn(IRETURN);
            times(n, i -> {
                target(blocks[i + 1]);
                count();
                code.visitJumpInsn(GOTO, blocks[i]);
            });
            target(new Label());
            code.visitInsn(ICONST_0);
        });
    }

    /** One after another, and each turns once. */
    void loops(int n) {
        counting(1, 1, () -> times(n, i -> {
            Label head = new Label();
            target(head);
            count();
            code.visitVarInsn(ILOAD, 0);
            code.visitJumpInsn(IFLT, head);
        }));
    }

    /** Each falls into the next. */
    void cases(int n) {
        Label[] cases = labels(n);
        counting(1, 1, () -> {
            code.visitVarInsn(ILOAD, 0);
            code.visitTableSwitchInsn(0, n - 1, cases[0], cases);
            times(n, i -> {
                target(cases[i]);
                count();
            });
        });
    }

    /** One value depends on the last, all the way down. */
    void expression(int n) {
        main(2, 1, () -> {
            code.visitLdcInsn(n);
            times(n, i -> {
                code.visitVarInsn(ILOAD, 0);
                code.visitInsn(i % 2 == 0 ? IADD : IXOR);
            });
        });
    }

    /** The stack is n deep. */
    void operands(int n) {
        main(n + 1, 1, () -> {
            code.visitVarInsn(ILOAD, 0);
            times((n + 1) / 2, i -> code.visitInsn(i == 0 ? ICONST_1 : DUP2));
            times(n / 2 - 1, i -> code.visitInsn(POP2));
            code.visitInsn(IMUL);
            code.visitLdcInsn(n);
            code.visitInsn(IADD);
        });
    }

    /** It has 65,535, and n branches and handlers that must all keep track of them. */
    void locals(int n) {
        counting(2, 65535, () -> {
            code.visitVarInsn(ILOAD, 0);
            code.visitVarInsn(ISTORE, 65534);
            Object[] types = IntStream.range(0, 65535).mapToObj(i -> i % 65534 == 0 ? INTEGER : TOP).toArray();
            if (version > V1_5) {
                here();
                code.visitFrame(F_FULL, types.length, types, 0, null);
            }
            times(n, i -> {
                Label next = new Label();
                code.visitVarInsn(ILOAD, 65534);
                code.visitJumpInsn(IFLT, next);
                count();
                target(next);
            });
        });
    }

    /** Each call takes a stack trace, so the VM must find the line of each. */
    void calls(int n) {
        counting(2, 1, () -> times(n, i -> {
            code.visitLineNumber(i + 1, here());
            code.visitVarInsn(ILOAD, 0);
            code.visitMethodInsn(INVOKESTATIC, "Large", "callersLine", "(I)I", false);
            code.visitVarInsn(ISTORE, 0);
        }));
    }

    /** It has n named variables. */
    void variables(int n) {
        main(1, 1, () -> {
            Label start = here();
            code.visitLdcInsn(n);
            Label end = here();
            times(n, i -> {
                code.visitLocalVariable("v" + i, "I", "TT;", start, end, 0);
            });
        });
    }

    /** One subroutine, called from n places. */
    void subroutines(int n) {
        version = V1_5;
        Label subroutine = new Label();
        main(1, 2, () -> {
            times(n, i -> code.visitJumpInsn(JSR, subroutine));
            code.visitVarInsn(ILOAD, 0);
            code.visitInsn(IRETURN);
            code.visitLabel(subroutine);
            code.visitVarInsn(ASTORE, 1);
            count();
            code.visitVarInsn(RET, 1);
            code.visitInsn(ICONST_0);
        });
    }

    /** It holds n at once. */
    void monitors(int n) {
        main(3, 1, () -> {
            code.visitLdcInsn("lock");
            times(2 * n, i -> {
                code.visitInsn(DUP);
                code.visitInsn(i < n ? MONITORENTER : MONITOREXIT);
            });
            code.visitLdcInsn(n);
        });
    }

    /** Each concatenation is linked by itself. */
    void sites(int n) {
        Handle concatenate = new Handle(H_INVOKESTATIC, "java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
                "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;"
                        + "Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;", false);
        counting(1, 1, () -> times(n, i -> {
            code.visitVarInsn(ILOAD, 0);
            code.visitInvokeDynamicInsn("join", "(I)Ljava/lang/String;", concatenate, i + "\u0001");
            code.visitInsn(POP);
            count();
        }));
    }
}

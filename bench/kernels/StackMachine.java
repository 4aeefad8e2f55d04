/** One large switch in a loop: a stack machine that runs the Collatz sequence. */
final class StackMachine implements Kernel {
    private static final int PUSH = 0, DUP = 1, ADD = 2, MULTIPLY = 3, AND = 4, SHIFT = 5;
    private static final int JUMP = 6, JUMP_IF_ZERO = 7, COUNT = 8, HALT = 9;

    private final int[] program = {
        /*  0 */ DUP, PUSH, -1, ADD, JUMP_IF_ZERO, 26,
        /*  6 */ COUNT, DUP, PUSH, 1, AND, JUMP_IF_ZERO, 21,
        /* 13 */ PUSH, 3, MULTIPLY, PUSH, 1, ADD, JUMP, 0,
        /* 21 */ PUSH, 1, SHIFT, JUMP, 0,
        /* 26 */ HALT,
    };

    @Override
    public long round(int seed) {
        long steps = 0;
        for (int start = 1; start <= 400; start++) {
            steps += execute(program, start + seed);
        }
        return steps;
    }

    private static int execute(int[] code, long input) {
        long[] stack = {input, 0, 0};
        int top = 0;
        int count = 0;
        for (int pc = 0; ; ) {
            switch (code[pc++]) {
                case PUSH -> stack[++top] = code[pc++];
                case DUP -> stack[++top] = stack[top - 1];
                case ADD -> stack[--top] += stack[top + 1];
                case MULTIPLY -> stack[--top] *= stack[top + 1];
                case AND -> stack[--top] &= stack[top + 1];
                case SHIFT -> stack[--top] >>= stack[top + 1];
                case JUMP -> pc = code[pc];
                case JUMP_IF_ZERO -> pc = stack[top--] == 0 ? code[pc] : pc + 1;
                case COUNT -> count++;
                case HALT -> {
                    return count;
                }
                default -> throw new IllegalStateException("bad instruction");
            }
        }
    }
}

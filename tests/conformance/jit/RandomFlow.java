// Seeded random methods, with irreducible loops, switches and handlers, give the same when hot.

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

public class RandomFlow extends ClassLoader {
    // The locals of `static long run(int fuel, int[] array, int seed)`.
    static final int FUEL = 0, ARRAY = 1, INTS = 2, LONGS = 7, DOUBLE = 11, LOCALS = 13;
    static final int[] EDGES = {0, 1, -1, 2, 3, 7, 8, 31, 32, 33, 64, 255, 256, 32767, -32768};

    final Random random;
    final ByteBuffer code = ByteBuffer.allocate(30000);
    final int[] labels;
    final List<int[]> jumps = new ArrayList<>(); // where, from, label, width
    final List<int[]> handlers = new ArrayList<>(); // start, end, label

    RandomFlow(long seed) {
        random = new Random(seed);
        labels = new int[4 + random.nextInt(10)];
    }

    void emit(int... bytes) {
        for (int b : bytes) {
            code.put((byte) b);
        }
    }

    int pick(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    void jump(int opcode, int label) {
        jumps.add(new int[] {code.position() + 1, code.position(), label, 2});
        emit(opcode, 0, 0);
    }

    int anyLabel() {
        return random.nextInt(labels.length - 1);
    }

    void index() {
        intValue(1);
        emit(0x10, pick(7, 7, 7, 7, 7, 15), 0x7e);
    }

    void intValue(int depth) {
        switch (random.nextInt(depth == 0 ? 3 : 12)) {
            case 0 -> {
                emit(0x11);
                code.putShort((short) pick(EDGES));
            }
            case 1, 2 -> emit(0x15, INTS + random.nextInt(5));
            case 3 -> {
                emit(0x19, ARRAY);
                index();
                emit(0x2e);
            }
            case 4 -> {
                intValue(depth - 1);
                emit(pick(0x74, 0x91, 0x92, 0x93));
            }
            case 5 -> {
                longValue(depth - 1);
                emit(0x88);
            }
            case 6 -> {
                comparison(depth - 1);
            }
            default -> {
                intValue(depth - 1);
                intValue(depth - 1);
                emit(pick(0x60, 0x60, 0x64, 0x68, 0x6c, 0x70, 0x78, 0x7a, 0x7c, 0x7e, 0x80, 0x82));
            }
        }
    }

    void comparison(int depth) {
        if (random.nextBoolean()) {
            longValue(depth);
            longValue(depth);
            emit(0x94);
        } else {
            doubleValue(depth);
            doubleValue(depth);
            emit(pick(0x97, 0x98));
        }
    }

    void longValue(int depth) {
        switch (random.nextInt(depth == 0 ? 2 : 7)) {
            case 0 -> emit(0x16, LONGS + 2 * random.nextInt(2));
            case 1 -> {
                intValue(depth);
                emit(0x85);
            }
            case 2 -> {
                longValue(depth - 1);
                intValue(depth - 1);
                emit(pick(0x79, 0x7b, 0x7d));
            }
            case 3 -> {
                doubleValue(depth - 1);
                emit(0x8f);
            }
            default -> {
                longValue(depth - 1);
                longValue(depth - 1);
                emit(pick(0x61, 0x61, 0x65, 0x69, 0x6d, 0x71, 0x7f, 0x81, 0x83));
            }
        }
    }

    void doubleValue(int depth) {
        switch (random.nextInt(depth == 0 ? 2 : 5)) {
            case 0 -> emit(0x18, DOUBLE);
            case 1 -> {
                intValue(0);
                emit(0x87);
            }
            case 2 -> {
                doubleValue(depth - 1);
                emit(0x90, 0x76, 0x8d);
            }
            default -> {
                doubleValue(depth - 1);
                doubleValue(depth - 1);
                emit(pick(0x63, 0x67, 0x6b, 0x6f, 0x73));
            }
        }
    }

    void statement() {
        switch (random.nextInt(7)) {
            case 0 -> {
                longValue(3);
                emit(0x37, LONGS + 2 * random.nextInt(2));
            }
            case 1 -> {
                doubleValue(2);
                emit(0x39, DOUBLE);
            }
            case 2 -> {
                emit(0x19, ARRAY);
                index();
                intValue(2);
                emit(0x4f);
            }
            case 3 -> emit(0x84, INTS + random.nextInt(5), pick(1, -1, 5));
            default -> {
                intValue(3);
                emit(0x36, INTS + random.nextInt(5));
            }
        }
    }

    void tableSwitch() {
        intValue(1);
        emit(0x10, 7, 0x7e);
        int from = code.position(), count = 1 + random.nextInt(7);
        emit(0xaa);
        code.position((code.position() + 3) & ~3);
        for (int i = 0; i <= count; i++) {
            jumps.add(new int[] {code.position(), from, anyLabel(), 4});
            code.putInt(0);
            if (i == 0) {
                code.putInt(0).putInt(count - 1);
            }
        }
    }

    void block(int label) {
        labels[label] = code.position();
        emit(0x84, FUEL, -1, 0x15, FUEL);
        jump(0x9b, labels.length - 1);
        int start = code.position();
        for (int i = random.nextInt(4); i >= 0; i--) {
            statement();
        }
        switch (random.nextInt(6)) {
            case 0 -> tableSwitch();
            case 1 -> {
                comparison(1);
                jump(0x99 + random.nextInt(6), anyLabel());
            }
            default -> {
                intValue(1);
                intValue(1);
                jump(0x9f + random.nextInt(6), anyLabel());
            }
        }
        handlers.add(new int[] {start, code.position(), anyLabel()});
    }

    void method() {
        for (int i = 1; i < 5; i++) {
            emit(0x15, INTS, 0x10, 3 * i, 0x68, 0x36, INTS + i);
        }
        emit(0x0a, 0x37, LONGS, 0x15, INTS, 0x85, 0x37, LONGS + 2, 0x0f, 0x39, DOUBLE);
        for (int label = 0; label < labels.length - 1; label++) {
            block(label);
        }
        jump(0xa7, anyLabel());
        labels[labels.length - 1] = code.position();
        emit(0x16, LONGS, 0x16, LONGS + 2, 0x83, 0x18, DOUBLE, 0x8f, 0x61);
        for (int i = 0; i < 5; i++) {
            emit(0x10, 31, 0x85, 0x69, 0x15, INTS + i, 0x85, 0x61);
        }
        emit(0xad);
        for (int[] handler : handlers) {
            int label = handler[2];
            handler[2] = code.position();
            emit(0x57, 0x84, INTS + random.nextInt(5), 1);
            jump(0xa7, label);
        }
        for (int[] jump : jumps) {
            if (jump[3] == 2) {
                code.putShort(jump[0], (short) (labels[jump[2]] - jump[1]));
            } else {
                code.putInt(jump[0], labels[jump[2]] - jump[1]);
            }
        }
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }

    Method define() throws Exception {
        method();
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        shorts(out, 0xcafe, 0xbabe, 0, 49, 8);
        for (String text : List.of("Flow", "java/lang/Object", "run", "(I[II)J", "Code")) {
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        shorts(out, 0x21, 6, 7, 0, 0, 1, 9, 3, 4, 1, 5);
        out.writeInt(12 + code.position() + 8 * handlers.size());
        shorts(out, 200, LOCALS, 0, code.position());
        out.write(code.array(), 0, code.position());
        shorts(out, handlers.size());
        for (int[] handler : handlers) {
            shorts(out, handler[0], handler[1], handler[2], 0);
        }
        shorts(out, 0, 0);
        return defineClass("Flow", bytes.toByteArray(), 0, bytes.size())
                .getMethod("run", int.class, int[].class, int.class);
    }

    public static void main(String[] args) throws Exception {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        for (int seed = 0; seed < count; seed++) {
            Method run = new RandomFlow(seed).define();
            int[] array = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7};
            long hash = seed % 3 == 0 ? (long) run.invoke(null, 30000, array, seed) : 0;
            for (int i = 0; i < 1500; i++) {
                hash = 31 * hash + (long) run.invoke(null, 12, array, i * i - 5000);
            }
            System.out.println(seed + " " + hash + " " + Arrays.hashCode(array));
        }
    }
}

import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

/** An exception thrown through 1 or 30 frames. */
final class Throwing extends Item {
    private final int depth;

    Throwing(Size size) {
        super(size.of(100, 10));
        depth = size.of(1, 30);
    }

    private static int fail(int depth, int i) {
        if (depth == 0) {
            throw new IllegalStateException("failed");
        }
        return fail(depth - 1, i) + i;
    }

    @Override
    long step(int i) {
        try {
            return fail(depth, i);
        } catch (IllegalStateException e) {
            return e.getMessage().length() + i;
        }
    }
}

/** An index that is out of bounds in one access of 64, or of 2. */
final class ImplicitThrowing extends Item {
    private final int[] numbers;

    ImplicitThrowing(Size size) {
        super(size.of(20_000, 5_000));
        numbers = Inputs.numbers(size.of(63, 32), 1000);
    }

    @Override
    long step(int i) {
        try {
            return numbers[i & 63];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -1;
        }
    }
}

final class Bean {
    static final String[] NAMES = {"a", "b", "c", "d"};
    int a = 1, b = 2, c = 3, d = 4;

    int a(int x) {
        return a + x;
    }

    int b(int x) {
        return b * x;
    }

    int c(int x) {
        return c ^ x;
    }

    int d(int x) {
        return d - x;
    }
}

/** Methods, fields and a constructor used through one reflective object each, or four. */
final class Reflection extends Item {
    private final Method[] methods;
    private final Field[] fields;
    private final Constructor<Bean> constructor = Bean.class.getDeclaredConstructor();

    Reflection(Size size) throws ReflectiveOperationException {
        super(2_000);
        methods = new Method[size.of(1, 4)];
        fields = new Field[methods.length];
        for (int i = 0; i < methods.length; i++) {
            methods[i] = Bean.class.getDeclaredMethod(Bean.NAMES[i], int.class);
            fields[i] = Bean.class.getDeclaredField(Bean.NAMES[i]);
        }
    }

    @Override
    long step(int i) throws ReflectiveOperationException {
        int which = i & (methods.length - 1);
        Bean bean = constructor.newInstance();
        fields[which].set(bean, i);
        return (int) methods[which].invoke(bean, i) + fields[which].getInt(bean);
    }
}

/** Handles that are not constants: direct ones, or ones with several adapters. */
final class Handles extends Item {
    private final MethodHandle[] handles = new MethodHandle[Bean.NAMES.length];

    Handles(Size size) throws ReflectiveOperationException {
        super(10_000);
        MethodType type = MethodType.methodType(int.class, int.class);
        for (int i = 0; i < handles.length; i++) {
            MethodHandle direct = MethodHandles.lookup().bind(new Bean(), Bean.NAMES[i], type);
            handles[i] = direct;
            for (int adapters = size.of(0, 4); adapters > 0; adapters--) {
                handles[i] = MethodHandles.filterReturnValue(handles[i], direct);
            }
        }
    }

    @Override
    long step(int i) throws Throwable {
        return (int) handles[i & 3].invokeExact(i);
    }
}

/** What javac generates: a record's methods, an enum's values() and arrays of arrays. */
final class Generated extends Item {
    private enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    private record Card(int rank, long deck, String owner) {}

    private final int side;
    private final Card[] cards = new Card[16];
    private int[][] table;

    Generated(Size size) {
        super(size.of(2_000, 200));
        side = size.of(2, 24);
        Arrays.setAll(cards, i -> new Card(i & 1, i & 2, "owner" + (i & 4)));
    }

    @Override
    long step(int i) {
        Card card = cards[i & 15];
        table = new int[side][side];
        int same = card.equals(cards[i >> 4 & 15]) ? table.length : 0;
        return card.hashCode() + same + Suit.values()[i & 3].ordinal();
    }
}

/** A list of 2 or 100 objects, written and read back. */
final class Serialization extends Item {
    private record Entry(int number, String name) implements Serializable {}

    private static final class Node implements Serializable {
        private static final long serialVersionUID = 1;
        long weight;
        Entry entry;
    }

    private final ArrayList<Node> nodes = new ArrayList<>();

    Serialization(Size size) {
        super(size.of(10, 1));
        for (String word : Inputs.words(size.of(2, 100))) {
            Node node = new Node();
            node.entry = new Entry(nodes.size(), word);
            nodes.add(node);
        }
    }

    @Override
    long step(int i) throws IOException, ClassNotFoundException {
        nodes.get(0).weight = i;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(nodes);
        }
        Object copy = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        return bytes.size() + ((Node) ((List<?>) copy).get(0)).weight;
    }
}

/** A class defined, verified and initialized in a new loader. */
final class DefiningClasses extends Item {
    private final String name;
    private final byte[] file;

    DefiningClasses(Size size) throws IOException {
        super(2);
        name = size == Size.small ? "Bean" : "Harness";
        try (InputStream in = Item.class.getResourceAsStream(name + ".class")) {
            file = in.readAllBytes();
        }
    }

    @Override
    long step(int i) throws ClassNotFoundException {
        ClassLoader loader = new ClassLoader(Item.class.getClassLoader()) {
            {
                defineClass(name, file, 0, file.length);
            }
        };
        return Class.forName(name, true, loader).getName().length() + i;
    }
}

/** A stack trace and a StackWalker's walk, under 2 or 60 frames. */
final class StackWalks extends Item {
    private final int depth;

    StackWalks(Size size) {
        super(size.of(10, 2));
        depth = size.of(2, 60);
    }

    private static long walk(int depth) {
        if (depth > 0) {
            return walk(depth - 1) + 1;
        }
        return new Throwable().getStackTrace()[1].getLineNumber()
                + StackWalker.getInstance()
                        .walk(frames -> frames.filter(f -> f.getMethodName().equals("walk")).count());
    }

    @Override
    long step(int i) {
        return walk(depth) + i;
    }
}

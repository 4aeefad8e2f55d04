import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntSupplier;

/** Hot methods whose saved code is wrong once a later run differs. The argument names one. */
public class Recurring {
    static final int CALLS = 50;

    public static void main(String[] arguments) throws Throwable {
        Object result =
                switch (arguments[0]) {
                    case "inlined" -> sum(Recurring::inlined);
                    case "flag" -> sum(Recurring::flag);
                    case "object" -> sum(Recurring::object);
                    case "same" -> sum(Recurring::same);
                    case "handle" -> sum(Recurring::handle);
                    case "secret" -> sum(Recurring::secret);
                    case "subclass" -> subclass(arguments[1]);
                    case "lazy" -> lazy(Boolean.parseBoolean(arguments[1]));
                    case "loaders" -> loaders(arguments[1]);
                    default -> throw new IllegalArgumentException(arguments[0]);
                };
        System.out.println(result);
    }

    static long sum(IntSupplier call) {
        long sum = 0;
        for (int i = 0; i < CALLS; i++) sum += call.getAsInt();
        return sum / CALLS;
    }

    static class Leaf {
        static int number() {
            return 0x1234;
        }
    }

    static int inlined() {
        return Leaf.number();
    }

    static class Shape {
        int sides() {
            return 3;
        }
    }

    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    static class Settings {
        static final boolean FLAG = Boolean.getBoolean("flag");
        static final Shape SHAPE = FLAG ? new Square() : new Shape();
        static final Object FIRST = new Object(), SECOND = FLAG ? FIRST : new Object();
        static final MethodHandle HANDLE = find(FLAG ? "two" : "one");
        static final int NUMBER = Integer.getInteger("number", 0);
        static final Long BOX = Long.getLong("box", 0);
        static final String TEXT = System.getProperty("text", "-");
    }

    static int flag() {
        return Settings.FLAG ? 2 : 1;
    }

    static int object() {
        return Settings.SHAPE.sides();
    }

    static int same() {
        return Settings.FIRST == Settings.SECOND ? 2 : 1;
    }

    static int one() {
        return 1;
    }

    static int two() {
        return 2;
    }

    static MethodHandle find(String name) {
        try {
            return MethodHandles.lookup()
                    .findStatic(Recurring.class, name, MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int handle() {
        try {
            return (int) Settings.HANDLE.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static int sink;

    static int secret() {
        sink = Settings.BOX.intValue();
        sink += Settings.TEXT.hashCode();
        return Settings.NUMBER;
    }

    static int sidesOf(Shape shape) {
        return shape.sides();
    }

    static String subclass(String when) throws ReflectiveOperationException {
        Shape early = when.equals("early") ? square() : new Shape();
        long before = sum(() -> sidesOf(early));
        Shape late = when.equals("never") ? early : square();
        return before + " " + sum(() -> sidesOf(late));
    }

    static Shape square() throws ReflectiveOperationException {
        return (Shape) Class.forName("Recurring$Square").getDeclaredConstructor().newInstance();
    }

    static final StringBuilder events = new StringBuilder();

    static class Lazy {
        static int value = 7;

        static {
            events.append("initialized ");
        }
    }

    static int lazyValue(boolean wanted) {
        return wanted ? Lazy.value : 0;
    }

    static String lazy(boolean atOnce) {
        long before = sum(() -> lazyValue(atOnce));
        events.append(before).append(' ');
        return events.append(lazyValue(true)).toString();
    }

    /** Defines the classes with these names for itself. */
    static class Isolating extends ClassLoader {
        final String names;

        Isolating(ClassLoader parent, String names) {
            super(parent);
            this.names = names;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> found = findLoadedClass(name);
            if (found != null) return found;
            if (!name.matches("Recurring\\$(" + names + ")")) return super.loadClass(name, resolve);
            try (InputStream in = getSystemResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static class Counter {
        public static int count;
    }

    public static class Left implements IntSupplier {
        @Override
        public int getAsInt() {
            return ++Counter.count;
        }
    }

    /** Two loaders' copies of Left count together, or each with a Counter of its own. */
    static String loaders(String arrangement) throws ReflectiveOperationException {
        String names = arrangement.equals("shared") ? "Left" : "Left|Counter";
        StringBuilder counts = new StringBuilder();
        for (int i = 0; i < 2; i++) {
            Class<?> left =
                    new Isolating(Recurring.class.getClassLoader(), names).loadClass("Recurring$Left");
            IntSupplier counter = (IntSupplier) left.getConstructor().newInstance();
            sum(counter);
            counts.append(counter.getAsInt()).append(' ');
        }
        return counts.append(Counter.count).toString();
    }
}

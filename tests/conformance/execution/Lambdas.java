// A lambda is a hidden nestmate that converts, casts, initializes and fails as LambdaMetafactory has it.

import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.*;

public class Lambdas {
    interface Marker {}
    interface General<T> { T get(T value); }
    interface Particular { String get(String value); }
    interface Bridged extends General<String>, Particular {}
    interface Saved extends Runnable, Serializable {}
    interface ByteToDouble { double of(byte value); }
    interface CharSource { char get(); }
    interface Wide { String of(long a, double b, int c, float d, Object e); }

    interface WithDefault {
        int TRACE = trace("WithDefault initialized");
        void run();
        default void other() {}
    }

    interface WithoutDefault {
        int TRACE = trace("WithoutDefault initialized");
        void run();
    }

    interface Failing {
        int TRACE = 1 / trace("Failing initialized");
        void run();
        default void other() {}
    }

    interface Owner {
        private String secret() { return "secret"; }
        static String shared() { return "shared"; }
        default Supplier<String> reveal() { return this::secret; }
        default Supplier<String> capture() { return () -> secret() + "!"; }
    }

    static class Lazy {
        static { trace("Lazy initialized"); }
        static void work() {}
    }

    static class Base {
        static String inherited() { return "inherited"; }
        protected String name() { return "base"; }
    }

    static class Derived extends Base implements Owner {
        private Derived() {}
        @Override protected String name() { return "derived"; }
        Supplier<String> parent() { return super::name; }
    }

    static int trace(String text) {
        System.out.println("  " + text);
        return 0;
    }

    static <T> T same(T value) { return value; }
    static long asLong(long value) { return value; }
    static float asFloat(float value) { return value; }
    static double asDouble(double value) { return value; }
    static Runnable stateless() { return () -> {}; }
    static IntSupplier stateful(int value) { return () -> value; }

    static void describe(Object lambda) {
        Class<?> c = lambda.getClass();
        List<String> members = new ArrayList<>();
        for (Field f : c.getDeclaredFields()) members.add(f.getModifiers() + " " + f.getType() + " " + f.getName());
        for (Constructor<?> k : c.getDeclaredConstructors())
            members.add(k.getModifiers() + " " + Arrays.toString(k.getParameterTypes()));
        for (Method m : c.getDeclaredMethods())
            members.add(m.getModifiers() + " " + m.getReturnType() + " " + m.getName()
                    + Arrays.toString(m.getParameterTypes()));
        members.sort(null);
        print(c.getName().replaceAll("0x\\p{XDigit}{16}", "ADDRESS").replaceAll("\\d+", "N"), c.getModifiers(),
                c.isHidden(), c.getNestHost(), c.getSuperclass(), Arrays.toString(c.getInterfaces()), members,
                c.getClassLoader() == Lambdas.class.getClassLoader(), c.getCanonicalName(),
                c.getProtectionDomain() == Lambdas.class.getProtectionDomain());
    }

    static void attempt(String what, Callable<?> action) {
        try {
            print(what, action.call());
        } catch (Throwable t) {
            boolean linking = t instanceof Error;
            print(what, t.getClass(), linking ? t.getCause() : t.getMessage(),
                    linking ? "" : Arrays.toString(t.getStackTrace()));
        }
    }

    static void shapes() throws Exception {
        long big = 1L << 40;
        double half = 0.5;
        byte small = -3;
        int[] array = {7};
        Supplier<String> captures = () -> big + " " + half + " " + small + " " + array[0];
        Bridged bridged = value -> value + "?";
        for (Object lambda : new Object[] {stateless(), captures, bridged, (Runnable & Marker) () -> {},
                (Saved) () -> {}, new Derived().capture()})
            describe(lambda);
        print(captures.get(), ((Particular) bridged).get("a"), ((General<String>) bridged).get("b"));
        print(stateless() == stateless(), stateful(1) == stateful(1), stateful(1).getClass() == stateful(2).getClass());

        Constructor<?> constructor = stateful(1).getClass().getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        print(((IntSupplier) constructor.newInstance(42)).getAsInt());
    }

    static void kinds() {
        Derived derived = ((Supplier<Derived>) Derived::new).get();
        print(derived.reveal().get(), derived.capture().get(), derived.parent().get(),
                ((Supplier<String>) Owner::shared).get(), ((Supplier<String>) Derived::inherited).get(),
                ((Function<Base, String>) Base::name).apply(derived),
                ((ToIntFunction<List<?>>) List::size).applyAsInt(List.of(1, 2)),
                ((Function<CharSequence, String>) CharSequence::toString).apply("text"),
                ((Function<Owner, Class<?>>) Owner::getClass).apply(derived),
                ((IntFunction<int[]>) int[]::new).apply(3).length,
                ((Function<Object[], List<Object>>) Arrays::asList).apply(new Object[] {1, 2}),
                ((IntFunction<StringBuilder>) StringBuilder::new).apply(9).capacity(),
                ((Supplier<Object>) java.lang.invoke.MethodHandles::lookup).get().toString()
                        .replaceAll("\\$Lambda.*", ""));
    }

    static void conversions() {
        print(((ByteToDouble) Lambdas::asLong).of((byte) -5), ((ByteToDouble) Lambdas::same).of((byte) 6),
                ((LongToDoubleFunction) Lambdas::asFloat).applyAsDouble(Long.MAX_VALUE - 1),
                ((IntToDoubleFunction) Lambdas::asFloat).applyAsDouble(16777217),
                ((LongToDoubleFunction) Lambdas::asDouble).applyAsDouble(3),
                ((Function<Character, Long>) Lambdas::asLong).apply('a'),
                ((Function<Short, Object>) Lambdas::asDouble).apply((short) 2),
                ((Function<Float, Number>) Lambdas::asDouble).apply(0.1f),
                ((ToLongFunction<Character>) Character::valueOf).applyAsLong('b'),
                ((ToDoubleFunction<Integer>) Lambdas::same).applyAsDouble(4),
                ((Predicate<Boolean>) Lambdas::same).test(true),
                ((CharSource) List.of('c').iterator()::next).get(),
                ((IntFunction<Object>) Lambdas::same).apply(100) == Integer.valueOf(100),
                ((Wide) (a, b, c, d, e) -> a + " " + b + " " + c + " " + d + " " + e).of(1, 2, 3, 4, 5));
        ((LongConsumer) Lambdas::asLong).accept(1);
        ((Runnable) Object::new).run();
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void failures() {
        attempt("argument", () -> ((Function) (Function<String, Object>) Lambdas::same).apply(1));
        attempt("receiver", () -> ((Function<String, Integer>) String::length).apply(null));
        attempt("null box", () -> ((Function<Integer, Long>) Lambdas::asLong).apply(null));
        attempt("result", () -> ((IntSupplier) ((List<Integer>) (List) List.of("x")).iterator()::next).getAsInt());
        attempt("number", () -> ((IntSupplier) ((List<Integer>) (List) List.of(2.5)).iterator()::next).getAsInt());
        attempt("thrown", () -> ((IntBinaryOperator) (a, b) -> a / b).applyAsInt(1, 0));
    }

    static void initialization() {
        WithoutDefault without = () -> {};
        WithDefault with = () -> {};
        Runnable lazy = Lazy::work;
        trace("linked");
        lazy.run();
        for (int i = 0; i < 2; i++) {
            try {
                Failing failing = () -> {};
            } catch (Throwable t) {
                print(t.getClass(), t.getCause().getClass());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        shapes();
        kinds();
        conversions();
        failures();
        initialization();
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += stateful(i).getAsInt();
        print(sum);
    }

    static void print(Object... values) {
        System.out.println(Arrays.toString(values));
    }
}

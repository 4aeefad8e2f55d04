// The equals, hashCode and toString of a record give the library's values, asking components in its order.

import java.util.Arrays;

public class RecordMethods {
    record Empty() {}
    record One(Object only) {}
    record Three(Object a, Object b, Object c) {}
    record Primitives(boolean z, byte b, short s, char c, int i, long j, float f, double d) {}
    record Größe<T>(T λ, String text) {}
    record Long(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, String l) {}

    /** Prints when, and through which frames, it is asked. */
    static class Noisy {
        final String text;

        Noisy(String text) { this.text = text; }

        void note() {
            print(text, Arrays.toString(new Throwable().getStackTrace()));
        }

        @Override public boolean equals(Object other) { note(); return other instanceof Noisy n && n.text == text; }
        @Override public int hashCode() { note(); return String.valueOf(text).length(); }
        @Override public String toString() { note(); return text; }
    }

    static Primitives varied(int which) {
        return new Primitives(which == 0, (byte) (which == 1 ? -1 : 1), (short) (which == 2 ? -2 : 2),
                which == 3 ? '\u4e16' : 'c', which == 4 ? -4 : 4, which == 5 ? 1L << 32 : 0,
                which == 6 ? -0f : which == 8 ? Float.NaN : 0f, which == 7 ? -0.0 : which == 9 ? Double.NaN : 0.0);
    }

    static void show(Object record, Object other) {
        print(record.toString(), record.hashCode(), record.equals(record), record.equals(other), record.equals(null),
                record.equals("other"));
    }

    public static void main(String[] args) {
        record Local(int x) {}
        show(new Empty(), new Empty());
        print(new Empty().toString() == new Empty().toString());
        show(new Local(1), new Local(2));
        show(new One(null), new One(null));
        show(new One(new Noisy(null)), new One(new Noisy(null)));
        show(new Three(new Noisy("a"), new Noisy("bb"), new Noisy("ccc")),
                new Three(new Noisy("a"), new Noisy("x"), new Noisy("ccc")));
        show(new Größe<>(new Local(3), "%s\1"), new Größe<>(new Local(3), "%s\1"));
        show(new Long(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11, null), null);
        for (int which = 0; which < 10; which++) {
            show(varied(which), varied(-1));
            print(varied(which).equals(varied(which)));
        }
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            Primitives record = varied(i % 11);
            sum += record.hashCode() + (record.equals(varied(i % 7)) ? 1 : 0) + new Local(i).toString().length();
        }
        print(sum);
    }

    static void print(Object... values) {
        System.out.println(Arrays.toString(values));
    }
}

import java.lang.reflect.Field;

/** Field.get as serializers use it: on a constant, and on several fields held in an array. */
final class FieldGet implements Kernel {
    static final class Point {
        int x;
        long y;
        Double weight;
    }

    private static final Field X = find("x");
    private final Field[] fields = {find("x"), find("y"), find("weight")};

    private static Field find(String name) {
        try {
            return Point.class.getDeclaredField(name);
        } catch (NoSuchFieldException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public long round(int seed) {
        Point point = new Point();
        point.weight = seed / 2.0;
        long sum = 0;
        try {
            for (int i = 0; i < 10_000; i++) {
                point.x = i + seed;
                point.y = sum;
                sum += (int) X.get(point);
                sum ^= ((Number) fields[i % fields.length].get(point)).longValue() >> 3;
            }
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
        return sum;
    }
}

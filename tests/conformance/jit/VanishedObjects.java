// Objects, boxes and locks that hot code has no need of are all there when it takes a new path.

public class VanishedObjects {
    static final int WARM = 300_000;
    static Object kept;

    static final class Point {
        int x;
        long y;

        Point(int x, long y) {
            this.x = x;
            this.y = y;
        }

        Point plus(int by) {
            return new Point(x + by, y * 3 + x);
        }

        synchronized void move(int by) {
            x += by;
        }

        synchronized String moveTwice(Point other, boolean rare) {
            move(1);
            synchronized (other) {
                synchronized (this) {
                    if (rare) {
                        return "held " + Thread.holdsLock(this) + " " + Thread.holdsLock(other);
                    }
                    move(2);
                }
            }
            return null;
        }

        @Override
        public String toString() {
            return x + "," + y;
        }
    }

    static Object chosen(int n, boolean rare) {
        Point point = (n & 1) == 0 ? new Point(n, 1) : new Point(-n, 2);
        point.x += 5;
        return rare ? point : point.x == 0 ? "zero" : null;
    }

    static Object carried(int n, boolean rare) {
        Point point = new Point(n, 0);
        for (int i = 0; i < 6; i++) {
            if ((n + i) % 3 != 0) {
                point = point.plus(i);
            }
            if (rare && i == 4) {
                return point;
            }
        }
        return point.y == -1 ? "never" : null;
    }

    /** A merge must not split one object in two. */
    static Object aliased(int n, boolean rare) {
        Point first = new Point(n, 0);
        Point either = (n & 1) == 0 ? first : new Point(1, 1);
        either.x += 7;
        return rare ? (first == either) + " " + first + " " + either : null;
    }

    static Object twins(int n, boolean rare) {
        Point left = new Point(n, 0);
        Point right = new Point(0, n);
        for (int i = 0; i < (n & 3); i++) {
            right.x++;
            left = right = left.plus(right.x);
        }
        return rare ? (left == right) + " " + left + " " + right : null;
    }

    static Object boxed(int n, boolean rare) {
        int value = n % 600 - 300;
        Integer number = value;
        Long wide = value + 1L;
        Short narrow = (short) ~value;
        Character letter = (char) value;
        if (rare) {
            return number + " " + (number == Integer.valueOf(value))
                    + " " + wide + " " + (wide == Long.valueOf(value + 1L))
                    + " " + narrow + " " + (narrow == Short.valueOf((short) ~value))
                    + " " + (int) letter + " " + (letter == Character.valueOf((char) value));
        }
        return number + wide + narrow + letter == 9999 ? "never" : null;
    }

    static Object nested(int n, boolean rare) {
        Point point = (Point) kept;
        return point.moveTwice(new Point(n, 0), rare);
    }

    interface Case {
        Object run(int n, boolean rare);
    }

    static void check(String name, Case test, int... rareArguments) {
        for (int rareArgument : rareArguments) {
            for (int n = 0; n < WARM; n++) {
                test.run(n, false);
            }
            System.out.println(name + " " + test.run(rareArgument, true));
        }
    }

    public static void main(String[] args) {
        kept = new Point(0, 0);
        check("chosen", VanishedObjects::chosen, 8, 9);
        check("carried", VanishedObjects::carried, 7, 8);
        check("aliased", VanishedObjects::aliased, 4, 5);
        check("twins", VanishedObjects::twins, 6, 4);
        check("boxed", VanishedObjects::boxed, 427, 171);
        check("nested", VanishedObjects::nested, 1, 2);
        System.out.println(kept + " " + Thread.holdsLock(kept));
    }
}

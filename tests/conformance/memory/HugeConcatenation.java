// flags: -Xmx256m
// A concatenation whose result would be too long throws OutOfMemoryError before it allocates.

public class HugeConcatenation {
    static String join(String s, char last) {
        return s + s + s + s + s + s + s + s + s + s + s + s + s + s + s + s + last + ".";
    }

    static String joinTwice(String s) {
        return s + s + s + s + s + s + s + s + s + s + s + s + s + s + s + s
                + s + s + s + s + s + s + s + s + s + s + s + s + s + s + s + s;
    }

    public static void main(String[] args) {
        String part = "x".repeat(1 << 26);
        for (Runnable attempt : new Runnable[] {() -> join(part, '\u4e16'), () -> joinTwice(part)}) {
            try {
                attempt.run();
                System.out.println("joined");
            } catch (OutOfMemoryError e) {
                System.out.println(e.getMessage());
            }
        }
    }
}

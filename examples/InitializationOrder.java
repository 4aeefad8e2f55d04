/** A class is initialized at its first active use: after its superclass, and from top to bottom. */
public class InitializationOrder {
    static class Parent {
        static {
            System.out.println("Parent");
        }
    }

    static class Child extends Parent {
        static final Child FIRST = new Child();
        static int limit = 10;

        final int seen = limit;
    }

    public static void main(String[] args) {
        System.out.println("main");
        System.out.println(Child.FIRST.seen + " " + new Child().seen);
    }
}

/** Four ways to name a class without initializing it. */
public class PassiveReferences {
    static class Parent {
        static int inherited = 1;
    }

    static class Child extends Parent {
        static final int CONSTANT = 2;

        static {
            System.out.println("never printed");
        }
    }

    public static void main(String[] args) {
        System.out.println(Child.inherited);
        System.out.println(Child.CONSTANT);
        System.out.println(new Child[3].length);
        System.out.println(Child.class.getName());
    }
}

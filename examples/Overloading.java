/** The compiler chooses among overloads, by static types. The VM chooses among overrides. */
public class Overloading {
    static class Animal {
        String meet(Animal other) {
            return "an animal meets an animal";
        }

        String meet(Dog other) {
            return "an animal meets a dog";
        }
    }

    static class Dog extends Animal {
        @Override
        String meet(Animal other) {
            return "a dog meets an animal";
        }
    }

    static String introduce() {
        Animal rex = new Dog();
        return rex.meet(rex);
    }

    public static void main(String[] args) {
        System.out.println(introduce());
    }
}

// A hidden class is not the class of its former name that its own descriptors mention.
import java.io.InputStream;
import java.lang.invoke.MethodHandles;

public class HiddenSelf {
    static class Leaks {
        static void take(Leaks other) {}

        void give() {
            take(this);
        }
    }

    static class Keeps {
        int value;

        int twice() {
            return value + new Keeps().value;
        }
    }

    public static void main(String[] args) throws Exception {
        new Leaks().give();
        for (String name : new String[] {"Keeps", "Leaks"}) {
            try (InputStream in = HiddenSelf.class.getResourceAsStream("HiddenSelf$" + name + ".class")) {
                MethodHandles.lookup().defineHiddenClass(in.readAllBytes(), true);
                System.out.println(name + " is defined");
            } catch (LinkageError e) {
                System.out.println(name + ": " + e.getClass());
            }
        }
    }
}

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A program to trace: it initializes, dispatches, and leaks one of two loaders. */
public class Traced {
    static final List<Object> LEAK = new ArrayList<>();

    interface Shape {
        long area();
    }

    static class Base {
        static final Object MADE = new Object();
    }

    static class Square extends Base implements Shape {
        static int side = 3;

        @Override
        public long area() {
            return (long) side * side;
        }
    }

    static long total(String label) {
        Shape shape = new Square();
        long sum = 40;
        try {
            sum += shape.area() / (label.length() - 9);
        } catch (ArithmeticException e) {
            sum += 2;
        }
        return sum;
    }

    static int spin() {
        int count = 0;
        while (count < 1_000_000) {
            count++;
        }
        return count;
    }

    static Class<?> load(String name) throws Exception {
        URL[] path = {Path.of("plugins").toUri().toURL()};
        try (var loader = new URLClassLoader(name, path, ClassLoader.getPlatformClassLoader())) {
            return loader.loadClass("Probe");
        }
    }

    public static void main(String[] args) throws Exception {
        LEAK.add(load("</script><b>leaked"));
        load("dropped");
        System.gc();
        System.out.println(total("</script>") + " " + spin());
        System.exit(3);
    }
}

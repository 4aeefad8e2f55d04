import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Takes ever more of the kinds of memory that the arguments name, and reports what stopped it. */
public class Hoard {
    record Link(Link next) {}

    static class Definer extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }
    }

    static List<Object> held = new ArrayList<>();
    static byte[] classFile;
    static Object garbage;

    static Object take(String kind) {
        return switch (kind) {
            case "links" -> {
                Link chain = null;
                for (int i = 0; i < 1000; i++) {
                    chain = new Link(chain);
                }
                yield chain;
            }
            case "arrays" -> new byte[1 << 20];
            case "direct" -> ByteBuffer.allocateDirect(1 << 18);
            case "classes" -> new Definer().define(classFile);
            default -> throw new IllegalArgumentException(kind);
        };
    }

    static long megabytes(String label) throws Exception {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.split(label + ":\\s*")[1].split(" ")[0]) >> 10;
    }

    static void printPeak() throws Exception {
        System.out.println(megabytes("VmHWM") - megabytes("RssFile"));
    }

    /** Prints the error and the peak of resident memory. */
    static void exhaust(String[] kinds) throws Exception {
        try {
            for (;;) {
                for (String kind : kinds) {
                    held.add(take(kind));
                }
            }
        } catch (OutOfMemoryError e) {
            held = null;
            System.out.println(e.getMessage());
        }
        for (String kind : kinds) {
            take(kind);
        }
        printPeak();
    }

    /** Gives the collector as many references to follow at once as the heap can hold. */
    static void tangle(int megabytes) throws Exception {
        Object[] table = new Object[megabytes << 18];
        Arrays.fill(table, new Object());
        makeGarbage();

        table = null;
        Object[][] rows = new Object[megabytes << 12][60];
        System.gc();
        Object young = new Object();
        for (Object[] row : rows) {
            Arrays.fill(row, young);
        }
        makeGarbage();

        Random random = new Random(1);
        for (Object[] row : rows) {
            Arrays.setAll(row, i -> rows[random.nextInt(rows.length)]);
        }
        garbage = rows[0];
        Arrays.fill(rows, null);
        System.gc();
        printPeak();
    }

    static void makeGarbage() {
        for (int i = 0; i < 2000; i++) {
            garbage = take("links");
        }
    }

    /** Ends only once the memory is back with the system. */
    static void dropAfterPeak(boolean idles) throws Exception {
        while (held.size() < 300) {
            held.add(take("arrays"));
        }
        System.gc();
        held = null;
        while (megabytes("RssAnon") > 100) {
            for (int i = 0; i < 100 && !idles; i++) {
                garbage = take("links");
            }
            LockSupport.parkNanos(idles ? 500_000_000 : 5_000_000);
        }
        System.out.println("given back");
    }

    /** Likewise, for a program that keeps nothing but has used all of a big eden. */
    static void idleAfterBurst() throws Exception {
        for (int i = 0; i < 10; i++) {
            makeGarbage();
        }
        while (megabytes("RssAnon") > 100) {
            LockSupport.parkNanos(500_000_000);
        }
        System.out.println("given back");
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = Hoard.class.getResourceAsStream("Hoard.class")) {
            classFile = in.readAllBytes();
        }
        switch (args[0]) {
            case "exhaust" -> exhaust(args[1].split(","));
            case "tangle" -> tangle(Integer.parseInt(args[1]));
            case "burst" -> idleAfterBurst();
            case "peak" -> dropAfterPeak(args[1].equals("idle"));
            default -> {
                for (int i = 0; i < 10_000; i++) {
                    garbage = take(args[1]);
                }
                System.out.println("discarded");
            }
        }
    }
}

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;

/** Shows the effects of flags. */
public class Flagged {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "trace" -> System.out.println(traceAt(3000).length);
            case "boxes" -> System.out.println(sharedBoxes());
            case "files" -> Files.readAllLines(Path.of("/proc/self/limits")).stream()
                    .filter(line -> line.contains("open files")).forEach(System.out::println);
            case "collect" -> {
                for (int i = 0; i < 12; i++) {
                    System.gc();
                }
            }
            case "exhaust" -> {
                exhaust();
                exhaust();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static StackTraceElement[] traceAt(int depth) {
        return depth == 0 ? new Error().getStackTrace() : traceAt(depth - 1);
    }

    /** Long enough to be compiled. */
    private static int sharedBoxes() {
        int shared = 0;
        for (int i = 0; i < 1_000_000; i++) {
            Object a = i % 1000;
            Object b = i % 1000;
            shared += a == b ? 1 : 0;
        }
        return shared;
    }

    private static void exhaust() {
        var kept = new ArrayList<long[]>();
        try {
            while (true) {
                kept.add(new long[100_000]);
            }
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println("survived");
        }
    }
}

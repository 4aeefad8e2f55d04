import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.TreeMap;

/** Work for the compiler, chosen by the argument. */
public class Hot {
    private static final int[] NUMBERS = {1, 2};

    public static void main(String[] args) {
        System.out.println(args[0].equals("varied") ? varied() : bytesPerIgnoredException());
    }

    private static long varied() {
        TreeMap<String, BigDecimal> totals = new TreeMap<>();
        for (int i = 0; i < 150; i++) {
            String day = String.format("%tF", LocalDate.ofEpochDay(i % 50)).replaceAll("-0?", "/");
            totals.merge(day, new BigDecimal(i + ".25"), BigDecimal::add);
        }
        return totals.toString().hashCode();
    }

    private static int numberOrZero(int index) {
        try {
            return NUMBERS[index];
        } catch (IndexOutOfBoundsException e) {
            return 0;
        }
    }

    private static long bytesPerIgnoredException() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int count = 1_000_000;
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < count; i++) {
            numberOrZero(i);
        }
        return (threads.getCurrentThreadAllocatedBytes() - before) / count;
    }
}

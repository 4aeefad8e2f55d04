// flags: -XX:MaxMetaspaceSize=48m
// The Metaspace pool reports the limit that was set.
import java.lang.management.ManagementFactory;

public class MetaspaceBean {
    public static void main(String[] args) {
        ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals("Metaspace"))
                .forEach(pool -> System.out.println(pool.getUsage().getMax() + " " + pool.getPeakUsage().getMax()));
    }
}

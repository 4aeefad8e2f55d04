// flags: -Xmx128m
// Collectors describe and announce their runs, and pools announce a crossed threshold.
import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class MemoryNotifications {
    static final int MB = 1 << 20;
    static final BlockingQueue<Notification> RECEIVED = new LinkedBlockingQueue<>();
    static byte[] ballast;

    static void listenTo(Object bean) {
        ((NotificationEmitter) bean).addNotificationListener((n, handback) -> RECEIVED.add(n), null, null);
    }

    static CompositeData await(String type) throws InterruptedException {
        for (; ; ) {
            Notification notification = RECEIVED.take();
            if (notification.getType().equals(type)) {
                return (CompositeData) notification.getUserData();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        System.gc();
        var collectors = ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class);
        System.out.println("described " + collectors.stream().anyMatch(c -> c.getLastGcInfo() != null));
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(p -> p.getType() == MemoryType.HEAP && p.isUsageThresholdSupported())
                .findFirst()
                .orElseThrow();

        collectors.forEach(MemoryNotifications::listenTo);
        System.gc();
        GarbageCollectionNotificationInfo run;
        do {
            run = GarbageCollectionNotificationInfo.from(await("com.sun.management.gc.notification"));
        } while (!run.getGcAction().equals("end of major GC"));
        GcInfo info = run.getGcInfo();
        System.out.println(run.getGcCause() + " " + (info.getId() > 1) + " " + (info.getDuration() >= 0) + " "
                + (info.getMemoryUsageAfterGc().get(old.getName()).getUsed() > 0));

        listenTo(ManagementFactory.getMemoryMXBean());
        long threshold = old.getUsage().getUsed() + 8 * MB;
        old.setUsageThreshold(threshold);
        ballast = new byte[20 * MB];
        System.gc();
        var crossed = MemoryNotificationInfo.from(await(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED));
        System.out.println("usage " + crossed.getCount() + " " + crossed.getPoolName().equals(old.getName()));

        old.setCollectionUsageThreshold(threshold);
        System.gc();
        crossed = MemoryNotificationInfo.from(await(MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED));
        System.out.println("after collection " + (crossed.getUsage().getUsed() >= threshold));
        var compiler = ManagementFactory.getCompilationMXBean();
        boolean interprets = System.getProperty("java.vm.info").contains("interpreted");
        System.out.println("compiling " + (interprets ? compiler == null : compiler.getTotalCompilationTime() >= 0));
    }
}

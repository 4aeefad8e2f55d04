// release: 21
// The thread bean shows a carrier as waiting for the virtual thread that it runs.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;

public class CarrierBean {
    public static void main(String[] args) throws Exception {
        Thread.ofVirtual().start(() -> {
            long own = Thread.currentThread().threadId();
            for (ThreadInfo info : ManagementFactory.getThreadMXBean().dumpAllThreads(false, false)) {
                if (info.getLockOwnerId() == own) {
                    System.out.println(info.getThreadState() + " " + info.getLockInfo().getClassName());
                }
            }
        }).join();
        System.out.println("done");
    }
}

import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** Ledger SERVER N: adds N numbered entries, then prints how many there are, and their sum. */
public class Ledger {
    public static void main(String[] args) throws Exception {
        var connected = new CountDownLatch(1);
        var keeper = new ZooKeeper(args[0], 40_000, event -> connected.countDown());
        connected.await();
        for (int i = 1; i <= Integer.parseInt(args[1]); i++) {
            keeper.create("/entry", String.valueOf(i).getBytes(StandardCharsets.UTF_8),
                    ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_SEQUENTIAL);
        }
        int count = 0;
        int sum = 0;
        for (String name : keeper.getChildren("/", false)) {
            if (name.startsWith("entry")) {
                byte[] data = keeper.getData("/" + name, false, null);
                sum += Integer.parseInt(new String(data, StandardCharsets.UTF_8));
                count++;
            }
        }
        keeper.close();
        System.out.println(count + " entries, sum " + sum);
    }
}

// The DiagnosticCommand bean runs commands with and without arguments, and refuses unknown ones.
import java.lang.management.ManagementFactory;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.ReflectionException;

public class CommandBean {
    static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

    static String run(String operation, String... words) throws Exception {
        ObjectName bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        if (words == null) {
            return (String) SERVER.invoke(bean, operation, null, null);
        }
        String[] signature = {String[].class.getName()};
        return (String) SERVER.invoke(bean, operation, new Object[] {words}, signature);
    }

    public static void main(String[] args) throws Exception {
        String[] none = null;
        System.setProperty("colour", "green");
        System.out.println(run("vmSystemProperties", none).contains("colour=green"));
        System.out.println(run("threadPrint", "-l").contains("CommandBean.main"));
        System.out.println(run("gcClassHistogram").contains("java.lang.String"));
        System.out.println(run("help").contains("GC.run"));
        System.out.println(run("gcRun", none).isEmpty());
        try {
            run("gcWalk", none);
        } catch (ReflectionException e) {
            System.out.println("no such operation");
        }
    }
}

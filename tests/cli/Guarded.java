import java.security.Permission;
import java.util.zip.Deflater;

/** Prints whether its security manager was asked about a class that only some runs use. */
public class Guarded {
    private static volatile boolean asked;

    private static int count(boolean usesClass, Object object) {
        return usesClass && object instanceof Deflater ? 1 : 0;
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) throws ClassNotFoundException {
        Class.forName("java.util.zip.Deflater");
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(Permission permission) {}

            @Override
            public void checkPackageAccess(String name) {
                asked |= name.equals("java.util.zip");
            }
        });
        int sum = 0;
        for (int i = 0; i < 100_000; i++) {
            sum += count(args.length > 0, args);
        }
        System.out.println(sum + " " + asked);
    }
}

// only: 17
// flags: -Djava.security.manager=allow
// A security manager is asked before code links to, extends or names a class of a restricted package.
import java.security.Permission;

@SuppressWarnings("removal")
public class RestrictedPackages {
    static class Task extends java.util.concurrent.atomic.AtomicLong {}

    static class Sum implements java.util.zip.Checksum {
        public void update(int b) {}

        public void update(byte[] b, int offset, int length) {}

        public long getValue() {
            return 0;
        }

        public void reset() {}
    }

    interface Action {
        Object run() throws Exception;
    }

    static void show(String what, Action action) {
        try {
            action.run();
            System.out.println(what + ": allowed");
        } catch (Exception e) {
            System.out.println(what + ": " + e);
        }
    }

    public static void main(String[] args) throws Exception {
        show("before", () -> new java.util.zip.Adler32());
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(Permission permission) {}

            @Override
            public void checkPackageAccess(String name) {
                if (name.equals("java.util.zip") || name.endsWith(".atomic")) {
                    throw new SecurityException(name);
                }
            }
        });
        show("new", () -> new java.util.zip.CRC32());
        show("array", () -> java.util.zip.Deflater[].class);
        show("by name", () -> Class.forName("java.util.zip.CRC32C"));
        show("superclass", () -> new Task());
        show("interface", () -> new Sum());
        show("elsewhere", () -> new java.util.BitSet());
    }
}

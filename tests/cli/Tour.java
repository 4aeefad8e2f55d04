import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.zip.CRC32;

/** Prints what can be seen of loading the classes of package p, which test_saved_classes makes. */
public class Tour {
    private static final class Telling extends URLClassLoader {
        Telling(String path) throws Exception {
            super(new URL[] {Path.of(path).toUri().toURL()}, null);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            System.out.println("asked for " + name);
            return super.loadClass(name, resolve);
        }
    }

    public static void main(String[] args) throws Exception {
        boolean isCustom = args.length > 0 && args[0].equals("custom");
        ClassLoader loader = isCustom ? new Telling(args[1]) : Tour.class.getClassLoader();
        if (args.length > 0 && args[0].equals("relink")) {
            loader.getResource("absent"); // Opens every jar.
            Files.delete(Path.of(args[1]));
            Files.createSymbolicLink(Path.of(args[1]), Path.of(args[2]));
        }
        try {
            for (Class<?> cls : (Class<?>[]) loader.loadClass("p.All").getMethod("run").invoke(null)) {
                describe(cls);
            }
        } catch (LinkageError | ReflectiveOperationException e) {
            Throwable cause = e instanceof LinkageError ? e : e.getCause();
            System.out.println(cause.getClass().getName());
        }
    }

    private static void describe(Class<?> cls) throws Exception {
        CodeSource source = cls.getProtectionDomain().getCodeSource();
        CRC32 sum = new CRC32();
        try (InputStream in = cls.getResourceAsStream(cls.getSimpleName() + ".class")) {
            sum.update(in.read());
            sum.update(in.readNBytes(100));
            sum.update(in.available());
            sum.update(in.readAllBytes());
        }
        Object[] facts = {
            cls.getName(), source.getLocation(), cls.getSigners() != null,
            cls.getPackage().getImplementationVersion(), sum.getValue(),
        };
        System.out.println(Arrays.toString(facts));
    }
}

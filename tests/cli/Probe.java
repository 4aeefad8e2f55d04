import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reports what the command-line tests ask about the VM that runs it. */
public class Probe {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "arguments" -> System.out.println(String.join("|", args));
            case "property" -> System.out.println(System.getProperty(args[1]));
            case "jdk" -> System.out.println(
                    Path.of(System.getProperty("java.home"), "release").toRealPath().getParent());
            case "maps" -> System.out.print(Files.readString(Path.of("/proc/self/maps")));
            case "unzip" -> listArchive(Path.of(args[1]));
            case "exit" -> System.exit(Integer.parseInt(args[1]));
            case "fault" -> writeToAddressZero();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void listArchive(Path path) throws IOException {
        try (var archive = FileSystems.newFileSystem(path);
                var entries = Files.list(archive.getPath(""))) {
            System.out.println(String.join(" ", entries.map(Path::toString).sorted().toList()));
        }
    }

    private static void writeToAddressZero() throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe.getMethod("putLong", long.class, long.class).invoke(instance.get(null), 0L, 0L);
    }
}

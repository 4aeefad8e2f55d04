import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.DecimalFormatSymbols;
import java.text.spi.DecimalFormatSymbolsProvider;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.zip.CRC32;

/** Reports what a boot snapshot might have kept from the run that made it. */
public class Surroundings {
    static {
        System.out.println("initialized");
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "all" -> all();
            case "chance" -> chance();
            case "internals" -> internals();
            case "late" -> late();
            case "libraries" -> libraries();
            case "numbers" -> numbers(args.length > 1 ? args[1] : null);
            case "text" -> System.out.println("\u00e9");
            case "wait" -> await();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void all() {
        System.out.println(System.getProperties());
        System.out.println(new TreeMap<>(System.getenv()));
        System.out.println(TimeZone.getDefault().getID());
        System.out.println(Locale.getDefault() + " " + Locale.getDefault(Locale.Category.FORMAT));
        System.out.println(Charset.defaultCharset() + " \u00e9 " + String.format("%,.1f", 1234.5));
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("a").toAbsolutePath());
        System.out.println(Files.exists(Path.of("Probe.class")));
        System.out.println(ClassLoader.getSystemResource("Surroundings.class"));
        System.out.println(ClassLoader.getSystemResource("Greeting.class"));
        System.out.println(Runtime.getRuntime().availableProcessors());
        System.out.println(Runtime.getRuntime().maxMemory());
        System.out.println(Integer.valueOf(500) == Integer.valueOf(500));
        System.out.println(Surroundings.class.desiredAssertionStatus());
        System.out.println(ModuleLayer.boot().modules().size());
        Module base = Object.class.getModule();
        System.out.println(base.isOpen("java.lang", Surroundings.class.getModule()));
        System.out.println(base.isExported("sun.nio.ch", Surroundings.class.getModule()));
        Thread main = Thread.currentThread();
        System.out.println(main + " " + new Thread() + " " + main.getThreadGroup().activeCount());
        System.out.println(main.getContextClassLoader() == Surroundings.class.getClassLoader());
        try {
            System.out.println(ByteBuffer.allocateDirect(2 << 20).capacity());
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
        try {
            System.loadLibrary("absent");
        } catch (UnsatisfiedLinkError e) {
            System.out.println(e.getMessage());
        }
    }

    private static void chance() {
        System.out.println(Set.of(1, 2, 3, 4, 5, 6, 7, 8));
        System.out.println(new Object().hashCode());
        System.out.println(new Random().nextLong());
        System.out.println(Math.random());
    }

    /** Needs java.io and java.util.concurrent opened. */
    private static void internals() throws ReflectiveOperationException {
        System.out.println(read(ConcurrentHashMap.class, "NCPU", null));
        System.out.println(read(FileDescriptor.class, "append", FileDescriptor.out));
    }

    private static Object read(Class<?> owner, String name, Object object)
            throws ReflectiveOperationException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(object);
    }

    private static void late() {
        System.setProperty("user.timezone", "Asia/Tokyo");
        System.out.println(TimeZone.getDefault().getID());
        System.setProperty("java.util.Arrays.useLegacyMergeSort", "true");
        Arrays.sort(new Integer[] {1, 2}, (a, b) -> {
            System.out.println(Arrays.toString(new Throwable().getStackTrace()).contains("legacy"));
            return 0;
        });
    }

    public static class Symbols extends DecimalFormatSymbolsProvider {
        @Override
        public Locale[] getAvailableLocales() {
            return new Locale[] {Locale.US};
        }

        @Override
        public DecimalFormatSymbols getInstance(Locale locale) {
            DecimalFormatSymbols symbols = new DecimalFormatSymbols(Locale.ROOT);
            symbols.setDecimalSeparator('_');
            return symbols;
        }
    }

    private static void numbers(String providers) {
        if (providers != null) {
            System.setProperty("java.locale.providers", providers);
        }
        System.out.println(DecimalFormatSymbols.getInstance(Locale.US).getDecimalSeparator());
        System.out.println(String.format(Locale.GERMANY, "%.1f", 2.5));
        System.out.println(Object.class.getResourceAsStream("Object.class") != null);
    }

    /** Many threads are the first to need libnio and libzip. */
    private static void libraries() throws InterruptedException {
        CyclicBarrier start = new CyclicBarrier(8);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < start.getParties(); i++) {
            threads.add(new Thread(() -> {
                try {
                    start.await();
                    CRC32 checksum = new CRC32();
                    checksum.update(1);
                    System.out.println(Files.isDirectory(Path.of(".")) + " " + checksum.getValue());
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void await() throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        new FileOutputStream(FileDescriptor.out).write("ready\n".getBytes());
        System.in.read();
    }
}

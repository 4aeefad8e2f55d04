import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntUnaryOperator;

/** The Java side of natives.c, and faults that HotSpot does not survive. */
public class Natives {
    private static final int PAGE = 4096;
    private static final VarHandle INTS =
            MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private static volatile boolean finished;

    private static native int recurse(int depth);

    private static native byte checked(int value);

    private static native long utfLengthIfVirtual(Thread thread, String text);

    private static native int lengthOfUnconstructed(Class<String> stringClass);

    private static native void store(Object[] array, Object value);

    private static native void greet(Class<?> greeter);

    private static native void registerAll(Class<?> owner, int count);

    private synchronized native double mix(
            byte a, long b, int[] c, float d, char e, double f, String g, long h, boolean i);

    public static void main(String[] args) throws Exception {
        System.load(Path.of("libnatives.so").toAbsolutePath().toString());
        switch (args[0]) {
            case "overflow" -> recurse(0);
            case "hot" -> callWhileCollecting();
            case "atomics" -> updateTruncatedFile();
            case "newest" -> useNewestFunctions();
            case "corners" -> visitCorners();
            case "rebind" -> bindShortLivedClasses();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    /** More methods in all than can be bound at one time in permanent classes. */
    private static void bindShortLivedClasses() throws Exception {
        byte[] bytes = Files.readAllBytes(Path.of("Many.class"));
        Class<?> many = null;
        for (int i = 0; i < 1100; i++) {
            many = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            registerAll(many, 1000);
        }
        System.out.println(many.getDeclaredMethod("n999").invoke(null));
    }

    /** Its initializer waits for another thread that calls it from C. */
    private static class Greeter {
        static {
            Natives.greet(Greeter.class);
            greetFromAnotherThread();
        }

        static void greet() {
            System.out.println("greeted");
        }
    }

    private static void greetFromAnotherThread() {
        CompletableFuture.runAsync(() -> greet(Greeter.class)).join();
    }

    private static void visitCorners() {
        System.out.println(lengthOfUnconstructed(String.class));
        Greeter.greet();
        try {
            store(new int[2][], "text");
        } catch (ArrayStoreException e) {
            System.out.println(e.getMessage());
        }
    }

    private static void useNewestFunctions() throws ReflectiveOperationException {
        Runnable nothing = () -> {};
        var start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        for (Thread thread : new Thread[] {null, new Thread(), (Thread) start.invoke(null, nothing)}) {
            System.out.print(utfLengthIfVirtual(thread, "a\0\u20ac") + ";");
        }
        System.out.println();
    }

    private static void callWhileCollecting() throws InterruptedException {
        Thread collector = new Thread(Natives::allocateUntilFinished);
        collector.start();
        Natives receiver = new Natives();
        double sum = 0;
        for (int i = 0; i < 60_000; i++) {
            String text = i % 3 == 0 ? null : Integer.toString(i);
            sum += receiver.mix((byte) i, -i, new int[] {i}, 0.5f, 'x', i, text, 7, i % 2 == 0);
            try {
                sum += checked(i);
            } catch (IllegalStateException e) {
                sum += e.getStackTrace()[0].isNativeMethod() ? 1000 : 0;
            }
        }
        finished = true;
        collector.join();
        System.out.println(sum);
    }

    private static void allocateUntilFinished() {
        Object[] kept = new Object[16];
        for (int i = 0; !finished; i++) {
            kept[i & 15] = new byte[100_000];
        }
    }

    private static void updateTruncatedFile() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile("mapped", "rw")) {
            ByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 2 * PAGE);
            file.setLength(PAGE);
            int added = countUntilFault(at -> (int) INTS.getAndAdd(buffer, at, 1));
            int exchanged = countUntilFault(at -> (int) INTS.getAndSet(buffer, at, 2));
            int compared = countUntilFault(at -> (int) INTS.compareAndExchange(buffer, at, 2, 3));
            System.out.println(added + " " + exchanged + " " + compared);
        }
    }

    /** Only the last of many updates lies beyond the first page. */
    private static int countUntilFault(IntUnaryOperator update) {
        int done = 0;
        try {
            while (true) {
                update.applyAsInt(done / 1000 * Integer.BYTES);
                done++;
            }
        } catch (InternalError e) {
            return done;
        }
    }
}

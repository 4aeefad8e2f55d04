// release: 25

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;

/** What can go wrong with an upcall, where HotSpot's behaviour is a crash. */
public class Upcalls {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final FunctionDescriptor TYPE = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG);
    private static final MethodHandle CALL = LINKER.downcallHandle(TYPE);

    private static MemorySegment stub;

    public static void main(String[] args) throws Throwable {
        Arena arena = Arena.ofConfined();
        MethodHandle target =
                MethodHandles.lookup().findStatic(Upcalls.class, "descend", TYPE.toMethodType());
        stub = LINKER.upcallStub(target, TYPE, arena);
        switch (args[0]) {
            case "overflow" -> System.out.println(descend(0) > 100);
            case "critical" ->
                    LINKER.downcallHandle(stub, TYPE, Linker.Option.critical(false)).invoke(0L);
            case "freed" -> {
                arena.close();
                CALL.invoke(MemorySegment.ofAddress(stub.address()), 0L);
            }
            case "maps" -> System.out.print(Files.readString(Path.of("/proc/self/maps")));
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    /** Returns the depth at which the stack overflowed. */
    private static long descend(long depth) {
        try {
            return (long) CALL.invokeExact(stub, depth + 1);
        } catch (Throwable t) {
            return t instanceof StackOverflowError ? depth : 0;
        }
    }
}

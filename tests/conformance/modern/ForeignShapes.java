// release: 25
// flags: --enable-native-access=ALL-UNNAMED
// Every way of passing a value reaches C and comes back intact, also once the calls are hot and while the collector runs.

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.*;

public class ForeignShapes {
    static final Linker LINKER = Linker.nativeLinker();
    static final Linker.Option ERRNO = Linker.Option.captureCallState("errno"), HEAP = Linker.Option.critical(true);
    static final StructLayout COMPLEX = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE);
    static final MemoryLayout[] KINDS = {
        JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE, ADDRESS, COMPLEX,
        MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE),
        MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_INT, JAVA_FLOAT),
        MemoryLayout.structLayout(JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT),
        MemoryLayout.structLayout(MemoryLayout.sequenceLayout(7, JAVA_BYTE)),
        MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, JAVA_LONG)),
        MemoryLayout.unionLayout(JAVA_INT, JAVA_DOUBLE),
    };

    static final MethodHandle LABS = function("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
    static final MethodHandle FMAF =
            function("fmaf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT));
    static final MethodHandle STRLEN = function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), HEAP);
    static final MethodHandle STRTOL =
            function("strtol", FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, JAVA_INT), ERRNO, HEAP);
    static final MethodHandle CONJ = function("conj", FunctionDescriptor.of(COMPLEX, COMPLEX));
    static MethodHandle notConstant = function("abs", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static volatile boolean finished;
    static String received;

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            libraryCalls(arena);
            variadicCalls(arena);
            roundTrips(arena);
            Thread collector = Thread.ofPlatform().start(ForeignShapes::collectUntilFinished);
            System.out.println("hot: " + hotCalls(arena));
            finished = true;
            collector.join();
        }
    }

    static void libraryCalls(Arena arena) throws Throwable {
        StructLayout ints = MemoryLayout.structLayout(JAVA_INT, JAVA_INT);
        MemorySegment quotient = (MemorySegment) function("div", FunctionDescriptor.of(ints, JAVA_INT, JAVA_INT))
                .invoke(arena, -17, 5);
        System.out.println("div: " + Arrays.toString(quotient.toArray(JAVA_INT)));
        StructLayout floats = MemoryLayout.structLayout(JAVA_FLOAT, JAVA_FLOAT);
        MemorySegment conjugate = (MemorySegment) function("conjf", FunctionDescriptor.of(floats, floats))
                .invoke(arena, arena.allocateFrom(JAVA_FLOAT, 1.5f, 2.5f));
        System.out.println("conjf: " + Arrays.toString(conjugate.toArray(JAVA_FLOAT)));

        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        MemorySegment logarithm = (MemorySegment) function("clog", FunctionDescriptor.of(COMPLEX, COMPLEX), ERRNO)
                .invoke(arena, state, arena.allocateFrom(JAVA_DOUBLE, -1, 0));
        System.out.println("clog: " + Arrays.toString(logarithm.toArray(JAVA_DOUBLE)));
        System.out.println("log: " + function("log", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE), ERRNO)
                .invoke(state, -1.0) + ", errno " + state.get(JAVA_INT, 0));

        MethodHandle copy = function("memcpy", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_LONG), HEAP);
        int[] target = new int[5];
        copy.invoke(MemorySegment.ofArray(target).asSlice(4), arena.allocateFrom(JAVA_INT, 7, 8, 9), 12L);
        System.out.println("into the heap: " + Arrays.toString(target));
        System.out.println("by address: " + LINKER.downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_INT))
                .invoke(LINKER.defaultLookup().findOrThrow("toupper"), 'a'));
    }

    /** More integers and doubles than there are registers, and then a string from the heap. */
    static void variadicCalls(Arena arena) throws Throwable {
        for (int pairs : new int[] {0, 3, 9, 30}) {
            byte[] text = new byte[1000];
            List<MemoryLayout> layouts = new ArrayList<>(List.of(ADDRESS, JAVA_LONG, ADDRESS));
            List<Object> values = new ArrayList<>(
                    List.of(MemorySegment.ofArray(text), 1000L, arena.allocateFrom("%d %.1f ".repeat(pairs) + "%s")));
            for (int i = 0; i < pairs; i++) {
                Collections.addAll(layouts, JAVA_INT, JAVA_DOUBLE);
                Collections.addAll(values, -i, i + 0.5);
            }
            layouts.add(ADDRESS);
            values.add(MemorySegment.ofArray("the end\0".getBytes()).asSlice(4));
            FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, layouts.toArray(MemoryLayout[]::new));
            int length = (int) function("snprintf", type, Linker.Option.firstVariadicArg(3), HEAP)
                    .invokeWithArguments(values);
            System.out.println("snprintf: " + new String(text, 0, length));
        }
    }

    /** Calls upcalls of random signatures through downcalls. */
    static void roundTrips(Arena arena) throws Throwable {
        Random random = new Random(7);
        MethodHandle receive = MethodHandles.lookup()
                .unreflect(ForeignShapes.class.getDeclaredMethod("receive", Object.class, Object[].class));
        for (int round = 0; round < 2 * KINDS.length; round++) {
            MemoryLayout[] layouts = new MemoryLayout[random.nextInt(24)];
            Arrays.setAll(layouts, i -> KINDS[random.nextInt(KINDS.length)]);
            Object[] values = Arrays.stream(layouts).map(layout -> randomValue(layout, random, arena)).toArray();
            MemoryLayout result = KINDS[round % KINDS.length];
            Object answer = randomValue(result, random, arena);

            FunctionDescriptor type = FunctionDescriptor.of(result, layouts);
            MethodHandle target =
                    receive.bindTo(answer).asCollector(Object[].class, layouts.length).asType(type.toMethodType());
            MethodHandle call = LINKER.downcallHandle(LINKER.upcallStub(target, type, arena), type);
            Object returned = (result instanceof GroupLayout ? call.bindTo(arena) : call).invokeWithArguments(values);
            System.out.println(layouts.length + " arguments: " + received.equals(describe(values)) + ", result "
                    + describe(returned) + " " + describe(returned).equals(describe(answer)));
        }
    }

    static Object receive(Object answer, Object[] arguments) {
        received = describe(arguments);
        return answer;
    }

    static Object randomValue(MemoryLayout layout, Random random, Arena arena) {
        long bits = random.nextLong();
        return switch (layout) {
            case OfBoolean _ -> (Object) (bits < 0);
            case OfByte _ -> (byte) bits;
            case OfChar _ -> (char) bits;
            case OfShort _ -> (short) bits;
            case OfInt _ -> (int) bits;
            case OfLong _ -> bits;
            case OfFloat _ -> (float) bits;
            case OfDouble _ -> (double) bits;
            case AddressLayout _ -> MemorySegment.ofAddress(bits);
            default -> {
                MemorySegment struct = arena.allocate(layout);
                for (long i = 0; i < struct.byteSize(); i++) struct.set(JAVA_BYTE, i, (byte) random.nextInt(100));
                yield struct;
            }
        };
    }

    static String describe(Object... values) {
        return Arrays.stream(values).map(value -> switch (value) {
            case MemorySegment pointer when pointer.byteSize() == 0 -> Long.toHexString(pointer.address());
            case MemorySegment struct -> HexFormat.of().formatHex(struct.toArray(JAVA_BYTE));
            case Character character -> Integer.toString(character);
            default -> value.toString();
        }).toList().toString();
    }

    static long hotCalls(Arena arena) throws Throwable {
        MemorySegment complex = arena.allocate(COMPLEX);
        SegmentAllocator results = SegmentAllocator.prefixAllocator(arena.allocate(COMPLEX));
        MemorySegment tooLarge = MemorySegment.ofArray("99999999999999999999\0".getBytes());
        long sum = 0;
        for (int i = 0; i < 60_000; i++) {
            byte[] text = (i + "\0").getBytes();
            int[] errno = {0};
            sum = sum * 31 + (long) LABS.invokeExact(-sum) + (int) notConstant.invokeExact(-i);
            sum += (long) (float) FMAF.invokeExact((float) i, 0.5f, 3f);
            sum += (long) STRLEN.invokeExact(MemorySegment.ofArray(text));
            sum += (long) STRTOL.invokeExact(MemorySegment.ofArray(errno), tooLarge, MemorySegment.NULL, 10) + errno[0];
            complex.set(JAVA_DOUBLE, 8, i);
            sum += (long) ((MemorySegment) CONJ.invokeExact(results, complex)).get(JAVA_DOUBLE, 8) + text[0];
        }
        return sum;
    }

    static void collectUntilFinished() {
        while (!finished) {
            System.gc();
            java.util.concurrent.locks.LockSupport.parkNanos(20_000_000);
        }
    }
}

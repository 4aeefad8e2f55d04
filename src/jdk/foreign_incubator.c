/* foreign_incubator.c - the natives of release 17's jdk.incubator.foreign.CLinker.
 *
 * That library can lay every call out in a buffer, an image of the registers. It also has faster
 * ways, which a VM may refuse, and Ibrik does.
 */
#include "jdk/foreign_upcalls.h"
#include "jdk/natives.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"

#define INVOKER FOREIGN_ABI(ProgrammableInvoker)
#define UPCALL_HANDLER FOREIGN_ABI(ProgrammableUpcallHandler)

KNOWN_FIELD(storage_index, FOREIGN_ABI(VMStorage), "index");
KNOWN_FIELD(abi_inputs, FOREIGN_ABI(ABIDescriptor), "inputStorage");
KNOWN_FIELD(abi_outputs, FOREIGN_ABI(ABIDescriptor), "outputStorage");
KNOWN_FIELD(layout_size, FOREIGN_ABI(BufferLayout), "size");
KNOWN_FIELD(layout_function, FOREIGN_ABI(BufferLayout), "arguments_next_pc");
KNOWN_FIELD(layout_stack_size, FOREIGN_ABI(BufferLayout), "stack_args_bytes");
KNOWN_FIELD(layout_stack, FOREIGN_ABI(BufferLayout), "stack_args");
KNOWN_FIELD(layout_inputs, FOREIGN_ABI(BufferLayout), "input_type_offsets");
KNOWN_FIELD(layout_outputs, FOREIGN_ABI(BufferLayout), "output_type_offsets");
KNOWN_FIELD(use_intrinsics, INVOKER, "USE_INTRINSICS");
KNOWN_METHOD(invoke_upcall, UPCALL_HANDLER, "invoke", "(Ljava/lang/invoke/MethodHandle;J)V");

enum { MAX_REGISTERS = sizeof(ForeignRegisters) / sizeof(uint64_t) };

/* All positions in a buffer are counted in words. */
typedef struct {
    uint32_t count;
    struct {
        ForeignPlace place;
        uint32_t word;
    } rows[MAX_REGISTERS];
} RegisterMap;

typedef struct {
    uint32_t size, function, stack_size, stack;
    RegisterMap arguments, results;
} BufferMap;

static uint32_t word_at(int64_t offset)
{
    return (uint32_t)((size_t)offset / sizeof(uint64_t));
}

/* Both arrays have the integer registers first and the vector ones second. */
static RegisterMap register_map(Ref storages_by_kind, Ref offsets_by_kind)
{
    RegisterMap map = {0};
    for (uint32_t kind = FOREIGN_INTEGER; kind <= FOREIGN_VECTOR; kind++) {
        Ref storages = ARRAY_DATA(Ref, storages_by_kind)[kind];
        int64_t offset = ARRAY_DATA(int64_t, offsets_by_kind)[kind];
        for (int32_t i = 0; i < array_length(storages); i++) {
            Ref storage = ARRAY_DATA(Ref, storages)[i];
            ForeignPlace place = {(ForeignPlaceKind)kind,
                                  (uint16_t)KNOWN(int32_t, storage, storage_index)};
            CHECK(map.count < MAX_REGISTERS);
            map.rows[map.count].place = place;
            map.rows[map.count++].word = word_at(offset);
            offset += foreign_register_size(place);
        }
    }
    return map;
}

static BufferMap buffer_map(Ref abi, Ref layout)
{
    return (BufferMap){
        .size = word_at(KNOWN(int64_t, layout, layout_size)),
        .function = word_at(KNOWN(int64_t, layout, layout_function)),
        .stack_size = word_at(KNOWN(int64_t, layout, layout_stack_size)),
        .stack = word_at(KNOWN(int64_t, layout, layout_stack)),
        .arguments = register_map(KNOWN(Ref, abi, abi_inputs), KNOWN(Ref, layout, layout_inputs)),
        .results = register_map(KNOWN(Ref, abi, abi_outputs), KNOWN(Ref, layout, layout_outputs)),
    };
}

static void load_registers(ForeignRegisters *registers, const uint64_t *buffer,
                           const RegisterMap *map)
{
    for (uint32_t i = 0; i < map->count; i++)
        *foreign_value(registers, map->rows[i].place) = buffer[map->rows[i].word];
}

static void store_registers(ForeignRegisters *registers, uint64_t *buffer, const RegisterMap *map)
{
    for (uint32_t i = 0; i < map->count; i++)
        buffer[map->rows[i].word] = *foreign_value(registers, map->rows[i].place);
}

MAY_GC static bool check_supported(Thread *self)
{
    if (!foreign_is_supported())
        exception_throw(self, LANG(UnsupportedOperationException),
                        "this build of Ibrik has no compiler, and so no foreign linker");
    return foreign_is_supported();
}

/* ---- Downcalls ---- */

/* This is the last step of the class's initializer. The switch's other way in is a system
 * property, which programs would see. */
VM_NATIVE(refuse_intrinsics, INVOKER, "registerNatives", "()V")
{
    KNOWN(uint8_t, link_loaded_boot_class(INVOKER)->mirror, use_intrinsics) = false;
    return SLOT_ZERO;
}

/* The library asks once, and keeps the answer for good. */
VM_NATIVE(generate_adapter, INVOKER, "generateAdapter", NULL)
{
    if (!check_supported(self))
        return SLOT_ZERO;
    BufferMap *map = xmalloc(sizeof *map);
    *map = buffer_map(ARG(0).ref, ARG(1).ref);
    return (Slot){.pointer = map};
}

VM_NATIVE(invoke_native, INVOKER, "invokeNative", "(JJ)V")
{
    const BufferMap *map = ARG(0).pointer;
    uint64_t *buffer = ARG(2).pointer;
    ForeignRegisters registers = {.stack = (char *)buffer[map->stack]};
    load_registers(&registers, buffer, &map->arguments);
    thread_enter_safe(self);
    foreign_call((void *)buffer[map->function], &registers, buffer[map->stack_size]);
    thread_leave_safe(self);
    store_registers(&registers, buffer, &map->results);
    return SLOT_ZERO;
}

/* ---- Upcalls ---- */

typedef struct {
    Upcall upcall;
    BufferMap map;
} BufferUpcall;

MAY_GC static void call_with_buffer(Thread *self, const Upcall *upcall, ForeignRegisters *registers)
{
    BufferMap map = ((const BufferUpcall *)upcall)->map;
    uint64_t buffer[map.size];
    buffer[map.stack] = (uintptr_t)registers->stack;
    store_registers(registers, buffer, &map.arguments);
    call_java(self, known_method(self, &invoke_upcall), upcall->target, (int64_t)buffer);
    load_registers(registers, buffer, &map.results);
}

VM_NATIVE(supports_optimized_upcalls, UPCALL_HANDLER, "supportsOptimizedUpcalls", "()Z")
{
    return slot_of_int(false);
}

VM_NATIVE(allocate_upcall_stub, UPCALL_HANDLER, "allocateUpcallStub", NULL)
{
    if (!check_supported(self))
        return SLOT_ZERO;
    BufferUpcall *plan = xmalloc(sizeof *plan);
    *plan = (BufferUpcall){{.call = call_with_buffer}, buffer_map(ARG(1).ref, ARG(2).ref)};
    return upcall_publish(self, &plan->upcall, ARG(0).ref);
}

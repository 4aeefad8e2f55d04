/* foreign_linker.c - the natives of java.lang.foreign.Linker, from release 21 on.
 *
 * Each shape of downcall is a static method that the VM makes, whose only code is its stub. A
 * NativeEntryPoint names that method as a MemberName does its own, so linkToNative is linkToStatic
 * to both tiers, and compiled code calls the stub directly. Equal shapes share one method, which
 * is never freed.
 */
#include <jni.h>

#include "base/text.h"
#include "jdk/foreign_upcalls.h"
#include "jdk/method_handles.h"
#include "jdk/natives.h"
#include "runtime/known.h"

KNOWN_FIELD(storage_type, FOREIGN_ABI(VMStorage), "type");
KNOWN_FIELD(storage_index, FOREIGN_ABI(VMStorage), "indexOrOffset");
KNOWN_FIELD(entry_point_stub, FOREIGN_ABI(NativeEntryPoint), "downcallStubAddress");
KNOWN_FIELD(call_arguments, FOREIGN_ABI(UpcallLinker$CallRegs), "argRegs");
KNOWN_FIELD(call_results, FOREIGN_ABI(UpcallLinker$CallRegs), "retRegs");

JVM_EXPORT jboolean JVM_IsForeignLinkerSupported(void)
{
    return foreign_is_supported();
}

/* ---- Reading the library's description of a call ---- */

static ForeignPlace place_of(Ref storage)
{
    enum { INTEGER = 0, VECTOR = 1, STACK = 3, PLACEHOLDER = 4 };
    static const ForeignPlaceKind placeholders[] = {FOREIGN_TARGET, FOREIGN_RESULTS, FOREIGN_ERRNO};
    uint16_t index = (uint16_t)KNOWN(int32_t, storage, storage_index);
    switch (KNOWN(int8_t, storage, storage_type)) {
    case INTEGER:
        return (ForeignPlace){FOREIGN_INTEGER, index};
    case VECTOR:
        return (ForeignPlace){FOREIGN_VECTOR, index};
    case STACK:
        return (ForeignPlace){FOREIGN_STACK, index};
    case PLACEHOLDER:
        CHECK(index < COUNT_OF(placeholders));
        return (ForeignPlace){placeholders[index], 0};
    default:
        UNREACHABLE();
    }
}

/* Returns how many there are. The offset that follows a heap base has no storage of its own. */
static uint32_t read_places(Ref storages, ForeignPlace *places, uint32_t room)
{
    CHECK((uint32_t)array_length(storages) <= room);
    uint32_t count = 0;
    for (int32_t i = 0; i < array_length(storages); i++) {
        Ref storage = ARRAY_DATA(Ref, storages)[i];
        if (!ref_is_null(storage))
            places[count++] = place_of(storage);
    }
    return count;
}

static ForeignResults read_results(Ref storages)
{
    ForeignResults results;
    results.count = read_places(storages, results.places, FOREIGN_MAX_RESULTS);
    return results;
}

/* ---- Downcalls ---- */

static void append_places(Text *text, const ForeignPlace *places, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        text_printf(text, " %d:%d", places[i].kind, places[i].index);
}

static Method *downcall_method_new(const ForeignDowncall *call)
{
    uint32_t entry = foreign_downcall_new(call);
    if (!entry)
        return NULL;
    Loader *boot = vm->boot_loader;
    Method *method = loader_alloc(boot, sizeof *method);
    *method = (Method){
        .entry = entry,
        .result_type = descriptor_result_type(call->descriptor),
        .argument_slots = (uint16_t)descriptor_parameter_slots(call->descriptor),
        .dispatch_index = NO_DISPATCH,
        .access = ACC_STATIC | ACC_SYNTHETIC,
        .flags = METHOD_HIDDEN | METHOD_DONT_INLINE,
        .owner = link_loaded_boot_class(FOREIGN_ABI(NativeEntryPoint)),
        .name = loader_copy_text(boot, "downcall"),
        .descriptor = loader_copy_text(boot, call->descriptor),
    };
    return method;
}

/* Returns NULL if the code cache has no room. */
static Method *downcall_method(const ForeignDowncall *call, uint32_t argument_count)
{
    static Mutex lock;
    static Table methods;

    SCOPED_TEXT(shape);
    text_printf(&shape, "%s%s", call->critical ? "critical" : "", call->descriptor);
    append_places(&shape, call->arguments, argument_count);
    append_places(&shape, call->results.places, call->results.count);

    MUTEX_GUARD(&lock);
    Method *method = table_get(&methods, text_string(&shape));
    if (!method && (method = downcall_method_new(call)))
        table_put(&methods, loader_copy_text(vm->boot_loader, text_string(&shape)), method);
    return method;
}

/* (type, abi, argument moves, result moves, needs a buffer, captured state, needs a transition).
 * The places show whether there is a buffer, and errno is the only state that Linux has. */
VM_NATIVE(make_downcall_stub, FOREIGN_ABI(NativeEntryPoint), "makeDowncallStub", NULL)
{
    STORE_RELAXED(&vm->offsets.entry_point_target, known_offset(&entry_point_stub));
    AUTO_FREE char *declared = member_type_descriptor(ARG(0).ref);
    SCOPED_TEXT(descriptor);
    descriptor_erase(&descriptor, declared);
    ForeignPlace places[MAX_ARGUMENT_SLOTS];
    uint32_t count = read_places(ARG(2).ref, places, COUNT_OF(places));
    ForeignDowncall call = {text_string(&descriptor), places, read_results(ARG(3).ref), !ARG(6).i};

    Method *method = downcall_method(&call, count);
    if (!method)
        exception_throw_out_of_memory(self, "Failed to allocate downcall stub");
    return slot_of_long(meta_pack(method));
}

VM_NATIVE(free_downcall_stub, FOREIGN_ABI(NativeEntryPoint), "freeDowncallStub0", "(J)Z")
{
    return slot_of_int(true);
}

/* ---- Upcalls ---- */

typedef struct {
    ForeignPlace from;
    uint16_t slot;
} UpcallMove;

typedef struct {
    Upcall upcall;
    ForeignResults results;
    uint32_t move_count;
    UpcallMove moves[];
} HandleUpcall;

/* What invokeBasic would call. A handle's form may be replaced by one that does the same. */
static Method *entry_of_handle(Ref handle)
{
    Ref form = OBJECT_FIELD(Ref, handle, vm->offsets.handle_form);
    return member_name_method(OBJECT_FIELD(Ref, form, vm->offsets.form_entry));
}

MAY_GC static void call_handle(Thread *self, const Upcall *upcall, ForeignRegisters *registers)
{
    const HandleUpcall *plan = (const HandleUpcall *)upcall;
    ForeignResults results = plan->results;
    uint64_t buffer[FOREIGN_MAX_RESULTS * FOREIGN_VECTOR_SIZE / sizeof(uint64_t)];
    Slot slots[1 + 2 * plan->move_count];
    slots[0] = slot_of_ref(handle_get(upcall->target));
    for (const UpcallMove *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        bool is_buffer = move->from.kind == FOREIGN_RESULTS;
        slots[move->slot].bits =
            is_buffer ? (uintptr_t)buffer : *foreign_value(registers, move->from);
    }

    Slot result = interp_call(self, entry_of_handle(slots[0].ref), slots);

    const uint64_t *value = results.count > 1 ? buffer : &result.bits;
    for (uint32_t i = 0; i < results.count; i++) {
        *foreign_value(registers, results.places[i]) = *value;
        value += foreign_register_size(results.places[i]) / sizeof *value;
    }
}

/* (handle, abi, registers, needs a buffer, its size). The handle takes only primitives. */
VM_NATIVE(make_upcall_stub, FOREIGN_ABI(UpcallLinker), "makeUpcallStub", NULL)
{
    Ref handle = ARG(0).ref, registers = ARG(2).ref;
    ForeignPlace places[MAX_ARGUMENT_SLOTS];
    uint32_t count = read_places(KNOWN(Ref, registers, call_arguments), places, COUNT_OF(places));
    HandleUpcall *plan = xmalloc(sizeof *plan + count * sizeof(UpcallMove));
    *plan = (HandleUpcall){.upcall.call = call_handle,
                           .results = read_results(KNOWN(Ref, registers, call_results)),
                           .move_count = count};

    Parameter at = parameters_of(entry_of_handle(handle)->descriptor);
    CHECK(parameter_next(&at));
    for (uint32_t i = 0, slot = 1; i < count; i++, slot += type_slots(at.type)) {
        CHECK(parameter_next(&at));
        plan->moves[i] = (UpcallMove){places[i], (uint16_t)slot};
    }
    return upcall_publish(self, &plan->upcall, handle);
}

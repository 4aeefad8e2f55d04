#include "jdk/natives.h"

#include "model/vm.h"

/* The linker defines these at the ends of the section. */
extern const NativeRow *const first_row[] __asm__("__start_vm_natives")
    __attribute__((visibility("hidden")));
extern const NativeRow *const past_last_row[] __asm__("__stop_vm_natives")
    __attribute__((visibility("hidden")));

static bool row_matches(const NativeRow *row, const Method *method)
{
    return row->name[0] == method->name[0] && strcmp(row->name, method->name) == 0 &&
           strcmp(row->owner, method->owner->name) == 0 &&
           (!row->descriptor || strcmp(row->descriptor, method->descriptor) == 0);
}

VmNative jdk_find_native(const Method *method)
{
    if (method->owner->loader != vm->boot_loader)
        return NULL;
    for (const NativeRow *const *row = first_row; row != past_last_row; row++) {
        if (row_matches(*row, method))
            return (*row)->function;
    }
    return NULL;
}

void natives_superseded_call(const char *function)
{
    fatal("this build of the JDK calls %s for a native method that Ibrik does not know", function);
}

/* These classes ask for their natives to be bound, which the rows have made needless. */
VM_NATIVE(bound_already, "jdk/internal/misc/VM", "initialize", "()V")
{
    return SLOT_ZERO;
}

#define NOTHING_TO_REGISTER(owner) VM_NATIVE_ALIAS(bound_already, owner, "registerNatives", NULL)

NOTHING_TO_REGISTER("java/lang/invoke/MethodHandleNatives");
NOTHING_TO_REGISTER("jdk/internal/foreign/abi/NativeEntryPoint");
NOTHING_TO_REGISTER("jdk/internal/foreign/abi/ProgrammableUpcallHandler");
NOTHING_TO_REGISTER("jdk/internal/foreign/abi/UpcallLinker");
NOTHING_TO_REGISTER("jdk/internal/foreign/abi/UpcallStubs");
NOTHING_TO_REGISTER("jdk/internal/misc/ScopedMemoryAccess");
NOTHING_TO_REGISTER("jdk/internal/misc/Unsafe");
NOTHING_TO_REGISTER("jdk/internal/perf/Perf");
NOTHING_TO_REGISTER("jdk/internal/vm/vector/VectorSupport");

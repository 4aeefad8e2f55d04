/* natives.h - native methods that the VM binds itself, each declared beside its body.
 *
 *     VM_NATIVE(object_hash_code, "java/lang/Object", "hashCode", "()I")
 *     {
 *         return slot_of_int(object_identity_hash(self, ARG(0).ref));
 *     }
 *
 * A body runs RUNNING, inside a handle scope, and fails by leaving an exception pending. Only
 * methods of the boot loader are matched, and they are matched before any library is searched. The
 * rows gather in a section of the library, so there is no central list.
 */
#pragma once

#include "model/upcalls.h"

typedef struct {
    const char *owner;
    const char *name;
    const char *descriptor; /* NULL matches any */
    VmNative function;
} NativeRow;

/* Binds one more method to a function that is already declared. */
#define VM_NATIVE_ALIAS(function, owner, name, descriptor) \
    NATIVE_ROW(__COUNTER__, function, owner, name, descriptor)

#define VM_NATIVE(function, owner, name, descriptor)           \
    static Slot function(Thread *self, Slot *arguments);       \
    VM_NATIVE_ALIAS(function, owner, name, descriptor);        \
    static Slot function(__attribute__((unused)) Thread *self, \
                         __attribute__((unused)) Slot *arguments)

/* Slot k of the arguments: the receiver is slot 0, and a long or double takes two. */
#define ARG(k) (arguments[-(ptrdiff_t)(k)])

/* The collector updates the slot, so it serves as a handle. */
#define ARG_HANDLE(k) ((Handle){&ARG(k).ref})

/* Marks a function that the JDK's libraries import. No header declares one, since no caller is
 * ours. */
#define JVM_EXPORT __attribute__((visibility("default"), used))

/* A function that must exist for libjava to load, though it would only reach it through a native
 * method that a row binds first. */
#define JVM_SUPERSEDED(function)           \
    JVM_EXPORT void function(void)         \
    {                                      \
        natives_superseded_call(__func__); \
    }
_Noreturn void natives_superseded_call(const char *function);

/* The section holds pointers, because a sanitizer or the compiler may pad anything larger. */
#define NATIVE_ROW(number, ...) NATIVE_ROW_NUMBERED(number, __VA_ARGS__)
#define NATIVE_ROW_NUMBERED(number, function, owner, name, descriptor)                \
    static const NativeRow native_row_##number = {owner, name, descriptor, function}; \
    static const NativeRow *const native_entry_##number                               \
        __attribute__((used, section("vm_natives"))) = &native_row_##number

/* The natives of jdk.internal.misc.Unsafe that are not leaves (runtime/leaves_unsafe.c). Slot 0 is
 * always the receiver. The Java side has checked sizes and addresses. */
#include <unistd.h>

#include "gc/limits.h"
#include "jdk/natives.h"
#include "jdk/reflection.h"
#include "link/initialize.h"
#include "model/intrinsics.h"
#include "model/vm.h"
#include "runtime/array_copy.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"
#include "runtime/raw_access.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

#define UNSAFE_NATIVE(function, name) VM_NATIVE(function, UNSAFE_CLASS, name, NULL)

MAY_GC static bool is_present(Thread *self, Ref argument)
{
    if (ref_is_null(argument))
        exception_throw_null_pointer(self);
    return !ref_is_null(argument);
}

MAY_GC static Class *class_argument(Thread *self, Ref mirror)
{
    return is_present(self, mirror) ? mirror_class(mirror) : NULL;
}

/* A collection only finds the dead buffers. Other threads free them, and are given time to. */
MAY_GC static bool may_take(Thread *self, size_t size)
{
    enum { FIRST_WAIT_US = 1000, LAST_WAIT_US = 256000 };
    bool fits = limits_admit_native(self, size);
    for (useconds_t wait = FIRST_WAIT_US; !fits && wait <= LAST_WAIT_US; wait *= 2) {
        thread_enter_safe(self);
        usleep(wait);
        thread_leave_safe(self);
        fits = limits_have_room(size);
    }
    return fits;
}

UNSAFE_NATIVE(allocate_memory, "allocateMemory0")
{
    size_t size = ARG(1).bits;
    return (Slot){.pointer = may_take(self, size) ? malloc(size) : NULL};
}

UNSAFE_NATIVE(reallocate_memory, "reallocateMemory0")
{
    size_t size = ARG(3).bits;
    return (Slot){.pointer = may_take(self, size) ? realloc(ARG(1).pointer, size) : NULL};
}

UNSAFE_NATIVE(free_memory, "freeMemory0")
{
    free(ARG(1).pointer);
    return SLOT_ZERO;
}

/* An accessor is called as a native only once its leaf has met a fault. */
UNSAFE_NATIVE(throw_fault, "copyMemory0")
{
    exception_throw(self, LANG(InternalError),
                    "a fault occurred in an unsafe memory access operation");
    return SLOT_ZERO;
}

#define AS_FAULTING(id, owner, name, descriptor) VM_NATIVE_ALIAS(throw_fault, owner, name, NULL);
UNSAFE_ACCESSES(AS_FAULTING)
#undef AS_FAULTING

MAY_GC static Slot access_or_throw(Thread *self, Slot *arguments, Leaf access)
{
    return raw_access_run(self, arguments, access).done ? SLOT_ZERO : throw_fault(self, arguments);
}

static LeafResult fill(UNUSED Thread *self, const Slot *arguments)
{
    memset(unsafe_address(ARG(1).ref, ARG(2).j), ARG(6).i, ARG(4).bits);
    return (LeafResult){.done = true};
}

UNSAFE_NATIVE(set_memory, "setMemory0")
{
    return access_or_throw(self, arguments, fill);
}

static void copy_swapped(char *to, const char *from, size_t width)
{
    if (width == 2)
        *(Unaligned16 *)to = __builtin_bswap16(*(const Unaligned16 *)from);
    else if (width == 4)
        *(Unaligned32 *)to = __builtin_bswap32(*(const Unaligned32 *)from);
    else
        *(Unaligned64 *)to = __builtin_bswap64(*(const Unaligned64 *)from);
}

static LeafResult copy_all_swapped(UNUSED Thread *self, const Slot *arguments)
{
    const char *from = unsafe_address(ARG(1).ref, ARG(2).j);
    char *to = unsafe_address(ARG(4).ref, ARG(5).j);
    size_t size = ARG(7).bits, width = ARG(9).bits;
    bool backwards = (size_t)(to - from) < size;
    for (size_t done = 0; done < size; done += width) {
        size_t at = backwards ? size - width - done : done;
        copy_swapped(to + at, from + at, width);
    }
    return (LeafResult){.done = true};
}

UNSAFE_NATIVE(copy_swap_memory, "copySwapMemory0")
{
    return access_or_throw(self, arguments, copy_all_swapped);
}

/* Returns the field of a java.lang.reflect.Field, if its ACC_STATIC bit is `kind`. */
MAY_GC static const Field *field_argument(Thread *self, Ref reflected, uint16_t kind)
{
    if (!is_present(self, reflected))
        return NULL;
    const Field *field = reflection_to_field(reflected);
    if ((field->access & ACC_STATIC) == kind)
        return field;
    exception_throw_bare(self, LANG(IllegalArgumentException));
    return NULL;
}

UNSAFE_NATIVE(object_field_offset, "objectFieldOffset0")
{
    const Field *field = field_argument(self, ARG(1).ref, 0);
    return slot_of_long(field ? field->offset : 0);
}

UNSAFE_NATIVE(static_field_offset, "staticFieldOffset0")
{
    const Field *field = field_argument(self, ARG(1).ref, ACC_STATIC);
    return slot_of_long(field ? field->offset : 0);
}

UNSAFE_NATIVE(static_field_base, "staticFieldBase0")
{
    const Field *field = field_argument(self, ARG(1).ref, ACC_STATIC);
    return slot_of_ref(field ? field->owner->mirror : REF_NULL);
}

UNSAFE_NATIVE(named_field_offset, "objectFieldOffset1")
{
    const Class *cls = class_argument(self, ARG(1).ref);
    if (!cls || !is_present(self, ARG(2).ref))
        return SLOT_ZERO;
    AUTO_FREE char *name = string_to_text(ARG(2).ref);
    const Field *field = class_declared_field(cls, name, NULL);
    if (field && !(field->flags & FIELD_INJECTED))
        return slot_of_long(field->offset);
    exception_throw_bare(self, LANG(InternalError));
    return SLOT_ZERO;
}

MAY_GC static const Class *array_class_argument(Thread *self, Ref mirror)
{
    const Class *cls = class_argument(self, mirror);
    if (!cls || class_is_array(cls))
        return cls;
    exception_throw(self, LANG(IllegalArgumentException), "not an array class");
    return NULL;
}

UNSAFE_NATIVE(array_base_offset, "arrayBaseOffset0")
{
    return slot_of_int(array_class_argument(self, ARG(1).ref) ? ARRAY_DATA_OFFSET : 0);
}

UNSAFE_NATIVE(array_index_scale, "arrayIndexScale0")
{
    const Class *cls = array_class_argument(self, ARG(1).ref);
    return slot_of_int(cls ? 1 << cls->element_log2 : 0);
}

UNSAFE_NATIVE(should_be_initialized, "shouldBeInitialized0")
{
    const Class *cls = class_argument(self, ARG(1).ref);
    return slot_of_int(cls && !class_is_initialized(cls));
}

UNSAFE_NATIVE(ensure_initialized, "ensureClassInitialized0")
{
    Class *cls = class_argument(self, ARG(1).ref);
    if (cls)
        class_ensure_initialized(self, cls);
    return SLOT_ZERO;
}

UNSAFE_NATIVE(allocate_instance, "allocateInstance")
{
    Class *cls = class_argument(self, ARG(1).ref);
    return slot_of_ref(cls ? object_allocate(self, cls) : REF_NULL);
}

UNSAFE_NATIVE(throw_exception, "throwException")
{
    if (is_present(self, ARG(1).ref))
        self->exception = ARG(1).ref;
    return SLOT_ZERO;
}

UNSAFE_NATIVE(get_load_average, "getLoadAverage0")
{
    if (!array_has_range(ARG(1).ref, 0, ARG(2).i))
        return slot_of_int(-1);
    return slot_of_int(getloadavg(ARRAY_DATA(double, ARG(1).ref), ARG(2).i));
}

UNSAFE_NATIVE(get_uncompressed_object, "getUncompressedObject")
{
    const char *object = *(const char **)ARG(1).pointer;
    return slot_of_ref(object ? ref_at(object) : REF_NULL);
}

/* UnsafeConstants gives a flush size of zero, so the library does not ask for these. */
UNSAFE_NATIVE(write_back, "writeback0")
{
    exception_throw(self, LANG(UnsupportedOperationException), "cache line writeback");
    return SLOT_ZERO;
}
VM_NATIVE_ALIAS(write_back, UNSAFE_CLASS, "writebackPreSync0", NULL);
VM_NATIVE_ALIAS(write_back, UNSAFE_CLASS, "writebackPostSync0", NULL);

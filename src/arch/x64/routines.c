#include "arch/x64/routines.h"

#include "arch/x64/leaves_support.h"
#include "gc/allocate.h"
#include "gc/barrier.h"
#include "gc/heap.h"
#include "interp/switching.h"
#include "runtime/array_copy.h"
#include "runtime/monitors.h"
#include "runtime/thread_control.h"

static void copy_bytes(char *to, const char *from, size_t size)
{
    copy_elements(to, from, size, 0);
}

/* Short texts differ in length, so a mask costs less than branches on the size would. */
USING(WITH_AVX512) static void copy_bytes_by_mask(char *to, const char *from, size_t size)
{
    uint64_t mask = _bzhi_u64(UINT64_MAX, (uint32_t)size);
    if (size <= DOUBLE_PIECE)
        _mm256_mask_storeu_epi8(to, (uint32_t)mask, _mm256_maskz_loadu_epi8((uint32_t)mask, from));
    else if (size <= QUAD_PIECE)
        _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
    else
        memmove(to, from, size);
}

Copy *x64_best_byte_copy(void)
{
    return cpu_has(HAS_AVX512) ? copy_bytes_by_mask : copy_bytes;
}

void x64_copy_elements(char *to, const char *from, size_t size)
{
    copy_elements(to, from, size, 1);
}

Slot x64_poll_slowly(Thread *self, UNUSED const Slot *arguments)
{
    thread_poll(self);
    return SLOT_ZERO;
}

/* Compiled code takes a new object for young, and marks no cards while it initializes it. */
static Slot as_if_young(Ref object)
{
    if (!ref_is_null(object) && !heap_is_young(object) &&
        object_class(object)->shape != SHAPE_PRIMITIVE_ARRAY)
        barrier_mark_range((const Ref *)ref_address(object),
                           heap_object_size(object) / sizeof(Ref));
    return slot_of_ref(object);
}

Slot x64_new_slowly(Thread *self, const Slot *arguments)
{
    return as_if_young(gc_new_instance(self, meta_unpack(arguments[0].i)));
}

Slot x64_new_array_slowly(Thread *self, const Slot *arguments)
{
    return as_if_young(gc_new_array(self, meta_unpack(arguments[0].i), arguments[-1].i));
}

Slot x64_monitor_enter_slowly(Thread *self, const Slot *arguments)
{
    extern const char x64_leave_slow_path[];
    switch_enter_monitor(self, (Ref){(uint32_t)arguments[0].i}, (uintptr_t)x64_leave_slow_path);
    return SLOT_ZERO;
}

Slot x64_monitor_exit_slowly(Thread *self, const Slot *arguments)
{
    return slot_of_int(monitor_exit(self, (Ref){(uint32_t)arguments[0].i}));
}

Slot x64_is_subtype_slowly(UNUSED Thread *self, const Slot *arguments)
{
    return slot_of_int(class_is_subtype(meta_unpack(arguments[0].i), meta_unpack(arguments[-1].i)));
}

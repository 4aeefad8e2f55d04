/* allocate.h - making objects. They come zeroed, with their header set.
 *
 * A MAY_GC function here returns null with OutOfMemoryError pending when there is no room. A `try`
 * function never collects or throws: it returns null when the thread's buffer is too small.
 * A new instance or array is young, so until the next safepoint stores into it need no barrier.
 */
#pragma once

#include "model/class.h"
#include "model/handle.h"

static inline Ref gc_try_new(Thread *self, const Class *cls, size_t size)
{
    char *object = self->tlab_top;
    if (UNLIKELY(size > (size_t)(self->tlab_end - object)))
        return REF_NULL;
    self->tlab_top = object + size;
    *(ObjectHeader *)object = (ObjectHeader){meta_pack(cls), 0};
    return ref_at(object);
}

static inline Ref gc_try_new_array(Thread *self, const Class *cls, uint32_t length)
{
    Ref array = gc_try_new(self, cls, array_size(cls, length));
    if (LIKELY(!ref_is_null(array)))
        OBJECT_FIELD(uint32_t, array, ARRAY_LENGTH_OFFSET) = length;
    return array;
}

MAY_GC Ref gc_new_instance(Thread *self, const Class *cls);

/* `length` is not negative. */
MAY_GC Ref gc_new_array(Thread *self, const Class *cls, int32_t length);

/* Makes the mirror of `cls`, which never moves and lies in the first 2 GB of the heap, and sets its
 * "vm.class" field. Reads mirror_size and static_ref_count. The caller stores it in cls->mirror. */
MAY_GC Ref gc_new_mirror(Thread *self, Class *cls);

/* Returns a slot that never moves and that keeps `value` alive for as long as `owner` is loaded.
 * Returns zero if there is no room. */
MAY_GC Cell cell_new(Thread *self, Class *owner, Handle value);

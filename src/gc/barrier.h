/* barrier.h - every store of a reference into the heap goes through here.
 *
 * The barrier dirties the card of the slot itself, after the store and before the next safepoint.
 * Compiled code does the same. A store of null needs none.
 */
#pragma once

#include "model/object.h"

static inline void barrier_mark(const Ref *slot)
{
    size_t card = (size_t)((const char *)slot - heap_base) >> CARD_SHIFT;
    (heap_base + CARD_TABLE_FROM_HEAP)[card] = CARD_DIRTY;
}

/* For slots that were written in bulk. */
void barrier_mark_range(const Ref *first, size_t count);

static inline void barrier_store(Ref *slot, Ref value)
{
    STORE_RELEASE(&slot->bits, value.bits);
    barrier_mark(slot);
}

static inline void field_store_ref(Ref object, size_t offset, Ref value)
{
    barrier_store(&OBJECT_FIELD(Ref, object, offset), value);
}

static inline void array_store_ref(Ref array, int32_t index, Ref value)
{
    barrier_store(&ARRAY_DATA(Ref, array)[index], value);
}

/* The leaves of Thread, VirtualThread and Continuation. */
#include "runtime/continuations.h"
#include "runtime/leaves_list.h"

LEAF(currentThread)
{
    return give_ref(self->current);
}

LEAF(currentCarrierThread)
{
    return give_ref(self->object);
}

LEAF(setCurrentThread)
{
    self->current = ARG(1).ref;
    return give_void();
}

LEAF(scopedValueCache)
{
    return give_ref(self->scoped_value_cache);
}

LEAF(setScopedValueCache)
{
    self->scoped_value_cache = ARG(0).ref;
    return give_void();
}

/* Outside a continuation there is nothing to pin. */
static LeafResult count_pins(ContinuationEntry *entry, int32_t change)
{
    uint32_t pins;
    if (!entry)
        return give_void();
    if (__builtin_add_overflow(entry->pins, change, &pins))
        return DECLINED;
    entry->pins = pins;
    return give_void();
}

LEAF(pin)
{
    return count_pins(self->continuation, 1);
}

LEAF(unpin)
{
    return count_pins(self->continuation, -1);
}

/* No agent can ask for events about virtual threads. */
#define NOTIFICATION(id)    \
    LEAF(id)                \
    {                       \
        return give_void(); \
    }
NOTIFICATION_LEAVES(NOTIFICATION)

/* frozen_stack.c - the format.
 *
 *     Object[]  the layout, the byte[], the slots' references, locks, blocked_on if there is one
 *     byte[]    whether it is blocked; half a byte for the size of each value; the values
 *
 * A value is stored up to its highest byte that is not zero.
 */
#include "runtime/frozen_stack.h"

#include <endian.h>

#include "gc/allocate.h"
#include "model/vm.h"

enum { ELEMENT_LAYOUT, ELEMENT_VALUES, ELEMENT_REFERENCES };
enum { BYTE_IS_BLOCKED, BYTE_SIZES };
enum { SIZE_BITS = 4, SIZE_MASK = (1 << SIZE_BITS) - 1, SMALL_BUFFER = 4096 };

/* A place in the byte[], or in a buffer that will become it. */
typedef struct {
    uint8_t *sizes, *at;
    size_t index;
} Packing;

static Packing packing_of(uint8_t *bytes, const FrozenLayout *layout)
{
    return (Packing){bytes + BYTE_SIZES, bytes + BYTE_SIZES + (layout->value_count + 1) / 2, 0};
}

/* ---- Freezing ---- */

/* It writes a whole word. */
static inline void pack(Packing *to, uint64_t value)
{
    uint32_t size = (uint32_t)(71 - __builtin_clzll(value | 1)) / 8 - (value == 0);
    uint8_t *sizes = &to->sizes[to->index / 2];
    *sizes = (uint8_t)(to->index++ % 2 ? *sizes | size << SIZE_BITS : size);
    value = htole64(value);
    memcpy(to->at, &value, sizeof value);
    to->at += size;
}

/* Returns the end. A lock depth is kept relative to the base's, and odd, with zero for none. */
static uint8_t *pack_values(uint8_t *buffer, const FrozenLayout *layout, const Slot *slot,
                            SliceBase from)
{
    Packing to = packing_of(buffer, layout);
    const FrozenKind *kind = frozen_layout_kinds(layout);
    for (const Slot *end = slot + layout->slot_count; slot < end; slot++, kind++) {
        if (*kind == FROZEN_PLAIN)
            pack(&to, slot->bits);
        else if (UNLIKELY(*kind == FROZEN_REFERENCE_AND_BITS))
            pack(&to, slot->bits >> 32);
        else if (UNLIKELY(*kind == FROZEN_LOCK_DEPTH))
            pack(&to, slot->j < 0 ? 0 : (slot->bits - from.lock_depth) * 2 + 1);
    }
    return to.at;
}

MAY_GC static Ref values_new(Thread *self, const FrozenLayout *layout, SliceBase from)
{
    uint8_t small[SMALL_BUFFER];
    size_t room = BYTE_SIZES + (size_t)layout->value_count * (1 + sizeof(Slot));
    AUTO_FREE uint8_t *large = room > sizeof small ? xmalloc(room) : NULL;
    uint8_t *buffer = large ? large : small;
    buffer[BYTE_IS_BLOCKED] = !ref_is_null(self->blocked_on);
    size_t size = (size_t)(pack_values(buffer, layout, self->anchor.sp, from) - buffer);
    Ref values = gc_new_array(self, vm->primitive_array_classes[TYPE_BYTE], (int32_t)size);
    if (!ref_is_null(values))
        memcpy(ARRAY_DATA(uint8_t, values), buffer, size);
    return values;
}

static Ref *copy_references(Ref *to, const FrozenLayout *layout, const Slot *slot)
{
    const FrozenKind *kind = frozen_layout_kinds(layout);
    for (const Ref *end = to + layout->reference_count; to < end; slot++, kind++) {
        if (*kind == FROZEN_REFERENCE || *kind == FROZEN_REFERENCE_AND_BITS)
            *to++ = slot->ref;
        else if (*kind == FROZEN_ADDRESS)
            *to++ = ref_at(slot->pointer);
    }
    return to;
}

Ref frozen_stack_new(Thread *self, SliceBase at)
{
    ASSERT(self->anchor.fp == self->anchor.sp + SLICE_TOP_SLOTS);
    HANDLE_SCOPE(self);
    Handle layout = handle_new(self, frozen_layout_of(self, at.base));
    if (exception_pending(self))
        return REF_NULL;
    Handle values = handle_new(self, values_new(self, frozen_layout_facts(handle_get(layout)), at));
    if (exception_pending(self))
        return REF_NULL;

    const Ref *lock = MIN(self->lock_base + at.lock_depth, self->lock_top);
    size_t length = ELEMENT_REFERENCES + frozen_layout_facts(handle_get(layout))->reference_count +
                    (size_t)(self->lock_top - lock) + !ref_is_null(self->blocked_on);
    Ref frozen = gc_new_array(self, vm->object_array_class, (int32_t)length);
    if (ref_is_null(frozen))
        return REF_NULL;

    Ref *to = ARRAY_DATA(Ref, frozen);
    to[ELEMENT_LAYOUT] = handle_get(layout);
    to[ELEMENT_VALUES] = handle_get(values);
    to = copy_references(to + ELEMENT_REFERENCES, frozen_layout_facts(handle_get(layout)),
                         self->anchor.sp);
    while (lock < self->lock_top)
        *to++ = *lock++;
    if (!ref_is_null(self->blocked_on))
        *to = self->blocked_on;
    return frozen;
}

/* ---- Thawing ---- */

static const FrozenLayout *layout_of(Ref frozen)
{
    return frozen_layout_facts(ARRAY_DATA(Ref, frozen)[ELEMENT_LAYOUT]);
}

static uint8_t *values_of(Ref frozen)
{
    return ARRAY_DATA(uint8_t, ARRAY_DATA(Ref, frozen)[ELEMENT_VALUES]);
}

size_t frozen_stack_slots(Ref frozen)
{
    return layout_of(frozen)->slot_count;
}

LockView frozen_stack_locks(Ref frozen)
{
    bool is_blocked = values_of(frozen)[BYTE_IS_BLOCKED];
    const Ref *elements = ARRAY_DATA(Ref, frozen);
    const Ref *top = elements + array_length(frozen) - is_blocked;
    return (LockView){elements + ELEMENT_REFERENCES + layout_of(frozen)->reference_count, top,
                      is_blocked ? *top : REF_NULL};
}

/* It reads the word that ends with the value, since the one that starts there may leave the array.
 */
static inline uint64_t unpack(Packing *from)
{
    uint32_t size = from->sizes[from->index / 2] >> (from->index % 2 * SIZE_BITS) & SIZE_MASK;
    from->index++;
    from->at += size;
    uint64_t word;
    memcpy(&word, from->at - sizeof word, sizeof word);
    return (le64toh(word) >> (-8 * size & 63)) & -(uint64_t)(size != 0);
}

static void restore_links(const FrozenLayout *layout, Slot *start, Slot *base)
{
    Slot *caller = base;
    for (const FrozenLink *link = layout->links + layout->frame_count; link-- != layout->links;) {
        Slot *fp = start + link->slot;
        fp[LINK_FP].pointer = caller;
        fp[LINK_PC].bits = link->pc;
        caller = fp;
    }
}

/* Returns the newest frame's pointer. */
static Slot *restore_slots(Ref frozen, SliceBase to)
{
    const FrozenLayout *layout = layout_of(frozen);
    const FrozenKind *kind = frozen_layout_kinds(layout);
    const Ref *reference = ARRAY_DATA(Ref, frozen) + ELEMENT_REFERENCES;
    Packing from = packing_of(values_of(frozen), layout);
    Slot *end = to.base - 1, *start = end - layout->slot_count;
    for (Slot *slot = start; slot < end; slot++, kind++) {
        if (*kind == FROZEN_PLAIN) {
            slot->bits = unpack(&from);
        } else if (*kind == FROZEN_REFERENCE) {
            *slot = slot_of_ref(*reference++);
        } else if (LIKELY(*kind == FROZEN_UNUSED)) {
            continue;
        } else if (*kind == FROZEN_ADDRESS) {
            slot->pointer = ref_address(*reference++);
        } else if (*kind == FROZEN_REFERENCE_AND_BITS) {
            slot->bits = slot_of_ref(*reference++).bits | unpack(&from) << 32;
        } else {
            int64_t depth = (int64_t)unpack(&from);
            slot->j = depth ? (depth >> 1) + to.lock_depth : -1;
        }
    }
    restore_links(layout, start, to.base);
    return start + SLICE_TOP_SLOTS;
}

Slot *frozen_stack_thaw(Thread *self, Ref frozen, SliceBase at)
{
    LockView locks = frozen_stack_locks(frozen);
    for (const Ref *entry = locks.base; entry != locks.top; entry++)
        lock_stack_push(self, *entry);
    self->blocked_on = locks.blocked_on;
    return restore_slots(frozen, at);
}

StackWalk frozen_stack_walk(Ref frozen, Slot **copy)
{
    size_t count = frozen_stack_slots(frozen) + 1;
    *copy = xmalloc(count * sizeof(Slot));
    Slot *top = restore_slots(frozen, (SliceBase){*copy + count, 0});
    return (StackWalk){.frame = frame_caller((Frame){top, 0}), .end = *copy + count};
}

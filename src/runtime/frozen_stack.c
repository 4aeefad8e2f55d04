/* frozen_stack.c - the format.
 *
 *     Object[]  the layout, the byte[], the slots' references, locks, [blocked_on], [older frames]
 *     byte[]    which of those two there are; half a byte for the size of each value; the values;
 *               with older frames, the distance from the origin to the base
 *
 * A value is stored up to its highest byte that is not zero.
 */
#include "runtime/frozen_stack.h"

#include <endian.h>

#include "gc/allocate.h"
#include "model/vm.h"

enum { ELEMENT_LAYOUT, ELEMENT_VALUES, ELEMENT_REFERENCES };
enum { BYTE_FLAGS, BYTE_SIZES };
enum { IS_BLOCKED = 1 << 0, HAS_OLDER = 1 << 1 };
enum { SIZE_BITS = 4, SIZE_MASK = (1 << SIZE_BITS) - 1, SMALL_BUFFER = 4096 };

static size_t bytes_before_values(const FrozenLayout *layout)
{
    return BYTE_SIZES + (layout->value_count + 1) / 2;
}

/* ---- Freezing ---- */

/* A lock depth is kept relative to the continuation's, and odd, with zero for none. */
static inline uint64_t value_at(const Slot *start, FrozenPlace place, uint32_t lock_depth)
{
    Slot slot = start[place.slot];
    if (LIKELY(place.kind == FROZEN_PLAIN))
        return slot.bits;
    if (place.kind == FROZEN_REFERENCE_AND_BITS)
        return slot.bits >> 32;
    return slot.j < 0 ? 0 : (slot.bits - lock_depth) * 2 + 1;
}

/* Writes a whole word, and returns the size that counts. */
static inline uint32_t pack(uint8_t **at, uint64_t value)
{
    uint32_t size = (uint32_t)(71 - __builtin_clzll(value | 1)) / 8 - (value == 0);
    value = htole64(value);
    memcpy(*at, &value, sizeof value);
    *at += size;
    return size;
}

/* Returns the end. */
static uint8_t *pack_values(uint8_t *buffer, const FrozenLayout *layout, const Slot *start,
                            uint32_t lock_depth)
{
    uint8_t *sizes = buffer + BYTE_SIZES, *at = buffer + bytes_before_values(layout);
    const FrozenPlace *place = frozen_layout_values(layout), *end = place + layout->value_count;
    while (place < end) {
        uint32_t pair = pack(&at, value_at(start, *place++, lock_depth));
        if (place < end)
            pair |= pack(&at, value_at(start, *place++, lock_depth)) << SIZE_BITS;
        *sizes++ = (uint8_t)pair;
    }
    return at;
}

MAY_GC static Ref values_new(Thread *self, const FrozenLayout *layout, const Slice *slice,
                             uint8_t flags)
{
    uint8_t small[SMALL_BUFFER];
    ptrdiff_t distance = slice->origin - slice->base;
    size_t room = BYTE_SIZES + (size_t)layout->value_count * (1 + sizeof(Slot)) + sizeof distance;
    AUTO_FREE uint8_t *large = room > sizeof small ? xmalloc(room) : NULL;
    uint8_t *buffer = large ? large : small;
    buffer[BYTE_FLAGS] = flags;
    uint8_t *end =
        pack_values(buffer, layout, frozen_layout_start(layout, slice->base), slice->lock_depth);
    if (flags & HAS_OLDER)
        end = (uint8_t *)memcpy(end, &distance, sizeof distance) + sizeof distance;

    Ref values =
        gc_new_array(self, vm->primitive_array_classes[TYPE_BYTE], (int32_t)(end - buffer));
    if (!ref_is_null(values))
        memcpy(ARRAY_DATA(uint8_t, values), buffer, (size_t)(end - buffer));
    return values;
}

static Ref *copy_references(Ref *to, const FrozenLayout *layout, const Slot *start)
{
    const FrozenPlace *place = frozen_layout_references(layout);
    for (const FrozenPlace *end = frozen_layout_values(layout); place < end; place++) {
        const Slot *slot = start + place->slot;
        *to++ = UNLIKELY(place->kind == FROZEN_ADDRESS) ? ref_at(slot->pointer) : slot->ref;
    }
    return to;
}

MAY_GC static Ref freeze(Thread *self, const Slice *slice, Frame top, size_t lock_count,
                         bool is_blocked)
{
    HANDLE_SCOPE(self);
    bool has_older = !ref_is_null(slice->older);
    Handle layout =
        handle_new(self, frozen_layout_of(self, top, top.fp - SLICE_TOP_SLOTS, slice->base));
    if (exception_pending(self))
        return REF_NULL;
    const FrozenLayout *facts = frozen_layout_facts(handle_get(layout));
    size_t length =
        ELEMENT_REFERENCES + facts->reference_count + lock_count + is_blocked + has_older;
    uint8_t flags = (is_blocked ? IS_BLOCKED : 0) | (has_older ? HAS_OLDER : 0);
    Handle values = handle_new(self, values_new(self, facts, slice, flags));
    if (exception_pending(self))
        return REF_NULL;
    Ref frozen = gc_new_array(self, vm->object_array_class, (int32_t)length);
    if (ref_is_null(frozen))
        return REF_NULL;

    Ref *to = ARRAY_DATA(Ref, frozen);
    to[ELEMENT_LAYOUT] = handle_get(layout);
    to[ELEMENT_VALUES] = handle_get(values);
    to = copy_references(to + ELEMENT_REFERENCES, frozen_layout_facts(handle_get(layout)),
                         top.fp - SLICE_TOP_SLOTS);
    for (const Ref *lock = self->lock_top - lock_count; lock < self->lock_top; lock++)
        *to++ = *lock;
    if (is_blocked)
        *to++ = self->blocked_on;
    if (has_older)
        *to = slice->older;
    return frozen;
}

Ref frozen_stack_new(Thread *self, const Slice *slice)
{
    ptrdiff_t lock_count = self->lock_top - self->lock_base - slice->lock_depth;
    return freeze(self, slice, thread_newest_frame(self), (size_t)MAX(lock_count, 0),
                  !ref_is_null(self->blocked_on));
}

Ref frozen_stack_of_frames(Thread *self, const Slice *slice, Frame top)
{
    return freeze(self, slice, top, 0, false);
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

static bool has(Ref frozen, uint8_t flag)
{
    return values_of(frozen)[BYTE_FLAGS] & flag;
}

static Ref older_than(Ref frozen)
{
    return has(frozen, HAS_OLDER) ? ARRAY_DATA(Ref, frozen)[array_length(frozen) - 1] : REF_NULL;
}

static ptrdiff_t distance_to_base(Ref frozen)
{
    ptrdiff_t distance = 0;
    int32_t size = array_length(ARRAY_DATA(Ref, frozen)[ELEMENT_VALUES]);
    if (has(frozen, HAS_OLDER))
        memcpy(&distance, values_of(frozen) + size - sizeof distance, sizeof distance);
    return distance;
}

size_t frozen_stack_slots(Ref frozen)
{
    return (size_t)distance_to_base(frozen) + 1 + layout_of(frozen)->slot_count;
}

LockView frozen_stack_locks(Ref frozen)
{
    const Ref *elements = ARRAY_DATA(Ref, frozen);
    const Ref *top =
        elements + array_length(frozen) - has(frozen, IS_BLOCKED) - has(frozen, HAS_OLDER);
    return (LockView){elements + ELEMENT_REFERENCES + layout_of(frozen)->reference_count, top,
                      has(frozen, IS_BLOCKED) ? *top : REF_NULL};
}

static void restore_references(const Ref *from, const FrozenLayout *layout, Slot *start)
{
    const FrozenPlace *place = frozen_layout_references(layout);
    for (const FrozenPlace *end = frozen_layout_values(layout); place < end; place++, from++) {
        bool is_address = UNLIKELY(place->kind == FROZEN_ADDRESS);
        start[place->slot] =
            is_address ? (Slot){.pointer = ref_address(*from)} : slot_of_ref(*from);
    }
}

/* Reads the word that ends with the value, since the one that starts there may leave the array. */
static inline uint64_t unpack(const uint8_t **at, uint32_t size)
{
    uint64_t word;
    *at += size;
    memcpy(&word, *at - sizeof word, sizeof word);
    return (le64toh(word) >> (-8 * size & 63)) & -(uint64_t)(size != 0);
}

static inline void set_value(Slot *start, FrozenPlace place, uint64_t value, uint32_t lock_depth)
{
    Slot *slot = start + place.slot;
    if (LIKELY(place.kind == FROZEN_PLAIN))
        slot->bits = value;
    else if (place.kind == FROZEN_REFERENCE_AND_BITS)
        slot->bits |= value << 32;
    else
        slot->j = value ? ((int64_t)value >> 1) + lock_depth : -1;
}

static void restore_values(const uint8_t *bytes, const FrozenLayout *layout, Slot *start,
                           uint32_t lock_depth)
{
    const uint8_t *sizes = bytes + BYTE_SIZES, *at = bytes + bytes_before_values(layout);
    const FrozenPlace *place = frozen_layout_values(layout), *end = place + layout->value_count;
    while (place < end) {
        uint32_t pair = *sizes++;
        set_value(start, *place++, unpack(&at, pair & SIZE_MASK), lock_depth);
        if (place < end)
            set_value(start, *place++, unpack(&at, pair >> SIZE_BITS), lock_depth);
    }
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
static Slot *restore_slots(Ref frozen, Slot *base, uint32_t lock_depth)
{
    const FrozenLayout *layout = layout_of(frozen);
    Slot *start = frozen_layout_start(layout, base);
    restore_references(ARRAY_DATA(Ref, frozen) + ELEMENT_REFERENCES, layout, start);
    restore_values(values_of(frozen), layout, start, lock_depth);
    restore_links(layout, start, base);
    return start + SLICE_TOP_SLOTS;
}

/* The base of a slice and the frame that it links to are both adapters, so one pc serves both. */
static void link_base(Ref frozen, Slot *base, Slot *caller)
{
    const FrozenLayout *layout = layout_of(frozen);
    base[LINK_FP].pointer = caller;
    base[LINK_PC].bits = layout->links[layout->frame_count - 1].pc;
}

Slot *frozen_stack_thaw(Thread *self, Ref frozen, Slice *slice)
{
    LockView locks = frozen_stack_locks(frozen);
    for (const Ref *entry = locks.base; entry != locks.top; entry++)
        lock_stack_push(self, *entry);
    self->blocked_on = locks.blocked_on;
    slice->older = older_than(frozen);
    slice->base = slice->origin - distance_to_base(frozen);
    if (!ref_is_null(slice->older))
        link_base(frozen, slice->base, slice->origin);
    return restore_slots(frozen, slice->base, slice->lock_depth);
}

Frame frozen_stack_show(Ref frozen, Slot *origin)
{
    Slot *base = origin - distance_to_base(frozen);
    Slot *newest = restore_slots(frozen, base, 0);
    for (Ref older; !ref_is_null(older = older_than(frozen)); frozen = older) {
        Slot *older_base = origin - distance_to_base(older);
        link_base(frozen, base, restore_slots(older, older_base, 0));
        base = older_base;
    }
    return frame_caller((Frame){newest, 0});
}

StackWalk frozen_stack_walk(Ref frozen, Slot **copy)
{
    size_t count = frozen_stack_slots(frozen);
    *copy = xmalloc(count * sizeof(Slot));
    return (StackWalk){.frame = frozen_stack_show(frozen, *copy + count), .end = *copy + count};
}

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
                            uint32_t lock_depth)
{
    Packing to = packing_of(buffer, layout);
    const FrozenKind *kind = frozen_layout_kinds(layout);
    for (const Slot *end = slot + layout->slot_count; slot < end; slot++, kind++) {
        if (*kind == FROZEN_PLAIN)
            pack(&to, slot->bits);
        else if (UNLIKELY(*kind == FROZEN_REFERENCE_AND_BITS))
            pack(&to, slot->bits >> 32);
        else if (UNLIKELY(*kind == FROZEN_LOCK_DEPTH))
            pack(&to, slot->j < 0 ? 0 : (slot->bits - lock_depth) * 2 + 1);
    }
    return to.at;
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
    return freeze(self, slice, (Frame){self->anchor.fp, self->anchor.pc},
                  (size_t)MAX(lock_count, 0), !ref_is_null(self->blocked_on));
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
static Slot *restore_slots(Ref frozen, Slot *base, uint32_t lock_depth)
{
    const FrozenLayout *layout = layout_of(frozen);
    const FrozenKind *kind = frozen_layout_kinds(layout);
    const Ref *reference = ARRAY_DATA(Ref, frozen) + ELEMENT_REFERENCES;
    Packing from = packing_of(values_of(frozen), layout);
    Slot *start = frozen_layout_start(layout, base), *end = start + layout->slot_count;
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
            slot->j = depth ? (depth >> 1) + lock_depth : -1;
        }
    }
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

/* frozen_stack.c - the format.
 *
 *     Object[]  the byte[], blocked_on if there is one, locks, the slots' references, what is kept
 *     byte[]    a Header; then for every two slots, from the lowest, their kinds and their payloads
 *
 * A plain value's payload is its bytes up to the highest that is not zero.
 */
#include "runtime/frozen_stack.h"

#include <endian.h>

#include "gc/allocate.h"
#include "model/vm.h"

typedef struct {
    uint32_t slot_count;
    uint32_t lock_count : 31;
    uint32_t is_blocked : 1;
} Header;

enum {
    KIND_BITS = 4,
    KIND_MASK = (1 << KIND_BITS) - 1,
    LINK_BYTES = 3, /* for the distance to the caller's frame, in slots */
    LOCK_DEPTH_BYTES = 4,
    SMALL_SLICE = 512, /* slots: up to here, the scratch space is on the C stack */
};

/* Where a reference is read from once the arrays have been made: a Ref, or with ADDRESS_TAG added a
 * Slot that holds an address. */
typedef uintptr_t Source;
enum { ADDRESS_TAG = 1 };

struct Freezer {
    RefVisitor visitor;
    Thread *self;
    const Slot *start;
    size_t slot_count;
    uint8_t *kinds; /* zero for a plain value */
    uint8_t *packed;
    size_t packed_size;
    Source *sources; /* those of the slots from the front, and what is kept from the back */
    size_t reference_count, kept_count;
};

/* Sources, kinds, and payloads with their kinds. There is room to pack a whole word at the end. */
#define SCRATCH_WORDS(slot_count) ((slot_count)*2 + (slot_count) / 4 + 4)

/* ---- Freezing ---- */

void freezer_mark(Freezer *freezer, const Slot *slot, FrozenKind kind)
{
    ASSERT((size_t)(slot - freezer->start) < freezer->slot_count);
    if (kind != FROZEN_REFERENCE || !ref_is_null(slot->ref))
        freezer->kinds[slot - freezer->start] = (uint8_t)kind;
}

static void mark_reference(RefVisitor *visitor, Ref *slot)
{
    freezer_mark((Freezer *)visitor, (const Slot *)slot, FROZEN_REFERENCE);
}

RefVisitor *freezer_visitor(Freezer *freezer)
{
    return &freezer->visitor;
}

void freezer_keep(Freezer *freezer, Ref object)
{
    Source *newest = freezer->sources + freezer->slot_count - freezer->kept_count;
    if (freezer->kept_count > 0 && ref_equals(*(const Ref *)*newest, object))
        return;
    newest[-1] = (Source)handle_new(freezer->self, object).slot;
    freezer->kept_count++;
}

MAY_GC static bool mark_frames(Freezer *freezer, const Slot *base)
{
    Thread *self = freezer->self;
    for (Frame frame = {self->anchor.fp, self->anchor.pc}; frame.fp != base;
         frame = frame_caller(frame)) {
        freezer_mark(freezer, &frame.fp[LINK_FP], FROZEN_LINK);
        if (!pc_is_in_code_cache(frame.pc))
            interp_freeze_frame(frame, freezer);
        else if (!jit_freeze_frame(self, frame, freezer))
            return false;
    }
    return true;
}

static uint8_t *pack_bytes(uint8_t *at, uint64_t value, uint32_t count)
{
    value = htole64(value);
    memcpy(at, &value, sizeof value);
    return at + count;
}

static void pack_slots(Freezer *freezer, uint32_t lock_depth)
{
    uint8_t *at = freezer->packed, *pair = NULL;
    Source *source = freezer->sources;
    const uint8_t *kinds = freezer->kinds;
    const Slot *slot = freezer->start;
    for (size_t i = 0, count = freezer->slot_count; i < count; i++, slot++) {
        if (i % 2 == 0)
            *(pair = at++) = 0;
        uint32_t kind = kinds[i];
        if (!kind) {
            kind = (uint32_t)(71 - __builtin_clzll(slot->bits | 1)) / 8 - (slot->bits == 0);
            at = pack_bytes(at, slot->bits, kind);
        } else if (kind == FROZEN_LINK) {
            at = pack_bytes(at, (uint64_t)((const Slot *)slot->pointer - slot), LINK_BYTES);
        } else if (kind == FROZEN_LOCK_DEPTH) {
            at = pack_bytes(at, (uint32_t)(slot->j - lock_depth), LOCK_DEPTH_BYTES);
        } else {
            *source++ = kind == FROZEN_ADDRESS ? (Source)slot + ADDRESS_TAG : (Source)&slot->ref;
        }
        *pair |= (uint8_t)(kind << (i % 2 * KIND_BITS));
    }
    freezer->packed_size = (size_t)(at - freezer->packed);
    freezer->reference_count = (size_t)(source - freezer->sources);
}

static Ref *read_sources(Ref *to, const Source *source, size_t count)
{
    for (const Source *end = source + count; source < end; source++) {
        *to++ = *source & ADDRESS_TAG ? ref_at(((const Slot *)(*source - ADDRESS_TAG))->pointer)
                                      : *(const Ref *)*source;
    }
    return to;
}

MAY_GC static Ref make_arrays(const Freezer *freezer, uint32_t lock_depth)
{
    Thread *self = freezer->self;
    Header header = {
        .slot_count = (uint32_t)freezer->slot_count,
        .lock_count = (uint32_t)MAX(self->lock_top - self->lock_base - lock_depth, 0),
        .is_blocked = !ref_is_null(self->blocked_on),
    };
    Handle bytes = handle_new(self, gc_new_array(self, vm->primitive_array_classes[TYPE_BYTE],
                                                 (int32_t)(sizeof header + freezer->packed_size)));
    if (exception_pending(self))
        return REF_NULL;
    size_t length =
        1u + header.is_blocked + header.lock_count + freezer->reference_count + freezer->kept_count;
    Ref frozen = gc_new_array(self, vm->object_array_class, (int32_t)length);
    if (ref_is_null(frozen))
        return REF_NULL;

    Header *packed = ARRAY_DATA(Header, handle_get(bytes));
    *packed = header;
    memcpy(packed + 1, freezer->packed, freezer->packed_size);

    Ref *to = ARRAY_DATA(Ref, frozen);
    *to++ = handle_get(bytes);
    if (header.is_blocked)
        *to++ = self->blocked_on;
    for (uint32_t i = 0; i < header.lock_count; i++)
        *to++ = self->lock_base[lock_depth + i];
    to = read_sources(to, freezer->sources, freezer->reference_count);
    read_sources(to, freezer->sources + freezer->slot_count - freezer->kept_count,
                 freezer->kept_count);
    return frozen;
}

Ref frozen_stack_new(Thread *self, SliceBase at)
{
    ASSERT(self->anchor.fp == self->anchor.sp + SLICE_TOP_SLOTS);
    size_t count = (size_t)(at.base - 1 - self->anchor.sp);
    uint64_t small[SCRATCH_WORDS(SMALL_SLICE)];
    bool fits_an_array = count < INT32_MAX / (sizeof(Slot) + 1);
    AUTO_FREE uint64_t *large =
        count > SMALL_SLICE && fits_an_array ? malloc(SCRATCH_WORDS(count) * sizeof *large) : NULL;
    if (count > SMALL_SLICE && !large) {
        exception_throw_out_of_memory(self, "no room to freeze a continuation's stack");
        return REF_NULL;
    }

    HANDLE_SCOPE(self);
    Freezer freezer = {
        .visitor = {mark_reference}, .self = self, .start = self->anchor.sp, .slot_count = count};
    freezer.sources = (Source *)(large ? large : small);
    freezer.kinds = memset(freezer.sources + count, 0, count);
    freezer.packed = freezer.kinds + count;
    if (!mark_frames(&freezer, at.base))
        return REF_NULL;
    pack_slots(&freezer, at.lock_depth);
    return make_arrays(&freezer, at.lock_depth);
}

/* ---- Thawing ---- */

static const Header *header_of(Ref frozen)
{
    return ARRAY_DATA(const Header, ARRAY_DATA(Ref, frozen)[0]);
}

size_t frozen_stack_slots(Ref frozen)
{
    return header_of(frozen)->slot_count;
}

LockView frozen_stack_locks(Ref frozen)
{
    const Header *header = header_of(frozen);
    const Ref *locks = ARRAY_DATA(Ref, frozen) + 1 + header->is_blocked;
    return (LockView){locks, locks + header->lock_count, header->is_blocked ? locks[-1] : REF_NULL};
}

/* Reads the word that ends with the payload, since the one that starts there may leave the array.
 */
static uint64_t unpack_bytes(const uint8_t **at, uint32_t count)
{
    uint64_t word;
    *at += count;
    memcpy(&word, *at - sizeof word, sizeof word);
    return (le64toh(word) >> (-8 * count & 63)) & -(uint64_t)(count != 0);
}

static Slot *unpack_slots(Ref frozen, SliceBase to)
{
    const Header *header = header_of(frozen);
    const uint8_t *at = (const uint8_t *)(header + 1);
    const Ref *reference = frozen_stack_locks(frozen).top;
    Slot *start = to.base - 1 - header->slot_count;
    uint32_t pair = 0;
    for (size_t i = 0, count = header->slot_count; i < count; i++) {
        pair = i % 2 ? pair >> KIND_BITS : *at++;
        uint32_t kind = pair & KIND_MASK;
        Slot *slot = start + i;
        if (kind < FROZEN_REFERENCE)
            slot->bits = unpack_bytes(&at, kind);
        else if (kind == FROZEN_REFERENCE)
            *slot = slot_of_ref(*reference++);
        else if (kind == FROZEN_LINK)
            slot->pointer = slot + unpack_bytes(&at, LINK_BYTES);
        else if (kind == FROZEN_ADDRESS)
            slot->pointer = ref_address(*reference++);
        else
            slot->j = (int32_t)unpack_bytes(&at, LOCK_DEPTH_BYTES) + (int64_t)to.lock_depth;
    }
    return start;
}

Slot *frozen_stack_thaw(Thread *self, Ref frozen, SliceBase at)
{
    LockView locks = frozen_stack_locks(frozen);
    for (const Ref *entry = locks.base; entry != locks.top; entry++)
        lock_stack_push(self, *entry);
    self->blocked_on = locks.blocked_on;
    return unpack_slots(frozen, at) + SLICE_TOP_SLOTS;
}

StackWalk frozen_stack_walk(Ref frozen, Slot **copy)
{
    const Header *header = header_of(frozen);
    *copy = xmalloc((header->slot_count + 1) * sizeof(Slot));
    Slot *base = *copy + header->slot_count + 1;
    Slot *top = unpack_slots(frozen, (SliceBase){base, 0}) + SLICE_TOP_SLOTS;
    return (StackWalk){.frame = frame_caller((Frame){top, 0}), .end = base};
}

#include "runtime/frozen_layout.h"

#include "gc/allocate.h"
#include "model/vm.h"

enum { CACHE_BITS = 10 };

/* By the hash of their links. A live layout keeps its code, so its pcs cannot mean anything new. */
static Ref cache[1 << CACHE_BITS];

struct Freezer {
    Thread *self;
    const Slot *start;
    FrozenLayout *layout;
    VECTOR(Handle) kept;
};

/* Declares `fp`, the pointer of each frame from the anchored one up to the base. */
#define FOR_EACH_FRAME(fp, self, base) \
    for (const Slot *fp = (self)->anchor.fp; fp != (base); fp = fp[LINK_FP].pointer)

static FrozenLink link_at(const Thread *self, const Slot *fp)
{
    return (FrozenLink){(uint32_t)(fp - self->anchor.sp), fp[LINK_PC].bits};
}

/* ---- Making one ---- */

void freezer_mark(Freezer *freezer, const Slot *slot, FrozenKind kind)
{
    ASSERT((size_t)(slot - freezer->start) < freezer->layout->slot_count);
    ((FrozenKind *)frozen_layout_kinds(freezer->layout))[slot - freezer->start] = kind;
}

void freezer_keep(Freezer *freezer, Ref object)
{
    if (freezer->kept.count == 0 || !ref_equals(handle_get(VECTOR_LAST(&freezer->kept)), object))
        VECTOR_PUSH(&freezer->kept, handle_new(freezer->self, object));
}

MAY_GC static bool describe_frames(Freezer *freezer, const Slot *base)
{
    Thread *self = freezer->self;
    FrozenLink *link = freezer->layout->links;
    for (Frame frame = {self->anchor.fp, self->anchor.pc}; frame.fp != base;
         frame = frame_caller(frame)) {
        *link++ = link_at(self, frame.fp);
        freezer_mark(freezer, &frame.fp[LINK_FP], FROZEN_UNUSED);
        freezer_mark(freezer, &frame.fp[LINK_PC], FROZEN_UNUSED);
        if (!pc_is_in_code_cache(frame.pc))
            interp_freeze_frame(frame, freezer);
        else if (!jit_freeze_frame(self, frame, freezer))
            return false;
    }
    return true;
}

static void count_kinds(FrozenLayout *layout)
{
    const FrozenKind *kinds = frozen_layout_kinds(layout);
    for (uint32_t i = 0; i < layout->slot_count; i++) {
        bool is_reference = kinds[i] == FROZEN_REFERENCE || kinds[i] == FROZEN_ADDRESS;
        layout->reference_count += is_reference || kinds[i] == FROZEN_REFERENCE_AND_BITS;
        layout->value_count += !is_reference && kinds[i] != FROZEN_UNUSED;
    }
}

MAY_GC static Ref move_to_heap(const Freezer *freezer, size_t size)
{
    Thread *self = freezer->self;
    const Class *bytes_class = vm->primitive_array_classes[TYPE_BYTE];
    Handle facts = handle_new(self, gc_new_array(self, bytes_class, (int32_t)size));
    if (exception_pending(self))
        return REF_NULL;
    memcpy(ARRAY_DATA(char, handle_get(facts)), freezer->layout, size);

    Ref layout = gc_new_array(self, vm->object_array_class, 1 + (int32_t)freezer->kept.count);
    if (ref_is_null(layout))
        return REF_NULL;
    Ref *element = ARRAY_DATA(Ref, layout);
    *element++ = handle_get(facts);
    VECTOR_FOR_EACH(kept, &freezer->kept)
        *element++ = handle_get(*kept);
    return layout;
}

MAY_GC static NOINLINE Ref layout_new(Thread *self, const Slot *base, FrozenLayout counts)
{
    HANDLE_SCOPE(self);
    size_t size = sizeof counts + counts.frame_count * sizeof(FrozenLink) + counts.slot_count;
    AUTO_FREE FrozenLayout *facts = xcalloc(1, size);
    *facts = counts;
    Freezer freezer = {.self = self, .start = self->anchor.sp, .layout = facts};
    Ref layout = REF_NULL;
    if (describe_frames(&freezer, base)) {
        count_kinds(facts);
        layout = move_to_heap(&freezer, size);
    }
    VECTOR_FREE(&freezer.kept);
    return layout;
}

/* ---- Finding one ---- */

static bool matches(const FrozenLayout *layout, FrozenLayout counts, const Thread *self,
                    const Slot *base)
{
    if (layout->slot_count != counts.slot_count || layout->frame_count != counts.frame_count)
        return false;
    const FrozenLink *expected = layout->links;
    FOR_EACH_FRAME(fp, self, base) {
        FrozenLink link = link_at(self, fp);
        if (link.slot != expected->slot || link.pc != expected->pc)
            return false;
        expected++;
    }
    return true;
}

Ref frozen_layout_of(Thread *self, const Slot *base)
{
    size_t slot_count = (size_t)(base - 1 - self->anchor.sp);
    if (slot_count > INT32_MAX / (2 * sizeof(Slot))) {
        exception_throw_out_of_memory(self, "a continuation's stack of over 1 GB cannot yield");
        return REF_NULL;
    }
    FrozenLayout counts = {.slot_count = (uint32_t)slot_count};
    uint64_t hash = slot_count;
    FOR_EACH_FRAME(fp, self, base) {
        counts.frame_count++;
        hash = (hash + fp[LINK_PC].bits) * 0x9e3779b97f4a7c15u;
    }

    Ref *cached = &cache[hash >> (64 - CACHE_BITS)];
    Ref layout = {LOAD_ACQUIRE(&cached->bits)};
    if (ref_is_null(layout) || !matches(frozen_layout_facts(layout), counts, self, base)) {
        layout = layout_new(self, base, counts);
        STORE_RELEASE(&cached->bits, layout.bits);
    }
    return layout;
}

void frozen_layouts_visit_weak(RefVisitor *visitor)
{
    for (Ref *slot = cache; slot < cache + COUNT_OF(cache); slot++) {
        if (!ref_is_null(*slot))
            visitor->visit(visitor, slot);
    }
}

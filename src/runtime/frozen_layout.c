#include "runtime/frozen_layout.h"

#include "gc/allocate.h"
#include "model/vm.h"

enum { CACHE_BITS = 10 };

/* By the hash of their links. A live layout keeps its code, so its pcs cannot mean anything new. */
static Ref cache[1 << CACHE_BITS];

/* The frames in question, and how many there are. */
typedef struct {
    Frame top;
    const Slot *start, *base;
    uint32_t slot_count, frame_count;
} Span;

struct Freezer {
    Thread *self;
    const Span *span;
    FrozenKind *kinds; /* by slot */
    VECTOR(Handle) kept;
};

#define FOR_EACH_FRAME(frame, span) \
    for (Frame frame = (span)->top; frame.fp != (span)->base; frame = frame_caller(frame))

static FrozenLink link_of(const Span *span, Frame frame)
{
    return (FrozenLink){(uint32_t)(frame.fp - span->start), frame_caller(frame).pc};
}

/* ---- Making one ---- */

void freezer_mark(Freezer *freezer, const Slot *slot, FrozenKind kind)
{
    size_t index = (size_t)(slot - freezer->span->start);
    CHECK(index < freezer->span->slot_count);
    freezer->kinds[index] = kind;
}

void freezer_keep(Freezer *freezer, Ref object)
{
    if (freezer->kept.count == 0 || !ref_equals(handle_get(VECTOR_LAST(&freezer->kept)), object))
        VECTOR_PUSH(&freezer->kept, handle_new(freezer->self, object));
}

MAY_GC static bool describe_frames(Freezer *freezer)
{
    FOR_EACH_FRAME(frame, freezer->span) {
        freezer_mark(freezer, &frame.fp[LINK_FP], FROZEN_UNUSED);
        freezer_mark(freezer, &frame.fp[LINK_PC], FROZEN_UNUSED);
        if (!pc_is_in_code_cache(frame.pc))
            interp_freeze_frame(frame, freezer);
        else if (!jit_freeze_frame(freezer->self, frame, freezer))
            return false;
    }
    return true;
}

static bool has_reference(FrozenKind kind)
{
    return kind == FROZEN_REFERENCE || kind == FROZEN_ADDRESS || kind == FROZEN_REFERENCE_AND_BITS;
}

static bool has_value(FrozenKind kind)
{
    return kind == FROZEN_PLAIN || kind == FROZEN_LOCK_DEPTH || kind == FROZEN_REFERENCE_AND_BITS;
}

MAY_GC static Ref facts_new(const Freezer *freezer)
{
    const Span *span = freezer->span;
    FrozenLayout counts = {.slot_count = span->slot_count, .frame_count = span->frame_count};
    for (uint32_t slot = 0; slot < span->slot_count; slot++) {
        counts.reference_count += has_reference(freezer->kinds[slot]);
        counts.value_count += has_value(freezer->kinds[slot]);
    }
    size_t size = sizeof counts + counts.frame_count * sizeof(FrozenLink) +
                  (counts.reference_count + counts.value_count) * sizeof(FrozenPlace);
    Ref facts = gc_new_array(freezer->self, vm->primitive_array_classes[TYPE_BYTE], (int32_t)size);
    if (ref_is_null(facts))
        return REF_NULL;

    FrozenLayout *layout = ARRAY_DATA(FrozenLayout, facts);
    *layout = counts;
    FrozenLink *link = layout->links;
    FOR_EACH_FRAME(frame, span)
        *link++ = link_of(span, frame);
    FrozenPlace *reference = (FrozenPlace *)link, *value = reference + counts.reference_count;
    for (uint32_t slot = 0; slot < span->slot_count; slot++) {
        FrozenPlace place = {freezer->kinds[slot], slot};
        if (has_reference(place.kind))
            *reference++ = place;
        if (has_value(place.kind))
            *value++ = place;
    }
    return facts;
}

MAY_GC static Ref move_to_heap(const Freezer *freezer)
{
    Thread *self = freezer->self;
    Handle facts = handle_new(self, facts_new(freezer));
    if (exception_pending(self))
        return REF_NULL;
    Ref layout = gc_new_array(self, vm->object_array_class, 1 + (int32_t)freezer->kept.count);
    if (ref_is_null(layout))
        return REF_NULL;
    Ref *element = ARRAY_DATA(Ref, layout);
    *element++ = handle_get(facts);
    VECTOR_FOR_EACH(kept, &freezer->kept)
        *element++ = handle_get(*kept);
    return layout;
}

MAY_GC static NOINLINE Ref layout_new(Thread *self, const Span *span)
{
    HANDLE_SCOPE(self);
    AUTO_FREE FrozenKind *kinds = xcalloc(span->slot_count, sizeof *kinds);
    Freezer freezer = {.self = self, .span = span, .kinds = kinds};
    Ref layout = describe_frames(&freezer) ? move_to_heap(&freezer) : REF_NULL;
    VECTOR_FREE(&freezer.kept);
    return layout;
}

/* ---- Finding one ---- */

static bool matches(const FrozenLayout *layout, const Span *span)
{
    if (layout->slot_count != span->slot_count || layout->frame_count != span->frame_count)
        return false;
    const FrozenLink *expected = layout->links;
    FOR_EACH_FRAME(frame, span) {
        FrozenLink link = link_of(span, frame);
        if (link.slot != expected->slot || link.pc != expected->pc)
            return false;
        expected++;
    }
    return true;
}

Ref frozen_layout_of(Thread *self, Frame top, const Slot *start, const Slot *base)
{
    size_t slot_count = (size_t)(base - 1 - start);
    if (slot_count > INT32_MAX / (2 * sizeof(Slot))) {
        exception_throw_out_of_memory(
            self, "over 1 GB of a continuation's stack cannot be frozen at once");
        return REF_NULL;
    }
    Span span = {top, start, base, (uint32_t)slot_count, 0};
    uint64_t hash = slot_count;
    FOR_EACH_FRAME(frame, &span) {
        span.frame_count++;
        hash = (hash + frame_caller(frame).pc) * 0x9e3779b97f4a7c15u;
    }

    Ref *cached = &cache[hash >> (64 - CACHE_BITS)];
    Ref layout = {LOAD_ACQUIRE(&cached->bits)};
    if (ref_is_null(layout) || !matches(frozen_layout_facts(layout), &span)) {
        layout = layout_new(self, &span);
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

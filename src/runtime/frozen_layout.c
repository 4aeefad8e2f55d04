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
    const Slot *start;
    FrozenLayout *layout;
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
    ASSERT((size_t)(slot - freezer->start) < freezer->layout->slot_count);
    ((FrozenKind *)frozen_layout_kinds(freezer->layout))[slot - freezer->start] = kind;
}

void freezer_keep(Freezer *freezer, Ref object)
{
    if (freezer->kept.count == 0 || !ref_equals(handle_get(VECTOR_LAST(&freezer->kept)), object))
        VECTOR_PUSH(&freezer->kept, handle_new(freezer->self, object));
}

MAY_GC static bool describe_frames(Freezer *freezer, const Span *span)
{
    FrozenLink *link = freezer->layout->links;
    FOR_EACH_FRAME(frame, span) {
        *link++ = link_of(span, frame);
        freezer_mark(freezer, &frame.fp[LINK_FP], FROZEN_UNUSED);
        freezer_mark(freezer, &frame.fp[LINK_PC], FROZEN_UNUSED);
        if (!pc_is_in_code_cache(frame.pc))
            interp_freeze_frame(frame, freezer);
        else if (!jit_freeze_frame(freezer->self, frame, freezer))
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

MAY_GC static NOINLINE Ref layout_new(Thread *self, const Span *span)
{
    HANDLE_SCOPE(self);
    size_t size = sizeof(FrozenLayout) + span->frame_count * sizeof(FrozenLink) + span->slot_count;
    AUTO_FREE FrozenLayout *facts = xcalloc(1, size);
    *facts = (FrozenLayout){.slot_count = span->slot_count, .frame_count = span->frame_count};
    Freezer freezer = {.self = self, .start = span->start, .layout = facts};
    Ref layout = REF_NULL;
    if (describe_frames(&freezer, span)) {
        count_kinds(facts);
        layout = move_to_heap(&freezer, size);
    }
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

/* The full collection slides live objects down in one pass. An object's new address follows from
 * the marks alone: a table holds the destination of the first live word under each word of marks,
 * and the live words before the object are counted. So headers are never touched, and stretches of
 * the heap could be updated and moved independently.
 */
#include "gc/cards.h"
#include "gc/collectors.h"
#include "gc/large.h"
#include "gc/mark.h"
#include "gc/scan.h"
#include "model/upcalls.h"

typedef struct {
    RefVisitor visitor;
    uint32_t *destinations;
    uint32_t first_moved;                /* the end of the dense prefix, which stays where it is */
    uint32_t first_pinned, pinned_count; /* the large space, unless that moves too */
    VECTOR(Area) sources;                /* in the order that they will have */
} Compactor;

static ALWAYS_INLINE void update(const Compactor *compactor, Ref *slot)
{
    uint32_t bits = slot->bits;
    if (bits < compactor->first_moved || bits - compactor->first_pinned < compactor->pinned_count)
        return;
    uint64_t before = ((uint64_t)1 << (bits % MARK_WORD_BITS)) - 1;
    slot->bits = compactor->destinations[bits / MARK_WORD_BITS] +
                 (uint32_t)__builtin_popcountll(mark_bits[bits / MARK_WORD_BITS] & before);
}

static ALWAYS_INLINE void update_run(void *context, Ref *first, Ref *end)
{
    for (; first != end; first++)
        update(context, first);
}

static void update_object(Compactor *compactor, char *object)
{
    scan_runs(object, class_at(object), update_run, compactor);
}

static void update_root(RefVisitor *visitor, Ref *slot)
{
    update((Compactor *)visitor, slot);
}

static void update_weak(RefVisitor *visitor, Ref *slot)
{
    if (is_marked(*slot))
        update_root(visitor, slot);
    else
        *slot = REF_NULL;
}

static bool is_live(Ref object)
{
    return !ref_is_null(object) && is_marked(object);
}

static void choose_sources(Compactor *compactor, bool moves_large)
{
    VECTOR_PUSH(&compactor->sources, space_area(&heap.old));
    VECTOR_PUSH(&compactor->sources, space_area(&heap.survivors));
    VECTOR_PUSH(&compactor->sources, space_area(&heap.eden));
    if (!moves_large) {
        compactor->first_pinned = ref_at(heap.large_floor).bits;
        compactor->pinned_count = ref_at(heap.nursery).bits - compactor->first_pinned;
        return;
    }
    CHECK(heap.large_used + nursery_used() <= (size_t)(heap.large_floor - heap.old.top));
    VECTOR_FOR_EACH(block, &large_blocks) {
        if (!(*block)->reached)
            continue;
        char *object = large_object_in(*block);
        Area area = {object, object + scan_size(object, class_at(object))};
        mark_area(area);
        VECTOR_PUSH(&compactor->sources, area);
        (*block)->reached = false;
    }
}

/* No two sources share a word of marks, because each has pages of its own. */
static void plan_destinations(Compactor *compactor)
{
    uint32_t next = ref_at(heap.old.start).bits;
    while (mark_bits[next / MARK_WORD_BITS] == UINT64_MAX)
        next += MARK_WORD_BITS;
    compactor->first_moved = next;

    VECTOR_FOR_EACH(source, &compactor->sources) {
        size_t end = ref_at(source->end).bits;
        size_t word = MAX(ref_at(source->start).bits, compactor->first_moved) / MARK_WORD_BITS;
        for (; word * MARK_WORD_BITS < end; word++) {
            if (!mark_bits[word])
                continue;
            compactor->destinations[word] = next;
            next += (uint32_t)__builtin_popcountll(mark_bits[word]);
        }
    }
}

/* Returns the first live object at or after `from`, or else an address at or after `end`. */
static ALWAYS_INLINE char *next_live(char *from, char *end)
{
    size_t bit = ref_at(from).bits;
    if (LIKELY(is_marked((Ref){(uint32_t)bit})))
        return from;
    size_t word = bit / MARK_WORD_BITS, last = ref_at(end).bits / MARK_WORD_BITS;
    uint64_t bits = mark_bits[word] & UINT64_MAX << (bit % MARK_WORD_BITS);
    while (!bits) {
        if (++word > last)
            return end;
        bits = mark_bits[word];
    }
    return heap_base + ((word * MARK_WORD_BITS + (size_t)__builtin_ctzll(bits)) << REF_SHIFT);
}

static char *slide(const Compactor *shared, Area source, char *to)
{
    Compactor compactor = *shared; /* a copy that no store can alias */
    for (char *object = source.start; (object = next_live(object, source.end)) < source.end;) {
        const Class *cls = class_at(object);
        size_t size = scan_size(object, cls);
        scan_runs(object, cls, update_run, &compactor);
        if (to != object) {
            copy_object(to, object, size);
            covers_record(to, size);
        }
        to += size;
        object += size;
    }
    return to;
}

static void update_what_stays(Compactor *compactor)
{
    heap_visit_roots(&compactor->visitor);
    cards_visit_immortal(update_run, compactor);
    FIXED_FOR_EACH(block, space_area(&heap.fixed))
    {
        if (!block->is_hole)
            update_object(compactor, fixed_object_in(block));
    }
    VECTOR_FOR_EACH(block, &large_blocks) {
        if ((*block)->reached)
            update_object(compactor, large_object_in(*block));
    }
    compactor->visitor.visit = update_weak;
    handle_table_visit(HANDLES_WEAK, &compactor->visitor);
    runtime_visit_weak(&compactor->visitor, true);
}

static void move_objects(Compactor *compactor)
{
    char *top = heap.old.start;
    VECTOR_FOR_EACH(source, &compactor->sources)
        top = slide(compactor, *source, top);
    cards_clear(space_area(&heap.old));
    cards_clear(space_area(&heap.fixed));
    heap.old.top = MAX(heap.old.top, top);
    space_shrink(&heap.old, top);
    space_shrink(&heap.survivors, heap.survivors.start);
    space_shrink(&heap.eden, heap.eden.start);
}

bool mark_and_compact(const CompactionPlan *plan)
{
    Discovery discovery = {.soft_cutoff = plan->soft_cutoff};
    mark_live_objects(&discovery);
    link_find_dead_loaders(is_live);
    fixed_sweep(is_live);

    Compactor compactor = {.visitor = {update_root},
                           .destinations = side_table_new(sizeof(uint32_t))};
    choose_sources(&compactor, plan->moves_large);
    plan_destinations(&compactor);
    update_what_stays(&compactor);
    move_objects(&compactor);
    large_sweep(COLLECTION_FULL, plan->large_keep);

    VECTOR_FREE(&compactor.sources);
    side_table_free(compactor.destinations, sizeof(uint32_t));
    mark_release();
    link_free_dead_loaders();
    return discovery.kept_soft;
}

/* The full collection slides live objects down in one pass. An object's new address follows from
 * the marks alone: a table holds the destination of the first live word under each word of marks,
 * and the live words before the object are counted. So headers are never touched, and workers take
 * stretches of the heap in rising order, waiting only for what still lies where theirs must go.
 */
#include "gc/cards.h"
#include "gc/collectors.h"
#include "gc/large.h"
#include "gc/mark.h"
#include "gc/scan.h"
#include "gc/workers.h"
#include "model/upcalls.h"

/* A stretch is moved and then updated, while it is still in the second-level cache. */
#define STRETCH_SIZE (256 * KB)

enum { STRETCH_OCCUPIED, STRETCH_AWAITED, STRETCH_VACATED };

typedef struct {
    Area area;      /* whole objects */
    uint32_t state; /* a futex word */
} Stretch;

typedef struct {
    RefVisitor visitor;
    uint32_t *destinations;
    uint32_t first_moved;                /* the end of the dense prefix, which stays where it is */
    uint32_t first_pinned, pinned_count; /* the large space, unless that moves too */
    Areas sources;                       /* in the order that they will have */
    VECTOR(Stretch) stretches;           /* likewise */
    uint32_t next_stretch;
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
        mark_area((Area){area.start + OBJECT_ALIGNMENT, area.end});
        VECTOR_PUSH(&compactor->sources, area);
        (*block)->reached = false;
    }
}

/* No two sources share a word of marks, because each has pages of its own. Returns the old
 * space's new top. */
static char *plan_destinations(Compactor *compactor)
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
    return ref_address((Ref){next});
}

/* Only the old space has covers, so any other source is one stretch. */
static void cut_stretches(Compactor *compactor)
{
    Area *old = &compactor->sources.items[0];
    for (char *card = old->start + STRETCH_SIZE; card < old->end; card += STRETCH_SIZE) {
        Area area = {old->start, covers_find_start(card)};
        VECTOR_PUSH(&compactor->stretches, (Stretch){.area = area});
        old->start = area.end;
    }
    VECTOR_FOR_EACH(source, &compactor->sources)
        VECTOR_PUSH(&compactor->stretches, (Stretch){.area = *source});
}

/* Returns the first word from `from` on that is marked, or that is not; or else `end`. */
static ALWAYS_INLINE char *next_word(char *from, char *end, bool marked)
{
    size_t bit = ref_at(from).bits, word = bit / MARK_WORD_BITS;
    uint64_t flip = marked ? 0 : UINT64_MAX;
    uint64_t bits = (mark_bits[word] ^ flip) & UINT64_MAX << (bit % MARK_WORD_BITS);
    for (size_t last = ref_at(end).bits / MARK_WORD_BITS; !bits; bits = mark_bits[word] ^ flip) {
        if (++word > last)
            return end;
    }
    char *found =
        heap_base + ((word * MARK_WORD_BITS + (size_t)__builtin_ctzll(bits)) << REF_SHIFT);
    return MIN(found, end);
}

static ALWAYS_INLINE Area next_live_run(char *from, char *end)
{
    char *start = next_word(from, end, true);
    return (Area){start, next_word(start, end, false)};
}

#define LIVE_RUN_FOR_EACH(run, area) \
    for (Area run = {.end = (area).start}; area_size(run = next_live_run(run.end, (area).end));)

/* Returns where the objects are now. */
static Area move_stretch(Area stretch, char *to)
{
    Area moved = {to, to};
    LIVE_RUN_FOR_EACH(run, stretch) {
        if (moved.end != run.start)
            copy_words(moved.end, run.start, area_size(run));
        moved.end += area_size(run);
    }
    return moved;
}

static void update_moved(const Compactor *shared, Area moved)
{
    Compactor compactor = *shared; /* a copy that no store can alias */
    for (char *object = moved.start; object < moved.end;) {
        const Class *cls = class_at(object);
        size_t size = scan_size(object, cls);
        scan_runs(object, cls, update_run, &compactor);
        covers_record(object, size);
        object += size;
    }
}

static void await_vacated(Stretch *stretch)
{
    while (LOAD_ACQUIRE(&stretch->state) != STRETCH_VACATED) {
        CAS(&stretch->state, STRETCH_OCCUPIED, STRETCH_AWAITED);
        futex_wait(&stretch->state, STRETCH_AWAITED, NO_DEADLINE);
    }
}

static void slide_stretches(void *context)
{
    Compactor *compactor = context;
    Stretch *first = compactor->stretches.items, *obstacle = first;
    for (uint32_t i; (i = FETCH_ADD(&compactor->next_stretch, 1)) < compactor->stretches.count;) {
        Stretch *stretch = &first[i];
        Area area = {next_word(stretch->area.start, stretch->area.end, true), stretch->area.end};
        Ref destination = ref_at(area.start);
        if (area_size(area)) {
            update(compactor, &destination);
            char *to = ref_address(destination), *limit = to + area_size(area);
            for (; to != area.start && obstacle < stretch && obstacle->area.start < limit;
                 obstacle++)
                await_vacated(obstacle);
            area = move_stretch(area, to);
        }
        if (EXCHANGE(&stretch->state, STRETCH_VACATED) == STRETCH_AWAITED)
            futex_wake(&stretch->state, WAKE_ALL);
        update_moved(compactor, area);
    }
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

static void move_objects(Compactor *compactor, char *top, uint32_t workers)
{
    cut_stretches(compactor);
    workers_run(workers, slide_stretches, compactor);
    cards_clear(space_area(&heap.old));
    cards_clear(space_area(&heap.fixed));
    cards_clear(large_area());
    heap.old.top = MAX(heap.old.top, top);
    space_shrink(&heap.old, top);
    space_shrink(&heap.survivors, heap.survivors.start);
    space_shrink(&heap.eden, heap.eden.start);
}

bool mark_and_compact(const CompactionPlan *plan)
{
    Discovery discovery = {.soft_cutoff = plan->soft_cutoff};
    mark_live_objects(&discovery, plan->workers);
    link_find_dead_loaders(is_live);
    fixed_sweep(is_live);

    Compactor compactor = {.visitor = {update_root},
                           .destinations = side_table_new(sizeof(uint32_t))};
    choose_sources(&compactor, plan->moves_large);
    char *top = plan_destinations(&compactor);
    update_what_stays(&compactor);
    move_objects(&compactor, top, plan->workers);
    large_sweep(COLLECTION_FULL, plan->large_keep);

    VECTOR_FREE(&compactor.sources);
    VECTOR_FREE(&compactor.stretches);
    side_table_free(compactor.destinations, sizeof(uint32_t));
    mark_release();
    link_free_dead_loaders();
    return discovery.kept_soft;
}

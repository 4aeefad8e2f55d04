#include "gc/mark.h"

#include "gc/cards.h"
#include "gc/large.h"
#include "gc/scan.h"
#include "gc/workers.h"
#include "model/upcalls.h"

enum {
    PREFETCH_DISTANCE = 8, /* objects wait in a queue between being prefetched and being scanned */
    ARRAY_SLICE = 1024,    /* the elements scanned at a time */
};

/* An object is marked when it leaves the stack, so that one atomic operation marks all of a small
 * one. An item is a Ref, and above it the index from which a marked array has yet to be scanned. */
typedef struct {
    RefVisitor visitor;
    Tracer tracer;
    WorkStack stack;
    WorkPool *pool;
    Discovery *discovery;
} Marker;

uint64_t *mark_bits;

static size_t side_table_size(size_t entry_size)
{
    size_t entries = (size_t)(heap.end - heap_base) / OBJECT_ALIGNMENT / MARK_WORD_BITS + 1;
    return align_up(entries * entry_size, OS_PAGE_SIZE);
}

void *side_table_new(size_t entry_size)
{
    size_t size = side_table_size(entry_size);
    void *table = pages_reserve(NULL, size);
    if (!table || !pages_commit(table, size))
        fatal("no address space for the collector's tables (%zu MB)", size / MB);

    /* The old space's part is used all over, but a huge page is too much for a small one. */
    size_t scale = OBJECT_ALIGNMENT * MARK_WORD_BITS / entry_size;
    char *end = (char *)table + (size_t)(heap.old.top - heap_base) / scale;
    area_prefer_huge_pages((Area){(char *)table + OLD_OFFSET / scale,
                                  (char *)align_down((uintptr_t)end, HUGE_PAGE_SIZE)});
    return table;
}

void side_table_free(void *table, size_t entry_size)
{
    pages_release(table, side_table_size(entry_size));
}

/* Returns whether the bit `tested` was clear before. */
static ALWAYS_INLINE bool set_bits(uint64_t *word, uint64_t bits, uint64_t tested, bool is_shared)
{
    uint64_t old = LOAD_RELAXED(word);
    do {
        if (old & tested)
            return false;
    } while (is_shared && !__atomic_compare_exchange_n(word, &old, old | bits, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (!is_shared)
        *word = old | bits;
    return true;
}

/* Marks them unless the first is marked already, and returns whether it did. */
static ALWAYS_INLINE bool mark_words(size_t first, size_t count, bool is_shared)
{
    size_t last = first + count - 1;
    uint64_t *word = &mark_bits[first / MARK_WORD_BITS];
    uint64_t *last_word = &mark_bits[last / MARK_WORD_BITS];
    uint64_t first_bit = (uint64_t)1 << (first % MARK_WORD_BITS);
    uint64_t last_bits = UINT64_MAX >> (MARK_WORD_BITS - 1 - last % MARK_WORD_BITS);
    if (LIKELY(word == last_word))
        return set_bits(word, -first_bit & last_bits, first_bit, is_shared);
    if (!set_bits(word, -first_bit, first_bit, is_shared))
        return false;
    while (++word < last_word)
        *word = UINT64_MAX;
    return set_bits(word, last_bits, 0, is_shared);
}

void mark_area(Area area)
{
    if (area_size(area))
        mark_words(ref_at(area.start).bits, area_size(area) / OBJECT_ALIGNMENT, false);
}

static ALWAYS_INLINE void push(Marker *marker, WorkItem item)
{
    work_stack_reserve(&marker->stack, 1);
    *marker->stack.top++ = item;
}

static ALWAYS_INLINE void reach(Marker *marker, Ref object)
{
    if (!is_marked(object))
        push(marker, object.bits);
}

static ALWAYS_INLINE void reach_run(void *context, Ref *first, Ref *end)
{
    while (end != first)
        reach(context, *--end);
}

static void reach_class(Marker *marker, const Class *cls)
{
    if (cls)
        reach(marker, cls->mirror);
}

/* A class needs its loader and the classes that its record points to. */
static void scan_mirror(Marker *marker, Ref mirror)
{
    const Class *cls = mirror_class(mirror);
    if (!cls || !(cls->flags & CLASS_UNLOADABLE))
        return;
    reach(marker, class_loader_object(cls));
    reach_class(marker, cls->super);
    reach_class(marker, cls->element);
    reach_class(marker, cls->array_class);
    for (uint32_t i = 0; i < cls->interface_count; i++)
        reach_class(marker, cls->interfaces[i]);
}

static ALWAYS_INLINE void scan_slice(Marker *marker, Ref array, uint32_t from)
{
    uint32_t end = (uint32_t)array_length(array);
    if (UNLIKELY(end - from > ARRAY_SLICE)) {
        end = from + ARRAY_SLICE;
        push(marker, (WorkItem)end << 32 | array.bits);
    }
    reach_run(marker, ARRAY_DATA(Ref, array) + from, ARRAY_DATA(Ref, array) + end);
}

static ALWAYS_INLINE void scan(Marker *marker, Ref ref, bool is_shared)
{
    char *object = ref_address(ref);
    const Class *cls = class_at(object);
    bool stays = UNLIKELY(cls->shape == SHAPE_MIRROR || is_large(object));
    if (!mark_words(ref.bits, stays ? 1 : scan_size(object, cls) / OBJECT_ALIGNMENT, is_shared))
        return;
    if (UNLIKELY(cls->flags & CLASS_UNLOADABLE))
        reach(marker, cls->mirror);
    if (UNLIKELY(cls->shape == SHAPE_MIRROR))
        scan_mirror(marker, ref);
    else if (stays)
        large_block_of(object)->reached = true;

    if (cls->shape == SHAPE_REFERENCE_ARRAY)
        scan_slice(marker, ref, 0);
    else if (UNLIKELY(shape_is_reference(cls->shape)) && !is_marked(*referent_slot(object)) &&
             discovery_offer(marker->discovery, object))
        scan_all_but_referent(object, cls, reach_run, marker);
    else
        scan_runs(object, cls, reach_run, marker);
}

static ALWAYS_INLINE void drain(Marker *marker, bool is_shared)
{
    Ref queue[PREFETCH_DISTANCE];
    for (size_t head = 0, tail = 0;;) {
        while (marker->stack.top != marker->stack.bottom && tail - head < PREFETCH_DISTANCE) {
            WorkItem item = *--marker->stack.top;
            Ref object = {(uint32_t)item};
            if (UNLIKELY(item >> 32)) {
                scan_slice(marker, object, (uint32_t)(item >> 32));
                continue;
            }
            __builtin_prefetch(ref_address(object));
            queue[tail++ % PREFETCH_DISTANCE] = object;
        }
        if (head == tail)
            return;
        scan(marker, queue[head++ % PREFETCH_DISTANCE], is_shared);
        if (is_shared && head % WORK_SHARING_PERIOD == 0)
            work_pool_share(marker->pool, &marker->stack);
    }
}

static void drain_alone(Marker *marker)
{
    drain(marker, false);
}

static void drain_shared(void *marker)
{
    drain(marker, true);
}

static void mark_in_company(void *context)
{
    const Marker *leader = context;
    Marker marker = {.pool = leader->pool, .discovery = leader->discovery};
    work_pool_serve(marker.pool, &marker.stack, drain_shared, &marker);
    work_stack_free(&marker.stack);
}

static void visit_root(RefVisitor *visitor, Ref *slot)
{
    reach((Marker *)visitor, *slot);
}

static Ref survivor(UNUSED Tracer *tracer, Ref object)
{
    return is_marked(object) ? object : REF_NULL;
}

static void revive(Tracer *tracer, Ref *slot)
{
    Marker *marker = (Marker *)((char *)tracer - offsetof(Marker, tracer));
    reach(marker, *slot);
    drain_alone(marker);
}

void mark_live_objects(Discovery *discovery, uint32_t workers)
{
    mark_bits = side_table_new(sizeof *mark_bits);
    mark_area((Area){heap_base, heap.fixed.start});
    mark_area(immortal_old_area());

    WorkPool pool = {0};
    Marker marker = {{visit_root}, {survivor, revive}, .pool = &pool, .discovery = discovery};
    cards_visit_immortal(reach_run, &marker);
    link_visit_roots(&marker.visitor);
    heap_visit_roots(&marker.visitor);
    if (workers > 1) {
        work_pool_add(&pool, &marker.stack);
        workers_run(workers, mark_in_company, &marker);
    }
    drain_alone(&marker);
    discovery_settle(discovery, &marker.tracer);
    work_stack_free(&marker.stack);
}

void mark_release(void)
{
    side_table_free(mark_bits, sizeof *mark_bits);
    mark_bits = NULL;
}

/* Copying leaves most objects just before those that they refer to. So the marker *walks* forward
 * from each object that it takes, through those that are reached nearby. They never see the stack,
 * and adjacent ones are marked together afterwards. Two workers may thus both scan a small object,
 * which does no harm.
 */
#include "gc/mark.h"

#include "gc/cards.h"
#include "gc/large.h"
#include "gc/scan.h"
#include "gc/workers.h"
#include "model/upcalls.h"

enum {
    PREFETCH_DISTANCE = 16, /* objects wait in a queue between being prefetched and being scanned */
    PREFETCHED_MAXIMUM = 1024, /* bytes of each, if walks have lately been that long */
    ARRAY_SLICE = 1024,        /* the elements scanned at a time */
    NEARBY_WORDS = 64,
    CROWDED_STACK = 64 * 1024,

    /* A walk is cut short, so that its worker can share. So it is when it has pushed half a
     * queue's worth, or the stack would grow with the length of a list. */
    WALK_WORDS = 4096,
    WALK_WORDS_PER_PUSH = WALK_WORDS / (PREFETCH_DISTANCE / 2),
};

/* An object is marked after it leaves the stack. An item is a Ref, and above it the index from
 * which a marked array has yet to be scanned. */
typedef struct {
    RefVisitor visitor;
    Tracer tracer;
    WorkStack stack;
    WorkPool *pool;
    Discovery *discovery;
} Marker;

uint64_t *mark_bits;

/* A bit for each object that has been pushed on a crowded stack. */
static uint64_t *pushed_bits;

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
        exit_out_of_memory("no address space for the collector's tables (%zu MB)", size / MB);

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

static ALWAYS_INLINE void add_marks(uint64_t *word, uint64_t marks, bool is_shared)
{
    if (is_shared)
        __atomic_fetch_or(word, marks, __ATOMIC_RELAXED);
    else
        STORE_RELAXED(word, LOAD_RELAXED(word) | marks);
}

static ALWAYS_INLINE void mark_words(size_t first, size_t end, bool is_shared)
{
    if (first == end)
        return;
    uint64_t *word = &mark_bits[first / MARK_WORD_BITS];
    uint64_t *last = &mark_bits[(end - 1) / MARK_WORD_BITS];
    uint64_t marks = UINT64_MAX << (first % MARK_WORD_BITS);
    for (; word < last; word++, marks = UINT64_MAX)
        add_marks(word, marks, is_shared && marks != UINT64_MAX);
    add_marks(word, marks & UINT64_MAX >> (-end % MARK_WORD_BITS), is_shared);
}

void mark_area(Area area)
{
    mark_words(ref_at(area.start).bits, ref_at(area.end).bits, false);
}

/* Sets the object's bit, and returns whether this worker was the one to do so. */
static bool claim(uint64_t *table, Ref object)
{
    uint64_t *word = &table[object.bits / MARK_WORD_BITS];
    uint64_t bit = (uint64_t)1 << (object.bits % MARK_WORD_BITS);
    return !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
}

static ALWAYS_INLINE void push(Marker *marker, WorkItem item)
{
    work_stack_reserve(&marker->stack, 1);
    *marker->stack.top++ = item;
}

/* A crowded stack takes no object twice, or a dense graph would put most of its edges there. */
static ALWAYS_INLINE void push_object(Marker *marker, Ref object)
{
    if (LIKELY(work_stack_count(&marker->stack) < CROWDED_STACK) || claim(pushed_bits, object))
        push(marker, object.bits);
}

static ALWAYS_INLINE void reach(Marker *marker, Ref object)
{
    if (!is_marked(object))
        push_object(marker, object);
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

/* For what only one worker may scan: a Reference, a mirror, or a big object. */
static NOINLINE void scan_once(Marker *marker, Ref ref)
{
    if (!claim(mark_bits, ref))
        return;
    char *object = ref_address(ref);
    const Class *cls = class_at(object);
    if (cls->flags & CLASS_UNLOADABLE)
        reach(marker, cls->mirror);
    if (cls->shape == SHAPE_MIRROR)
        scan_mirror(marker, ref);
    else if (is_large(object))
        large_block_of(object)->reached = true;
    else
        mark_words(ref.bits + 1, ref.bits + scan_size(object, cls) / OBJECT_ALIGNMENT, true);

    if (cls->shape == SHAPE_REFERENCE_ARRAY)
        scan_slice(marker, ref, 0);
    else if (shape_is_reference(cls->shape) && !is_marked(*referent_slot(object)) &&
             discovery_offer(marker->discovery, object))
        scan_all_but_referent(object, cls, reach_run, marker);
    else
        scan_runs(object, cls, reach_run, marker);
}

/* Positions are the bits of Refs. */
typedef struct {
    Marker *marker;
    uint32_t at;
    uint32_t owed, owed_end; /* the words that have been scanned, but not yet marked */
    int64_t limit;
    uint64_t ahead; /* a bit for each object reached, by its distance from `at` */
} Walk;

static ALWAYS_INLINE void reach_run_on_walk(void *context, Ref *first, Ref *end)
{
    Walk *walk = context;
    for (; first != end; first++) {
        uint32_t target = first->bits;
        if (target - walk->at < NEARBY_WORDS) {
            walk->ahead |= (uint64_t)1 << (target - walk->at);
        } else if (target && target - walk->owed > walk->at - walk->owed && !is_marked(*first)) {
            push_object(walk->marker, (Ref){target});
            walk->limit -= WALK_WORDS_PER_PUSH;
        }
    }
}

static ALWAYS_INLINE void scan_on_walk(Walk *walk, char *object, bool is_shared)
{
    const Class *cls = class_at(object);
    size_t words = scan_size(object, cls) / OBJECT_ALIGNMENT;
    if (UNLIKELY(words > NEARBY_WORDS || cls->shape == SHAPE_MIRROR ||
                 shape_is_reference(cls->shape))) {
        scan_once(walk->marker, (Ref){walk->at});
        return;
    }
    if (walk->at != walk->owed_end) {
        mark_words(walk->owed, walk->owed_end, is_shared);
        walk->owed = walk->at;
    }
    walk->owed_end = walk->at + (uint32_t)words;
    if (UNLIKELY(cls->flags & CLASS_UNLOADABLE))
        reach(walk->marker, cls->mirror);
    scan_runs(object, cls, reach_run_on_walk, walk);
}

/* Returns how many words it went on. */
static ALWAYS_INLINE uint32_t walk_from(Marker *marker, Ref start, bool is_shared)
{
    Walk walk = {marker, start.bits, start.bits, start.bits, (int64_t)start.bits + WALK_WORDS, 0};
    for (;;) {
        char *object = ref_address((Ref){walk.at});
        if (!is_marked((Ref){walk.at}))
            scan_on_walk(&walk, object, is_shared);
        walk.ahead &= ~(uint64_t)1;
        if (!walk.ahead || UNLIKELY(walk.at > walk.limit))
            break;
        uint32_t step = (uint32_t)__builtin_ctzll(walk.ahead);
        walk.at += step;
        walk.ahead >>= step;
        __builtin_prefetch(object + NEARBY_WORDS * OBJECT_ALIGNMENT);
    }
    mark_words(walk.owed, walk.owed_end, is_shared);
    for (; walk.ahead; walk.ahead &= walk.ahead - 1)
        push_object(marker, (Ref){walk.at + (uint32_t)__builtin_ctzll(walk.ahead)});
    return walk.at - start.bits;
}

static ALWAYS_INLINE void drain(Marker *marker, bool is_shared)
{
    Ref queue[PREFETCH_DISTANCE];
    for (size_t head = 0, tail = 0, usual_walk = 0;;) {
        while (marker->stack.top != marker->stack.bottom && tail - head < PREFETCH_DISTANCE) {
            WorkItem item = *--marker->stack.top;
            Ref object = {(uint32_t)item};
            if (UNLIKELY(item >> 32)) {
                scan_slice(marker, object, (uint32_t)(item >> 32));
                continue;
            }
            for (size_t at = 0; at <= usual_walk + CACHE_LINE_SIZE; at += CACHE_LINE_SIZE)
                __builtin_prefetch(ref_address(object) + at);
            queue[tail++ % PREFETCH_DISTANCE] = object;
        }
        if (head == tail)
            return;
        size_t words = walk_from(marker, queue[head++ % PREFETCH_DISTANCE], is_shared);
        usual_walk = (7 * usual_walk + MIN(words * OBJECT_ALIGNMENT, PREFETCHED_MAXIMUM)) / 8;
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
    pushed_bits = side_table_new(sizeof *pushed_bits);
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
    side_table_free(pushed_bits, sizeof *pushed_bits);
}

void mark_release(void)
{
    side_table_free(mark_bits, sizeof *mark_bits);
    mark_bits = NULL;
}

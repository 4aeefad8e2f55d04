#include "gc/mark.h"

#include "gc/cards.h"
#include "gc/large.h"
#include "gc/scan.h"
#include "model/upcalls.h"

/* Objects wait in a queue of this length between being prefetched and being scanned. */
enum { PREFETCH_DISTANCE = 8 };

typedef struct {
    RefVisitor visitor;
    Tracer tracer;
    RefList stack; /* marked, but not yet scanned */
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
    return table;
}

void side_table_free(void *table, size_t entry_size)
{
    pages_release(table, side_table_size(entry_size));
}

static ALWAYS_INLINE void mark_words(size_t first, size_t count)
{
    size_t last = first + count - 1;
    uint64_t *word = &mark_bits[first / MARK_WORD_BITS];
    uint64_t *last_word = &mark_bits[last / MARK_WORD_BITS];
    uint64_t bits = UINT64_MAX << (first % MARK_WORD_BITS);
    for (; UNLIKELY(word < last_word); bits = UINT64_MAX)
        *word++ |= bits;
    *word |= bits & UINT64_MAX >> (MARK_WORD_BITS - 1 - last % MARK_WORD_BITS);
}

void mark_area(Area area)
{
    if (area_size(area))
        mark_words(ref_at(area.start).bits, area_size(area) / OBJECT_ALIGNMENT);
}

static ALWAYS_INLINE void reach(Marker *marker, Ref object)
{
    if (is_marked(object))
        return;
    mark_bits[object.bits / MARK_WORD_BITS] |= (uint64_t)1 << (object.bits % MARK_WORD_BITS);
    VECTOR_PUSH(&marker->stack, object);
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

static ALWAYS_INLINE void scan(Marker *marker, Ref ref)
{
    char *object = ref_address(ref);
    const Class *cls = class_at(object);
    if (UNLIKELY(cls->flags & CLASS_UNLOADABLE))
        reach(marker, cls->mirror);

    if (UNLIKELY(cls->shape == SHAPE_MIRROR))
        scan_mirror(marker, ref);
    else if (UNLIKELY(is_large(object)))
        large_block_of(object)->reached = true;
    else
        mark_words(ref.bits, scan_size(object, cls) / OBJECT_ALIGNMENT);

    if (UNLIKELY(shape_is_reference(cls->shape)) && !is_marked(*referent_slot(object)) &&
        discovery_offer(marker->discovery, object))
        scan_all_but_referent(object, cls, reach_run, marker);
    else
        scan_runs(object, cls, reach_run, marker);
}

static void drain(Marker *marker)
{
    Ref queue[PREFETCH_DISTANCE];
    for (size_t head = 0, tail = 0;;) {
        while (marker->stack.count && tail - head < PREFETCH_DISTANCE) {
            Ref object = VECTOR_POP(&marker->stack);
            __builtin_prefetch(ref_address(object));
            queue[tail++ % PREFETCH_DISTANCE] = object;
        }
        if (head == tail)
            return;
        scan(marker, queue[head++ % PREFETCH_DISTANCE]);
    }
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
    drain(marker);
}

void mark_live_objects(Discovery *discovery)
{
    mark_bits = side_table_new(sizeof *mark_bits);
    mark_area((Area){heap_base, heap.fixed.start});
    mark_area(immortal_old_area());

    Marker marker = {.visitor = {visit_root}, .tracer = {survivor, revive}, .discovery = discovery};
    cards_visit_immortal(reach_run, &marker);
    link_visit_roots(&marker.visitor);
    heap_visit_roots(&marker.visitor);
    drain(&marker);
    discovery_settle(discovery, &marker.tracer);
    VECTOR_FREE(&marker.stack);
}

void mark_release(void)
{
    side_table_free(mark_bits, sizeof *mark_bits);
    mark_bits = NULL;
}

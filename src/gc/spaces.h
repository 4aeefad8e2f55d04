/* spaces.h - the collector's own view of the heap. Only src/gc includes it.
 *
 *   | guard | fixed -> | covers | old ->          <- large | eden | survivor | survivor |
 *
 * Invariants
 *   1. The fixed and old spaces start at constant offsets, whatever -Xmx is. A prefix of each is
 *      immortal; those two prefixes and their covers are all that a snapshot holds.
 *   2. Whatever a young collection may move or free lies at or above `large_floor`.
 *   3. Between the old space's top and `large_floor` there is room for the whole nursery, so
 *      neither promotion nor compaction can fail. Exceeding -Xmx is noticed afterwards.
 *   4. The fixed and old spaces can be walked from object to object; the nursery cannot.
 *
 * Threads  `heap.lock` guards allocation. Everything else changes only during a safepoint.
 */
#pragma once

#include "base/lock.h"
#include "base/os.h"
#include "gc/statistics.h"
#include "model/vm.h"

#define FIXED_OFFSET ((size_t)HEAP_NULL_GUARD)
#define COVERS_OFFSET (256 * MB)
#define OLD_OFFSET (384 * MB)
#define EDEN_MAXIMUM (256 * MB)
#define SURVIVOR_MAXIMUM (64 * MB)
#define LARGE_OBJECT_SIZE (256 * KB)
#define HUGE_PAGE_SIZE (2 * MB)
/* Each space begins with this much in small pages, so that a small program stays small. */
#define SMALL_PAGE_LEAD (512 * KB)
#define CACHE_LINE_SIZE ((size_t)64)
#define CARD_SIZE ((size_t)1 << CARD_SHIFT)

typedef struct {
    char *start;
    char *end;
} Area;

typedef struct {
    char *start;
    char *top;
    char *touched; /* memory at or above both this and `top` is zero and takes no pages */
} Space;

/* What outlives a snapshot. */
typedef struct HeapState {
    size_t immortal_fixed_size;
    size_t immortal_old_size;
    Ref pending;      /* the head of the pending list */
    Ref shared_cells; /* the newest cell chunk of the classes that are never unloaded */
} HeapState;

typedef struct {
    Mutex lock;
    Space fixed; /* these two start after their immortal prefixes */
    Space old;
    Space eden;
    Space survivors;
    Space reserve; /* the empty survivor space */
    char *large_floor;
    char *nursery; /* where the large space ends */
    char *end;
    size_t maximum;
    size_t allowed;    /* `maximum`, or what the process's limit leaves for the heap */
    size_t fixed_free; /* in holes below the top */
    size_t large_used;
    size_t large_fresh; /* allocated since the last collection */
    size_t large_idle;  /* free, but resident */

    /* Chosen by policy.c. */
    size_t eden_capacity;
    size_t survivor_capacity;
    size_t full_threshold; /* of heap_tenured() */
    uint32_t tenuring_age;

    CollectionTotals totals[COLLECTION_KINDS];
} Heap;

extern Heap heap __attribute__((visibility("hidden")));

static inline size_t area_size(Area area)
{
    return (size_t)(area.end - area.start);
}

static inline Area space_area(const Space *space)
{
    return (Area){space->start, space->top};
}

static inline size_t space_used(const Space *space)
{
    return area_size(space_area(space));
}

static inline bool area_contains(Area area, const void *address)
{
    return (size_t)((const char *)address - area.start) < area_size(area);
}

static inline Area immortal_fixed_area(void)
{
    return (Area){heap_base + FIXED_OFFSET, heap.fixed.start};
}

static inline Area immortal_old_area(void)
{
    return (Area){heap_base + OLD_OFFSET, heap.old.start};
}

static inline size_t nursery_used(void)
{
    return space_used(&heap.eden) + space_used(&heap.survivors);
}

static inline uint64_t collection_count(void)
{
    return heap.totals[COLLECTION_YOUNG].count + heap.totals[COLLECTION_FULL].count;
}

/* The bytes used outside the nursery. */
size_t heap_tenured(void);

/* The bytes of the pages that the mortal spaces hold, used or not. */
size_t heap_resident(void);

/* How much more may be allocated before either heap.allowed or the address space is exceeded. */
size_t heap_room(void);

/* Visits the strong roots that may move; the second may skip those known to be old. */
void heap_visit_roots(RefVisitor *visitor);
void heap_visit_young_roots(RefVisitor *visitor);

/* Lowers a space's top, after a collection has emptied what lies above. */
void space_shrink(Space *space, char *top);

/* Gives back the unused pages that lie more than `keep` bytes from the space's start. */
void space_trim(Space *space, size_t keep);

/* Has a helper bring in the old space's pages up to `size` bytes from its start, meanwhile. */
void heap_prefault_old(size_t size);

/* Asks for huge pages from the area's first boundary of one. */
void area_prefer_huge_pages(Area area);

/* Gives back whole pages, which then read as zero. Unlike pages_discard it keeps them huge. */
void area_discard(Area area);

/* Under -XX:+StressGC, fills freed memory with what is neither a class nor a reference. */
void area_poison(Area area);

/* Called around a collection, to keep the pools' peaks and their use after it. */
void statistics_note_start(CollectionKind kind, const char *cause);
void statistics_note_collection(CollectionKind kind, const char *cause, int64_t start, int64_t end);

#include "gc/heap.h"

#include <sys/mman.h>

#include "gc/cards.h"
#include "gc/large.h"
#include "gc/policy.h"
#include "gc/scan.h"
#include "gc/workers.h"
#include "model/upcalls.h"

/* The last huge page is left out, so that the heap's end is a Ref too. */
#define HEAP_SPAN_MAXIMUM (32 * GB - HUGE_PAGE_SIZE)
#define NURSERY_SPAN (EDEN_MAXIMUM + 2 * SURVIVOR_MAXIMUM + 3 * HUGE_PAGE_SIZE)

enum { POISON_BYTE = 0xfb };

char *heap_base;
Heap heap;

void area_prefer_huge_pages(Area area)
{
    area.start = (char *)align_up((uintptr_t)area.start, HUGE_PAGE_SIZE);
    if (area.start < area.end)
        madvise(area.start, area_size(area), MADV_HUGEPAGE); /* only advice, so it may fail */
}

static Space empty_space(char *start)
{
    return (Space){start, start, start};
}

static Space carve_nursery_space(char **cursor, size_t capacity)
{
    char *start = *cursor + HUGE_PAGE_SIZE - SMALL_PAGE_LEAD;
    *cursor += HUGE_PAGE_SIZE + capacity;
    area_prefer_huge_pages((Area){start, *cursor});
    return empty_space(start);
}

static bool reserve(size_t span)
{
    size_t below = (size_t)-CODE_CACHE_FROM_HEAP;
    char *start = pages_reserve(NULL, HUGE_PAGE_SIZE + below + span);
    if (!start)
        return false;
    heap_base = (char *)align_up((uintptr_t)start, HUGE_PAGE_SIZE) + below;
    madvise(card_of(heap_base), CARD_TABLE_SIZE, MADV_NOHUGEPAGE); /* see cards.h */
    return pages_commit(card_of(heap_base), CARD_TABLE_SIZE) &&
           pages_commit(heap_base + HEAP_NULL_GUARD, span - HEAP_NULL_GUARD);
}

bool heap_initialize(void)
{
    if (!vm->heap)
        vm->heap = meta_alloc(sizeof(HeapState));

    /* Large objects do not move, so their holes need address space beyond -Xmx. */
    size_t fixed_span = OLD_OFFSET + NURSERY_SPAN;
    heap.allowed = heap.maximum = MIN(options.heap_maximum, HEAP_SPAN_MAXIMUM - fixed_span);
    size_t shared = 3 * heap.maximum + vm->heap->immortal_old_size + 64 * MB;
    size_t span = MIN(align_up(fixed_span + shared, HUGE_PAGE_SIZE), HEAP_SPAN_MAXIMUM);
    if (!reserve(span))
        return false;

    heap.end = heap_base + span;
    heap.large_floor = heap.nursery = heap.end - NURSERY_SPAN;
    heap.fixed = empty_space(heap_base + FIXED_OFFSET + vm->heap->immortal_fixed_size);
    heap.old = empty_space(heap_base + OLD_OFFSET + vm->heap->immortal_old_size);
    area_prefer_huge_pages((Area){heap.old.start + SMALL_PAGE_LEAD, heap.nursery - HUGE_PAGE_SIZE});
    char *cursor = heap.nursery;
    heap.eden = carve_nursery_space(&cursor, EDEN_MAXIMUM);
    heap.survivors = carve_nursery_space(&cursor, SURVIVOR_MAXIMUM);
    heap.reserve = carve_nursery_space(&cursor, SURVIVOR_MAXIMUM);
    policy_initialize();
    return true;
}

void area_discard(Area area)
{
    if (area_size(area))
        CHECK(madvise(area.start, area_size(area), MADV_DONTNEED) == 0);
}

void area_poison(Area area)
{
    if (options.stress_gc)
        memset(area.start, POISON_BYTE, area_size(area));
}

void space_shrink(Space *space, char *top)
{
    area_poison((Area){top, space->top});
    space->touched = MAX(space->touched, space->top);
    space->top = top;
}

void space_trim(Space *space, size_t keep)
{
    char *start = (char *)align_up((uintptr_t)MAX(space->top, space->start + keep), OS_PAGE_SIZE);
    if (start >= space->touched)
        return;
    area_discard((Area){start, (char *)align_up((uintptr_t)space->touched, OS_PAGE_SIZE)});
    space->touched = start;
}

static void populate(void *area)
{
    Area pages = *(Area *)area;
    madvise(pages.start, area_size(pages), MADV_POPULATE_WRITE); /* older kernels refuse */
}

void heap_prefault_old(size_t size)
{
    static Area pages;
    char *start = (char *)align_up((uintptr_t)MAX(heap.old.top, heap.old.touched), HUGE_PAGE_SIZE);
    char *end = (char *)align_up((uintptr_t)heap.old.start + size, HUGE_PAGE_SIZE);
    if (start >= end || end + HUGE_PAGE_SIZE > heap.large_floor)
        return;
    pages = (Area){start, end};
    heap.old.touched = end;
    workers_offer(populate, &pages);
}

size_t heap_tenured(void)
{
    return (size_t)(heap.fixed.top - (heap_base + FIXED_OFFSET)) - heap.fixed_free +
           (size_t)(heap.old.top - (heap_base + OLD_OFFSET)) + heap.large_used;
}

static size_t space_resident(const Space *space)
{
    return (size_t)(MAX(space->top, space->touched) - space->start);
}

size_t heap_resident(void)
{
    return space_resident(&heap.fixed) + space_resident(&heap.old) + space_resident(&heap.eden) +
           space_resident(&heap.survivors) + space_resident(&heap.reserve) + heap.large_used +
           heap.large_idle;
}

size_t heap_room(void)
{
    size_t addresses = (size_t)(heap.large_floor - heap.old.top) - nursery_used();
    size_t allowed = heap.allowed - MIN(heap_used(), heap.allowed);
    return MIN(allowed, addresses - MIN(addresses, HUGE_PAGE_SIZE));
}

static void visit_roots(RefVisitor *visitor, bool all)
{
    visitor->visit(visitor, &vm->heap->pending);
    visitor->visit(visitor, &vm->heap->shared_cells);
    handle_table_visit(HANDLES_GLOBAL, visitor);
    runtime_visit_roots(visitor, all);
}

void heap_visit_roots(RefVisitor *visitor)
{
    visit_roots(visitor, true);
}

void heap_visit_young_roots(RefVisitor *visitor)
{
    visit_roots(visitor, false);
}

void heap_retire_thread(Thread *self)
{
    self->allocated_bytes = heap_allocated_by(self);
    self->tlab_top = self->tlab_end = NULL;
}

MAY_GC void heap_collect(Thread *self)
{
    policy_stop_and_collect(self, EFFORT_REQUESTED, "System.gc()");
}

size_t heap_object_size(Ref object)
{
    const char *address = ref_address(object);
    if (class_at(address)->shape == SHAPE_MIRROR)
        return fixed_block_of(address)->size - sizeof(FixedBlock);
    return scan_size(address, class_at(address));
}

bool heap_is_fixed(Ref object)
{
    return ref_address(object) < heap.old.start || is_large(ref_address(object));
}

bool heap_is_immortal(Ref object)
{
    return area_contains(immortal_old_area(), ref_address(object)) ||
           area_contains(immortal_fixed_area(), ref_address(object));
}

bool heap_is_young(Ref object)
{
    const char *address = ref_address(object);
    if (is_large(address))
        return large_block_of(address)->age < LARGE_OLD_AGE;
    return address >= heap.nursery;
}

/* Only what never moves can be pinned; the rest is small enough to copy. */
bool heap_pin(Ref array)
{
    return heap_is_fixed(array);
}

void heap_unpin(Ref array)
{
    ASSERT(heap_is_fixed(array));
}

bool heap_has_pending_references(void)
{
    return LOAD_ACQUIRE(&vm->heap->pending.bits);
}

Ref heap_take_pending_references(void)
{
    return (Ref){EXCHANGE(&vm->heap->pending.bits, 0)};
}

/* Pads with plain Objects, so that no page or card is shared with mortal objects. */
static void freeze_old_space(void)
{
    char *top = (char *)align_up((uintptr_t)heap.old.top, OS_PAGE_SIZE);
    covers_pad((Area){heap.old.top, top});
    heap.old = (Space){top, top, MAX(top, heap.old.touched)};
}

static HeapRange range_around(const void *start, const void *end)
{
    size_t offset = align_down((size_t)((const char *)start - heap_base), OS_PAGE_SIZE);
    size_t limit = align_up((size_t)((const char *)end - heap_base), OS_PAGE_SIZE);
    return (HeapRange){(ptrdiff_t)offset, limit - offset};
}

MAY_GC size_t heap_freeze(Thread *self, HeapRange ranges[HEAP_RANGES_MAX])
{
    safepoint_begin(self);
    policy_collect(EFFORT_FREEZE, "Snapshot");
    fixed_freeze();
    freeze_old_space();
    vm->heap->immortal_fixed_size = area_size(immortal_fixed_area());
    vm->heap->immortal_old_size = area_size(immortal_old_area());
    vm->heap->shared_cells = REF_NULL;

    /* Nothing mortal is left to refer to, so all cards are clean and need not be saved. */
    size_t count = 0;
    const Area areas[] = {immortal_fixed_area(), immortal_old_area()};
    for (const Area *area = areas; area < areas + COUNT_OF(areas); area++) {
        if (!area_size(*area))
            continue;
        cards_clear(*area);
        ranges[count++] = range_around(area->start, area->end);
        ranges[count++] = range_around(cover_of(area->start), cover_of(area->end));
    }
    safepoint_end(self);
    return count;
}

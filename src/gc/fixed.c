#include "gc/fixed.h"

#include "gc/cards.h"

/* A hole too small for a request is passed over until the next sweep, unless the request is so big
 * that it would pass over most. */
enum { HOLE_REQUEST_MAXIMUM = 1024 };

static VECTOR(FixedBlock *) holes; /* the lowest last */

static FixedBlock *format_block(char *start, size_t size, bool is_hole)
{
    FixedBlock *block = (FixedBlock *)start;
    *block = (FixedBlock){.size = (uint32_t)size, .is_hole = is_hole};
    covers_record(start, size);
    return block;
}

/* Cuts from a hole's end, which leaves the rest's header and covers as they are. */
static char *take_from_hole(size_t size)
{
    for (; holes.count; holes.count--) {
        FixedBlock *hole = VECTOR_LAST(&holes);
        if (hole->size < size) {
            if (size > HOLE_REQUEST_MAXIMUM)
                break;
            continue;
        }
        hole->size -= (uint32_t)size;
        if (!hole->size)
            holes.count--;
        heap.fixed_free -= size;
        return (char *)hole + hole->size;
    }
    return NULL;
}

static char *take_from_top(size_t size)
{
    char *start = heap.fixed.top;
    if (size > (size_t)(heap_base + COVERS_OFFSET - start))
        return NULL;
    heap.fixed.top += size;
    return start;
}

char *fixed_allocate(size_t size)
{
    size = align_up(size, OBJECT_ALIGNMENT) + sizeof(FixedBlock);
    char *start = take_from_hole(size) ?: take_from_top(size);
    if (!start)
        return NULL;
    memset(start, 0, size);
    return fixed_object_in(format_block(start, size, false));
}

static void add_hole(Area area)
{
    if (!area_size(area))
        return;
    area_poison(area);
    heap.fixed_free += area_size(area);
    VECTOR_PUSH(&holes, format_block(area.start, area_size(area), true));
}

void fixed_sweep(bool (*is_live)(Ref object))
{
    VECTOR_CLEAR(&holes);
    heap.fixed_free = 0;
    char *live_end = heap.fixed.start;
    FIXED_FOR_EACH(block, space_area(&heap.fixed))
    {
        if (block->is_hole || !is_live(ref_at(fixed_object_in(block))))
            continue;
        add_hole((Area){live_end, (char *)block});
        live_end = (char *)block + block->size;
    }
    space_shrink(&heap.fixed, live_end);
    space_trim(&heap.fixed, 0);

    for (uint32_t low = 0, high = holes.count; low + 1 < high; low++, high--) {
        FixedBlock *lower = holes.items[low];
        holes.items[low] = holes.items[high - 1];
        holes.items[high - 1] = lower;
    }
}

void fixed_freeze(void)
{
    char *end = (char *)align_up((uintptr_t)heap.fixed.top, OS_PAGE_SIZE);
    add_hole((Area){heap.fixed.top, end});
    VECTOR_FREE(&holes);
    heap.fixed_free = 0;
    heap.fixed = (Space){end, end, end};
}

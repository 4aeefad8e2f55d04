#include "gc/large.h"

#include "gc/scan.h"

typedef struct {
    Area area;
    bool is_resident; /* otherwise it is zero */
} Hole;

LargeBlocks large_blocks;
Areas large_old_holders;
static uint32_t old_count;
static VECTOR(Hole) holes; /* the highest first; some may be empty */

static char *take_from_hole(size_t size, bool resident)
{
    VECTOR_FOR_EACH(hole, &holes) {
        if (hole->is_resident == resident && area_size(hole->area) >= size)
            return hole->area.end -= size;
    }
    return NULL;
}

static char *take_from_floor(size_t size)
{
    char *lowest = MAX(heap.old.touched, heap.old.top + nursery_used()) + HUGE_PAGE_SIZE;
    if (heap.large_floor < lowest + size)
        return NULL;
    return heap.large_floor -= size;
}

char *large_allocate(size_t size, bool *is_zero)
{
    size = align_up(sizeof(LargeBlock) + size, OS_PAGE_SIZE);
    char *start = take_from_hole(size, true);
    *is_zero = !start;
    heap.large_idle -= start ? size : 0;
    start = start ?: take_from_hole(size, false) ?: take_from_floor(size);
    if (!start)
        return NULL;

    LargeBlock *block = (LargeBlock *)start;
    *block = (LargeBlock){.size = size};
    VECTOR_PUSH(&large_blocks, block);
    heap.large_used += size;
    heap.large_fresh += size;
    return large_object_in(block);
}

static void discard(Hole *hole)
{
    if (hole->is_resident)
        area_discard(hole->area);
    hole->is_resident = false;
}

static int highest_first(const void *a, const void *b)
{
    const char *first = ((const Hole *)a)->area.start, *second = ((const Hole *)b)->area.start;
    return ORDER_OF(second, first);
}

static void merge_holes(void)
{
    VECTOR_SORT(&holes, highest_first);
    uint32_t kept = 0;
    VECTOR_FOR_EACH(hole, &holes) {
        Hole *above = kept ? &holes.items[kept - 1] : NULL;
        if (!area_size(hole->area))
            continue;
        if (above && above->area.start == hole->area.end && above->is_resident == hole->is_resident)
            above->area.start = hole->area.start;
        else
            holes.items[kept++] = *hole;
    }
    holes.count = kept;
    if (kept && !VECTOR_LAST(&holes).is_resident &&
        VECTOR_LAST(&holes).area.start == heap.large_floor)
        heap.large_floor = VECTOR_POP(&holes).area.end;
}

static void free_block(LargeBlock *block, size_t *keep)
{
    Hole hole = {{(char *)block, (char *)block + block->size}, true};
    heap.large_used -= block->size;
    if (block->size <= *keep) {
        *keep -= block->size;
        heap.large_idle += block->size;
        area_poison(hole.area);
    } else {
        discard(&hole);
    }
    VECTOR_PUSH(&holes, hole);
}

static void grow_older(LargeBlock *block, CollectionKind kind)
{
    block->reached = false;
    block->age = kind == COLLECTION_FULL ? LARGE_OLD_AGE : block->age + 1;
    if (block->age < LARGE_OLD_AGE)
        return;
    old_count++;
    char *object = large_object_in(block);
    if (class_at(object)->shape != SHAPE_PRIMITIVE_ARRAY)
        VECTOR_PUSH(&large_old_holders, (Area){object, (char *)block + block->size});
}

void large_sweep(CollectionKind kind, size_t keep)
{
    if (kind == COLLECTION_FULL)
        old_count = large_old_holders.count = 0;
    if (old_count == large_blocks.count && !heap.large_idle)
        return;
    VECTOR_FOR_EACH(hole, &holes)
        discard(hole);
    heap.large_idle = heap.large_fresh = 0;

    uint32_t kept = old_count;
    for (uint32_t i = kept; i < large_blocks.count; i++) {
        LargeBlock *block = large_blocks.items[i];
        if (block->reached) {
            grow_older(block, kind);
            large_blocks.items[kept++] = block;
        } else {
            free_block(block, &keep);
        }
    }
    large_blocks.count = kept;
    merge_holes();
}

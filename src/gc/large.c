#include "gc/large.h"

typedef struct {
    Area area;
    bool is_resident; /* otherwise it is zero */
} Hole;

LargeBlocks large_blocks;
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
    if (heap_tenured() + nursery_used() + size > heap.maximum)
        return NULL;
    char *start = take_from_hole(size, true);
    *is_zero = !start;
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
    return (first < second) - (first > second);
}

static void merge_holes(void)
{
    if (!holes.count)
        return;
    qsort(holes.items, holes.count, sizeof(Hole), highest_first);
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
        area_poison(hole.area);
    } else {
        discard(&hole);
    }
    VECTOR_PUSH(&holes, hole);
}

void large_sweep(CollectionKind kind, size_t keep)
{
    VECTOR_FOR_EACH(hole, &holes)
        discard(hole);

    uint32_t kept = 0;
    VECTOR_FOR_EACH(entry, &large_blocks) {
        LargeBlock *block = *entry;
        if (block->reached) {
            block->reached = false;
            block->age = kind == COLLECTION_FULL ? LARGE_OLD_AGE : block->age + 1;
        } else if (kind == COLLECTION_FULL || block->age < LARGE_OLD_AGE) {
            free_block(block, &keep);
            continue;
        }
        large_blocks.items[kept++] = block;
    }
    large_blocks.count = kept;
    heap.large_fresh = 0;
    merge_holes();
}

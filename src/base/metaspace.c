/* Small blocks are recycled through a free list per size class. Large ones are whole pages, which
 * go back to the system when freed and are remembered in a coalescing list of extents. */
#include "base/metaspace.h"

#include "base/lock.h"
#include "base/os.h"

enum {
    GRANULE = 16,
    CLASSES_PER_DOUBLING = 8,
    LARGE_SIZE = 16 * 1024, /* The least size of a large block. */
    CLASS_COUNT = 65,
};

#define ADDRESS_LIMIT (METASPACE_FIXED_BASE + METASPACE_FULL_SIZE)
#define SMALLEST_REGION (32 * MB)

/* Free pages, which read as zero. Describing them from outside keeps them untouched. */
typedef struct Extent {
    Meta32 next; /* At a higher address. */
    Meta32 start;
    uint32_t size;
} Extent;

/* Follows the root area. All zero is the initial state. */
typedef struct __attribute__((aligned(GRANULE))) Allocator {
    uint32_t carved; /* Bytes after this structure that have been handed out. */
    Meta32 extents;
    Meta32 free_lists[CLASS_COUNT];
} Allocator;

MetaspaceRange metaspace_range;
static Mutex lock;
static ptrdiff_t in_use; /* below zero once more of a snapshot has been freed than allocated */

static Allocator *allocator(void)
{
    ASSERT(metaspace_range.base);
    return (Allocator *)(metaspace_range.base + METASPACE_ROOT_SIZE);
}

static bool try_reserve(uintptr_t address, size_t size)
{
    uint8_t *base = pages_reserve((void *)address, size);
    if (!base)
        return false;
    if (!pages_commit(base, size)) {
        pages_release(base, size);
        return false;
    }
    metaspace_range = (MetaspaceRange){base, size};
    return true;
}

static bool reserve_elsewhere(void)
{
    for (size_t size = GB; size >= SMALLEST_REGION; size /= 2) {
        for (uintptr_t at = ADDRESS_LIMIT - size; at >= SMALLEST_REGION; at -= SMALLEST_REGION) {
            if (try_reserve(at, size))
                return true;
        }
    }
    return false;
}

bool metaspace_reserve(void)
{
    if (!metaspace_range.base && !try_reserve(METASPACE_FIXED_BASE, METASPACE_FULL_SIZE) &&
        !reserve_elsewhere())
        exit_out_of_memory("cannot reserve address space below 2 GB for class metadata");
    return (uintptr_t)metaspace_range.base == METASPACE_FIXED_BASE;
}

size_t metaspace_used(void)
{
    return METASPACE_ROOT_SIZE + sizeof(Allocator) + LOAD_RELAXED(&allocator()->carved);
}

size_t metaspace_in_use(void)
{
    ptrdiff_t bytes = LOAD_RELAXED(&in_use);
    return (size_t)MAX(bytes, 0);
}

/* The least class whose blocks hold `size` bytes. */
static uint32_t class_of(size_t size)
{
    uint32_t granules = (uint32_t)(MAX(size, 1) + GRANULE - 1) / GRANULE;
    if (granules <= 2 * CLASSES_PER_DOUBLING)
        return granules;
    uint32_t shift = 31 - (uint32_t)__builtin_clz((granules - 1) / CLASSES_PER_DOUBLING);
    return shift * CLASSES_PER_DOUBLING + ((granules - 1) >> shift) + 1;
}

static size_t class_size(uint32_t class)
{
    uint32_t shift = class <= CLASSES_PER_DOUBLING ? 0 : class / CLASSES_PER_DOUBLING - 1;
    return (size_t)GRANULE * (class - shift * CLASSES_PER_DOUBLING) << shift;
}

/* Takes memory that has never been used, and so is zero. */
static void *carve(size_t size)
{
    size_t used = metaspace_used();
    if (size > metaspace_range.size - used)
        return NULL;
    STORE_RELAXED(&allocator()->carved, allocator()->carved + (uint32_t)size);
    return metaspace_range.base + used;
}

static void *alloc_small(uint32_t class)
{
    Meta32 *list = &allocator()->free_lists[class];
    Meta32 *block = meta_unpack(*list);
    if (!block)
        return carve(class_size(class));
    *list = *block;
    return memset(block, 0, class_size(class));
}

static void free_small(void *block, uint32_t class)
{
    Meta32 *list = &allocator()->free_lists[class];
    *(Meta32 *)block = *list;
    *list = meta_pack(block);
}

/* Turns the rest of the last used page into small free blocks. */
static void carve_to_page_boundary(void)
{
    size_t gap;
    while ((gap = -metaspace_used() % OS_PAGE_SIZE) > 0) {
        uint32_t class = class_of(gap + 1) - 1;
        free_small(carve(class_size(class)), class);
    }
}

static void remove_extent(Meta32 *link)
{
    Extent *extent = meta_unpack(*link);
    *link = extent->next;
    free_small(extent, class_of(sizeof *extent));
}

static void *alloc_large(size_t size)
{
    Extent *extent;
    for (Meta32 *link = &allocator()->extents; (extent = meta_unpack(*link));
         link = &extent->next) {
        if (extent->size < size)
            continue;
        void *block = meta_unpack(extent->start);
        extent->start += size;
        extent->size -= size;
        if (extent->size == 0)
            remove_extent(link);
        return block;
    }
    carve_to_page_boundary();
    return carve(size);
}

static void free_large(Meta32 start, uint32_t size)
{
    Meta32 *link = &allocator()->extents;
    Extent *extent;
    while ((extent = meta_unpack(*link)) && extent->start + extent->size < start)
        link = &extent->next;

    if (extent && extent->start <= start + size) {
        extent->start = MIN(extent->start, start);
        extent->size += size;
        Extent *next = meta_unpack(extent->next);
        if (next && next->start == extent->start + extent->size) {
            extent->size += next->size;
            remove_extent(&extent->next);
        }
        return;
    }

    uint32_t class = class_of(sizeof *extent);
    if (!(extent = alloc_small(class))) {
        /* The region is full, so the block gives up a page for descriptions. */
        for (size_t at = 0; at < OS_PAGE_SIZE; at += class_size(class))
            free_small(meta_unpack(start + at), class);
        start += OS_PAGE_SIZE;
        size -= OS_PAGE_SIZE;
        extent = alloc_small(class);
    }
    *extent = (Extent){*link, start, size};
    *link = meta_pack(extent);
}

void metaspace_seal(void)
{
    MUTEX_GUARD(&lock);
    carve_to_page_boundary();
    *allocator() = (Allocator){.carved = allocator()->carved};
}

void *meta_try_alloc(size_t size)
{
    if (size > metaspace_range.size)
        return NULL;
    MUTEX_GUARD(&lock);
    void *block =
        size < LARGE_SIZE ? alloc_small(class_of(size)) : alloc_large(align_up(size, OS_PAGE_SIZE));
    if (block)
        FETCH_ADD(&in_use, (ptrdiff_t)size);
    return block;
}

void *meta_alloc(size_t size)
{
    void *block = meta_try_alloc(size);
    if (!block)
        exit_out_of_memory("no room for %zu bytes in the metaspace", size);
    return block;
}

void meta_free(void *block, size_t size)
{
    if (!block)
        return;
    FETCH_ADD(&in_use, -(ptrdiff_t)size);
    if (size < LARGE_SIZE) {
        MUTEX_GUARD(&lock);
        free_small(block, class_of(size));
        return;
    }
    size = align_up(size, OS_PAGE_SIZE);
    pages_discard(block, size);
    MUTEX_GUARD(&lock);
    free_large(meta_pack(block), (uint32_t)size);
}

#include "cache/snapshot_images.h"

#include <sys/mman.h>

#include "base/os.h"
#include "link/classes.h"
#include "model/vm.h"

/* A shorter range is not worth a system call. */
#define SHORTEST_RANGE (64 * KB)

typedef VECTOR(const ClassImage *) Images;

static void list_image(Class *cls, void *images)
{
    if (cls->image && cls->loader == vm->boot_loader)
        VECTOR_PUSH((Images *)images, cls->image);
}

static int by_address(const void *a, const void *b)
{
    uintptr_t first = *(const uintptr_t *)a, second = *(const uintptr_t *)b;
    return ORDER_OF(first, second);
}

static void add_range(ImageRanges *ranges, size_t start, size_t end)
{
    start = align_up(start, OS_PAGE_SIZE);
    end = align_down(end, OS_PAGE_SIZE);
    if (end < start + SHORTEST_RANGE || ranges->count == IMAGE_RANGES_MAX)
        return;
    ranges->items[ranges->count].offset = (uint32_t)start;
    ranges->items[ranges->count++].size = (uint32_t)(end - start);
}

void snapshot_find_images(ImageRanges *ranges)
{
    Images images = {0};
    link_for_each_class(list_image, &images);
    VECTOR_SORT(&images, by_address);
    size_t start = 0, end = 0;
    VECTOR_FOR_EACH(image, &images) {
        size_t offset = (uintptr_t)*image - (uintptr_t)metaspace_base();
        if (offset != align_up(end, _Alignof(ClassImage))) {
            add_range(ranges, start, end);
            start = offset;
        }
        end = offset + (*image)->size;
    }
    add_range(ranges, start, end);
    VECTOR_FREE(&images);
}

void snapshot_release_images(const ImageRanges *ranges)
{
    for (uint32_t i = 0; i < ranges->count; i++)
        madvise((uint8_t *)metaspace_base() + ranges->items[i].offset, ranges->items[i].size,
                MADV_DONTNEED);
}

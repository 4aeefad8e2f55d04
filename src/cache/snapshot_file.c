#include "cache/snapshot_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"
#include "cache/file.h"

/* Keeps the file's folios in step with the windows that a page fault maps. */
#define HEADER_SIZE (64 * KB)

bool snapshot_file_write(int file, const HeapRange *ranges, size_t range_count)
{
    union {
        uint8_t page[HEADER_SIZE];
        SnapshotLayout layout;
    } header = {0};
    SnapshotLayout *layout = &header.layout;
    layout->metaspace_size = align_up(metaspace_used(), OS_PAGE_SIZE);
    snapshot_find_images(&layout->images);
    layout->range_count = range_count;
    memcpy(layout->ranges, ranges, range_count * sizeof *ranges);

    bool written = cache_file_append(file, &header, sizeof header) &&
                   cache_file_append(file, metaspace_base(), layout->metaspace_size);
    for (size_t i = 0; written && i < range_count; i++)
        written = cache_file_append(file, heap_base + ranges[i].offset, ranges[i].size);
    return written;
}

static bool map_part(int file, size_t offset, void *address, size_t size)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                file, (off_t)offset) != MAP_FAILED;
}

bool snapshot_file_map_metaspace(int file, SnapshotLayout *layout)
{
    if (pread(file, layout, sizeof *layout, 0) != sizeof *layout)
        return false;
    if (map_part(file, HEADER_SIZE, metaspace_base(), layout->metaspace_size))
        return true;
    snapshot_file_unmap_metaspace(layout); /* A fixed mapping that fails may leave a hole. */
    return false;
}

void snapshot_file_unmap_metaspace(const SnapshotLayout *layout)
{
    pages_discard(metaspace_base(), layout->metaspace_size);
}

bool snapshot_file_map_heap(int file, const SnapshotLayout *layout)
{
    size_t offset = HEADER_SIZE + layout->metaspace_size;
    for (size_t i = 0; i < layout->range_count; i++) {
        HeapRange range = layout->ranges[i];
        if (!map_part(file, offset, heap_base + range.offset, range.size))
            return false;
        offset += range.size;
    }
    return true;
}

/* snapshot_file.h - the booted VM's memory, in a file.
 *
 *     | header | metaspace | each range of the heap | digest |
 *
 * The parts start on page boundaries and are mapped back privately, with nothing relocated. The
 * file needs no version, because its name says which build of Ibrik wrote it.
 */
#pragma once

#include "cache/snapshot_images.h"
#include "gc/heap.h"

typedef struct {
    size_t metaspace_size;
    ImageRanges images;
    size_t range_count;
    HeapRange ranges[HEAP_RANGES_MAX];
} SnapshotLayout;

/* Writes the metaspace and the ranges of a frozen heap. Returns false with errno set. */
MUST_USE bool snapshot_file_write(int file, const HeapRange *ranges, size_t range_count);

/* The first maps over the reserved metaspace, which it leaves empty on failure. The second follows
 * heap_initialize. Both return false with errno set. */
MUST_USE bool snapshot_file_map_metaspace(int file, SnapshotLayout *layout);
MUST_USE bool snapshot_file_map_heap(int file, const SnapshotLayout *layout);

/* Undoes the first. */
void snapshot_file_unmap_metaspace(const SnapshotLayout *layout);

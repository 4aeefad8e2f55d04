/* snapshot_images.h - keeping a snapshot's class images out of the process's memory.
 *
 * They are half of a snapshot. A run reads a few bytes of many, and the kernel maps 64 KB for each.
 */
#pragma once

#include "base/base.h"

enum { IMAGE_RANGES_MAX = 32 };

/* Whole pages of the metaspace that hold nothing but images, and so are never written. */
typedef struct {
    uint32_t count;
    struct {
        uint32_t offset, size;
    } items[IMAGE_RANGES_MAX];
} ImageRanges;

void snapshot_find_images(ImageRanges *ranges);

/* Unmaps the pages until they are next read. The metaspace is the snapshot's. */
void snapshot_release_images(const ImageRanges *ranges);

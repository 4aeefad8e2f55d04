#include "base/page_map.h"

#include <fcntl.h>
#include <unistd.h>

/* See proc_pid_pagemap(5). mincore would take a page in swap for one that was never touched. */
static bool read_page_map(int descriptor, size_t first, size_t count, bool *touched)
{
    enum { PRESENT_OR_SWAPPED_SHIFT = 62 };
    uint64_t entries[1024];
    for (size_t done = 0, step; (step = MIN(count - done, COUNT_OF(entries))); done += step) {
        off_t offset = (off_t)((first + done) * sizeof *entries);
        if (pread(descriptor, entries, step * sizeof *entries, offset) !=
            (ssize_t)(step * sizeof *entries))
            return false;
        for (size_t i = 0; i < step; i++)
            touched[done + i] = entries[i] >> PRESENT_OR_SWAPPED_SHIFT;
    }
    return true;
}

/* The first page is a check on emulators, whose map may be of other addresses or page sizes. */
bool page_map_find_touched(void *address, size_t count, bool *touched)
{
    int descriptor = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    volatile char *first = address;
    *first = *first;
    bool is_read = read_page_map(descriptor, (uintptr_t)address / OS_PAGE_SIZE, count, touched);
    close(descriptor);
    return is_read && touched[0];
}

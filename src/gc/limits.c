#include "gc/limits.h"

#include <malloc.h>

#include "gc/heap.h"
#include "gc/policy.h"
#include "model/upcalls.h"

#define MARGIN_MINIMUM (8 * MB)

/* About what a new thread's stacks take. */
#define THREAD_SIZE (64 * KB)

enum {
    METADATA_PER_FILE_BYTE = 2,
    MEASUREMENTS_PER_LIMIT = 128,
};

static size_t unmeasured; /* admitted since the process was last measured */

/* What the limit leaves for the heap's pages. */
static size_t left_for_heap(size_t more_outside)
{
    size_t resident = os_resident_memory(), limit = options.memory_limit;
    size_t taken = resident - MIN(heap_resident(), resident) + MARGIN_MINIMUM + limit / 32;
    return limit - MIN(taken + MIN(more_outside, limit), limit);
}

/* The heap's pages are its objects, an emptied nursery, and a thirty-second more for tables. */
static size_t objects_within(size_t pages)
{
    size_t nursery = heap.eden_capacity + 2 * heap.survivor_capacity;
    return (pages - MIN(nursery, pages / 2)) / 33 * 32;
}

void limits_update(void)
{
    if (options.memory_limit)
        heap.allowed = MIN(objects_within(left_for_heap(0)), heap.maximum);
}

/* Leaves the heap some room to work in, so that the refusal can be handled. */
static bool fits_process(size_t size)
{
    if (!options.memory_limit ||
        FETCH_ADD(&unmeasured, size) + size < options.memory_limit / MEASUREMENTS_PER_LIMIT)
        return true;
    MUTEX_GUARD(&heap.lock);
    size_t left = left_for_heap(size), allowed = objects_within(left);
    if (left < heap_resident() || allowed < heap_used() + options.memory_limit / 32) {
        STORE_RELAXED(&unmeasured, options.memory_limit);
        return false;
    }
    heap.allowed = MIN(allowed, heap.maximum);
    STORE_RELAXED(&unmeasured, 0);
    return true;
}

static bool classes_never_run;

void limits_expect_no_running(void)
{
    classes_never_run = true;
}

/* What a class needs only once it runs cannot be refused, so half of the region is kept for it. */
size_t limits_metaspace(void)
{
    size_t kept = metaspace_range.size / (classes_never_run ? 8 : 2);
    return MIN(options.metaspace_maximum ?: SIZE_MAX, metaspace_range.size - kept);
}

static bool fits_metaspace(size_t size)
{
    return metaspace_in_use() + size <= limits_metaspace() && fits_process(size);
}

MAY_GC static bool fits_after(Thread *self, Effort effort, bool (*fits)(size_t), size_t size)
{
    policy_stop_and_collect(self, effort,
                            fits == fits_process ? "Memory Limit" : "Metadata GC Threshold");
    return fits(size);
}

MAY_GC static bool make_room(Thread *self, bool (*fits)(size_t), size_t size)
{
    return fits(size) || fits_after(self, EFFORT_REQUESTED, fits, size) ||
           (policy_has_last_resort() && fits_after(self, EFFORT_LAST_RESORT, fits, size));
}

bool limits_have_room(size_t size)
{
    malloc_trim(0);
    return fits_process(size);
}

MAY_GC bool limits_admit_native(Thread *self, size_t size)
{
    return make_room(self, fits_process, size);
}

MAY_GC bool limits_admit_thread(Thread *self)
{
    return limits_admit_native(self, THREAD_SIZE);
}

/* Making the error must not need a class, nor may the library's start be refused. */
MAY_GC bool limits_admit_class(Thread *self, size_t file_size)
{
    if (!vm->booted || self->out_of_memory ||
        make_room(self, fits_metaspace, METADATA_PER_FILE_BYTE * file_size))
        return true;
    exception_throw_out_of_memory(self, "Metaspace");
    return false;
}

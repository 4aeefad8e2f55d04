#include "gc/statistics.h"

#include "gc/heap.h"
#include "gc/spaces.h"

static size_t peaks[POOL_COUNT], after_collection[POOL_COUNT];
static uint64_t allocated_by_ended;
static CollectionObserver observer;

static size_t pool_used(HeapPool pool)
{
    if (pool == POOL_OLD)
        return heap_tenured();
    return space_used(pool == POOL_EDEN ? &heap.eden : &heap.survivors);
}

void heap_set_observer(CollectionObserver function)
{
    STORE_RELEASE(&observer, function);
}

static void notify(CollectionKind kind, const char *cause, bool has_ended)
{
    CollectionObserver function = LOAD_ACQUIRE(&observer);
    if (function)
        function(kind, cause, has_ended);
}

void statistics_note_start(CollectionKind kind, const char *cause)
{
    for (HeapPool pool = 0; pool < POOL_COUNT; pool++)
        peaks[pool] = MAX(peaks[pool], pool_used(pool));
    notify(kind, cause, false);
}

void statistics_note_collection(CollectionKind kind, const char *cause, int64_t start, int64_t end)
{
    CollectionTotals *totals = &heap.totals[kind];
    *totals = (CollectionTotals){totals->count + 1, totals->nanoseconds + end - start, start, end};
    for (HeapPool pool = 0; pool < POOL_COUNT; pool++) {
        if (pool != POOL_OLD || kind == COLLECTION_FULL)
            after_collection[pool] = pool_used(pool);
    }
    notify(kind, cause, true);
}

CollectionTotals heap_collection_totals(CollectionKind kind)
{
    return heap.totals[kind];
}

static size_t pool_capacity(HeapPool pool)
{
    if (pool != POOL_OLD)
        return pool == POOL_EDEN ? heap.eden_capacity : heap.survivor_capacity;
    size_t nursery = MIN(heap.eden_capacity + heap.survivor_capacity, heap.maximum);
    return MIN(heap.full_threshold, heap.maximum - nursery);
}

PoolUsage heap_pool_usage(HeapPool pool)
{
    static const size_t limits[POOL_COUNT] = {EDEN_MAXIMUM, SURVIVOR_MAXIMUM, SIZE_MAX};
    size_t used = pool_used(pool), committed = MAX(used, pool_capacity(pool));
    return (PoolUsage){
        .used = used,
        .committed = committed,
        .maximum = MAX(committed, MIN(limits[pool], heap.maximum)),
        .peak_used = MAX(used, peaks[pool]),
        .used_after_collection = after_collection[pool],
    };
}

void heap_pool_reset_peak(HeapPool pool)
{
    peaks[pool] = 0;
}

size_t heap_maximum(void)
{
    return heap.maximum;
}

size_t heap_used(void)
{
    return MIN(heap_tenured() + nursery_used(), heap.maximum);
}

size_t heap_committed(void)
{
    size_t committed = 0;
    for (HeapPool pool = 0; pool < POOL_COUNT; pool++)
        committed += heap_pool_usage(pool).committed;
    return MIN(committed, heap.maximum);
}

void heap_note_thread_ended(Thread *thread)
{
    FETCH_ADD(&allocated_by_ended, EXCHANGE(&thread->allocated_bytes, 0));
}

uint64_t heap_allocated_by_ended_threads(void)
{
    return LOAD_RELAXED(&allocated_by_ended);
}

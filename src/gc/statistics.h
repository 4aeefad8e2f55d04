/* statistics.h - what the management beans report. Any thread may ask, and gets recent figures. */
#pragma once

#include "model/thread.h"

typedef enum { COLLECTION_YOUNG, COLLECTION_FULL, COLLECTION_KINDS } CollectionKind;

typedef struct {
    uint64_t count;
    int64_t nanoseconds; /* of all the pauses */
    int64_t last_start;  /* on clock_monotonic_ns; zero before the first */
    int64_t last_end;
} CollectionTotals;

CollectionTotals heap_collection_totals(CollectionKind kind);

/* The observer is called before and after each collection, with the world stopped. `cause` is a
 * literal. */
typedef void (*CollectionObserver)(CollectionKind kind, const char *cause, bool has_ended);

void heap_set_observer(CollectionObserver observer);

/* The old pool holds the large, fixed and immortal objects too. */
typedef enum { POOL_EDEN, POOL_SURVIVOR, POOL_OLD, POOL_COUNT } HeapPool;

typedef struct {
    size_t used;
    size_t committed;
    size_t maximum;
    size_t peak_used;
    size_t used_after_collection;
} PoolUsage;

PoolUsage heap_pool_usage(HeapPool pool);
void heap_pool_reset_peak(HeapPool pool);

/* -Xmx, or as much of it as references can reach. */
size_t heap_maximum(void);

/* The bytes that a thread has allocated so far. */
static inline uint64_t heap_allocated_by(const Thread *thread)
{
    return thread->allocated_bytes - (uint64_t)(thread->tlab_end - thread->tlab_top);
}

/* Moves the count of a thread, whose buffer is retired, to the sum for those that have ended. */
void heap_note_thread_ended(Thread *thread);
uint64_t heap_allocated_by_ended_threads(void);

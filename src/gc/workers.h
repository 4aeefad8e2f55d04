/* workers.h - sharing a collection's work among processors.
 *
 * The collecting thread always works, and never waits for a helper to arrive: one that wakes late
 * finds nothing left. So a job must be right with any number of workers, from one up. Helpers are
 * plain OS threads, started when first wanted, and know nothing of Java.
 */
#pragma once

#include "base/lock.h"
#include "base/vector.h"

/* How many workers `amount` of work can keep busy, if each should have at least `share`. */
uint32_t workers_for(size_t amount, size_t share);

/* Calls `job` on this thread and on up to `count` - 1 others, and returns when all calls have. */
void workers_run(uint32_t count, void (*job)(void *context), void *context);

/* Lets a helper call `job` while the program runs. The next workers_run waits for that call, or
 * withdraws the offer if none has begun. */
void workers_offer(void (*job)(void *context), void *context);

/* ---- Work that makes more work ---- */

typedef uint64_t WorkItem;

/* One worker's. Zero is an empty stack. */
typedef struct {
    WorkItem *bottom, *top, *end;
} WorkStack;

static inline size_t work_stack_count(const WorkStack *stack)
{
    return (size_t)(stack->top - stack->bottom);
}

void work_stack_grow(WorkStack *stack, size_t more);

static inline void work_stack_reserve(WorkStack *stack, size_t more)
{
    if (UNLIKELY(more > (size_t)(stack->end - stack->top)))
        work_stack_grow(stack, more);
}

static inline void work_stack_free(WorkStack *stack)
{
    free(stack->bottom);
    *stack = (WorkStack){0};
}

/* What passes between workers. Zero is an empty pool. */
typedef struct __attribute__((aligned(64))) {
    Mutex lock;
    WorkStack items;
    uint32_t busy;    /* workers that may yet make more */
    uint32_t changes; /* a futex word */
    uint32_t sleepers;
    bool is_wanted; /* a worker has run out */
} WorkPool;

/* A worker should offer to share about once in this many items. */
enum { WORK_SHARING_PERIOD = 256 };

/* Moves all of a stack's items to the pool. */
void work_pool_add(WorkPool *pool, WorkStack *stack);

/* Gives away the older half of the stack, if another worker has run out. */
void work_pool_share(WorkPool *pool, WorkStack *stack);

/* Calls `drain`, which empties `stack`, with batch after batch until no worker has any left. */
void work_pool_serve(WorkPool *pool, WorkStack *stack, void (*drain)(void *worker), void *worker);

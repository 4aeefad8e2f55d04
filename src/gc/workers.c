#include "gc/workers.h"

#include <pthread.h>
#include <signal.h>

#include "base/os.h"
#include "model/vm.h"

#define HELPER_STACK_SIZE (256 * KB)

enum {
    WORKERS_MAXIMUM = 16, /* beyond this, memory is the limit */
    STACK_INITIAL_ITEMS = 4096,
    BATCH_MAXIMUM = 1024,
    SPINS_BEFORE_SLEEP = 2000,
};

typedef struct {
    void (*job)(void *context);
    void *context;
} Task;

static struct {
    Mutex lock;
    Condition has_seats, has_finished;
    uint32_t started;
    uint32_t seats; /* how many more helpers may join the job */
    uint32_t working;
    Task task;
} gang;

uint32_t workers_for(size_t amount, size_t share)
{
    uint32_t available = MIN(options.cpu_count, WORKERS_MAXIMUM);
    return (uint32_t)MAX(MIN(amount / share, available), 1);
}

static void *help(UNUSED void *argument)
{
    pthread_setname_np(pthread_self(), "Collector");
    mutex_lock(&gang.lock);
    for (;;) {
        while (!gang.seats)
            condition_wait(&gang.has_seats, &gang.lock);
        gang.seats--;
        gang.working++;
        Task task = gang.task;
        mutex_unlock(&gang.lock);
        task.job(task.context);
        mutex_lock(&gang.lock);
        if (--gang.working == 0)
            condition_signal(&gang.has_finished);
    }
    return NULL;
}

/* A helper takes none of the process's signals, only its own faults. */
static bool start_helper(void)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool has_started = os_start_thread(help, NULL, HELPER_STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

static void invite(uint32_t helpers, Task task)
{
    while (gang.started < helpers && start_helper())
        gang.started++;
    mutex_lock(&gang.lock);
    gang.task = task;
    gang.seats = helpers;
    mutex_unlock(&gang.lock);
    if (helpers)
        condition_broadcast(&gang.has_seats);
}

void workers_offer(void (*job)(void *context), void *context)
{
    invite(options.cpu_count > 1, (Task){job, context});
}

void workers_run(uint32_t count, void (*job)(void *context), void *context)
{
    invite(count - 1, (Task){job, context});
    job(context);

    MUTEX_GUARD(&gang.lock);
    gang.seats = 0;
    while (gang.working)
        condition_wait(&gang.has_finished, &gang.lock);
}

/* ---- Work that makes more work ---- */

void work_stack_grow(WorkStack *stack, size_t more)
{
    size_t count = work_stack_count(stack), capacity = MAX(2 * count + more, STACK_INITIAL_ITEMS);
    WorkItem *items = xrealloc(stack->bottom, capacity * sizeof *items);
    *stack = (WorkStack){items, items + count, items + capacity};
}

static void stack_append(WorkStack *stack, const WorkItem *items, size_t count)
{
    work_stack_reserve(stack, count);
    memcpy(stack->top, items, count * sizeof *items);
    stack->top += count;
}

static void announce_change(WorkPool *pool)
{
    FETCH_ADD(&pool->changes, 1);
    if (__atomic_load_n(&pool->sleepers, __ATOMIC_SEQ_CST))
        futex_wake(&pool->changes, WAKE_ALL);
}

static void await_change(WorkPool *pool, uint32_t seen)
{
    for (uint32_t spins = 0; spins < SPINS_BEFORE_SLEEP; spins++) {
        if (LOAD_RELAXED(&pool->changes) != seen)
            return;
        spin_pause();
    }
    FETCH_ADD(&pool->sleepers, 1);
    futex_wait(&pool->changes, seen, NO_DEADLINE);
    FETCH_ADD(&pool->sleepers, -1);
}

static void give_oldest(WorkPool *pool, WorkStack *stack, size_t count)
{
    if (!count)
        return;
    mutex_lock(&pool->lock);
    stack_append(&pool->items, stack->bottom, count);
    STORE_RELAXED(&pool->is_wanted, false);
    mutex_unlock(&pool->lock);
    announce_change(pool);
    stack->top -= count;
    memmove(stack->bottom, stack->bottom + count, work_stack_count(stack) * sizeof(WorkItem));
}

void work_pool_add(WorkPool *pool, WorkStack *stack)
{
    give_oldest(pool, stack, work_stack_count(stack));
}

void work_pool_share(WorkPool *pool, WorkStack *stack)
{
    if (LOAD_RELAXED(&pool->is_wanted))
        give_oldest(pool, stack, work_stack_count(stack) / 2);
}

void work_pool_serve(WorkPool *pool, WorkStack *stack, void (*drain)(void *worker), void *worker)
{
    mutex_lock(&pool->lock);
    for (size_t left; (left = work_stack_count(&pool->items)) || pool->busy;
         mutex_lock(&pool->lock)) {
        if (!left) {
            uint32_t seen = LOAD_RELAXED(&pool->changes);
            STORE_RELAXED(&pool->is_wanted, true);
            mutex_unlock(&pool->lock);
            await_change(pool, seen);
            continue;
        }
        size_t count = MIN((left + 1) / 2, BATCH_MAXIMUM);
        stack_append(stack, pool->items.top -= count, count);
        pool->busy++;
        mutex_unlock(&pool->lock);
        drain(worker);
        mutex_lock(&pool->lock);
        pool->busy--;
        mutex_unlock(&pool->lock);
    }
    work_stack_free(&pool->items);
    mutex_unlock(&pool->lock);
    announce_change(pool);
}

/* safepoint.c - the thread that wants a safepoint stops the others itself.
 *
 * It writes each stack_limit and then reads each state; a thread leaving SAFE writes its state and
 * then reads its stack_limit. Both fence in between, so at least one sees the other. Threads leave
 * SAFE far more often than they are stopped, so where the kernel allows, the first makes that fence
 * on the others' processors too. Entering SAFE need not be announced, so the wait for it is timed.
 */
#include "runtime/safepoint.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#else
#define __libc_single_threaded false
#endif

#include "base/os.h"
#include "runtime/monitors.h"
#include "runtime/thread_control.h"
#include "runtime/threads.h"

enum { LOOK_AGAIN_NS = 500 * 1000 };

static Mutex coordinator_lock;
static Thread *coordinator;
static uint32_t nesting;

static uint32_t in_progress;   /* changes under threads_lock */
static uint32_t announcements; /* counts threads becoming SAFE */
static uint32_t held_threads;  /* stopped in safepoint_poll */

bool safepoint_fences_others;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

/* Registering takes milliseconds once there is a second thread, and a launcher has none yet. */
__attribute__((constructor)) static void register_for_fences(void)
{
    safepoint_fences_others =
        __libc_single_threaded && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void safepoint_announce(void)
{
    int saved_errno = errno;
    FETCH_ADD(&announcements, 1);
    futex_wake(&announcements, 1);
    errno = saved_errno;
}

/* A thread with orders is asked to poll even while there is no safepoint. */
static bool must_stop(const Thread *self)
{
    return safepoint_requested(self) && __atomic_load_n(&in_progress, __ATOMIC_SEQ_CST);
}

void safepoint_poll(Thread *self)
{
    if (!must_stop(self))
        return;
    int saved_errno = errno;
    FETCH_ADD(&held_threads, 1);
    do {
        thread_enter_safe(self);
        while (LOAD_ACQUIRE(&in_progress))
            futex_wait(&in_progress, true, NO_DEADLINE);
        (void)EXCHANGE(&self->state, THREAD_RUNNING);
    } while (must_stop(self));
    if (FETCH_ADD(&held_threads, -1) == 1)
        futex_wake(&held_threads, 1);
    errno = saved_errno;
}

void safepoint_lock(Thread *self, Mutex *mutex)
{
    if (mutex_try_lock(mutex))
        return;
    thread_enter_safe(self);
    mutex_lock(mutex);
    thread_leave_safe(self);
}

uintptr_t safepoint_initial_limit(const Thread *thread)
{
    return in_progress ? STACK_LIMIT_POLL : thread->java_stack_limit;
}

bool safepoint_holds_threads(void)
{
    return LOAD_ACQUIRE(&held_threads) != 0;
}

/* Without this, one safepoint after another could keep a thread from ever running. */
static void await_resumption(void)
{
    for (uint32_t held; (held = LOAD_ACQUIRE(&held_threads)) != 0;)
        futex_wait(&held_threads, held, NO_DEADLINE);
}

static void request_stop(const Thread *self)
{
    threads_lock();
    STORE_RELEASE(&in_progress, true);
    bool is_alone = threads_first() == self && !self->next;
    for (Thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread != self)
            STORE_RELEASE(&thread->stack_limit, STACK_LIMIT_POLL);
    }
    threads_unlock();
    FULL_FENCE();
    if (safepoint_fences_others && !is_alone)
        CHECK(membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
}

static bool others_are_safe(const Thread *self)
{
    threads_lock();
    Thread *thread = threads_first();
    while (thread && (thread == self || LOAD_ACQUIRE(&thread->state) != THREAD_RUNNING))
        thread = thread->next;
    threads_unlock();
    return !thread;
}

static void await_stop(const Thread *self)
{
    for (;;) {
        uint32_t seen = LOAD_ACQUIRE(&announcements);
        if (others_are_safe(self))
            return;
        for (uint32_t spins = spin_limit(); spins && LOAD_RELAXED(&announcements) == seen; spins--)
            spin_pause();
        futex_wait(&announcements, seen, clock_monotonic_ns() + LOOK_AGAIN_NS);
    }
}

void safepoint_begin(Thread *self)
{
    if (LOAD_RELAXED(&coordinator) != self) {
        safepoint_lock(self, &coordinator_lock);
        STORE_RELAXED(&coordinator, self);
        await_resumption();
        request_stop(self);
        await_stop(self);
    }
    nesting++;
    monitors_deflate_idle();
}

void safepoint_end(UNUSED Thread *self)
{
    ASSERT(coordinator == self);
    monitors_reindex();
    if (--nesting > 0)
        return;

    threads_lock();
    for (Thread *thread = threads_first(); thread; thread = thread->next) {
        if (!thread_has_orders(thread))
            STORE_RELEASE(&thread->stack_limit, thread->java_stack_limit);
    }
    (void)EXCHANGE(&in_progress, false);
    threads_unlock();
    if (__atomic_load_n(&held_threads, __ATOMIC_SEQ_CST))
        futex_wake(&in_progress, WAKE_ALL);

    STORE_RELAXED(&coordinator, NULL);
    mutex_unlock(&coordinator_lock);
}

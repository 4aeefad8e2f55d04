/* safepoint.h - stopping threads where the collector can read them. safepoint_begin and
 * safepoint_end are in model/upcalls.h.
 *
 * To stop a thread, its stack_limit is set to STACK_LIMIT_POLL; Java code notices at a method's
 * entry or a loop's back edge. A plain Mutex may be taken while RUNNING only if no holder reaches a
 * safepoint.
 */
#pragma once

#include "base/lock.h"
#include "model/upcalls.h"

/* Stops here if a safepoint is in progress. It never throws. */
MAY_GC void safepoint_poll(Thread *self);

/* The stack_limit for a thread that has no orders. The caller holds threads_lock. */
uintptr_t safepoint_initial_limit(const Thread *thread);

/* Whether any thread has yet to come out of safepoint_poll. */
bool safepoint_holds_threads(void);

/* Tells the thread that is stopping the others to look again. */
COLD void safepoint_announce(void);

static inline bool safepoint_requested(const Thread *self)
{
    return __atomic_load_n(&self->stack_limit, __ATOMIC_SEQ_CST) == STACK_LIMIT_POLL;
}

/* Whether the thread that stops the others makes them fence, so that they need not. It is set when
 * the library is loaded. */
extern bool safepoint_fences_others __attribute__((visibility("hidden")));

/* These two bracket native code and anything that blocks. Both preserve errno. */
static inline void thread_enter_safe(Thread *self)
{
    STORE_RELEASE(&self->state, THREAD_SAFE);
    if (UNLIKELY(safepoint_requested(self)))
        safepoint_announce();
}

MAY_GC static inline void thread_leave_safe(Thread *self)
{
    STORE_RELAXED(&self->state, THREAD_RUNNING);
    if (LIKELY(safepoint_fences_others))
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    else
        FULL_FENCE();
    if (UNLIKELY(safepoint_requested(self)))
        safepoint_poll(self);
}

/* Takes a lock whose holders may reach a safepoint. */
MAY_GC void safepoint_lock(Thread *self, Mutex *mutex);

/* lock.h - mutexes and condition variables made of one futex word each.
 *
 * Zero is the initial state and nothing needs destroying, so they can lie in a snapshot. A Mutex is
 * not recursive. Nothing here knows about safepoints. Deadlines are on clock_monotonic_ns.
 */
#pragma once

#include "base/base.h"

#define NO_DEADLINE INT64_MAX
#define WAKE_ALL INT32_MAX

/* Sleeps while `*address == expected`, but may return early. Returns false only when the deadline
 * has passed. */
bool futex_wait(uint32_t *address, uint32_t expected, int64_t deadline_ns);
void futex_wake(uint32_t *address, int count);

/* Tells the processor that this thread is in a spin loop. */
static inline void spin_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

enum { MUTEX_FREE, MUTEX_HELD, MUTEX_CONTENDED };

typedef struct Mutex {
    uint32_t state;
} Mutex;

void mutex_lock_contended(Mutex *mutex);

MUST_USE static inline bool mutex_try_lock(Mutex *mutex)
{
    return CAS(&mutex->state, MUTEX_FREE, MUTEX_HELD);
}

static inline void mutex_lock(Mutex *mutex)
{
    if (UNLIKELY(!mutex_try_lock(mutex)))
        mutex_lock_contended(mutex);
}

static inline void mutex_unlock(Mutex *mutex)
{
    if (UNLIKELY(EXCHANGE(&mutex->state, MUTEX_FREE) == MUTEX_CONTENDED))
        futex_wake(&mutex->state, 1);
}

static inline Mutex *mutex_guard_enter(Mutex *mutex)
{
    mutex_lock(mutex);
    return mutex;
}

static inline void mutex_guard_leave(Mutex **guard)
{
    mutex_unlock(*guard);
}

/* Holds the Mutex that `mutex` points to until the end of the enclosing block. */
#define MUTEX_GUARD(mutex)                                                                  \
    UNUSED __attribute__((cleanup(mutex_guard_leave))) Mutex *CONCAT(guard_, __COUNTER__) = \
        mutex_guard_enter(mutex)

typedef struct Condition {
    uint32_t sequence;
} Condition;

/* A wait may end spuriously. */
void condition_wait(Condition *condition, Mutex *mutex);
void condition_signal(Condition *condition);
void condition_broadcast(Condition *condition);

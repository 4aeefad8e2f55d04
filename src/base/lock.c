#include "base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPINS_BEFORE_SLEEP = 100 };

bool futex_wait(uint32_t *address, uint32_t expected, int64_t deadline_ns)
{
    if (deadline_ns <= 0)
        return false;
    struct timespec deadline = {deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND};
    /* Native code may yet read the errno of the call it has just made. */
    int saved_errno = errno;
    long result =
        syscall(SYS_futex, address, FUTEX_WAIT_BITSET_PRIVATE, expected,
                deadline_ns == NO_DEADLINE ? NULL : &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    bool timed_out = result < 0 && errno == ETIMEDOUT;
    errno = saved_errno;
    return !timed_out;
}

void futex_wake(uint32_t *address, int count)
{
    syscall(SYS_futex, address, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

void mutex_lock_contended(Mutex *mutex)
{
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        if (LOAD_RELAXED(&mutex->state) == MUTEX_FREE && mutex_try_lock(mutex))
            return;
        spin_pause();
    }
    while (EXCHANGE(&mutex->state, MUTEX_CONTENDED) != MUTEX_FREE)
        futex_wait(&mutex->state, MUTEX_CONTENDED, NO_DEADLINE);
}

/* The low bit of a condition's sequence says that a thread may be asleep on it, which spares the
 * system call when none is. Only a broadcast, which wakes them all, may clear it. */
enum { HAS_SLEEPERS = 1, SEQUENCE_STEP = 2 };

void condition_wait(Condition *condition, Mutex *mutex)
{
    uint32_t seen = __atomic_or_fetch(&condition->sequence, HAS_SLEEPERS, __ATOMIC_SEQ_CST);
    mutex_unlock(mutex);
    futex_wait(&condition->sequence, seen, NO_DEADLINE);
    mutex_lock(mutex);
}

void condition_signal(Condition *condition)
{
    if (FETCH_ADD(&condition->sequence, SEQUENCE_STEP) & HAS_SLEEPERS)
        futex_wake(&condition->sequence, 1);
}

void condition_broadcast(Condition *condition)
{
    uint32_t seen;
    do
        seen = LOAD_RELAXED(&condition->sequence);
    while (!CAS(&condition->sequence, seen, (seen | HAS_SLEEPERS) + 1));
    if (seen & HAS_SLEEPERS)
        futex_wake(&condition->sequence, WAKE_ALL);
}

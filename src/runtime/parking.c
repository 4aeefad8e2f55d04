/* parking.c - how a thread sleeps and is woken.
 *
 * Thread.wake_up is an event count: every thread_wake adds WAKE_STEP, so a wake that comes after a
 * ticket was taken is never lost. Its lowest bit is set while the thread is in the kernel, and only
 * then does waking it cost a system call.
 */
#include "base/os.h"
#include "model/vm.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

enum { ASLEEP = 1, WAKE_STEP = 2, SPIN_STEPS = 128 };

uint32_t spin_limit(void)
{
    return options.cpu_count > 1 ? SPIN_STEPS : 0;
}

int64_t deadline_after(int64_t count, int64_t unit_ns)
{
    int64_t span, deadline;
    if (__builtin_mul_overflow(count, unit_ns, &span) ||
        __builtin_add_overflow(clock_monotonic_ns(), span, &deadline))
        return NO_DEADLINE - 1;
    return MIN(deadline, NO_DEADLINE - 1);
}

uint32_t thread_ticket(Thread *self)
{
    return __atomic_load_n(&self->wake_up, __ATOMIC_SEQ_CST);
}

bool thread_block(Thread *self, uint32_t ticket, int64_t deadline_ns)
{
    bool in_time = true;
    thread_enter_safe(self);
    for (uint32_t spins = spin_limit(); spins && LOAD_RELAXED(&self->wake_up) == ticket; spins--)
        spin_pause();
    if (CAS(&self->wake_up, ticket, ticket | ASLEEP)) {
        in_time = futex_wait(&self->wake_up, ticket | ASLEEP, deadline_ns);
        __atomic_fetch_and(&self->wake_up, ~(uint32_t)ASLEEP, __ATOMIC_SEQ_CST);
    }
    thread_leave_safe(self);
    return in_time;
}

void thread_wake(Thread *thread)
{
    if (FETCH_ADD(&thread->wake_up, WAKE_STEP) & ASLEEP)
        futex_wake(&thread->wake_up, 1);
}

Delay thread_begin_delay(Thread *self, ThreadActivity activity)
{
    ThreadDelays *delays = activity == ACTIVITY_BLOCKED ? &self->blocked : &self->waited;
    delays->count++;
    thread_set_activity(self, activity);
    return (Delay){delays, clock_monotonic_ns()};
}

void thread_end_delay(Thread *self, Delay delay)
{
    delay.delays->nanoseconds += (uint64_t)(clock_monotonic_ns() - delay.start_ns);
    thread_set_activity(self, ACTIVITY_RUNNABLE);
}

void thread_park(Thread *self, int64_t deadline_ns)
{
    uint32_t ticket = thread_ticket(self);
    if (EXCHANGE(&self->permit, 0) || thread_test_interrupt(self, false))
        return;

    bool timed = deadline_ns != NO_DEADLINE;
    Delay delay = thread_begin_delay(self, timed ? ACTIVITY_TIMED_PARKED : ACTIVITY_PARKED);
    while (thread_block(self, ticket, deadline_ns)) {
        ticket = thread_ticket(self);
        if (EXCHANGE(&self->permit, 0))
            break;
    }
    thread_end_delay(self, delay);
}

void thread_unpark(Thread *thread)
{
    if (!EXCHANGE(&thread->permit, 1))
        thread_wake(thread);
}

void thread_interrupt(Thread *thread)
{
    (void)EXCHANGE(&thread->permit, 1);
    thread_wake(thread);
}

void thread_sleep(Thread *self, int64_t deadline_ns)
{
    Delay delay = thread_begin_delay(self, ACTIVITY_SLEEPING);
    bool interrupted;
    uint32_t ticket;
    do {
        ticket = thread_ticket(self);
        interrupted = thread_test_interrupt(self, true);
    } while (!interrupted && thread_block(self, ticket, deadline_ns));
    thread_end_delay(self, delay);

    if (interrupted)
        exception_throw(self, LANG(InterruptedException), "sleep interrupted");
}

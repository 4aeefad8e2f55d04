#include "runtime/thread_control.h"

#include "runtime/safepoint.h"
#include "runtime/threads.h"

void thread_order_stop(Thread *thread, Ref throwable)
{
    thread->stop_with = throwable;
    thread->suspended = false;
    thread_set_interrupt(thread);
}

void thread_order_suspension(Thread *thread)
{
    thread->suspended = true;
}

void thread_resume(Thread *thread)
{
    thread->suspended = false;
    thread_wake(thread);
}

void thread_obey_orders(Thread *self)
{
    for (uint32_t ticket = thread_ticket(self); self->suspended; ticket = thread_ticket(self))
        thread_block(self, ticket, NO_DEADLINE);
    if (!ref_is_null(self->stop_with))
        self->exception = self->stop_with;
    self->stop_with = REF_NULL;

    threads_lock();
    STORE_RELEASE(&self->stack_limit, safepoint_initial_limit(self));
    threads_unlock();
}

bool thread_poll(Thread *self)
{
    safepoint_poll(self);
    if (UNLIKELY(thread_has_orders(self)))
        thread_obey_orders(self);
    return !exception_pending(self);
}

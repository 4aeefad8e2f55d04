/* thread_control.h - stopping and suspending another thread, as release 17 still can.
 *
 * An order is given at a safepoint. The thread's stack_limit then goes on asking for a poll until
 * it obeys, which it does only between bytecodes or on return from a native method. There it holds
 * none of the VM's locks, and its frame can take an exception.
 */
#pragma once

#include "model/thread.h"

/* The caller of these three holds a safepoint. */
void thread_order_stop(Thread *thread, Ref throwable);
void thread_order_suspension(Thread *thread);
void thread_resume(Thread *thread);

static inline bool thread_has_orders(const Thread *thread)
{
    return !ref_is_null(thread->stop_with) || thread->suspended;
}

/* Waits while suspended, then throws if stopped; that exception replaces a pending one. */
MAY_GC COLD void thread_obey_orders(Thread *self);

/* A poll in Java code. False if it has thrown. */
MAY_GC bool thread_poll(Thread *self);

/* monitors.h - the monitor of each object (JVMS 2.11.10, JLS 17.1 and 17.2).
 *
 * Every entry pushes the object on the thread's lock stack, and every exit takes its newest entry
 * off, so the stack alone says what a thread holds and how often. Compiled code inlines these
 * cases: enter  with room on the stack: if the top entry is the object, push it; else if the status
 * goes from UNLOCKED to THIN_LOCKED by compare-and-swap, push it. exit   with the object on top: if
 * the entry below is the object too, pop; else if the status goes from THIN_LOCKED to UNLOCKED by
 * compare-and-swap, pop. So an object that is entered again, but not directly, is inflated; so is
 * one that is contended or waited on. Inflated monitors are in a side table.
 */
#pragma once

#include "model/thread.h"

/* The object is not null, and is raw because the common case cannot collect. */
MAY_GC void monitor_enter(Thread *self, Ref object);

/* Likewise, but returns false rather than wait. */
MUST_USE bool monitor_try_enter(Thread *self, Ref object);

/* Returns false, without throwing, if the thread does not hold the monitor. */
MUST_USE bool monitor_exit(Thread *self, Ref object);

/* The thread is the caller's own, or is stopped. A waiting thread keeps its entries for the object
 * in `blocked_on`, but does not hold that monitor. */
bool monitor_is_held(const Thread *thread, Ref object);

/* Returns the thread that holds the monitor, or NULL. Only during a safepoint. */
Thread *monitor_owner(Ref object);

/* A stretch of a lock stack, and the object that its Java thread is entering or waiting on. */
typedef struct {
    const Ref *base, *top;
    Ref blocked_on;
} LockView;

/* Releases whatever an ending thread still holds. */
void monitors_exit_all(Thread *self);

/* A safepoint begins by deflating the idle monitors. The objects of the rest are roots, and since
 * they may have moved, it ends by indexing them again. */
void monitors_deflate_idle(void);
void monitors_visit(RefVisitor *visitor);
void monitors_reindex(void);

/* Makes and frees a thread's lock stack. */
void lock_stack_create(Thread *thread);
void lock_stack_destroy(Thread *thread);

/* Adds an entry for a monitor that has come with a thawed stack. */
void lock_stack_push(Thread *self, Ref object);

/* These throw IllegalMonitorStateException, and wait also InterruptedException. Zero is no limit.
 */
MAY_GC void monitor_wait(Thread *self, Ref object, int64_t milliseconds);
MAY_GC void monitor_notify(Thread *self, Ref object, bool all);

/* ---- For a virtual thread that gives up its carrier while it enters a monitor or waits on one
 * ----
 *
 *     new --> [freeze, wait, be resumed] --> try --> finish
 *                                            ^ |
 *                                            +-+ freeze, queue, be resumed
 *
 * From `new` to `finish` the thread's `blocked_on` is set, and the object is on its lock stack.
 */
typedef struct MonitorWaiter MonitorWaiter;

/* Whether monitor_wait would give up the monitor, rather than throw at once. */
bool monitor_would_wait(Thread *self, Ref object, int64_t milliseconds);

/* Begins to enter the monitor, or to wait if the thread holds it. */
MonitorWaiter *monitor_waiter_new(Thread *self, Ref object);

/* Gives up the monitor. The library resumes the thread when it is notified, interrupted or late. */
void monitor_waiter_wait(Thread *self, MonitorWaiter *waiter, int64_t milliseconds);

/* Returns whether it has taken the monitor. */
bool monitor_waiter_try(MonitorWaiter *waiter);

/* Has the thread resumed when the monitor is released; or takes it, and returns false. */
bool monitor_waiter_queue(Thread *self, MonitorWaiter *waiter);

/* Takes the monitor if that is still to do, blocking the carrier, and frees the waiter. After a
 * wait it may throw InterruptedException. */
MAY_GC void monitor_waiter_finish(Thread *self, MonitorWaiter *waiter);

/* Instead of `wait`, if the thread could not be frozen. */
void monitor_waiter_free(Thread *self, MonitorWaiter *waiter);

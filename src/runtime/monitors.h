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

/* Returns false, without throwing, if the thread does not hold the monitor. */
MUST_USE bool monitor_exit(Thread *self, Ref object);

/* The thread is the caller's own, or is stopped. A waiting thread keeps its entries for the object
 * in `blocked_on`, but does not hold that monitor. */
bool monitor_is_held(const Thread *thread, Ref object);

/* Returns the thread that holds the monitor, or NULL. Only during a safepoint. */
Thread *monitor_owner(Ref object);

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

/* These throw IllegalMonitorStateException, and wait also InterruptedException. Zero is no limit.
 */
MAY_GC void monitor_wait(Thread *self, Ref object, int64_t milliseconds);
MAY_GC void monitor_notify(Thread *self, Ref object, bool all);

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

/* Stops here if asked to, and restores stack_limit. It never throws. */
MAY_GC void safepoint_poll(Thread *self);

/* Bracket native code and anything that blocks. */
void thread_enter_safe(Thread *self);
MAY_GC void thread_leave_safe(Thread *self);

/* Takes a lock whose holders may reach a safepoint. */
MAY_GC void safepoint_lock(Thread *self, Mutex *mutex);

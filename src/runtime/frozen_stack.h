/* frozen_stack.h - a slice of a Java stack, with the monitors that it holds, kept in the heap.
 *
 * A frozen stack is an ordinary Object[], so the collector knows nothing of it. It holds its
 * references, a byte[] of its other values, a layout that it shares (frozen_layout.h), and perhaps
 * the frozen stack of older frames. Those are thawed only when control returns to them:
 *
 *     origin | room for the older frames | base | the frames that are live     (addresses fall)
 *
 * Invariants
 *   1. A frozen stack never changes, so any thread that has one may read it.
 *   2. Only links point into a slice, and nothing in it depends on the thread that ran it.
 *   3. The newest frame of a slice is an adapter with SLICE_TOP_SLOTS below its link. The oldest
 *      links to the base, a 16-aligned adapter whose slots from base[-1] up are not in the slice.
 */
#pragma once

#include "runtime/frozen_layout.h"
#include "runtime/monitors.h"
#include "runtime/stack_walk.h"

enum { SLICE_TOP_SLOTS = 2 };

/* The part of a continuation that is on the Java stack. */
typedef struct {
    Slot *origin;        /* the entry frame */
    Slot *base;          /* the origin, or if there are older frames an adapter that links to it */
    Ref older;           /* frozen, or null */
    uint32_t lock_depth; /* how many entries of the lock stack are not the continuation's */
} Slice;

/* These leave the thread as it was, and return null with OutOfMemoryError pending. No frame in the
 * slice was called from C. The first takes all from the anchor on, with the monitors and
 * `blocked_on`; the second only the frames from `top` on. */
MAY_GC Ref frozen_stack_new(Thread *self, const Slice *slice);
MAY_GC Ref frozen_stack_of_frames(Thread *self, const Slice *slice, Frame top);

/* How far below the origin it reaches. */
size_t frozen_stack_slots(Ref frozen);

/* Makes it the slice, and gives this thread its monitors. Returns the newest frame's pointer. */
Slot *frozen_stack_thaw(Thread *self, Ref frozen, Slice *slice);

/* ---- Looking at one ---- */

/* The pointers are into the heap. */
LockView frozen_stack_locks(Ref frozen);

/* Writes all its frames, the older ones too, to their places below `origin`, and returns the
 * newest. The collector does not see these copies. */
Frame frozen_stack_show(Ref frozen, Slot *origin);

/* Starts a walk of a copy, which the caller frees afterwards. The caller keeps `frozen` alive
 * meanwhile. */
StackWalk frozen_stack_walk(Ref frozen, Slot **copy);

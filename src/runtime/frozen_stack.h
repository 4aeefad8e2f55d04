/* frozen_stack.h - a slice of a Java stack, with the monitors that it holds, kept in the heap.
 *
 * A frozen stack is an ordinary Object[], so the collector knows nothing of it. It holds its
 * references, a byte[] of its other values, and a layout that it shares (frozen_layout.h).
 *
 * Invariants
 *   1. A frozen stack never changes, so any thread that has one may read it.
 *   2. Only links point into a slice, and nothing in it depends on the thread that ran it.
 */
#pragma once

#include "runtime/frozen_layout.h"
#include "runtime/monitors.h"
#include "runtime/stack_walk.h"

/* ---- Freezing and thawing ---- */

/* Where a slice lies: its oldest frame links to `base`, which is 16-aligned and whose slots from
 * base[-1] up stay behind, like the first `lock_depth` entries of the lock stack. */
typedef struct {
    Slot *base;
    uint32_t lock_depth;
} SliceBase;

/* The newest frame of a slice is an adapter, with this many slots below its link. */
enum { SLICE_TOP_SLOTS = 2 };

/* Copies everything from the thread's anchor to the base, and `blocked_on`, and leaves the thread
 * as it was. No frame there was called from C. Returns null with OutOfMemoryError pending. */
MAY_GC Ref frozen_stack_new(Thread *self, SliceBase at);

size_t frozen_stack_slots(Ref frozen);

/* Puts it all back on this thread, and returns the newest frame's pointer. */
Slot *frozen_stack_thaw(Thread *self, Ref frozen, SliceBase at);

/* ---- Looking at one ---- */

/* The pointers are into the heap. */
LockView frozen_stack_locks(Ref frozen);

/* Starts a walk of a copy, which the caller frees afterwards. The caller keeps `frozen` alive
 * meanwhile. */
StackWalk frozen_stack_walk(Ref frozen, Slot **copy);

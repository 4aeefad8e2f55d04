/* management_locks.h - which locks threads hold and wait for.
 *
 * Locking keeps no record for the sake of these questions, so the answers are worked out from
 * bytecode and from the heap. Call only during a safepoint, unless the stack is frozen. Handles are
 * made in the caller's scope.
 */
#pragma once

#include "base/vector.h"
#include "model/handle.h"
#include "runtime/monitors.h"
#include "runtime/stack_walk.h"

typedef struct {
    Ref object; /* a monitor's object or a park blocker; null if the thread waits for neither */
    Ref owner;  /* the java.lang.Thread that holds it, or null */
} AwaitedLock;

AwaitedLock locks_awaited(const Thread *thread);

typedef struct {
    Handle object;
    int32_t depth; /* of the frame that entered a monitor, or -1 */
} HeldLock;

/* The holder frees it with VECTOR_FREE. */
typedef VECTOR(HeldLock) HeldLocks;

/* The monitors entered in the walk's first `depth_limit` frames, or in none; newest first. */
HeldLocks locks_held_monitors(Thread *self, StackWalk walk, LockView locks, uint32_t depth_limit);

/* All reachable AbstractOwnableSynchronizers that have an owner. It traces the whole heap. */
HeldLocks locks_held_synchronizers(Thread *self);

/* Null unless the object is a synchronizer that has an owner. */
Ref locks_synchronizer_owner(Ref object);

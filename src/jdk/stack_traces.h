/* stack_traces.h - other threads' stacks, copied at a safepoint and turned into StackTraceElements
 * once the threads run again. */
#pragma once

#include "base/vector.h"
#include "model/handle.h"
#include "runtime/stack_walk.h"

/* Newest first. The holder frees it with VECTOR_FREE. */
typedef VECTOR(Activation) StackCopy;

/* Copies up to `limit` activations. Handles made in the caller's scope keep their classes loaded.
 */
StackCopy stack_copy(Thread *self, StackWalk walk, uint32_t limit);

/* Returns a new StackTraceElement[], or null with an exception pending. */
MAY_GC Ref stack_copy_elements(Thread *self, const StackCopy *stack);

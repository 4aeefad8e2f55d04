/* live_frames.h - the local variables that the library's internal LiveStackFrame shows. */
#pragma once

#include "model/handle.h"
#include "runtime/stack_walk.h"

/* Gives a LiveStackFrameInfo the locals of the activation that the thread's own walk is at. Those
 * of a frozen frame stay empty. Fails only for want of memory. */
MAY_GC bool live_frame_fill(Thread *self, Handle frame, const StackWalk *walk);

/* backtrace.h - a stack recorded in the heap, cheaply, and decoded only when someone asks.
 * A backtrace keeps the classes of its methods loaded. */
#pragma once

#include "model/frame.h"
#include "model/handle.h"

/* Records the current stack in a Throwable's `backtrace` and `depth`, leaving out hidden frames and
 * those that are making the Throwable. Without room in the heap it records nothing. */
MAY_GC void backtrace_fill(Thread *self, Handle throwable);

/* Gives one Throwable the backtrace of another. */
void backtrace_share(Ref to, Ref from);

/* Null if none was recorded, which has a depth of zero. */
Ref backtrace_of(Ref throwable);
int32_t backtrace_depth(Ref backtrace);
Activation backtrace_at(Ref backtrace, int32_t index);

/* Whether the frame that threw was hidden, so that entry 0 is not it. */
bool backtrace_hides_top(Ref backtrace);

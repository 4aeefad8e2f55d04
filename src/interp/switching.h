/* switching.h - control passing into and out of continuations (runtime/continuations.h).
 *
 * Nothing here nests on the C stack: each function rearranges the Java stack, and leaves in the
 * anchor the frame and the instruction that the interpreter goes on with. Compiled code gets here
 * as it gets to any native method.
 */
#pragma once

#include "interp/stubs.h"

/* Performs a call of Continuation.enterSpecial, Continuation.doYield or Object.wait0. */
MAY_GC void switch_call(Thread *self, Slot *fp, const Word *call, Method *method);

/* The oldest frame that a continuation has on the stack has returned, or thrown, to `base`. */
void switch_return(Thread *self, Slot *base);

/* Enters a monitor for the anchored frame. Returns false if that has moved or been frozen, as a
 * virtual thread's is instead of blocking. Once such a thread has the monitor, an interpreted frame
 * goes on with its next instruction, and a compiled one's slow path at `compiled_resume`, with the
 * anchor's stack pointer. */
MAY_GC bool switch_enter_monitor(Thread *self, Ref object, uintptr_t compiled_resume);

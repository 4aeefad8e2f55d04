/* switching.h - control passing into and out of continuations (runtime/continuations.h).
 *
 * Nothing here nests on the C stack: each function rearranges the Java stack, and says where the
 * interpreter goes on. Compiled code gets here as it gets to any native method.
 */
#pragma once

#include "interp/stubs.h"

/* Performs a call of Continuation.enterSpecial, Continuation.doYield or Object.wait0. */
MAY_GC Frame switch_call(Thread *self, Slot *fp, const Word *call, Method *method);

/* Enters a monitor for the anchored frame, or returns false, having unmounted a virtual thread that
 * would block. The anchor is then where to interpret next. Once the virtual thread has the monitor,
 * an interpreted frame goes on with its next instruction, and a compiled one's slow path at
 * `compiled_resume`, with the anchor's stack pointer. */
MAY_GC bool switch_enter_monitor(Thread *self, Ref object, uintptr_t compiled_resume);

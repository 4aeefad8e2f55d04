/* call.h - calling Java from C.
 *
 * Arguments follow the descriptor, the receiver first: a Handle for a reference, an int for any
 * narrower integer, an int64_t, or a double for float and double. A NULL method is taken for a
 * look-up that has already thrown, so that known_method can be passed straight in. The result is
 * zero when an exception is pending; a reference in it is raw.
 */
#pragma once

#include "model/handle.h"
#include "runtime/known.h"

/* Runs exactly `method`, after initializing the class of a static one. */
MAY_GC Slot call_java(Thread *self, Method *method, ...);

/* Runs the method that the receiver's class selects. The receiver is not null. */
MAY_GC Slot call_virtual(Thread *self, Method *method, ...);

/* The two halves of a call, for callers that gather arguments their own way. The first reads the
 * declared parameters into rising slots. The second takes all the slots, the receiver first; it
 * initializes no class, and if `select`, the receiver's class chooses the method. */
void call_read_parameters(const Method *method, va_list list, Slot *slots);
MAY_GC Slot call_with_slots(Thread *self, Method *method, bool select, const Slot *slots);

/* Makes an instance of the constructor's class, and runs the constructor with the arguments. */
MAY_GC Ref call_new(Thread *self, Method *constructor, ...);

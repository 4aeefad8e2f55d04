/* helpers.h - the C that the parser has compiled code call. See Helper and Leaf. */
#pragma once

#include "jit/compilation.h"

/* Each takes the operands of a failed check, and returns the exception to throw. It throws only
 * if it cannot make that, for want of memory or stack. */
MAY_GC Slot helper_new_null_pointer(Thread *self, const Slot *arguments);
MAY_GC Slot helper_new_index_error(Thread *self, const Slot *arguments);
MAY_GC Slot helper_new_division_by_zero(Thread *self, const Slot *arguments);
MAY_GC Slot helper_new_negative_size(Thread *self, const Slot *arguments);
MAY_GC Slot helper_new_array_store_error(Thread *self, const Slot *arguments);
MAY_GC Slot helper_new_class_cast(Thread *self, const Slot *arguments);

/* The class of what one of those returns. */
const char *helper_exception_name(Helper helper);

/* (exception) */
Slot helper_throw(Thread *self, const Slot *arguments);
/* (class) */
MAY_GC Slot helper_initialize(Thread *self, const Slot *arguments);
/* (array class, count of lengths, lengths) */
MAY_GC Slot helper_new_multi_array(Thread *self, const Slot *arguments);

/* These never decline. The first is drem; the second gives zero now and then. */
LeafResult leaf_remainder(Thread *self, const Slot *arguments);
LeafResult leaf_stress_dice(Thread *self, const Slot *arguments);

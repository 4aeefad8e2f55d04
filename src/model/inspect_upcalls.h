/* inspect_upcalls.h - what lower layers ask of src/inspect/. See upcalls.h for the rules. */
#pragma once

#include "model/handle.h"

/* An exception has ended the thread, and has been dispatched. If it is a linkage error, and its
 * stack trace was printed as usual, says more about it on standard error. Throws nothing. */
MAY_GC COLD void inspect_explain_uncaught(Thread *self, Handle uncaught);

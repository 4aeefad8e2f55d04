/* reserved_stack.h - extra stack for the library's critical sections (JEP 270).
 *
 * A method marked @ReservedStackAccess would leave a lock half taken if one of its calls
 * overflowed, so those may go a little past the limit. No state records that: such a call fails the
 * usual check every time, and is then let through because of the frames above it.
 */
#pragma once

#include "model/thread.h"

/* For a frame at `fp`, past the limit and below the thread's anchor. False if it has thrown
 * StackOverflowError. */
MAY_GC COLD bool reserved_stack_check(Thread *self, const Slot *fp);

/* raw_access.h - touching memory outside the heap for Unsafe, which may be a mapped file that has
 * since been truncated. The SIGBUS then becomes an InternalError at the access itself.
 *
 * A leaf that meets the fault declines, so its method is called as a native, which throws. Compiled
 * code deoptimizes, and the interpreter tries the access again.
 */
#pragma once

#include "runtime/leaves.h"

/* Runs `access`, which takes no lock and owns nothing. If it faults, it is abandoned part-way and
 * the result says that it declined. */
LeafResult raw_access_run(Thread *self, const Slot *arguments, Leaf access);

/* For the handler of SIGBUS. It returns only if the thread is not in raw_access_run. */
void raw_access_abandon(void);

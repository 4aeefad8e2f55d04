/* counters.h - finding the code that is worth compiling again, thoroughly.
 *
 * Quick code only counts, with no test and no call; other code counts what its probes gain
 * (surveys.h). The compiler's thread reads the counters now and then, and weighs the work that each
 * method has done against the cost of compiling it.
 *
 * Threads  Any RUNNING one may give code its counter. The compiler's reads them.
 */
#pragma once

#include "jit/installed.h"

/* Nodes that must have run, for each node of the graph, to repay a thorough compilation. */
#define WORK_PER_NODE 10000.0f

/* Fills the compilation's slot with a new counter, in the metaspace, if it needs one. */
void counters_provide(Compilation *compilation);

/* Watches code that has just been published. The caller holds the compiler's lock. */
void counters_watch(const Compilation *compilation);

/* Calls `found`, under the compiler's lock, with each code that has now done enough work, and stops
 * watching it. Code that has taken over a loop is abandoned instead, for the loop to ask for new
 * code. Returns whether any counter had moved. */
bool counters_read(void (*found)(Method *method));

bool counters_are_watched(void);

/* Called at a safepoint, after installed_forget_unloading: a survey goes with its method. */
void counters_forget_unloading(void);

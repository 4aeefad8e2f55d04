/* counters.h - finding the quick code that is worth compiling again, thoroughly.
 *
 * Quick code only counts, with no test and no call. The compiler's thread reads the counters now
 * and then, and weighs the work that each method has done against the cost of compiling it.
 *
 * Threads  The compiler's.
 */
#pragma once

#include "jit/installed.h"

/* The counter for the compilation in progress, in the metaspace. It is zero. */
uint32_t *counters_next(void);

/* Gives that counter to code that has just been published. */
void counters_watch(const Compilation *compilation);

/* Calls `found`, under the compiler's lock, with each code that has now done enough work, and stops
 * watching it. Returns whether any counter had moved. */
bool counters_read(void (*found)(Method *method));

bool counters_are_watched(void);

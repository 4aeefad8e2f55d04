/* counters.h - finding the quick code that is worth compiling again, thoroughly.
 *
 * Quick code only counts, with no test and no call. The compiler's thread reads the counters now
 * and then, and weighs the work that each method has done against the cost of compiling it.
 *
 * Threads  Any RUNNING one may give code its counter. The compiler's reads them.
 */
#pragma once

#include "jit/installed.h"

/* The compilation's counter, in the metaspace, which is made on first use. */
uint32_t *counters_get(Compilation *compilation);

/* Watches code that has just been published. The caller holds the compiler's lock. */
void counters_watch(const Compilation *compilation);

/* Calls `found`, under the compiler's lock, with each code that has now done enough work, and stops
 * watching it. Returns whether any counter had moved. */
bool counters_read(void (*found)(Method *method));

bool counters_are_watched(void);

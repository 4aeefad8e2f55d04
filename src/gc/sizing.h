/* sizing.h - how big the spaces are, and how many workers collect them.
 *
 * One rate of exchange settles every size: a space grows when the share of the run time that this
 * stands to save is worth the share by which it would enlarge the process.
 */
#pragma once

#include "gc/collectors.h"

#define EDEN_INITIAL (SMALL_PAGE_LEAD + 4 * MB)

/* What a collection cost, and the time since the previous one of its kind ended. Both leave out
 * time in which the process did not run. */
typedef struct {
    int64_t pause_ns;
    int64_t interval_ns;
    int64_t wall_ns; /* the pause, by the wall clock */
} Cost;

void sizing_initialize(void);

/* How many workers should share the next young collection's copying. */
uint32_t sizing_young_workers(void);

/* `aged` is what the survivor space held before. */
void sizing_after_young(Cost cost, size_t aged, ScavengeResult result);
void sizing_after_full(Cost cost, size_t used_before);

/* Brings eden within heap.allowed, after that has changed. */
void sizing_fit_nursery(void);

/* Whether a smaller eden would let heap.allowed be greater. The second gives it its least size. */
bool sizing_can_shrink_nursery(void);
void sizing_shrink_nursery(void);

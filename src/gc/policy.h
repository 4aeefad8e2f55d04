/* policy.h - when to collect what, and how big the spaces are.
 *
 * Eden starts small and doubles while young collections take a share of the run time that is
 * worth the memory. A full collection comes when the rest of the heap has grown by a fraction of
 * what was live after the last one; the fraction rises with the share of time that they take.
 */
#pragma once

#include "gc/spaces.h"

/* In rising order of effort. */
typedef enum {
    EFFORT_YOUNG,
    EFFORT_FULL,
    EFFORT_REQUESTED,   /* also gives back all the memory it can */
    EFFORT_FREEZE,      /* also moves the large objects */
    EFFORT_LAST_RESORT, /* gives back memory, and clears every soft reference */
} Effort;

void policy_initialize(void);

/* Runs one collection, during a safepoint, and resizes the spaces. */
void policy_collect(Effort effort, const char *cause);

/* Whether the heap outside the nursery has outgrown its allowance. */
bool policy_wants_full(void);

/* Whether a large allocation of `size` bytes should wait for a young collection. */
bool policy_large_is_due(size_t size);

/* Whether so little is free that the program would do hardly anything but collect. */
bool policy_is_starved(void);

/* Whether EFFORT_LAST_RESORT could achieve more than the latest full collection did. */
bool policy_has_last_resort(void);

/* Counts an allocation under -XX:+StressGC, and says whether to collect now, and how. */
bool policy_stress_is_due(Effort *effort);

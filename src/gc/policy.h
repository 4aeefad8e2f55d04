/* policy.h - when to collect what. sizing.h says how big the spaces are. */
#pragma once

#include "gc/spaces.h"

/* In rising order of effort. */
typedef enum {
    EFFORT_YOUNG,
    EFFORT_FULL,
    EFFORT_REQUESTED,   /* also gives back all the memory it can */
    EFFORT_FREEZE,      /* also moves the large objects */
    EFFORT_LAST_RESORT, /* gives back memory, shrinks eden, and clears every soft reference */
} Effort;

void policy_initialize(void);

/* Runs one collection, during a safepoint, and resizes the spaces. */
void policy_collect(Effort effort, const char *cause);

/* The same, for a caller that has not stopped the world. */
MAY_GC void policy_stop_and_collect(Thread *self, Effort effort, const char *cause);

/* Whether the heap outside the nursery, or the metaspace, is due for a full collection. */
bool policy_wants_full(void);

/* Whether a large allocation of `size` bytes should wait for a young collection. */
bool policy_large_is_due(size_t size);

/* Whether so little is free that the program would do hardly anything but collect. */
bool policy_is_starved(void);

/* Whether EFFORT_LAST_RESORT could achieve more than the latest full collection did. */
bool policy_has_last_resort(void);

/* Counts an allocation under -XX:+StressGC, and says whether to collect now, and how. */
bool policy_stress_is_due(Effort *effort);

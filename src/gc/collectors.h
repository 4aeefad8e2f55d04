/* collectors.h - the two collections and the heap checker. All run during a safepoint, with every
 * thread's allocation buffer retired. */
#pragma once

#include "gc/spaces.h"

typedef struct {
    size_t copied;
    size_t copied_again; /* the part that came from the survivor space */
} ScavengeResult;

/* Copies what is live in the nursery into the other survivor space, or into the old space once it
 * has reached heap.tenuring_age or does not fit. At most `workers` threads share the copying. */
ScavengeResult scavenge(uint32_t workers);

typedef struct {
    int64_t soft_cutoff; /* see Discovery */
    bool moves_large;    /* into the old space, for a snapshot */
    size_t large_keep;   /* see large_sweep */
    uint32_t workers;
} CompactionPlan;

/* Collects everything and unloads classes. The survivors of the old space and the nursery end up
 * in order at the old space's start. Returns whether clearing soft references could free more. */
bool mark_and_compact(const CompactionPlan *plan);

/* Checks every reachable object and its cards, and ends the process if one is wrong. */
void heap_check(const char *when);

/* leaves.h - intrinsics written in C, which both tiers call without making a frame.
 *
 * A leaf never reaches a safepoint, throws or blocks, and it may run on the Java stack's headroom.
 * Slot k of its arguments is arguments[-k]; a receiver is not null. For anything out of the
 * ordinary it declines, having changed nothing, and the method is then called as usual.
 */
#pragma once

#include "model/intrinsics.h"
#include "model/thread.h"

typedef struct {
    Slot value;
    uint64_t done; /* zero: declined */
} LeafResult;

typedef LeafResult (*Leaf)(Thread *self, const Slot *arguments);

/* NULL where an intrinsic has none. */
extern const Leaf leaves[INTRINSIC_COUNT] __attribute__((visibility("hidden")));

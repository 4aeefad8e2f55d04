/* bridges.h - cutting a deep continuation, so that a yield need not copy all of it.
 *
 * Two adapters are put between a caller and its callee: the top of an older slice, and below it the
 * bridge, which is the base of a newer one (runtime/frozen_stack.h). The older slice is then
 * frozen, and stays so until the callee returns to the bridge.
 */
#pragma once

#include "runtime/frozen_stack.h"

/* Freezes the older half of the slice, again and again, until little of it is live. So a frame is
 * copied only a logarithmic number of times for each time that it runs. The anchor is the top of
 * the slice, and moves with the frames. Returns false with OutOfMemoryError pending. */
MAY_GC bool bridges_shorten(Thread *self, Slice *slice);

/* Returns the top of the slice above a bridge, thawing that if need be. */
Slot *bridge_cross(Thread *self, Slice *slice, const Slot *bridge);

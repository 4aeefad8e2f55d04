/* sizing.h - the sizes that the options leave open, and the limits on those that they give. */
#pragma once

#include "base/error.h"

#define STACK_LIMIT GB

/* The heap's shares of the machine's memory, in percent. Each is negative until it is given. */
typedef struct {
    size_t ram; /* zero: ask the machine */
    double maximum;
    double maximum_if_small; /* HotSpot calls it MinRAMPercentage */
    double initial;
} MemoryShares;

#define MEMORY_SHARES_UNSET ((MemoryShares){0, -1, -1, -1})

/* Completes and checks the processor count and the sizes of heap and stacks in `options`. */
MUST_USE bool sizing_settle(const MemoryShares *shares, Error *error);

/* machine.h - the limits that this process's control groups set, in either version of the
 * hierarchy. A group is bound by those above it too, so the tightest on the way to the root counts.
 */
#pragma once

#include "base/base.h"

/* Zero is no limit. */
typedef struct {
    uint64_t memory;
    uint32_t cpu_count; /* the quota, rounded up */
} MachineLimits;

/* `root` goes before every path that is read, and is empty except in tests. */
MachineLimits machine_limits(const char *root);

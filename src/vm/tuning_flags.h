/* tuning_flags.h - HotSpot's -XX flags that change how it works but not what a program computes.
 * Scripts are full of them, so they are accepted, and have no effect. */
#pragma once

#include "base/base.h"

/* `name` has no sign and no value. */
bool tuning_flag_exists(const char *name);

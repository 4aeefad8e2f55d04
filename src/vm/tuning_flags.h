/* tuning_flags.h - the names of HotSpot's -XX flags. Ibrik accepts in silence each that has no row
 * of its own, since those change how HotSpot works but not what a program computes. */
#pragma once

#include "base/base.h"

/* `name` has no sign and no value. */
bool tuning_flag_exists(const char *name);

/* The search for the name that a misspelt one was meant to be. */
typedef struct {
    const char *given;
    const char *known; /* NULL while none is near enough; it does not end at `length` */
    int length;
    size_t distance;
} Nearest;

void nearest_consider(Nearest *nearest, const char *known, size_t length);
void nearest_consider_tuning_flags(Nearest *nearest);

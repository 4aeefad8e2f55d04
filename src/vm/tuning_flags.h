/* tuning_flags.h - the names of HotSpot's -XX flags. Ibrik accepts in silence each that has no row
 * of its own, since those change how HotSpot works but not what a program computes. */
#pragma once

#include "base/error.h"

typedef enum { FLAG_ACCEPTED, FLAG_MALFORMED, FLAG_UNKNOWN } FlagVerdict;

/* Judges what follows -XX: as the HotSpot of options.java_home would, except for a number's range.
 * Warns of an obsolete flag, and fills `error` for a malformed one. */
FlagVerdict tuning_flag_check(const char *flag, Error *error);

/* The search for the name that a misspelt one was meant to be. */
typedef struct {
    const char *given;
    const char *known; /* NULL while none is near enough; it does not end at `length` */
    int length;
    size_t distance;
} Nearest;

void nearest_consider(Nearest *nearest, const char *known, size_t length);
void nearest_consider_tuning_flags(Nearest *nearest);

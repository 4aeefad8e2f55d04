/* hints.h - what may have become of a field or method that a class lacks. */
#pragma once

#include "inspect/class_path.h"
#include "model/class.h"

/* Sentences. A zero-initialized Hints is empty. */
typedef struct {
    Arena arena;
    VECTOR(const char *) lines;
} Hints;

PRINTF_LIKE(2, 3) void hints_add(Hints *hints, const char *format, ...);

/* Says which other copies of the class on `path` have the member, and what is most like it. */
void hints_for_missing_member(Hints *hints, const ClassPath *path, const Class *cls,
                              NameAndType member);

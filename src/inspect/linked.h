/* linked.h - adding to a well-formed file's outline what the VM makes of the loaded class. */
#pragma once

#include "inspect/outline.h"
#include "model/class.h"
#include "model/thread.h"

/* Gives each instruction that the verifier reaches its "locals" and "stack", and each method that
 * fails an "error". Returns how many fail. */
MAY_GC uint32_t outline_add_types(Thread *self, Outline *outline, Class *cls);

/* Gives the root a "layout". */
void outline_add_layout(Outline *outline, const Class *cls);

/* Takes the pending exception, and says in the outline's arena what stands in the way. */
const char *outline_take_obstacle(Thread *self, Outline *outline);

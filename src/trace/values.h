/* values.h - what the stepper shows of the program: its values and its source. The caller frees
 * what these return. */
#pragma once

#include "model/class.h"

/* Such as 12L, 'x', "text", int[3]@1a2b or Point@3c4d. It runs no Java code. */
char *value_describe(Thread *self, Slot value, JavaType type);

/* The text of "package/File.java" if it is in a usual place near the working directory, or NULL. */
char *source_read(const char *path);

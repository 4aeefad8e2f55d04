/* mangle.h - the C names of native methods (JNI chapter 2, "Resolving Native Method Names"). */
#pragma once

#include "base/text.h"

/* Appends the short name. Appending the overload suffix as well makes the long name. */
void mangle_short_name(Text *out, const char *class_name, const char *method_name);
void mangle_overload_suffix(Text *out, const char *method_descriptor);

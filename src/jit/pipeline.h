/* pipeline.h - takes one method through all the steps of compilation.h. */
#pragma once

#include "jit/compilation.h"

/* Publishes code, or marks the method as not compilable, or does nothing if an assumption broke
 * meanwhile. The caller is the compiler's thread, RUNNING, and keeps the method's class loaded. */
MAY_GC void compile(Thread *self, Method *method, int32_t loop_bci);

/* Whether the method's "class.name" contains `text`. */
bool method_matches(const Method *method, const char *text);

/* For code that comes from elsewhere. The second returns false with `failure` set. */
Compilation compilation_begin(Thread *self, Method *method, int32_t loop_bci);
bool compilation_install(Compilation *compilation, MachineCode *code);

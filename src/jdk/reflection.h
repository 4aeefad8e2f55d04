/* reflection.h - what java.lang.reflect asks of the VM, where other modules need it too. */
#pragma once

#include "model/loader.h"
#include "model/reflection_upcalls.h"

/* Applies a widening primitive conversion (JLS 5.1.2), or none; false if there is no such one. */
MUST_USE bool reflection_widen(Slot *value, JavaType from, JavaType to);

/* The Class[] that a Method or Constructor already holds. */
Ref reflection_declared_parameter_types(Ref executable);

/* Throws IllegalArgumentException unless `index` is an entry whose tag's bit is set in `tags`. */
MAY_GC MUST_USE bool reflection_check_constant(Thread *self, const ClassImage *image, int32_t index,
                                               uint32_t tags);

/* reflection.h - what java.lang.reflect asks of the VM, where other modules need it too.
 * A function that returns null has thrown, unless it says otherwise. */
#pragma once

#include "model/loader.h"
#include "model/reflection_upcalls.h"

/* Returns the Class[] of a method descriptor's parameters, as `loader` sees them. */
MAY_GC Ref reflection_parameter_types(Thread *self, Loader *loader, const char *descriptor);

/* Returns a new Class[] of nulls. */
MAY_GC Ref reflection_new_class_array(Thread *self, int32_t length);

/* Applies a widening primitive conversion (JLS 5.1.2), or none; false if there is no such one. */
MUST_USE bool reflection_widen(Slot *value, JavaType from, JavaType to);

/* Whether a stack walk that looks for a caller passes over the method: Method.invoke, the
 * accessors under it, and lambda forms. */
bool reflection_is_transparent(const Method *method);

/* The Class[] that a Method or Constructor already holds. */
Ref reflection_declared_parameter_types(Ref executable);

/* Throws IllegalArgumentException unless `index` is an entry whose tag's bit is set in `tags`. */
MAY_GC MUST_USE bool reflection_check_constant(Thread *self, const ClassImage *image, int32_t index,
                                               uint32_t tags);

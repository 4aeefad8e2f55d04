/* reflection_upcalls.h - the objects of java.lang.reflect that stand for methods and fields.
 * Implemented in the jdk layer, and declared here because JNI, below it, needs them too. */
#pragma once

#include "model/class.h"
#include "model/thread.h"

/* Returns a new Method, or a Constructor for <init>; null with an exception pending on failure. */
MAY_GC Ref reflection_from_method(Thread *self, Method *method);
MAY_GC Ref reflection_from_field(Thread *self, Field *field);

/* `executable` is a Method or a Constructor. Neither argument is null. */
Method *reflection_to_method(Ref executable);
Field *reflection_to_field(Ref field);

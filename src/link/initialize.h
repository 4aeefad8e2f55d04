/* initialize.h - linking (JVMS 5.4) and initialization (JVMS 5.5). link_initialize is in
 * model/upcalls.h. */
#pragma once

#include "model/upcalls.h"

/* Verifies the class and its supertypes, and imposes the loader constraints of its overrides. */
MAY_GC bool link_class(Thread *self, Class *cls);

/* For the snapshot's training, which has one thread. The first runs the static initializer, if
 * asked to, but leaves the class being initialized, so that no code comes to rely on it. The second
 * makes the class as it was before. */
MAY_GC MUST_USE bool link_initialize_provisionally(Thread *self, Class *cls, bool runs_initializer);
void link_undo_initialization(Class *cls);

/* Instead of the second, for one class whose initializer depends only on a property that was unset.
 * If that is still so when the class is next initialized, it keeps the statics that it has. */
void link_suspend_initialization(Class *cls, const char *property);

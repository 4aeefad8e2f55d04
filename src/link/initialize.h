/* initialize.h - linking (JVMS 5.4) and initialization (JVMS 5.5). link_initialize, in
 * model/upcalls.h, also succeeds while the calling thread is itself initializing the class. */
#pragma once

#include "model/upcalls.h"

/* Verifies the class and its supertypes, and imposes the loader constraints of its overrides. */
MAY_GC bool link_class(Thread *self, Class *cls);

MAY_GC static inline bool class_ensure_initialized(Thread *self, Class *cls)
{
    return LIKELY(class_is_initialized(cls)) || link_initialize(self, cls);
}

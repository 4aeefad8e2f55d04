/* types.h - the classes that a descriptor names, resolved as if the pool named them
 * (JVMS 5.4.3.5). A function that returns NULL or false has thrown. */
#pragma once

#include "base/arena.h"
#include "model/class.h"
#include "model/thread.h"

/* What a MethodType would hold. */
typedef struct {
    const char *descriptor;
    Class **parameters;
    uint32_t count;
    Class *result;
} ResolvedType;

MAY_GC Class *types_resolve_field(Thread *self, Class *from, const char *descriptor);
MAY_GC bool types_resolve_method(Thread *self, Class *from, const char *descriptor, Arena *arena,
                                 ResolvedType *type);

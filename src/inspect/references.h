/* references.h - resolving what code refers to, as its instructions would, but running nothing.
 * The code need not have been verified. Bootstrap methods are resolved, and never called. */
#pragma once

#include "model/class.h"
#include "model/thread.h"

typedef struct {
    const Method *from;
    const Class *named; /* the class that the reference names, if that much was resolved */
    NameAndType member; /* NULLs, unless it is the member that failed */
} BadReference;

/* Is told of each reference that fails, once, and takes the pending exception. */
typedef void ReferenceFailed(Thread *self, const BadReference *reference, void *context);

MAY_GC void references_resolve_all(Thread *self, Class *cls, ReferenceFailed *failed,
                                   void *context);

/* For the one instruction at `bci`. */
MAY_GC void references_resolve_at(Thread *self, Method *method, uint32_t bci,
                                  ReferenceFailed *failed, void *context);

/* A Throwable, as text in the arena. */
typedef struct {
    const Class *cls;
    const char *message; /* empty if it has none */
} Thrown;

Thrown thrown_describe(Arena *arena, Ref throwable);

/* Whether it is exactly that class of the boot loader. */
static inline bool thrown_is(Thrown thrown, const char *class_name)
{
    return strcmp(thrown.cls->name, class_name) == 0;
}

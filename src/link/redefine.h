/* redefine.h - giving a loaded class new code, for agents.
 *
 * A class and its methods keep their identity and their first code, so frames and backtraces that
 * hold the old code stay right. Each redefinition adds a version: a copy of the Class with its own
 * image, resolved entries and methods, which no object is an instance of. A call of a method goes
 * on to its replacement in the latest version.
 */
#pragma once

#include "model/loader.h"

typedef enum {
    REDEFINE_OK,
    REDEFINE_THREW, /* the class file is malformed, or does not verify */
    REDEFINE_UNMODIFIABLE,
    REDEFINE_NAME_CHANGED,
    REDEFINE_HIERARCHY_CHANGED,
    REDEFINE_CLASS_MODIFIERS_CHANGED,
    REDEFINE_CLASS_ATTRIBUTE_CHANGED,
    REDEFINE_FIELDS_CHANGED,
    REDEFINE_METHOD_ADDED,
    REDEFINE_METHOD_DELETED,
    REDEFINE_METHOD_MODIFIERS_CHANGED,
} RedefineResult;

static inline bool class_is_modifiable(const Class *cls)
{
    return cls->image && !(cls->flags & CLASS_HIDDEN);
}

/* Checks the class file and makes a version of it, which has no effect until it is committed.
 * `source` is what a later retransformation starts from, or empty if that is the class file. */
MAY_GC RedefineResult redefine_prepare(Thread *self, Class *cls, Bytes file, Bytes source,
                                       Class **version);

/* Makes all the versions the latest of their classes, at one safepoint. */
MAY_GC void redefine_commit(Thread *self, Class *const *versions, uint32_t count);

/* The class file that a retransformation of `cls` starts from, in `arena`. */
Bytes redefine_source(Arena *arena, const Class *cls);

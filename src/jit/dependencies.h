/* dependencies.h - what compiled code assumes, and whose code a change breaks.
 *
 * Threads  RUNNING ones. All but the first function need the compiler's lock.
 */
#pragma once

#include "jit/compilation.h"

typedef VECTOR(uint32_t) CompilationIds;

/* The method that every concrete class from `cls` down selects for `resolved`. NULL if they differ,
 * if there is none, or if there are too many to ask. */
Method *hierarchy_sole_target(const Class *cls, Method *resolved);

/* Whether all that the compilation assumed is still true. */
bool dependencies_hold(const Compilation *compilation);
void dependencies_register(const Compilation *compilation);

/* These add the compilations that a change breaks, some of which may be gone already, and forget
 * those dependencies. The caller frees the vector. */
void dependencies_broken_by_class(const Class *added, CompilationIds *broken);
void dependencies_broken_by_call_site(Thread *self, Ref site, CompilationIds *broken);

/* Forgets the dependencies of compilations for which `is_gone` is true. */
void dependencies_prune(bool (*is_gone)(uint32_t id));

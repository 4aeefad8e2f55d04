/* profile.h - what the interpreter has seen a method do. Counts are racy and may lose updates.
 * Any RUNNING thread may ask; nothing here reaches a safepoint. */
#pragma once

#include "model/class.h"

typedef struct {
    uint32_t taken;
    uint32_t not_taken;
} BranchProfile;

enum { PROFILED_TYPES = 2 };

/* Of the receiver of invokevirtual or invokeinterface, or the operand of checkcast or instanceof.
 */
typedef struct {
    Class *classes[PROFILED_TYPES]; /* the first seen; NULL where there is none */
    uint32_t counts[PROFILED_TYPES];
    uint32_t others;
    Class *favourite;         /* a receiver that makes up many of the others, or NULL */
    uint32_t favourite_count; /* at least */
    bool saw_null;            /* never set for a receiver */
} TypeProfile;

/* Trivial methods, such as getters, and those that have a leaf, may run without being counted. */

uint64_t profile_invocations(const Method *method);

/* `bci` is a conditional branch, or a goto that leads backwards. */
BranchProfile profile_branch(Method *method, uint32_t bci);

/* How often a switch took its `index`th case, in the class file's order; -1 is the default. */
uint32_t profile_switch_case(Method *method, uint32_t bci, int32_t index);

/* All zero at a call that needs no dispatch. */
TypeProfile profile_types(Method *method, uint32_t bci);

/* Whether the interpreter has caught an exception at the handler that starts at `bci`. */
bool profile_handler_entered(Method *method, uint32_t bci);

/* Makes it as if the method had never run, though its code stays quickened. For the snapshot: no
 * thread is running Java, and no class can be unloaded any more. */
void profile_forget(Method *method);

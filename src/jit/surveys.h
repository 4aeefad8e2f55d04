/* surveys.h - profiles that compiled code takes of its own instructions, each as inlined there.
 *
 * The interpreter's profile of a shared method mixes all its callers. A probe sees one *context*:
 * an instruction, and the chain of calls that leads to it from the method that was compiled. A
 * context's key is a hash that is the same in every run. Like any profile a probe is only a guess,
 * so keys may collide and counts may lose updates.
 *
 * Threads  Any RUNNING one. A survey lives as long as its method, and names no class that may be
 *          unloaded sooner.
 */
#pragma once

#include "interp/profile.h"
#include "jit/compilation.h"

enum { PROBED_TYPES = PROFILED_TYPES + 1 };

/* A key is odd if it is that of a call's receivers. */
typedef struct {
    uint32_t key;
    BranchProfile counts;
} BranchProbe;

/* Code calls leaf_sample_receiver until the probe is settled. */
typedef struct {
    uint32_t key;
    uint32_t is_settled;
    Meta32 classes[PROBED_TYPES]; /* the first seen */
    uint32_t counts[PROBED_TYPES];
    uint32_t total;
    uint32_t gains; /* calls that were dispatched, but that better code would test for */
} ReceiverProbe;

typedef struct Survey {
    uint32_t count; /* the code's counter (counters.h), to which each gain adds too */
    uint32_t size;  /* of the probes */
    Meta32 older;
    Meta32 method;
    uint32_t probes[];
} Survey;

static inline bool key_is_of_receivers(uint32_t key)
{
    return key & 1;
}

/* Whether the method's next code may have probes. It may only a few times. */
bool survey_is_allowed(const Method *method);

/* Adds a probe to the survey that the compilation will have, and returns its offset in that. */
uint32_t survey_add_probe(Compilation *compilation, uint32_t key);

/* Makes that survey, as the newest of the method's. */
Survey *survey_new(const Compilation *compilation);

/* What a probe has seen; its key says which half. */
typedef struct {
    uint32_t key;
    BranchProfile branch;
    TypeProfile types;
} Finding;

typedef VECTOR(Finding) Findings;

/* Appends those of the method's probes that have seen enough, the newest first. */
void survey_list_findings(const Method *method, Arena *arena, Findings *findings);

/* Takes the survey, the probe's offset, the receiver's class, and two classes, or zeros, that
 * the compiler knew to be frequent there. */
LeafResult leaf_sample_receiver(Thread *self, const Slot *arguments);

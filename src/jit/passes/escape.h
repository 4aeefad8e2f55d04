/* escape.h - finding the objects that nothing outside the compiled code can see.
 *
 * An object qualifies if all that is ever done with it is to read and write fixed places in it, to
 * lock it, to name it in states, and to hand it over for good to a phi of others that qualify.
 * Paths that were never taken are only states, so an escape on one of those costs nothing:
 * deoptimizing makes the object.
 */
#pragma once

#include "jit/passes/loops.h"

enum { ESCAPE_MAX_FIELDS = 24 };

typedef struct {
    uint32_t offset;
    JavaType type;
    uint32_t first_store, last_store; /* bounds on the ids of the blocks that write it */
} TrackedField;

/* Objects that meet in phis, and so share their fate. */
typedef struct Family {
    struct Family *joined; /* the one that it has become part of, or NULL */
    Class *cls;
    int32_t length;
    Node *cache; /* of boxes that valueOf gave: the array that holds the shared ones */
    bool escapes;
    uint32_t member_count, field_count;
    TrackedField fields[ESCAPE_MAX_FIELDS];

    enum { FAMILY_UNDECIDED, FAMILY_REPLACED, FAMILY_KEPT } fate; /* the replacing pass's */
} Family;

typedef struct {
    Node *node; /* an allocation or a phi */
    Family *family;
    Node *boxed;               /* if valueOf gave it: its value */
    uint32_t last_use;         /* the highest id of a block that uses it */
    uint32_t last_use_in_trip; /* likewise, but a use after its loop counts at the exit */

    /* The replacing pass's. */
    uint32_t number, first_slot;
    Node *name;
} Candidate;

typedef struct {
    uint32_t node_count;
    Candidate **by_node; /* by the id of a candidate or a refinement of one */
    VECTOR(Candidate *) all;
} Candidates;

/* Every candidate's `family` is then one that has not been joined to another. */
Candidates escape_analyze(Graph *graph, Arena *arena);

/* The value may be NULL, or newer than the analysis. */
static inline Candidate *candidate_of(const Candidates *candidates, const Node *value)
{
    return value && value->id < candidates->node_count ? candidates->by_node[value->id] : NULL;
}

/* NULL unless the access is to one whole field or element. */
TrackedField *family_field(Family *family, const Node *access);

/* conditions.h - what the tests on the way down the dominator tree have shown.
 *
 * Unlike a node's facts, this holds only where the walk stands. It may decide a test there, but it
 * must not be written into a node that can rise.
 */
#pragma once

#include "jit/passes/passes.h"

typedef struct Relation Relation;

/* Of one root. */
typedef struct {
    Node *newest;        /* refinement, which takes all older ones as inputs; or NULL */
    Relation *relations; /* the newest first */
    Facts facts;
    bool is_set;
} Knowledge;

typedef struct {
    uint32_t id;
    Knowledge before;
} KnowledgeChange;

typedef struct {
    Graph *graph;
    Arena *arena;
    VECTOR(Knowledge) known; /* by node id */
    VECTOR(KnowledgeChange) changes;
} Conditions;

/* Forgets all that was learned since `changes` had that count. */
void conditions_rewind(Conditions *conditions, uint32_t count);

/* Notes a GUARD or REFINE that has been passed. */
void conditions_add_refinement(Conditions *conditions, Node *refinement);
void conditions_assume(Conditions *conditions, Test test, Node *a, Node *b);

/* The newest refinement of the value's root, or else the value. */
Node *conditions_newest(const Conditions *conditions, Node *value);

Truth conditions_decide(const Conditions *conditions, Test test, Node *a, Node *b);

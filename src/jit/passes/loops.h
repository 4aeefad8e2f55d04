/* loops.h - what loops do, and how their counters run. */
#pragma once

#include "jit/passes/passes.h"

/* It may hold more than was added, as alias classes share its bits. */
typedef struct {
    uint64_t words[4];
} AliasSet;

void alias_set_add(AliasSet *set, Alias alias);
bool alias_set_has(const AliasSet *set, Alias alias);

/* The alias class in which no load after the node may be answered by an access before it. */
Alias node_clobbers(const Node *node);

static inline bool node_is_allocation(const Node *node)
{
    return node->op == IR_NEW || node->op == IR_NEW_ARRAY;
}

static inline bool block_is_header(const Block *block)
{
    return block->loop && block->loop->header == block;
}

/* Of a loop, with those inside it. */
typedef struct {
    AliasSet clobbers;
    uint32_t size;  /* how many nodes make code */
    bool has_calls; /* or allocations or monitors, which cost as much */
} LoopSummary;

/* Returns summaries by the id of each header. */
LoopSummary *loops_summarize(const Graph *graph, Arena *arena);

/* Visits the blocks that are in the loop, but in none inside it. */
#define FOR_EACH_OWN_BLOCK(block, graph, loop) \
    for (Block *block = (loop)->header; block; block = loop_next_own_block(graph, loop, block))

Block *loop_next_own_block(const Graph *graph, const Loop *loop, const Block *block);

/* How often the header is expected to run for each entry. */
float loop_trip_estimate(const Loop *loop);

static inline bool loop_always_runs(const Loop *loop, const Block *block)
{
    return block_dominates(block, loop_latch(loop));
}

/* The value without the refinements that the loop adds, or NULL if it varies in the loop. */
Node *loop_invariant(const Loop *loop, Node *value);

/* Whether the node's test may be made before the loop, on the operands that this gives. */
bool loop_test_is_invariant(const Loop *loop, const Node *node, Node **a, Node **b);

/* NULL if it has none. */
Node *loop_poll(const Loop *loop);

/* The poll's state as it would be on entry, or at the latch's end; NULL if there is no poll. */
State *loop_entry_state(Graph *graph, const Loop *loop);
State *loop_latch_state(Graph *graph, const Loop *loop);

/* ---- Checks before a loop ---- */

typedef struct {
    Graph *graph;
    Loop *loop;
    State *state; /* made on first use */
} Preheader;

bool preheader_may_speculate(Preheader *preheader, DeoptReason reason);

/* Returns a guard of `a`, or what that folds to. Speculation has been allowed. */
Node *preheader_guard(Preheader *preheader, Test test, Node *a, Node *b, DeoptReason reason);

static inline Node *preheader_end(const Preheader *preheader)
{
    return loop_preheader(preheader->loop)->last;
}

/* ---- Counters (counters.c) ---- */

/* An int that moves by `step` on each trip, and never wraps. Every trip passes `branch`, which
 * leaves the loop unless the phi is at or before limit + reach. */
typedef struct {
    Node *phi, *start;
    Node *limit; /* invariant */
    int64_t step, reach;
    Node *branch;
    uint32_t staying; /* the branch's successor that is in the loop */
} Counter;

/* Finds a counter, adds the guards that keep it from wrapping, and gives its phi a range. A phi
 * whose limit varies may still get a range. */
bool counter_establish(Preheader *preheader, Counter *counter);

/* Finds a counter that has been established, or needs no guard. It changes nothing. */
bool counter_find(const Loop *loop, Counter *counter);

/* Whether its facts say that the loop ends within the time that a safepoint may be held up. */
bool counter_has_few_trips(const Counter *counter);

/* While the counter is strictly before the result, `factor` more trips stay in the loop. */
Node *counter_insert_main_limit(Graph *graph, Node *position, const Counter *counter,
                                uint32_t factor);

enum { LINEAR_MAX_TERMS = 4 };

/* An int as scale * counter + offset + the invariant terms, modulo 2^32. */
typedef struct {
    int32_t scale, offset;
    uint32_t term_count;
    struct {
        Node *value;
        int32_t factor;
    } terms[LINEAR_MAX_TERMS];
} Linear;

/* False unless the value moves with the counter, and not by a huge scale. */
bool counter_express(const Loop *loop, const Counter *counter, Node *value, Linear *linear);

/* Replaces guards on values that move with the counter by guards on their extremes (ranges.c). */
void predicate_ranges(Preheader *preheader, const Counter *counter);

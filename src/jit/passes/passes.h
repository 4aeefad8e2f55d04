/* passes.h - the optimization passes, and the edits that they share.
 *
 * A pass takes the graph analyzed and swept, and says what it has left to be done again. Each does
 * work that is linear in the graph, or cuts its searches short at a fixed bound.
 *
 * Facts are what keep code motion safe (graph.h, invariant 3): a use may have dropped a check
 * because of them. So a value is only replaced by one that knows as much, or by a REFINE of it.
 */
#pragma once

#include "jit/compilation.h"

typedef enum {
    CHANGED_NOTHING,
    CHANGED_NODES, /* the graph needs sweeping */
    CHANGED_EDGES, /* and analyzing first */
} Change;

/* Folds and numbers values, decides tests by the ones before them, and answers loads by earlier
 * accesses. The other passes leave all such cleaning up to it, so it needs no sweep first. */
Change simplify(Graph *graph);

/* Gives a path its own copy of a branch whose outcome that path settles. */
Change thread_jumps(Graph *graph);

/* Replaces objects that nothing outside can see by their fields' values, and drops their locks. An
 * object that was stored in one of those can follow in another run. */
Change replace_allocations(Graph *graph);

/* Drops locking of an object that the frame holds already, or has only just released. */
Change elide_locks(Graph *graph);

/* Replaces an innermost loop of a few known trips by a copy of each. */
Change flatten_loops(Graph *graph);

/* Copies the first trip of loops whose invariant guards may not be hoisted, so that the copy's
 * guards make the loop's redundant. */
Change peel_loops(Graph *graph);

/* Moves invariant values and guards out of loops, bounds their counters, and replaces the range
 * checks of a counter by checks before the loop. */
Change hoist_from_loops(Graph *graph);

/* Copies an innermost loop that branches on an invariant, for each outcome of a test before it. */
Change unswitch_loops(Graph *graph);

/* Gives an innermost loop that counts in a long an int counter, guessing that its bounds fit. */
Change narrow_counters(Graph *graph);

/* Turns small branches that are hard to predict into SELECTs. */
Change form_selects(Graph *graph);

/* Removes polls that head no loop, or one that soon ends. It replaces no node. */
Change remove_polls(Graph *graph);

/* Moves the poll of a loop that seldom repeats, such as a hash table's search, to its back edge. No
 * other pass on loops may follow. */
Change sink_polls(Graph *graph);

/* Puts, before a loop over memory, another that makes its trips a vector at a time. */
Change vectorize_loops(Graph *graph);

/* Puts, before a small counted loop, another that makes several of its trips at a time. */
Change unroll_loops(Graph *graph);

/* Folds an index's constant part into its address. It replaces no node, and after it none may rise.
 */
Change fold_offsets(Graph *graph);

/* ---- Edits (edits.c) ---- */

bool facts_imply(Kind kind, Facts strong, Facts weak);

/* Replaces a node that is in a block. Returns what took its place. */
Node *replace_keeping_facts(Graph *graph, Node *node, Node *value);

/* Drops the test of a guard that is known to pass where it stands. */
void guard_make_refinement(Node *guard);

/* These return what the new node folds to, having inserted it only if that is itself. */
Node *insert_folded(Graph *graph, Node *position, Node *node);
Node *insert_binary(Graph *graph, Node *position, Operation op, Node *a, Node *b);
Node *insert_select(Graph *graph, Node *position, Test test, Node *a, Node *b, Node *if_true,
                    Node *if_false);

/* The value that a load of the store's address would give. */
Node *value_stored(Graph *graph, Node *store);

Node *block_first_after_phis(const Block *block);

/* Takes constants that are added to the root of an integer off it, and adds them to `offset`. The
 * sum is right only modulo the kind's range. Returns a root. */
Node *without_offset(Node *node, int64_t *offset);

/* Whether the node is the sum of its first input and a constant. */
static inline bool is_offset(const Node *node)
{
    return node->op == IR_ADD && kind_is_integer(node->kind) &&
           node_resolved(node->inputs[1])->op == IR_CONSTANT;
}

static inline int64_t offset_of(const Node *sum)
{
    return node_resolved(sum->inputs[1])->bits;
}

static inline bool fits_int(int64_t value)
{
    return value == (int32_t)value;
}

/* A function on values, which remembers what it has made of each state. */
typedef struct Substitution {
    Node *(*apply)(struct Substitution *self, Node *value); /* is given a resolved value */
    Graph *graph;
    PointerMap states;
} Substitution;

/* Copies only the levels that change. The state may be NULL. */
State *state_substituted(Substitution *substitution, State *state);

/* unroll.c - peeling, flattening, unswitching and unrolling, all of which copy a loop's trips. */
#include "jit/passes/copier.h"
#include "jit/passes/loops.h"

enum {
    MAX_BLOCKS = 1000,
    MAX_GROWTH = 1000, /* nodes, for each pass */
    MAX_PEELED_SIZE = 120,
    MAX_UNSWITCHED_SIZE = 120,
    MAX_FLATTENED_SIZE = 300,
    MAX_FLATTENED_TRIPS = 16,
    MAX_UNROLLED_SIZE = 64,
    MAX_UNROLLED_BLOCKS = 5,
    MAX_FACTOR = 4,
};

#define MIN_PEELED_TRIPS 4.0f
#define MIN_UNSWITCHED_RUNS 8.0f /* of the branch, for each entry of the loop */
#define MIN_UNSWITCHED_FREQUENCY 4.0f
#define MIN_UNROLLED_TRIPS 24.0f
#define REMAINDER_PROBABILITY 0.6f

typedef struct {
    Graph *graph;
    Copier copier;
    uint32_t growth;
} LoopCopier;

static bool may_grow(LoopCopier *c, uint32_t size)
{
    c->growth += size;
    return c->growth <= MAX_GROWTH;
}

static Change for_each_plain_loop(Graph *graph, void (*transform)(LoopCopier *, Loop *, uint32_t))
{
    if (graph->loops.count == 0 || graph->blocks.count > MAX_BLOCKS)
        return CHANGED_NOTHING;
    SCRATCH_ARENA(arena);
    const LoopSummary *summaries = loops_summarize(graph, &arena);
    LoopCopier c = {.graph = graph};
    copier_initialize(&c.copier, graph, &arena);
    VECTOR_FOR_EACH(loop, &graph->loops) {
        const LoopSummary *summary = &summaries[(*loop)->header->id];
        if (!(*loop)->has_inner_loop && !summary->has_calls)
            transform(&c, *loop, summary->size);
    }
    return copier_finish(&c.copier);
}

/* ---- Peeling ---- */

static void peel(LoopCopier *c, Loop *loop, uint32_t size)
{
    if (size <= MAX_PEELED_SIZE && loop_trip_estimate(loop) >= MIN_PEELED_TRIPS &&
        !preheader_may_speculate(&(Preheader){c->graph, loop, NULL}, REASON_LOOP_PREDICATE) &&
        may_grow(c, size))
        copier_copy(&c->copier, loop->header, loop_latch(loop), 0);
}

Change peel_loops(Graph *graph)
{
    return for_each_plain_loop(graph, peel);
}

/* ---- Flattening ---- */

static void flatten(LoopCopier *c, Loop *loop, uint32_t size)
{
    Counter counter;
    if (loop->header->frequency < 1 || !counter_find(loop, &counter) ||
        !node_is_known(counter.start) || !node_is_known(counter.limit))
        return;
    int64_t span = counter.limit->facts.min + counter.reach - counter.start->facts.min;
    int64_t trips = (span + counter.step) / counter.step;
    if (trips < 1 || trips > MAX_FLATTENED_TRIPS || trips * size > MAX_FLATTENED_SIZE ||
        !may_grow(c, (uint32_t)trips * size))
        return;

    Block *header = loop->header, *latch = loop_latch(loop), *exiting = counter.branch->block;
    for (int64_t trip = 0; trip < trips; trip++) {
        copier_copy(&c->copier, header, latch, trip > 0);
        block_keep_successor(c->graph, copier_latest(&c->copier, exiting), counter.staying);
    }
    block_keep_successor(c->graph, exiting, 1 - counter.staying);
}

Change flatten_loops(Graph *graph)
{
    return for_each_plain_loop(graph, flatten);
}

/* ---- Unswitching ---- */

/* A copy of the branch that may stand before the loop, or NULL. */
static Node *invariant_test(Graph *graph, const Loop *loop, const Node *branch)
{
    if (branch->op != IR_BRANCH || branch->block->frequency < MIN_UNSWITCHED_FREQUENCY ||
        branch->block->frequency < MIN_UNSWITCHED_RUNS * loop_preheader(loop)->frequency)
        return NULL;
    Node *a, *b;
    if (!loop_test_is_invariant(loop, branch, &a, &b))
        return NULL;
    Node *copy = node_new_binary(graph, IR_BRANCH, KIND_VOID, a, b);
    copy->test = branch->test;
    return copy;
}

/* One outcome of the test, which leads to the loop's header. */
static void add_outcome(LoopCopier *c, Block *choice, uint32_t outcome, float probability,
                        Block *header)
{
    const Node *branch = choice->last;
    Node *a = branch->inputs[0];
    Block *block = copier_new_block(&c->copier);
    block_link(c->graph, choice, outcome, block, probability);
    if (!node_has(a, IR_FLOATS)) {
        Node *known = node_new_unary(c->graph, IR_REFINE, a->kind, a);
        known->flags = NODE_ONLY_FACTS;
        known->facts = facts_after_test(
            c->graph, outcome ? test_negated(branch->test) : branch->test, a, branch->inputs[1]);
        block_append(block, known);
    }
    block_jump(c->graph, block, header);
}

/* Turns the latest copy's jump to the loop's header into a back edge of its own. */
static void close_copy(LoopCopier *c, Block *header, uint32_t predecessor)
{
    Block *copy = copier_latest(&c->copier, header);
    Node *twin = copy->first;
    FOR_EACH_PHI(phi, header) {
        phi_add_input(c->graph, twin, phi->inputs[predecessor]);
        twin = twin->next;
    }
    block_link(c->graph, header->predecessors.items[predecessor], 0, copy, 1);
    block_remove_predecessor(header, predecessor);
}

static void unswitch_on(LoopCopier *c, Loop *loop, Block *fork, Node *test)
{
    enum { SECOND_WAY_IN = 2 };
    Block *header = loop->header, *latch = loop_latch(loop), *choice = copier_new_block(&c->copier);
    block_link(c->graph, loop_preheader(loop), 0, choice, 1);
    block_end(c->graph, choice, test, 2);
    add_outcome(c, choice, 0, fork->successors[0].probability, header);
    header->predecessors.items[0] = VECTOR_POP(&header->predecessors);
    add_outcome(c, choice, 1, fork->successors[1].probability, header);
    FOR_EACH_PHI(phi, header)
        phi_add_input(c->graph, phi, phi->inputs[0]);
    copier_copy(&c->copier, header, latch, SECOND_WAY_IN);
    close_copy(c, header, SECOND_WAY_IN);
    block_keep_successor(c->graph, copier_latest(&c->copier, fork), 1);
    block_keep_successor(c->graph, fork, 0);
}

static void unswitch(LoopCopier *c, Loop *loop, uint32_t size)
{
    if (size > MAX_UNSWITCHED_SIZE)
        return;
    FOR_EACH_OWN_BLOCK(block, c->graph, loop) {
        Node *test = invariant_test(c->graph, loop, block->last);
        if (test && may_grow(c, size))
            unswitch_on(c, loop, block, test);
        if (test)
            return;
    }
}

Change unswitch_loops(Graph *graph)
{
    return graph->compilation->effort == EFFORT_QUICK ? CHANGED_NOTHING
                                                      : for_each_plain_loop(graph, unswitch);
}

/* ---- Unrolling ---- */

/* Puts a new header before the loop's own, and hands the poll over to it. It goes on to the loop
 * either way: as predecessor 0 if too few trips are left, and otherwise as predecessor 2. */
static Block *add_main_header(LoopCopier *c, Loop *loop, const Counter *counter, uint32_t factor)
{
    Graph *graph = c->graph;
    Block *header = loop->header, *preheader = loop_preheader(loop);
    Block *main = copier_new_block(&c->copier), *rest = copier_new_block(&c->copier);
    Block *body = copier_new_block(&c->copier);
    Node *limit = counter_insert_main_limit(graph, preheader->last, counter, factor);
    float leaving = (float)factor / loop_trip_estimate(loop);
    block_link(graph, preheader, 0, main, 1);
    FOR_EACH_PHI(phi, header) {
        Node *twin = node_new_unary(graph, IR_PHI, phi->kind, phi->inputs[0]);
        twin->facts = phi->facts;
        block_append(main, twin);
        phi->inputs[0] = twin;
        phi_add_input(graph, phi, twin);
    }
    Node *poll = loop_poll(loop);
    if (poll) {
        poll->state = loop_entry_state(graph, loop);
        node_remove(poll);
        block_append(main, poll);
    }

    Node *branch = node_new_binary(graph, IR_BRANCH, KIND_VOID, counter->phi->inputs[0], limit);
    branch->test = counter->step > 0 ? TEST_LT : TEST_GT;
    block_end(graph, main, branch, 2);
    block_link(graph, main, 0, body, 1 - leaving);
    block_link(graph, main, 1, rest, leaving);
    block_jump(graph, rest, header);
    header->predecessors.items[0] = VECTOR_POP(&header->predecessors);
    block_jump(graph, body, header);
    return main;
}

/* Turns the last copy's jump to the loop's header into the main loop's back edge. */
static void close_main_loop(Graph *graph, Block *main, Block *header, uint32_t predecessor)
{
    FOR_EACH_PHI(phi, header)
        phi_add_input(graph, phi->inputs[0], phi->inputs[predecessor]);
    block_link(graph, header->predecessors.items[predecessor], 0, main, 1);
    block_remove_predecessor(header, predecessor);
}

static void unroll(LoopCopier *c, Loop *loop, uint32_t size)
{
    enum { FROM_MAIN_LOOP = 2 };
    Block *header = loop->header, *latch = loop_latch(loop);
    uint32_t factor = size * MAX_FACTOR <= MAX_UNROLLED_SIZE ? MAX_FACTOR : 2;
    Counter counter;
    if (size * factor > MAX_UNROLLED_SIZE || latch->id - header->id >= MAX_UNROLLED_BLOCKS ||
        loop_trip_estimate(loop) < MIN_UNROLLED_TRIPS || header->frequency < MIN_UNROLLED_TRIPS ||
        !counter_find(loop, &counter) || !may_grow(c, size * factor))
        return;

    Block *main = add_main_header(c, loop, &counter, factor), *exiting = counter.branch->block;
    for (uint32_t i = 0; i < factor; i++) {
        copier_copy(&c->copier, header, latch, FROM_MAIN_LOOP);
        block_keep_successor(c->graph, copier_latest(&c->copier, exiting), counter.staying);
    }
    close_main_loop(c->graph, main, header, FROM_MAIN_LOOP);
    exiting->successors[counter.staying].probability = REMAINDER_PROBABILITY;
    exiting->successors[1 - counter.staying].probability = 1 - REMAINDER_PROBABILITY;
}

Change unroll_loops(Graph *graph)
{
    return for_each_plain_loop(graph, unroll);
}

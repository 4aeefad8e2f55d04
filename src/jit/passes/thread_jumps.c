/* thread_jumps.c - a merge that goes on to test one of its phis is copied for each path whose value
 * settles the test. Simplifying then folds the copies' branches. */
#include "jit/passes/copier.h"
#include "jit/passes/loops.h"

enum {
    MAX_COPIED_NODES = 6,
    MAX_PATHS = 8,
    MAX_SWITCH_PATHS = 16,
    MAX_COPIES = 48,
    MAX_BLOCKS = 3000
};

/* Paths that run less often than this for each entry are not worth more code. */
#define MIN_FREQUENCY 0.02f

static bool is_small(const Block *block)
{
    uint32_t size = 0;
    for (const Node *node = block->first; node; node = node->next) {
        size += node->op != IR_PHI && node->op != IR_REFINE;
        if (size > MAX_COPIED_NODES || node_has(node, IR_STOPS) || node->op == IR_CALL_LEAF)
            return false;
    }
    return true;
}

/* A choice between constants is as good as settled: the branch then makes the choice's test. */
static bool path_settles(Graph *graph, Node *branch, Node *phi, uint32_t path)
{
    Test test = branch->test;
    Node *value = phi->inputs[path];
    if (branch->op == IR_SWITCH)
        return node_is_known(value);
    Node *a = value, *b = branch->inputs[1];
    if (test_decide(graph, test, a, b) != TRUTH_UNKNOWN)
        return true;
    if (node_root(value)->op != IR_SELECT)
        return false;
    test_simplify(graph, &test, &a, &b);
    return node_root(a) != node_root(value);
}

/* Switches on strings and on patterns first find a number, and then switch on that. */
static bool tests_against_constants(const Block *block)
{
    const Node *last = block->last;
    if (last->op == IR_SWITCH)
        return MAX(block->predecessors.count, block->successor_count) <= MAX_SWITCH_PATHS;
    return last->op == IR_BRANCH && block->predecessors.count <= MAX_PATHS &&
           node_has(last->inputs[1], IR_FLOATS);
}

Change thread_jumps(Graph *graph)
{
    if (graph->blocks.count > MAX_BLOCKS)
        return CHANGED_NOTHING;
    SCRATCH_ARENA(arena);
    Copier copier;
    copier_initialize(&copier, graph, &arena);
    uint32_t copies = 0;
    FOR_EACH_BLOCK(block, graph) {
        Node *branch = block->last;
        if (!tests_against_constants(block) || block_is_header(block) ||
            block->frequency < MIN_FREQUENCY)
            continue;
        Node *phi = node_root(branch->inputs[0]);
        if (phi->op != IR_PHI || phi->block != block || !is_small(block))
            continue;
        for (uint32_t path = phi->input_count; path-- > 0 && phi->input_count > 1;)
            if (path_settles(graph, branch, phi, path) && copies++ < MAX_COPIES)
                copier_copy(&copier, block, block, path);
    }
    return copier_finish(&copier);
}

/* selects.c - if-conversion: both ways of a branch are computed, and the test chooses. */
#include "jit/passes/loops.h"

enum { MAX_COST = 5 };

/* A branch that goes one way more surely than this is predicted well enough. */
#define MIN_PROBABILITY 0.15f
#define MIN_PROBABILITY_OF_CONSTANTS 0.02f

static bool is_cheap(const Node *node)
{
    if (!kind_is_integer(node->kind))
        return false;
    return node->op == IR_ADD || node->op == IR_SUB ||
           (node->op >= IR_NEG && node->op <= IR_ROTATE_LEFT) ||
           (node->op >= IR_TO_BYTE && node->op <= IR_TO_SHORT) ||
           (node->op == IR_SELECT && !test_is_of_type(node->test));
}

/* More than MAX_COST if it cannot be computed whichever way the branch goes. */
static uint32_t cost_of_arm(const Block *arm)
{
    uint32_t cost = 0;
    for (const Node *node = arm->first; node->op != IR_JUMP && cost <= MAX_COST;
         node = node->next) {
        if (node->op != IR_REFINE || !(node->flags & NODE_ONLY_FACTS))
            cost += is_cheap(node) ? 1 : MAX_COST + 1;
    }
    return cost;
}

/* A choice of floats is still a branch, unless its loop becomes one of vectors. */
static uint32_t cost_of_phis(const Block *merge, const uint32_t paths[2])
{
    uint32_t cost = 0;
    FOR_EACH_PHI(phi, merge)
        if (node_root(phi->inputs[paths[0]]) != node_root(phi->inputs[paths[1]]))
            cost += kind_is_float(phi->kind) && !merge->loop ? MAX_COST + 1 : 1;
    return cost;
}

static bool chooses_constants(const Block *merge, const uint32_t paths[2])
{
    FOR_EACH_PHI(phi, merge) {
        const Node *a = node_resolved(phi->inputs[paths[0]]),
                   *b = node_resolved(phi->inputs[paths[1]]);
        if (a != b && a->op == IR_CONSTANT && b->op == IR_CONSTANT)
            return true;
    }
    return false;
}

/* What the nodes knew from the branch, they no longer know. */
static void lift_arm(Graph *graph, Block *arm, Node *branch)
{
    while (arm->first->op != IR_JUMP) {
        Node *node = arm->first;
        if (node->op == IR_REFINE) {
            node_replace(node, node->inputs[0]);
            continue;
        }
        node_remove(node);
        node->facts = facts_of_kind(node->kind);
        Node *folded = insert_folded(graph, branch, node);
        if (folded != node)
            node_replace(node, folded);
    }
}

/* What is added to a loop's phi to give `sum`, or NULL. */
static Node *addend(Graph *graph, Node *sum, Node *phi)
{
    const Node *root = node_root(phi);
    if (root->op != IR_PHI || !block_is_header(root->block) || !kind_is_integer(root->kind))
        return NULL;
    if (node_root(sum) == root)
        return graph_constant(graph, root->kind, 0);
    return sum->op == IR_ADD && node_root(sum->inputs[0]) == root ? sum->inputs[1] : NULL;
}

/* A sum that only some trips add to chooses its addend, which keeps the choice off its chain. */
static Node *insert_choice(Graph *graph, Node *branch, Node *if_true, Node *if_false)
{
    Node *base = if_true->op == IR_ADD ? if_false : if_true;
    Node *on_true = addend(graph, if_true, base), *on_false = addend(graph, if_false, base);
    bool adds = on_true && on_false;
    Node *choice = insert_select(graph, branch, branch->test, branch->inputs[0], branch->inputs[1],
                                 adds ? on_true : if_true, adds ? on_false : if_false);
    return adds ? insert_binary(graph, branch, IR_ADD, base, choice) : choice;
}

/* Both paths are given the chosen value. A REFINE keeps what the arms knew of it. */
static void choose_inputs(Graph *graph, Node *branch, Node *phi, const uint32_t paths[2])
{
    Node *if_true = node_resolved(phi->inputs[paths[0]]);
    Node *if_false = node_resolved(phi->inputs[paths[1]]);
    Node *chosen = if_true;
    if (node_root(if_true) != node_root(if_false))
        chosen = insert_choice(graph, branch, if_true, if_false);
    if (if_true != if_false && !node_has(chosen, IR_FLOATS)) {
        Facts facts = phi->facts;
        if (chosen != if_true)
            facts = facts_both(phi->kind, facts, chosen->facts);
        chosen = node_new_unary(graph, IR_REFINE, phi->kind, chosen);
        chosen->flags = node_root(if_true) != node_root(if_false) ? NODE_ONLY_FACTS : 0;
        chosen->facts = facts;
        node_insert_before(branch, chosen);
    }
    phi->inputs[paths[0]] = phi->inputs[paths[1]] = chosen;
}

static bool convert(Graph *graph, Block *block)
{
    Node *branch = block->last;
    const Edge *edges = block->successors;
    if (branch->op != IR_BRANCH)
        return false;
    Block *arms[] = {edges[0].block, edges[1].block};
    if (arms[0]->last->op != IR_JUMP || arms[1]->last->op != IR_JUMP)
        return false;
    Block *merge = arms[0]->successors[0].block;
    if (merge != arms[1]->successors[0].block)
        return false;
    uint32_t paths[] = {block_predecessor_index(merge, arms[0]),
                        block_predecessor_index(merge, arms[1])};
    uint32_t cost = cost_of_arm(arms[0]) + cost_of_arm(arms[1]) + cost_of_phis(merge, paths);
    float surprises = MIN(edges[0].probability, edges[1].probability);
    float threshold = cost == 1 && chooses_constants(merge, paths) ? MIN_PROBABILITY_OF_CONSTANTS
                                                                   : MIN_PROBABILITY;
    if (cost > 0 && (cost > MAX_COST || surprises < threshold || test_is_of_type(branch->test)))
        return false;

    lift_arm(graph, arms[0], branch);
    lift_arm(graph, arms[1], branch);
    FOR_EACH_PHI(phi, merge)
        choose_inputs(graph, branch, phi, paths);
    block_keep_successor(graph, block, 0);
    block_remove_predecessor(merge, paths[1]);
    arms[1]->successor_count = 0;
    block_absorb_successor(block);
    if (merge->predecessors.count == 1)
        block_absorb_successor(block);
    return true;
}

/* Lets the paths that meet only to jump on go straight there, which may uncover a diamond. */
static bool bypass_empty_merge(Graph *graph, Block *block)
{
    if (block->first->op != IR_JUMP || block->predecessors.count != 2 || block_is_header(block))
        return false;
    Block *target = block->successors[0].block;
    if (block_is_header(target))
        return false;
    uint32_t index = block_predecessor_index(target, block);
    FOR_EACH_PHI(phi, target)
        phi_add_input(graph, phi, phi->inputs[index]);
    block_link(graph, block->predecessors.items[1], 0, target, 1);
    target->predecessors.items[index] = block->predecessors.items[0];
    block->predecessors.items[0]->successors[0].block = target;
    return true;
}

/* Inner branches come first, as converting one may leave an outer one small enough. */
Change form_selects(Graph *graph)
{
    Change change = CHANGED_NOTHING;
    for (uint32_t id = graph->blocks.count; id-- > 0;)
        if (bypass_empty_merge(graph, graph->blocks.items[id]) ||
            convert(graph, graph->blocks.items[id]))
            change = CHANGED_EDGES;
    return change;
}

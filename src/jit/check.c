/* check.c - tests the invariants at the top of graph.h. */
#include "jit/compilation.h"

typedef struct {
    Graph *graph;
    const char *after;
    uint32_t *position; /* by node id: counts from 1 through all blocks, zero if not in the graph */
    const Block *block;
    const Node *node;
} Checker;

static void require(const Checker *checker, bool holds, const char *what)
{
    if (holds)
        return;
    const Method *method = checker->graph->compilation->method;
    Text text = {0};
    graph_print(&text, checker->graph);
    fputs(text_string(&text), stderr);
    fatal("graph of %s.%s after %s, b%u, v%u %s: %s", method ? method->owner->name : "",
          method ? method->name : "", checker->after, checker->block->id,
          checker->node ? checker->node->id : 0,
          checker->node ? operation_name(checker->node->op) : "", what);
}

static void check_available(const Checker *checker, const Node *value, const Node *at)
{
    require(checker, value && !value->replacement, "a use is missing or was replaced");
    require(checker, value->kind != KIND_VOID, "uses a node that has no value");
    if (node_has(value, IR_FLOATS))
        return;
    uint32_t defined = checker->position[value->id];
    require(checker, defined, "uses a node that is not in the graph");
    require(checker,
            defined < checker->position[at->id] && block_dominates(value->block, at->block),
            "a use is not dominated by its definition");
}

static void check_state_value(const Checker *checker, const Node *value)
{
    check_available(checker, value, checker->node);
    const VirtualObject *object = checker->node->state->objects;
    while (object && object->name != value)
        object = object->next;
    require(checker, object || value->op != IR_VIRTUAL, "a virtual object is not described");
}

static void check_state(const Checker *checker, const State *innermost)
{
    for (const State *state = innermost; state; state = state->caller) {
        require(checker, state == innermost || state->in_call, "a caller is not in a call");
        for (uint32_t i = 0; i < state_value_count(state); i++)
            if (state->values[i])
                check_state_value(checker, state->values[i]);
    }
    for (const VirtualObject *object = innermost->objects; object; object = object->next)
        for (uint32_t i = 0; i < object->field_count; i++)
            check_state_value(checker, object->fields[i].value);
}

static void check_kinds(const Checker *checker, const Node *node)
{
    Node **in = node->inputs;
    bool agree = true;
    if (node->op >= IR_ADD && node->op <= IR_XOR)
        agree = in[0]->kind == node->kind && in[node->input_count - 1]->kind == node->kind;
    else if (node->op >= IR_SHL && node->op <= IR_ROTATE_LEFT)
        agree = in[0]->kind == node->kind && in[1]->kind == KIND_I32;
    else if (node->op == IR_SELECT)
        agree = in[2]->kind == node->kind && in[3]->kind == node->kind;
    for (uint32_t i = 0; node->op == IR_PHI && i < node->input_count; i++)
        agree &= in[i]->kind == node->kind;
    if (node_has(node, IR_TESTS) && test_is_of_type(node->test))
        agree &= in[0]->kind == KIND_REF && in[1]->kind == KIND_META;
    else if (node_has(node, IR_TESTS))
        agree &= in[0]->kind == in[1]->kind;
    require(checker, agree, "kinds disagree");
}

static void check_place(const Checker *checker, const Node *node)
{
    const Node *previous = node->previous;
    require(checker, node->block == checker->block, "is in the wrong block");
    require(checker, !node_has(node, IR_FLOATS), "should float");
    require(checker, node_has(node, IR_ENDS) == !node->next, "does not end its block rightly");
    if (node->op == IR_PHI || node->op == IR_PARAMETER)
        require(checker, !previous || previous->op == node->op, "does not come first");
    else if (node->op == IR_CATCH)
        require(checker, !previous && node->block->predecessors.items[0]->last->op == IR_TRY,
                "does not follow a TRY");
    else if (node->op == IR_TRY)
        require(checker, previous && (previous->op == IR_CALL || previous->op == IR_CALL_HELPER),
                "does not follow a call");
    else if (node->op == IR_DECLINED)
        require(checker, previous && previous->op == IR_CALL_LEAF, "does not follow a leaf");
}

static void check_node(const Checker *checker, const Node *node)
{
    check_place(checker, node);
    const Block *block = node->block;
    if (node->op == IR_PHI)
        require(checker, node->input_count == block->predecessors.count, "has the wrong arity");
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Node *at = node->op == IR_PHI ? block->predecessors.items[i]->last : node;
        check_available(checker, node->inputs[i], at);
        require(checker, node->inputs[i]->op != IR_VIRTUAL, "has a virtual input");
    }
    check_kinds(checker, node);
    if (node_has(node, IR_STOPS) || node->op == IR_GUARD || node->op == IR_DEOPTIMIZE)
        require(checker, node->state, "has no state");
    if (node->state)
        check_state(checker, node->state);
}

static void check_edges(const Checker *checker, const Block *block)
{
    require(checker, block->last, "is empty");
    for (uint32_t i = 0; i < block->successor_count; i++) {
        const Block *successor = block->successors[i].block;
        uint32_t links = 0;
        VECTOR_FOR_EACH(predecessor, &successor->predecessors)
            links += *predecessor == block;
        require(checker, links == 1, "is not once among its successor's predecessors");
        require(checker, block->successor_count == 1 || successor->predecessors.count == 1,
                "has a critical edge");
        require(checker, successor->id > block->id || block_dominates(successor, block),
                "closes an irreducible loop");
    }
}

void graph_check(Graph *graph, const char *after)
{
    AUTO_FREE uint32_t *position = xcalloc(graph->node_count, sizeof(uint32_t));
    Checker checker = {.graph = graph, .after = after, .position = position};
    uint32_t count = 0;
    FOR_EACH_BLOCK(block, graph)
        FOR_EACH_NODE(node, block)
            position[node->id] = ++count;
    FOR_EACH_BLOCK(block, graph) {
        checker.block = block;
        checker.node = NULL;
        check_edges(&checker, block);
        FOR_EACH_NODE(node, block) {
            checker.node = node;
            check_node(&checker, node);
        }
    }
}

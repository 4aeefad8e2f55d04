/* sweep.c - removal of what has been replaced or is not needed. */
#include "jit/graph.h"

/* Removes a phi whose inputs, apart from itself, are all one value. If they refine that value in
 * different ways, the phi becomes a REFINE of it. */
static bool remove_if_trivial(Node *phi)
{
    Node *only = NULL, *root = NULL;
    bool refined_alike = true;
    for (uint32_t i = 0; i < phi->input_count; i++) {
        Node *input = node_resolved(phi->inputs[i]);
        Node *input_root = node_root(input);
        if (input_root == phi)
            continue;
        if (root && input_root != root)
            return false;
        refined_alike &= !only || only == input;
        only = input;
        root = input_root;
    }
    if (refined_alike) {
        node_replace(phi, only);
        return true;
    }

    Node *position = phi;
    while (position->op == IR_PHI)
        position = position->next;
    node_remove(phi);
    phi->op = IR_REFINE;
    phi->input_count = 1;
    phi->inputs[0] = root;
    node_insert_before(position, phi);
    return true;
}

static void remove_trivial_phis(Graph *graph)
{
    for (bool again = true; again;) {
        again = false;
        FOR_EACH_BLOCK(block, graph)
            FOR_EACH_PHI(phi, block)
                again |= remove_if_trivial(phi) && block->loop;
    }
}

typedef struct {
    Node **work;
    uint32_t pending;
    uint32_t mark;
    bool to_roots; /* uses are redirected past refinements */
} Marker;

static inline void keep(Marker *marker, Node *node)
{
    if (node->mark == marker->mark)
        return;
    node->mark = marker->mark;
    node->use_count = 0;
    marker->work[marker->pending++] = node;
}

static inline void use(Marker *marker, Node **place)
{
    Node *node = *place = marker->to_roots ? node_root(*place) : node_resolved(*place);
    keep(marker, node);
    node->use_count++;
}

static void use_state(Marker *marker, State *state)
{
    for (; state && state->mark != marker->mark; state = state->caller) {
        state->mark = marker->mark;
        for (uint32_t i = 0, count = state_value_count(state); i < count; i++)
            if (state->values[i])
                use(marker, &state->values[i]);
        for (VirtualObject *object = state->objects; object; object = object->next)
            for (uint32_t i = 0; i < object->field_count; i++)
                use(marker, &object->fields[i].value);
    }
}

static bool has_effect(const Node *node)
{
    if (node->op == IR_LOAD)
        return node->memory.order != ORDER_PLAIN;
    return node_has(node, IR_EFFECT) && !(node->flags & NODE_ONLY_MAKES);
}

static void remove_unused(Graph *graph, bool to_roots)
{
    AUTO_FREE Node **work = xmalloc(graph->node_count * sizeof(Node *));
    Marker marker = {work, 0, graph_new_mark(graph), to_roots};
    FOR_EACH_BLOCK(block, graph) {
        for (Node *node = block->first; node; node = node->next)
            if (has_effect(node))
                keep(&marker, node);
        while (marker.pending > 0) {
            Node *node = work[--marker.pending];
            for (uint32_t i = 0; i < node->input_count; i++)
                use(&marker, &node->inputs[i]);
            use_state(&marker, node->state);
        }
    }
    FOR_EACH_BLOCK(block, graph)
        FOR_EACH_NODE(node, block)
            if (node->mark != marker.mark)
                node_remove(node);
}

void graph_sweep(Graph *graph)
{
    remove_trivial_phis(graph);
    remove_unused(graph, false);
}

void graph_drop_refinements(Graph *graph)
{
    remove_unused(graph, true);
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            if (node->op == IR_GUARD)
                node->kind = KIND_VOID;
            node_put_constant_last(node);
        }
    }
}

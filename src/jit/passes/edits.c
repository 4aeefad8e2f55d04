/* edits.c - small changes to a graph that several passes make. */
#include "jit/passes/passes.h"

bool facts_imply(Kind kind, Facts strong, Facts weak)
{
    if (kind_is_integer(kind))
        return strong.min >= weak.min && strong.max <= weak.max;
    if (kind != KIND_REF)
        return true;
    if (strong.is_null || weak.is_null)
        return strong.is_null && !weak.non_null;
    if ((weak.non_null && !strong.non_null) || (weak.exact && !strong.exact))
        return false;
    return !weak.cls || !weak.cls->super || (strong.cls && class_is_subtype(strong.cls, weak.cls));
}

Node *block_first_after_phis(const Block *block)
{
    Node *node = block->first;
    while (node->op == IR_PHI)
        node = node->next;
    return node;
}

Node *replace_keeping_facts(Graph *graph, Node *node, Node *value)
{
    if (!node_has(value, IR_FLOATS) && !facts_imply(node->kind, value->facts, node->facts)) {
        Facts facts = facts_both(node->kind, node->facts, value->facts);
        value = node_new_unary(graph, IR_REFINE, node->kind, value);
        value->flags = NODE_ONLY_FACTS;
        value->facts = facts;
        node_insert_before(node->op == IR_PHI ? block_first_after_phis(node->block) : node, value);
    }
    node_replace(node, value);
    return value;
}

void guard_make_refinement(Node *guard)
{
    guard->op = IR_REFINE;
    guard->test = TEST_EQ;
    guard->input_count = 1;
    guard->state = NULL;
    guard->bits = 0;
}

Node *insert_folded(Graph *graph, Node *position, Node *node)
{
    node_resolve_inputs(node);
    Node *folded = node_fold(graph, node);
    if (folded == node)
        node_insert_before(position, node);
    return folded;
}

Node *insert_binary(Graph *graph, Node *position, Operation op, Node *a, Node *b)
{
    return insert_folded(graph, position, node_new_binary(graph, op, a->kind, a, b));
}

Node *insert_select(Graph *graph, Node *position, Test test, Node *a, Node *b, Node *if_true,
                    Node *if_false)
{
    Node *select = node_new(graph, IR_SELECT, if_true->kind, 4);
    select->test = test;
    memcpy(select->inputs, (Node *[]){a, b, if_true, if_false}, 4 * sizeof(Node *));
    return insert_folded(graph, position, select);
}

Node *value_stored(Graph *graph, Node *store)
{
    Node *value = node_resolved(store->inputs[2]);
    JavaType type = store->memory.type;
    if (value->kind != KIND_I32 || facts_imply(KIND_I32, value->facts, facts_of_type(type)))
        return value;
    if (type == TYPE_BOOLEAN)
        return insert_binary(graph, store, IR_AND, value,
                             graph_constant(graph, KIND_I32, UINT8_MAX));
    Operation op = type == TYPE_BYTE ? IR_TO_BYTE : type == TYPE_CHAR ? IR_TO_CHAR : IR_TO_SHORT;
    return insert_folded(graph, store, node_new_unary(graph, op, KIND_I32, value));
}

Node *without_offset(Node *node, int64_t *offset)
{
    enum { MAX_TERMS = 16 };
    node = node_root(node);
    for (int i = 0; i < MAX_TERMS && is_offset(node); i++) {
        *offset += offset_of(node);
        node = node_root(node->inputs[0]);
    }
    return node;
}

/* ---- States ---- */

static bool substitute(Substitution *substitution, Node *old, Node **result)
{
    if (!old)
        return false;
    old = node_resolved(old);
    *result = substitution->apply(substitution, old);
    return *result != old;
}

/* Returns NULL if no field changes. */
static VirtualObject *objects_substituted(Substitution *substitution, const VirtualObject *objects)
{
    bool changes = false;
    Node *value;
    for (const VirtualObject *object = objects; object; object = object->next)
        for (uint32_t i = 0; i < object->field_count; i++)
            changes |= substitute(substitution, object->fields[i].value, &value);

    VirtualObject *copies = NULL;
    for (const VirtualObject *object = objects; changes && object; object = object->next) {
        size_t size = sizeof(VirtualObject) + object->field_count * sizeof(VirtualField);
        VirtualObject *copy = arena_copy(substitution->graph->arena, object, size);
        for (uint32_t i = 0; i < copy->field_count; i++)
            substitute(substitution, copy->fields[i].value, &copy->fields[i].value);
        copy->next = copies;
        copies = copy;
    }
    return copies;
}

/* The recursion is as deep as inlining went. */
State *state_substituted(Substitution *substitution, State *state)
{
    if (!state)
        return NULL;
    const PointerEntry *known = pointer_map_find(&substitution->states, state);
    if (known)
        return known->pointer;

    Graph *graph = substitution->graph;
    State *result = state, *caller = state_substituted(substitution, state->caller);
    VirtualObject *objects = objects_substituted(substitution, state->objects);
    if (caller != state->caller || objects) {
        result = state_copy(graph, state);
        result->caller = caller;
        result->objects = objects ? objects : state->objects;
    }
    for (uint32_t i = 0, count = state_value_count(state); i < count; i++) {
        Node *value;
        if (!substitute(substitution, state->values[i], &value))
            continue;
        if (result == state)
            result = state_copy(graph, state);
        result->values[i] = value;
    }
    pointer_map_enter(graph->arena, &substitution->states, state)->pointer = result;
    return result;
}

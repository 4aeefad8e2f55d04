/* print.c - the graph as text. */
#include <inttypes.h>

#include "jit/compilation.h"

const char *operation_name(Operation op)
{
#define AS_NAME(name, flags) #name,
    static const char names[][20] = {IR_OPERATIONS(AS_NAME)};
#undef AS_NAME
    return names[op];
}

const char *deopt_reason_name(DeoptReason reason)
{
#define AS_NAME(name) #name,
    static const char names[][16] = {DEOPT_REASONS(AS_NAME)};
#undef AS_NAME
    return names[reason];
}

static const char *test_name(Test test)
{
#define AS_NAMES(name, negation) #name, #negation,
    static const char names[][16] = {IR_TEST_PAIRS(AS_NAMES)};
#undef AS_NAMES
    return names[test];
}

static const char *kind_name(Kind kind)
{
    static const char names[][5] = {"", "i32", "i64", "f32", "f64", "ref", "meta", "v128", "v256"};
    return names[kind];
}

static void print_constant(Text *out, const Node *node)
{
    if (kind_is_float(node->kind))
        text_printf(out, "%g", constant_as_double(node));
    else if (node->kind == KIND_REF)
        text_append(out, "null");
    else
        text_printf(out, "%" PRId64, node->bits);
}

static void print_value(Text *out, const Graph *graph, Node *node)
{
    text_append_char(out, ' ');
    if (!node) {
        text_append_char(out, '-');
        return;
    }
    node = node_resolved(node);
    if (node->op == IR_CONSTANT) {
        print_constant(out, node);
    } else if (node->op == IR_THREAD) {
        text_append(out, "thread");
    } else if (node->op == IR_OBJECT) {
        text_printf(out, "object%u(%s)", node->slot, node->facts.cls->name);
    } else if (node_as_class(graph, node)) {
        text_append(out, node_as_class(graph, node)->name);
    } else if (node->op == IR_METADATA && node_slot(graph, node)->kind == SLOT_COUNTER) {
        text_append(out, "counter");
    } else if (node->op == IR_METADATA) {
        const Method *method = node_slot(graph, node)->method;
        text_printf(out, "%s.%s", method->owner->name, method->name);
    } else {
        text_printf(out, "v%u", node->id);
    }
}

static void print_state(Text *out, const Graph *graph, const State *state)
{
    text_printf(out, "  {%s@%u:", state->method->name, state->bci);
    for (uint32_t i = 0; i < state_value_count(state); i++) {
        if (i == state->local_count || i == (uint32_t)state->local_count + state->stack_count)
            text_append(out, " |");
        print_value(out, graph, state->values[i]);
    }
    for (const VirtualObject *object = state->objects; object; object = object->next) {
        text_printf(out, "; v%u = %s", object->name->id, object->cls->name);
        for (uint32_t i = 0; i < object->field_count; i++)
            print_value(out, graph, object->fields[i].value);
    }
    for (const State *caller = state->caller; caller; caller = caller->caller)
        text_printf(out, " < %s@%u", caller->method->name, caller->bci);
    text_append_char(out, '}');
}

static void print_access(Text *out, const Graph *graph, const Node *node)
{
    static const char orders[][10] = {"", " opaque", " release", " acquire", " volatile"};
    MemoryAccess access = node->memory;
    if (node->op != IR_FENCE)
        text_printf(out, " [%s <<%u +%d]", type_name(access.type), access.scale, access.offset);
    text_append(out, orders[access.order]);
    uint32_t field = (uint32_t)node->alias - ALIAS_FIELDS;
    if (field < graph->compilation->fields.count)
        text_printf(out, " .%s", graph->compilation->fields.items[field]->name);
}

static void print_facts(Text *out, const Node *node)
{
    Facts facts = node->facts;
    if (facts_equal(node->kind, facts, facts_of_kind(node->kind)))
        return;
    if (kind_is_integer(node->kind))
        text_printf(out, " : %" PRId64 "..%" PRId64, facts.min, facts.max);
    else if (node->kind == KIND_REF)
        text_printf(out, " : %s%s%s", facts.exact ? "=" : "", facts.cls ? facts.cls->name : "",
                    facts.non_null ? "!" : "?");
}

static void print_node(Text *out, const Graph *graph, const Node *node)
{
    text_append(out, "  ");
    if (node->kind != KIND_VOID)
        text_printf(out, "v%u %s = ", node->id, kind_name(node->kind));
    text_append(out, operation_name(node->op));
    if (node_has(node, IR_TESTS) || node->op == IR_LANE_TEST)
        text_printf(out, " %s", test_name(node->test));
    for (uint32_t i = 0; i < node->input_count; i++)
        print_value(out, graph, node->inputs[i]);

    if (node->op == IR_PARAMETER)
        text_printf(out, " %u", node->index);
    else if ((node->op >= IR_LOAD && node->op <= IR_FENCE) || node->op == IR_VECTOR_LOAD ||
             node->op == IR_VECTOR_STORE)
        print_access(out, graph, node);
    else if (node->op == IR_LANEWISE || node->op == IR_REDUCE)
        text_printf(out, " %s %s", operation_name(node->lane_op), type_name(node->lane));
    else if (node->op == IR_GUARD || node->op == IR_DEOPTIMIZE)
        text_printf(out, " %s", deopt_reason_name(node->reason));
    for (uint32_t i = 0; node->op == IR_SWITCH && i < node->cases->count; i++)
        text_printf(out, " %d:%u", node->cases->items[i].key, node->cases->items[i].successor);
    for (uint32_t i = 0; node_has(node, IR_ENDS) && i < node->block->successor_count; i++) {
        Edge edge = node->block->successors[i];
        text_printf(out, edge.probability < 1 ? " b%u(%.3g)" : " b%u", edge.block->id,
                    edge.probability);
    }
    print_facts(out, node);
    if (node->state)
        print_state(out, graph, node->state);
    text_append_char(out, '\n');
}

void graph_print(Text *out, const Graph *graph)
{
    FOR_EACH_BLOCK(block, graph) {
        text_printf(out, "b%u:", block->id);
        VECTOR_FOR_EACH(predecessor, &block->predecessors)
            text_printf(out, " <b%u", (*predecessor)->id);
        text_printf(out, " x%.3g", block->frequency);
        if (block->loop)
            text_printf(out, " in loop b%u", block->loop->header->id);
        text_append_char(out, '\n');
        for (const Node *node = block->first; node; node = node->next)
            print_node(out, graph, node);
    }
}

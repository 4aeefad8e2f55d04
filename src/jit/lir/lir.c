#include "jit/lir/lir.h"

void lir_initialize(Lir *lir, Compilation *compilation)
{
    Graph *graph = &compilation->graph;
    *lir = (Lir){.compilation = compilation, .arena = graph->arena};
    lir->block_count = graph->blocks.count;
    lir->blocks = ARENA_ARRAY(lir->arena, LirBlock, lir->block_count);
    FOR_EACH_BLOCK(block, graph) {
        lir->blocks[block->id].block = block;
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            lir->blocks[block->predecessors.items[i]->id].predecessor_index = i;
    }
    VECTOR_RESERVE_IN(lir->arena, &lir->value_of, graph->node_count + 64);
    lir->value_of.count = graph->node_count;
    lir_new_value(lir, KIND_VOID); /* takes the number zero */
}

Value lir_new_value(Lir *lir, Kind kind)
{
    VECTOR_PUSH_IN(lir->arena, &lir->values, (ValueInfo){.kind = kind, .hint = ELSEWHERE});
    return lir->values.count - 1;
}

Value lir_value(Lir *lir, Node *node)
{
    while (lir->value_of.count <= node->id)
        VECTOR_PUSH_IN(lir->arena, &lir->value_of, 0);
    Value *value = &lir->value_of.items[node->id];
    if (!*value) {
        *value = lir_new_value(lir, node->kind);
        if (node_has(node, IR_FLOATS))
            lir_info(lir, *value)->constant = node;
    }
    return *value;
}

static void connect_phi(Lir *lir, Node *phi)
{
    Value value = lir_value(lir, phi);
    Value *inputs = ARENA_ARRAY(lir->arena, Value, phi->input_count);
    for (uint32_t i = 0; i < phi->input_count; i++) {
        inputs[i] = lir_value(lir, phi->inputs[i]);
        ValueInfo *input = lir_info(lir, inputs[i]);
        bool goes_round = phi->block->predecessors.items[i]->id >= phi->block->id;
        if (!input->constant && inputs[i] != value && (!input->phi_user || goes_round))
            input->phi_user = value;
    }
    lir_info(lir, value)->phi_inputs = inputs;
    lir_info(lir, value)->block = phi->block->id;
}

void lir_connect_phis(Lir *lir)
{
    FOR_EACH_BLOCK(block, &lir->compilation->graph) {
        FOR_EACH_PHI(phi, block)
            connect_phi(lir, phi);
    }
}

/* offsets.c - constants that are added to an index go into the address, and those added one after
 * another into one sum. That cuts uses loose from refinements, so it comes after all hoisting. */
#include "jit/passes/passes.h"

enum { MAX_OFFSET = 1 << 20 };

/* An int index is never negative. If its base is not either, their difference has not wrapped. */
static bool fold_index(Node *access)
{
    int64_t offset = 0;
    Node *index = access->inputs[1], *base = without_offset(index, &offset);
    if (offset == 0 || llabs(offset) > MAX_OFFSET || llabs(access->memory.offset) > MAX_OFFSET)
        return false;
    const Node *sum = node_root(index), *operand = node_resolved(sum->inputs[0]);
    bool is_natural =
        base->facts.min >= 0 || (node_root(sum->inputs[0]) == base && operand->facts.min >= 0);
    if (index->kind == KIND_I32 && !is_natural)
        return false;
    access->inputs[1] = base;
    access->memory.offset += (int32_t)offset * (1 << access->memory.scale);
    return true;
}

static bool fold_sum(Graph *graph, Node *sum)
{
    int64_t offset = 0;
    Node *base = without_offset(sum, &offset);
    if (base == node_root(sum->inputs[0]) || offset == 0)
        return false;
    sum->inputs[0] = base;
    sum->inputs[1] = graph_constant(graph, sum->kind, offset);
    return true;
}

Change fold_offsets(Graph *graph)
{
    bool changed = false;
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            if (node->op == IR_LOAD || node->op == IR_STORE)
                changed |= fold_index(node);
            else if (is_offset(node))
                changed |= fold_sum(graph, node);
        }
    }
    return changed ? CHANGED_NODES : CHANGED_NOTHING;
}

/* counting.c - the counts that quick code keeps (jit/counters.h). */
#include "jit/counters.h"
#include "jit/parse/parser.h"

void emit_count(Parser *p)
{
    if (p->compilation->effort != EFFORT_QUICK)
        return;
    Address address = {compilation_counter(p->compilation, counters_get(p->compilation)),
                       NULL,
                       {.type = TYPE_INT},
                       ALIAS_COUNTER};
    emit_store(p, address, emit_binary(p, IR_ADD, emit_load(p, address), int_constant(p, 1)));
}

static bool is_count(const Node *node)
{
    return node->op == IR_STORE && node->alias == ALIAS_COUNTER;
}

void settle_counts(Parser *p)
{
    Compilation *compilation = p->compilation;
    if (compilation->effort != EFFORT_QUICK)
        return;
    float size = 0, work = 0, counts = 0;
    FOR_EACH_BLOCK(block, p->graph) {
        FOR_EACH_NODE(node, block) {
            size++;
            work += block->frequency;
            counts += is_count(node) ? block->frequency : 0;
            if (is_count(node) && !p->held_back)
                node_remove(node);
        }
    }
    if (p->held_back)
        compilation->work_per_count = work / counts / size;
    else
        compilation->effort = EFFORT_THOROUGH;
}

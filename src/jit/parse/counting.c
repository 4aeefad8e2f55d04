/* counting.c - the counts that code keeps until it is replaced (jit/counters.h). */
#include "jit/counters.h"
#include "jit/parse/parser.h"

/* Dispatches that better code would save, for each node of the graph, to repay compiling it. */
#define GAINS_PER_NODE 400.0f

enum { MAX_SAMPLED_NODES = 4000 };

Address counter_address(Parser *p, size_t offset)
{
    MemoryAccess access = {.offset = (int32_t)offset, .type = TYPE_INT};
    return (Address){compilation_counter(p->compilation), NULL, access, ALIAS_COUNTER};
}

void emit_count(Parser *p, size_t offset)
{
    if (p->compilation->effort != EFFORT_QUICK)
        return;
    Address address = counter_address(p, offset);
    emit_store(p, address, emit_binary(p, IR_ADD, emit_load(p, address), int_constant(p, 1)));
}

static bool is_count(const Node *node)
{
    return node->op == IR_STORE && node->alias == ALIAS_COUNTER;
}

static void settle_quick_counts(Parser *p)
{
    float size = 0, work = 0, counts = 0;
    FOR_EACH_BLOCK(block, p->graph) {
        FOR_EACH_NODE(node, block) {
            size++;
            work += block->frequency;
            counts += is_count(node) && node->memory.offset == 0 ? block->frequency : 0;
            if (is_count(node) && !p->held_back)
                node_remove(node);
        }
    }
    if (p->held_back)
        p->compilation->work_per_count = work / counts / size;
    else
        p->compilation->effort = EFFORT_THOROUGH;
}

/* A large graph has no room to inline more, and takes much memory to compile again. */
static void settle_samples(Parser *p)
{
    uint32_t size = p->graph->node_count;
    if (size <= MAX_SAMPLED_NODES) {
        p->compilation->work_per_count = WORK_PER_NODE / (GAINS_PER_NODE * (float)size);
        return;
    }
    FOR_EACH_BLOCK(block, p->graph)
        FOR_EACH_NODE(node, block)
            if (node->op == IR_LOAD && node->alias == ALIAS_COUNTER)
                node_replace(node, int_constant(p, true));
}

void settle_counts(Parser *p)
{
    Compilation *compilation = p->compilation;
    if (compilation->effort == EFFORT_QUICK)
        settle_quick_counts(p);
    else if (compilation->probe_keys.count > 0)
        settle_samples(p);
    counters_provide(compilation);
}

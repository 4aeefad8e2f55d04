#include "jit/passes/loops.h"

/* ---- Memory ---- */

enum { WORD_BITS = 64, ALIAS_SET_BITS = 8 * sizeof(AliasSet) };

void alias_set_add(AliasSet *set, Alias alias)
{
    if (alias == ALIAS_ANY)
        memset(set, UINT8_MAX, sizeof *set);
    else if (alias != ALIAS_NONE)
        set->words[alias % ALIAS_SET_BITS / WORD_BITS] |= (uint64_t)1 << alias % WORD_BITS;
}

bool alias_set_has(const AliasSet *set, Alias alias)
{
    return set->words[alias % ALIAS_SET_BITS / WORD_BITS] >> alias % WORD_BITS & 1;
}

Alias node_clobbers(const Node *node)
{
    if (node->op >= IR_LOAD && node->op <= IR_FENCE && node->memory.order >= ORDER_ACQUIRE)
        return ALIAS_ANY;
    switch (node->op) {
    case IR_FENCE:
    case IR_MONITOR_EXIT:
        return ALIAS_NONE; /* later loads may rise above a release (JLS 17.4.4) */
    case IR_SPIN_WAIT:
        return ALIAS_ANY;
    case IR_STORE:
        return node->inputs[0]->kind == KIND_I64 && node->alias == ALIAS_ANY ? ALIAS_NONE
                                                                             : node->alias;
    default:
        return node_has(node, IR_WRITES) ? node->alias : ALIAS_NONE;
    }
}

/* ---- Loops ---- */

static void summarize_block(LoopSummary *summary, const Block *block)
{
    for (const Node *node = block->first; node; node = node->next) {
        if (node_has(node, IR_READS | IR_WRITES))
            alias_set_add(&summary->clobbers, node_clobbers(node));
        summary->size += node->op != IR_PHI && node->op != IR_REFINE && node->op != IR_JUMP;
        summary->has_calls |= (node_has(node, IR_STOPS) && node->op != IR_POLL) ||
                              node->op == IR_CALL_LEAF || node->op == IR_COPY;
    }
}

LoopSummary *loops_summarize(const Graph *graph, Arena *arena)
{
    if (graph->loops.count == 0)
        return NULL;
    LoopSummary *summaries = ARENA_ARRAY(arena, LoopSummary, graph->blocks.count);
    for (uint32_t i = graph->loops.count; i-- > 0;) {
        const Loop *loop = graph->loops.items[i];
        LoopSummary *summary = &summaries[loop->header->id];
        FOR_EACH_OWN_BLOCK(block, graph, loop)
            summarize_block(summary, block);
        if (!loop->parent)
            continue;
        LoopSummary *outer = &summaries[loop->parent->header->id];
        for (size_t k = 0; k < COUNT_OF(outer->clobbers.words); k++)
            outer->clobbers.words[k] |= summary->clobbers.words[k];
        outer->size += summary->size;
        outer->has_calls |= summary->has_calls;
    }
    return summaries;
}

Block *loop_next_own_block(const Graph *graph, const Loop *loop, const Block *block)
{
    for (uint32_t id = block->id + 1; id <= loop_latch(loop)->id;) {
        Block *next = graph->blocks.items[id];
        if (next->loop == loop)
            return next;
        id = loop_latch(next->loop)->id + 1;
    }
    return NULL;
}

float loop_trip_estimate(const Loop *loop)
{
    float entries = loop_preheader(loop)->frequency;
    return entries > 0 ? loop->header->frequency / entries : 1;
}

Node *loop_invariant(const Loop *loop, Node *value)
{
    for (value = node_resolved(value); loop_contains(loop, value->block);) {
        if (!node_has(value, IR_REFINES))
            return NULL;
        value = node_resolved(value->inputs[0]);
    }
    return value;
}

bool loop_test_is_invariant(const Loop *loop, const Node *node, Node **a, Node **b)
{
    *a = loop_invariant(loop, node->inputs[0]);
    *b = loop_invariant(loop, node->inputs[1]);
    if (!*a || !*b || !test_is_of_type(node->test))
        return *a && *b;
    return *b == node->inputs[1] && ((*a)->facts.non_null || (node->test | 1) == TEST_NOT_CASTABLE);
}

Node *loop_poll(const Loop *loop)
{
    Node *node = loop->header->first;
    while (node->op == IR_PHI || node->op == IR_REFINE)
        node = node->next;
    return node->op == IR_POLL ? node : NULL;
}

typedef struct {
    Substitution base;
    const Loop *loop;
    uint32_t way_in;
} EntrySubstitution;

/* Nothing but phis and refinements comes before the poll. */
static Node *apply_entry(Substitution *self, Node *value)
{
    const EntrySubstitution *entry = (EntrySubstitution *)self;
    const Block *header = entry->loop->header;
    if (value->block == header)
        value = node_root(value);
    return value->block == header ? node_resolved(value->inputs[entry->way_in]) : value;
}

static State *state_on_way_in(Graph *graph, const Loop *loop, uint32_t way_in)
{
    const Node *poll = loop_poll(loop);
    EntrySubstitution substitution = {{.apply = apply_entry, .graph = graph}, loop, way_in};
    return poll ? state_substituted(&substitution.base, poll->state) : NULL;
}

State *loop_entry_state(Graph *graph, const Loop *loop)
{
    return state_on_way_in(graph, loop, 0);
}

State *loop_latch_state(Graph *graph, const Loop *loop)
{
    return state_on_way_in(graph, loop, 1);
}

/* ---- Checks before a loop ---- */

bool preheader_may_speculate(Preheader *preheader, DeoptReason reason)
{
    const Node *poll = loop_poll(preheader->loop);
    return poll && compilation_may_speculate(preheader->graph->compilation, poll->state, reason);
}

Node *preheader_guard(Preheader *preheader, Test test, Node *a, Node *b, DeoptReason reason)
{
    if (!preheader->state)
        preheader->state = loop_entry_state(preheader->graph, preheader->loop);
    Node *guard = node_new_binary(preheader->graph, IR_GUARD, a->kind, a, b);
    guard->test = test;
    guard->reason = reason;
    guard->state = preheader->state;
    return insert_folded(preheader->graph, preheader_end(preheader), guard);
}

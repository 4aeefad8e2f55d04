/* hoist.c - moving what is invariant out of loops, the inner ones first.
 *
 * A hoisted guard fails to the loop's first trip, and may fail where the original would never have
 * run. That is a speculation, which a loop gets wrong only once.
 */
#include "jit/passes/loops.h"

/* How often a guard must run for each entry of its loop: if every trip runs it, and if not. */
#define WORTHWHILE_RUNS 1.5f
#define WORTHWHILE_CONDITIONAL_RUNS 8.0f

typedef struct {
    Preheader preheader;
    const Loop *loop;
    const LoopSummary *summary;
    bool may_speculate;
} Hoister;

static bool are_inputs_outside(const Loop *loop, Node *node)
{
    for (uint32_t i = 0; i < node->input_count; i++)
        if (loop_contains(loop, node->inputs[i]->block))
            return false;
    return true;
}

static void move_out(Hoister *h, Node *node)
{
    node_remove(node);
    node_insert_before(preheader_end(&h->preheader), node);
}

/* Whether the node may be computed on inputs that have lost their refinements. */
static bool is_safe_anywhere(const Node *node)
{
    if (operation_divides(node->op))
        return kind_is_float(node->kind) || node->inputs[1]->op == IR_CONSTANT;
    if (node->op == IR_SELECT)
        return !test_is_of_type(node->test);
    return node->op >= IR_ADD && node->op <= IR_REINTERPRET;
}

static void hoist_pure(Hoister *h, Node *node)
{
    if (are_inputs_outside(h->loop, node)) {
        move_out(h, node);
        return;
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!loop_invariant(h->loop, node->inputs[i]))
            return;
    bool needs_only_non_null = node->op == IR_LENGTH || node->op == IR_CLASS_OF;
    if (needs_only_non_null) {
        Facts facts = loop_invariant(h->loop, node->inputs[0])->facts;
        if (!facts.non_null || (node->op == IR_LENGTH && !(facts.cls && class_is_array(facts.cls))))
            return;
    } else if (!is_safe_anywhere(node)) {
        return;
    }

    Graph *graph = h->preheader.graph;
    Node *copy = node_copy(graph, node);
    copy->facts = facts_of_kind(node->kind);
    for (uint32_t i = 0; i < node->input_count; i++)
        copy->inputs[i] = loop_invariant(h->loop, node->inputs[i]);
    replace_keeping_facts(graph, node, insert_folded(graph, preheader_end(&h->preheader), copy));
}

static void hoist_load(Hoister *h, Node *load)
{
    bool is_unchanged =
        load->alias == ALIAS_NONE ||
        (load->alias != ALIAS_ANY && !alias_set_has(&h->summary->clobbers, load->alias));
    if (is_unchanged && load->memory.order == ORDER_PLAIN && are_inputs_outside(h->loop, load))
        move_out(h, load);
}

static void hoist_guard(Hoister *h, Node *guard)
{
    Node *a, *b;
    if (!loop_test_is_invariant(h->loop, guard, &a, &b))
        return;
    Node *hoisted = preheader_guard(&h->preheader, guard->test, a, b, REASON_LOOP_PREDICATE);
    if (a == guard->inputs[0])
        replace_keeping_facts(h->preheader.graph, guard, hoisted);
    else
        guard_make_refinement(guard);
}

static void hoist_from_block(Hoister *h, Block *block)
{
    float entries = loop_preheader(h->loop)->frequency;
    if (block->frequency < entries)
        return;
    bool hoists_guards =
        h->may_speculate &&
        (loop_always_runs(h->loop, block)
             ? block->frequency >= WORTHWHILE_RUNS * entries
             : block->frequency >= WORTHWHILE_CONDITIONAL_RUNS * entries && !h->summary->has_calls);
    FOR_EACH_NODE(node, block) {
        node_resolve_inputs(node);
        if (node_has(node, IR_PURE))
            hoist_pure(h, node);
        else if (node->op == IR_LOAD)
            hoist_load(h, node);
        else if (node->op == IR_GUARD && hoists_guards)
            hoist_guard(h, node);
    }
}

Change hoist_from_loops(Graph *graph)
{
    SCRATCH_ARENA(arena);
    const LoopSummary *summaries = loops_summarize(graph, &arena);
    for (uint32_t i = graph->loops.count; i-- > 0;) {
        Loop *loop = graph->loops.items[i];
        Hoister h = {.preheader = {graph, loop, NULL},
                     .loop = loop,
                     .summary = &summaries[loop->header->id]};
        h.may_speculate = preheader_may_speculate(&h.preheader, REASON_LOOP_PREDICATE);
        FOR_EACH_OWN_BLOCK(block, graph, loop)
            hoist_from_block(&h, block);
        Counter counter;
        if (counter_establish(&h.preheader, &counter))
            predicate_ranges(&h.preheader, &counter);
    }
    return summaries ? CHANGED_NODES : CHANGED_NOTHING;
}

/* counters.c - induction variables. */
#include "jit/passes/loops.h"

enum { MAX_STEP = 1 << 20, MAX_SCALE = 1 << 16, MAX_EXPRESSION_DEPTH = 6, FEW_TRIPS = 1 << 16 };

/* Zero unless the node is a phi of the header that each trip moves by a modest constant. */
static int64_t step_of(const Loop *loop, Node *phi)
{
    if (phi->op != IR_PHI || phi->block != loop->header)
        return 0;
    int64_t step = 0;
    return without_offset(phi->inputs[1], &step) == phi && llabs(step) <= MAX_STEP ? step : 0;
}

/* A counter that may still wrap, and whose limit may vary. */
typedef struct {
    Counter counter;
    int64_t lead;      /* what the branch adds to the phi: nothing, or the step */
    uint32_t operand;  /* the branch's input that holds that sum */
    bool by_equality;  /* it leaves only on meeting the limit, so it must not start beyond it */
    bool is_invariant; /* its limit */
} Candidate;

static bool match_operand(const Loop *loop, Node *branch, uint32_t staying, uint32_t operand,
                          Candidate *found)
{
    int64_t lead = 0;
    Node *phi = without_offset(branch->inputs[operand], &lead);
    int64_t step = step_of(loop, phi), direction = step > 0 ? 1 : -1;
    if (step == 0 || (lead != 0 && lead != step))
        return false;
    Test test = staying ? test_negated(branch->test) : branch->test;
    if (operand)
        test = test_swapped(test);
    bool by_equality = test == TEST_NE && step == direction;
    bool is_strict = by_equality || test == (step > 0 ? TEST_LT : TEST_GT);
    if (!is_strict && test != (step > 0 ? TEST_NOT_GT : TEST_NOT_LT))
        return false;

    Node *limit = node_resolved(branch->inputs[1 - operand]);
    Node *invariant = loop_invariant(loop, limit);
    Counter counter = {phi,    node_resolved(phi->inputs[0]),       invariant ? invariant : limit,
                       step,   -lead - (is_strict ? direction : 0), branch,
                       staying};
    *found = (Candidate){counter, lead, operand, by_equality, invariant != NULL};
    return invariant || !by_equality;
}

/* Prefers an invariant limit, and then the first exit. */
static bool find_candidate(const Loop *loop, Kind kind, Candidate *best)
{
    bool any = false;
    for (const Block *block = loop_latch(loop); block != loop->header;) {
        block = block->dominator;
        Node *branch = block->last;
        if (block->loop != loop || branch->op != IR_BRANCH || branch->inputs[0]->kind != kind)
            continue;
        uint32_t staying = !loop_contains(loop, block->successors[0].block);
        if (loop_contains(loop, block->successors[1 - staying].block))
            continue;
        Candidate found;
        for (uint32_t operand = 0; operand < 2; operand++) {
            if (match_operand(loop, branch, staying, operand, &found) &&
                (!any || found.is_invariant || !best->is_invariant)) {
                *best = found;
                any = true;
            }
        }
    }
    return any;
}

/* ---- Wrapping ---- */

static bool may_wrap(const Node *value, int64_t added, int64_t step)
{
    return step > 0 ? value->facts.max + added > INT32_MAX : value->facts.min + added < INT32_MIN;
}

/* What must be added to the limit to give the farthest sum that is ever tested or passed on. */
static int64_t overshoot(const Candidate *candidate)
{
    return candidate->counter.reach + candidate->lead + candidate->counter.step;
}

static bool needs_guards(const Candidate *candidate)
{
    const Counter *counter = &candidate->counter;
    return candidate->by_equality ||
           may_wrap(counter->limit, overshoot(candidate), counter->step) ||
           may_wrap(counter->start, candidate->lead, counter->step);
}

static Node *guard_against_wrapping(Preheader *preheader, Node *value, int64_t added, int64_t step)
{
    if (!may_wrap(value, added, step))
        return value;
    Node *farthest =
        graph_constant(preheader->graph, KIND_I32, (step > 0 ? INT32_MAX : INT32_MIN) - added);
    return preheader_guard(preheader, step > 0 ? TEST_NOT_GT : TEST_NOT_LT, value, farthest,
                           REASON_LOOP_LIMIT);
}

/* The guarded values go into the loop, so that later passes find the counter safe by its facts. */
static void add_guards(Preheader *preheader, Candidate *candidate)
{
    Counter *counter = &candidate->counter;
    Node *branch = counter->branch;
    int64_t step = counter->step;
    counter->limit = guard_against_wrapping(preheader, counter->limit, overshoot(candidate), step);
    counter->start = guard_against_wrapping(preheader, counter->start, candidate->lead, step);
    counter->phi->inputs[0] = counter->start;
    branch->inputs[1 - candidate->operand] = counter->limit;
    if (!candidate->by_equality)
        return;

    Test before = step > 0 ? TEST_LT : TEST_GT;
    preheader_guard(preheader, candidate->lead ? before : test_negated(test_swapped(before)),
                    counter->start, counter->limit, REASON_LOOP_LIMIT);
    if (candidate->operand)
        before = test_swapped(before);
    branch->test = counter->staying ? test_negated(before) : before;
}

static void give_range(const Counter *counter)
{
    Facts range = counter->start->facts;
    int64_t beyond = counter->reach + counter->step;
    if (counter->step > 0)
        range.max = MAX(range.max, counter->limit->facts.max + beyond);
    else
        range.min = MIN(range.min, counter->limit->facts.min + beyond);
    counter->phi->facts = facts_both(KIND_I32, counter->phi->facts, range);
}

bool counter_establish(Preheader *preheader, Counter *counter)
{
    Candidate candidate;
    if (!find_candidate(preheader->loop, KIND_I32, &candidate))
        return false;
    if (needs_guards(&candidate)) {
        if (!candidate.is_invariant || !preheader_may_speculate(preheader, REASON_LOOP_LIMIT))
            return false;
        add_guards(preheader, &candidate);
    }
    *counter = candidate.counter;
    give_range(counter);
    return candidate.is_invariant;
}

bool counter_find(const Loop *loop, Counter *counter)
{
    Candidate candidate;
    if (!find_candidate(loop, KIND_I32, &candidate) || !candidate.is_invariant ||
        needs_guards(&candidate))
        return false;
    *counter = candidate.counter;
    return true;
}

bool counter_has_few_trips(const Counter *counter)
{
    Facts start = counter->start->facts, limit = counter->limit->facts;
    int64_t span = counter->step > 0 ? limit.max - start.min : limit.min - start.max;
    return span / counter->step <= FEW_TRIPS;
}

Node *counter_insert_main_limit(Graph *graph, Node *position, const Counter *counter,
                                uint32_t factor)
{
    int64_t step = counter->step, end = step > 0 ? INT32_MIN : INT32_MAX;
    int64_t offset = counter->reach + (step > 0 ? 1 : -1) - (factor - 1) * step;
    Node *moved = insert_binary(graph, position, IR_ADD, counter->limit,
                                graph_constant(graph, KIND_I32, offset));
    return insert_select(graph, position, step > 0 ? TEST_LT : TEST_GT, counter->limit,
                         graph_constant(graph, KIND_I32, end - offset),
                         graph_constant(graph, KIND_I32, end), moved);
}

/* ---- Long counters ---- */

/* An int with room for the steps that a counter takes past its limit. */
enum { NARROW_MAX = INT32_MAX - 2 * MAX_STEP };

static bool may_be_narrow(const Node *value)
{
    return value->facts.min <= NARROW_MAX && value->facts.max >= -NARROW_MAX;
}

static Node *insert_conversion(Graph *graph, Node *position, Kind kind, Node *value)
{
    return insert_folded(graph, position, node_new_unary(graph, IR_CONVERT, kind, value));
}

static Node *guard_narrow(Preheader *preheader, Node *value)
{
    Graph *graph = preheader->graph;
    value = preheader_guard(preheader, TEST_NOT_GT, value,
                            graph_constant(graph, KIND_I64, NARROW_MAX), REASON_LOOP_LIMIT);
    value = preheader_guard(preheader, TEST_NOT_LT, value,
                            graph_constant(graph, KIND_I64, -NARROW_MAX), REASON_LOOP_LIMIT);
    return insert_conversion(graph, preheader_end(preheader), KIND_I32, value);
}

static Node *insert_sum(Graph *graph, Node *position, Node *value, int64_t constant)
{
    return insert_binary(graph, position, IR_ADD, value,
                         graph_constant(graph, value->kind, constant));
}

/* The long phi stays, for the states that name it. */
static void use_narrow_phi(Graph *graph, const Loop *loop, Node *phi, Node *narrow)
{
    Node *first = loop_poll(loop)->next;
    Node *widened = insert_conversion(graph, first, KIND_I64, narrow);
    FOR_EACH_OWN_BLOCK(block, graph, loop) {
        for (Node *node = block == loop->header ? first : block->first, *next; node; node = next) {
            next = node->next;
            if (node->op == IR_CONVERT && node->kind == KIND_I32 &&
                (node_root(node->inputs[0]) == phi || node_root(node->inputs[0]) == widened))
                replace_keeping_facts(graph, node, narrow);
            for (uint32_t i = 0; i < node->input_count; i++)
                node->inputs[i] = node->inputs[i] == phi ? widened : node->inputs[i];
        }
    }
}

static bool narrow_counter(Graph *graph, Loop *loop)
{
    Preheader preheader = {graph, loop, NULL};
    Candidate wide;
    const Counter *counter = &wide.counter;
    if (!find_candidate(loop, KIND_I64, &wide) || !wide.is_invariant || wide.by_equality ||
        !may_be_narrow(counter->start) || !may_be_narrow(counter->limit) ||
        !preheader_may_speculate(&preheader, REASON_LOOP_LIMIT))
        return false;
    Node *limit = guard_narrow(&preheader, counter->limit), *end = loop_latch(loop)->last;
    Node *narrow = node_new(graph, IR_PHI, KIND_I32, 2);
    narrow->inputs[0] = guard_narrow(&preheader, counter->start);
    narrow->inputs[1] = insert_sum(graph, end, narrow, counter->step);
    block_prepend(loop->header, narrow);
    use_narrow_phi(graph, loop, counter->phi, narrow);
    counter->phi->inputs[1] = insert_sum(graph, end, counter->phi, counter->step);
    counter->branch->inputs[wide.operand] = insert_sum(graph, counter->branch, narrow, wide.lead);
    counter->branch->inputs[1 - wide.operand] = limit;
    return true;
}

Change narrow_counters(Graph *graph)
{
    SCRATCH_ARENA(arena);
    const LoopSummary *summaries = loops_summarize(graph, &arena);
    Change change = CHANGED_NOTHING;
    VECTOR_FOR_EACH(loop, &graph->loops) {
        if (!(*loop)->has_inner_loop && !summaries[(*loop)->header->id].has_calls &&
            narrow_counter(graph, *loop))
            change = CHANGED_NODES;
    }
    return change;
}

/* ---- Linear expressions ---- */

typedef struct {
    const Loop *loop;
    const Counter *counter;
    Linear *linear;
} Expression;

static bool add_term(Linear *linear, Node *value, int32_t factor)
{
    if (value->op == IR_CONSTANT) {
        linear->offset += factor * (int32_t)value->bits;
        return true;
    }
    if (linear->term_count == LINEAR_MAX_TERMS)
        return false;
    linear->terms[linear->term_count].value = value;
    linear->terms[linear->term_count++].factor = factor;
    return true;
}

/* A phi that moves in step with the counter is its own start, plus a multiple of the way gone. */
static bool add_phi(const Expression *e, Node *phi, int32_t factor)
{
    int64_t step = step_of(e->loop, phi);
    if (step == 0 || step % e->counter->step != 0)
        return false;
    int32_t scale = factor * (int32_t)(step / e->counter->step);
    e->linear->scale += scale;
    return phi == e->counter->phi || (add_term(e->linear, node_resolved(phi->inputs[0]), factor) &&
                                      add_term(e->linear, e->counter->start, -scale));
}

static bool add_value(const Expression *e, Node *value, int32_t factor, int depth)
{
    Node *invariant = loop_invariant(e->loop, value), *root = node_root(value);
    if (invariant)
        return add_term(e->linear, invariant, factor);
    if (depth++ == MAX_EXPRESSION_DEPTH)
        return false;
    switch (root->op) {
    case IR_PHI:
        return add_phi(e, root, factor);
    case IR_ADD:
    case IR_SUB:
        return add_value(e, root->inputs[0], factor, depth) &&
               add_value(e, root->inputs[1], root->op == IR_ADD ? factor : -factor, depth);
    case IR_NEG:
        return add_value(e, root->inputs[0], -factor, depth);
    case IR_MUL:
    case IR_SHL: {
        const Node *by = node_resolved(root->inputs[1]);
        uint32_t scale = root->op == IR_MUL ? (uint32_t)by->bits : 1u << (by->bits & 31);
        return by->op == IR_CONSTANT &&
               add_value(e, root->inputs[0], factor * (int32_t)scale, depth);
    }
    default:
        return false;
    }
}

bool counter_express(const Loop *loop, const Counter *counter, Node *value, Linear *linear)
{
    *linear = (Linear){0};
    return value->kind == KIND_I32 &&
           add_value(&(Expression){loop, counter, linear}, value, 1, 0) && linear->scale != 0 &&
           llabs(linear->scale) <= MAX_SCALE;
}

/* ranges.c - range checks made once, before the loop.
 *
 * A value that is linear in the counter is within bounds on every trip if it is on the first and
 * the last. Those two are worked out exactly, in longs, which also shows that it never wraps. Each
 * end is checked on one side only, so a loop that makes no trip seldom fails its guards.
 */
#include "jit/passes/loops.h"

/* Below this many runs for each entry of the loop, a check is cheaper where it is. */
#define WORTHWHILE_RUNS 2.5f

/* An exact value: an int or a long, which may be NULL, plus a constant. */
typedef struct {
    Node *term;
    int64_t constant;
} Sum;

typedef struct {
    Preheader *preheader;
    Graph *graph;
    Node *position;
} Builder;

static Sum sum_of(Node *value)
{
    Sum sum = {node_resolved(value), 0};
    while (is_offset(sum.term)) {
        Node *base = node_resolved(sum.term->inputs[0]);
        int64_t offset = offset_of(sum.term);
        if (!fits_int(base->facts.min + offset) || !fits_int(base->facts.max + offset))
            break;
        sum = (Sum){base, sum.constant + offset};
    }
    return node_is_known(sum.term) ? (Sum){NULL, sum.constant + sum.term->facts.min} : sum;
}

static Sum shifted(Sum sum, int64_t constant)
{
    return (Sum){sum.term, sum.constant + constant};
}

static Node *long_constant(const Builder *b, int64_t value)
{
    return graph_constant(b->graph, KIND_I64, value);
}

static Node *long_term(const Builder *b, Sum sum)
{
    if (!sum.term)
        return long_constant(b, 0);
    if (sum.term->kind == KIND_I64)
        return sum.term;
    return insert_folded(b->graph, b->position,
                         node_new_unary(b->graph, IR_CONVERT, KIND_I64, sum.term));
}

static Node *long_value(const Builder *b, Sum sum)
{
    return insert_binary(b->graph, b->position, IR_ADD, long_term(b, sum),
                         long_constant(b, sum.constant));
}

static Sum added(const Builder *b, Sum x, Sum y)
{
    if (!x.term || !y.term)
        return (Sum){x.term ? x.term : y.term, x.constant + y.constant};
    Node *term = insert_binary(b->graph, b->position, IR_ADD, long_term(b, x), long_term(b, y));
    return (Sum){term, x.constant + y.constant};
}

static Sum scaled(const Builder *b, Sum sum, int64_t factor)
{
    if (sum.term && factor == -1)
        sum.term = insert_folded(b->graph, b->position,
                                 node_new_unary(b->graph, IR_NEG, KIND_I64, long_term(b, sum)));
    else if (sum.term && factor != 1)
        sum.term = insert_binary(b->graph, b->position, IR_MUL, long_term(b, sum),
                                 long_constant(b, factor));
    return (Sum){sum.term, sum.constant * factor};
}

/* ---- The two ends ---- */

/* The counter's value on the last trip that stays in the loop. If there is no such trip, it is a
 * step or more before the start. */
static Sum last_count(const Builder *b, const Counter *counter)
{
    Sum start = sum_of(counter->start), bound = shifted(sum_of(counter->limit), counter->reach);
    int64_t step = counter->step;
    if (step == 1 || step == -1)
        return bound;
    Node *span = long_value(b, shifted(added(b, bound, scaled(b, start, -1)), step));
    Node *trips = insert_binary(b->graph, b->position, IR_DIV, span, long_constant(b, step));
    return shifted(added(b, start, scaled(b, (Sum){trips, 0}, step)), -step);
}

static Sum invariant_part(const Builder *b, const Linear *linear)
{
    Node *total = graph_constant(b->graph, KIND_I32, 0);
    for (uint32_t i = 0; i < linear->term_count; i++) {
        Node *term = linear->terms[i].value;
        int32_t factor = linear->terms[i].factor;
        if (factor != -1)
            term = insert_binary(b->graph, b->position, IR_MUL, term,
                                 graph_constant(b->graph, KIND_I32, factor));
        total = insert_binary(b->graph, b->position, factor == -1 ? IR_SUB : IR_ADD, total, term);
    }
    return shifted(sum_of(total), linear->offset);
}

/* ---- Guards ---- */

static bool is_int_or_absent(const Node *term)
{
    return !term || term->kind == KIND_I32;
}

static void require(const Builder *b, Test test, Node *x, Node *y)
{
    if (node_has(x, IR_FLOATS)) {
        Node *constant = x;
        x = y;
        y = constant;
        test = test_swapped(test);
    }
    if (test_decide(b->graph, test, x, y) != TRUTH_ALWAYS)
        preheader_guard(b->preheader, test, x, y, REASON_LOOP_RANGE);
}

/* Compares ints where that says the same. */
static void require_at_most(const Builder *b, Sum x, Sum y)
{
    int64_t gap = x.constant - y.constant;
    if (x.term && y.term && node_root(x.term) == node_root(y.term))
        x.term = y.term = NULL;
    bool are_ints = is_int_or_absent(x.term) && is_int_or_absent(y.term);
    if (are_ints && x.term && y.term && (gap == 0 || gap == 1))
        require(b, gap ? TEST_LT : TEST_NOT_GT, x.term, y.term);
    else if (are_ints && x.term && !y.term && fits_int(-gap))
        require(b, TEST_NOT_GT, x.term, graph_constant(b->graph, KIND_I32, -gap));
    else if (are_ints && !x.term && y.term && fits_int(gap))
        require(b, TEST_NOT_LT, y.term, graph_constant(b->graph, KIND_I32, gap));
    else if (!y.term)
        require(b, TEST_NOT_GT, long_term(b, x), long_constant(b, -gap));
    else
        require(b, TEST_NOT_GT, long_value(b, (Sum){x.term, gap}), long_term(b, y));
}

typedef struct {
    Sum least, most;
} Bounds;

/* The values that pass the test. Other constants than zero are seldom the bounds of anything, and
 * more often a case that the loop has not come to yet. */
static bool bounds_of_test(Test test, Node *limit, Bounds *bounds)
{
    Sum sum = sum_of(limit), least = {NULL, INT32_MIN}, most = {NULL, INT32_MAX};
    if (test != TEST_BELOW && limit->op == IR_CONSTANT && limit->bits != 0)
        return false;
    switch (test) {
    case TEST_BELOW:
        *bounds = (Bounds){{NULL, 0}, shifted(sum, -1)};
        return true;
    case TEST_LT:
    case TEST_NOT_GT:
        *bounds = (Bounds){least, shifted(sum, -(test == TEST_LT))};
        return true;
    case TEST_GT:
    case TEST_NOT_LT:
        *bounds = (Bounds){shifted(sum, test == TEST_GT), most};
        return true;
    default:
        return false;
    }
}

/* A guard before the exit also runs on the trip that leaves, which may be the first. */
static bool precedes_exit(const Counter *counter, const Node *guard)
{
    return !block_dominates(counter->branch->block->successors[counter->staying].block,
                            guard->block);
}

static bool rises(const Counter *counter, const Linear *linear)
{
    return (linear->scale > 0) == (counter->step > 0);
}

/* What the value takes between the first trip and the one on which the counter is `last`. */
static Bounds extremes(const Builder *b, const Counter *counter, const Linear *linear, Sum last)
{
    Sum rest = invariant_part(b, linear);
    Sum first = added(b, scaled(b, sum_of(counter->start), linear->scale), rest);
    last = added(b, scaled(b, last, linear->scale), rest);
    return rises(counter, linear) ? (Bounds){first, last} : (Bounds){last, first};
}

static void predicate(const Builder *b, const Counter *counter, Sum last, Node *guard)
{
    const Loop *loop = b->preheader->loop;
    uint32_t moving = loop_invariant(loop, guard->inputs[0]) != NULL;
    Node *limit = loop_invariant(loop, guard->inputs[1 - moving]);
    Linear linear;
    Bounds bounds;
    if (!limit || !counter_express(loop, counter, guard->inputs[moving], &linear) ||
        !bounds_of_test(moving ? test_swapped(guard->test) : guard->test, limit, &bounds))
        return;

    bool runs_once_more = precedes_exit(counter, guard), is_rising = rises(counter, &linear);
    Bounds taken = extremes(b, counter, &linear, shifted(last, runs_once_more ? counter->step : 0));
    require_at_most(b, bounds.least, taken.least);
    require_at_most(b, taken.most, bounds.most);
    if (runs_once_more)
        require_at_most(b, is_rising ? taken.least : bounds.least,
                        is_rising ? bounds.most : taken.most);

    /* Knowing that the counter is not negative lets offsets from it be folded into addresses. */
    if (is_rising && linear.scale == 1 && linear.term_count == 0 && !bounds.least.term)
        counter->phi->facts.min =
            MIN(MAX(counter->phi->facts.min, bounds.least.constant - linear.offset),
                counter->phi->facts.max);
    guard_make_refinement(guard);
}

/* Returns the int that a long is a positive multiple of, or NULL. */
static Node *scaled_int(Node *value, int64_t *factor)
{
    enum { MAX_FACTOR = 1 << 24 };
    Node *node = node_root(value);
    *factor = 1;
    if ((node->op == IR_SHL || node->op == IR_MUL) &&
        node_root(node->inputs[1])->op == IR_CONSTANT) {
        int64_t by = node_root(node->inputs[1])->bits;
        *factor = node->op == IR_MUL ? by : (int64_t)(UINT64_C(1) << (by & 63));
        node = node_root(node->inputs[0]);
    }
    bool is_widened = node->op == IR_CONVERT && node->inputs[0]->kind == KIND_I32;
    return is_widened && *factor > 0 && *factor <= MAX_FACTOR ? node->inputs[0] : NULL;
}

/* A memory segment checks a long offset. If that is made from an int that does not wrap, it is
 * nearest its limit at one end of the loop. */
static void predicate_offset(const Builder *b, const Counter *counter, Sum last, Node *guard)
{
    const Loop *loop = b->preheader->loop;
    uint32_t moving = loop_invariant(loop, guard->inputs[0]) != NULL;
    Test test = moving ? test_swapped(guard->test) : guard->test;
    bool is_upper = test == TEST_LT || test == TEST_NOT_GT;
    int64_t factor;
    Node *limit = loop_invariant(loop, guard->inputs[1 - moving]);
    Node *index = scaled_int(guard->inputs[moving], &factor);
    Linear linear;
    if (!limit || !index || !(is_upper || test == TEST_GT || test == TEST_NOT_LT) ||
        precedes_exit(counter, guard) || !counter_express(loop, counter, index, &linear))
        return;
    Bounds taken = extremes(b, counter, &linear, last);
    require_at_most(b, (Sum){NULL, INT32_MIN}, taken.least);
    require_at_most(b, taken.most, (Sum){NULL, INT32_MAX});
    require(b, test, long_value(b, scaled(b, is_upper ? taken.most : taken.least, factor)), limit);
    guard_make_refinement(guard);
}

void predicate_ranges(Preheader *preheader, const Counter *counter)
{
    const Loop *loop = preheader->loop;
    if (!preheader_may_speculate(preheader, REASON_LOOP_RANGE))
        return;
    Builder b = {preheader, preheader->graph, preheader_end(preheader)};
    Sum last = last_count(&b, counter);
    FOR_EACH_OWN_BLOCK(block, b.graph, loop) {
        if (block->frequency < WORTHWHILE_RUNS * loop_preheader(loop)->frequency ||
            !loop_always_runs(loop, block))
            continue;
        FOR_EACH_NODE(node, block) {
            if (node->op == IR_GUARD && node->kind == KIND_I32)
                predicate(&b, counter, last, node);
            else if (node->op == IR_GUARD && node->kind == KIND_I64)
                predicate_offset(&b, counter, last, node);
        }
    }
}

/* Properties of folding and of the analysis of control flow, on seeded random graphs. */
#include "jit/compilation.h"

#include <setjmp.h>

#include <cmocka.h>

static uint64_t seed = 1;

static uint64_t next_random(void)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return seed >> 32 ^ seed << 32 >> 7;
}

static uint32_t below(uint32_t limit)
{
    return (uint32_t)(seed = seed * 6364136223846793005 + 1442695040888963407, seed >> 33) % limit;
}

static int64_t fitted(Kind kind, int64_t value)
{
    return kind == KIND_I32 ? (int32_t)value : value;
}

/* Mostly values near the edges, where rules go wrong. */
static int64_t random_value(Kind kind)
{
    int64_t power = (int64_t)((uint64_t)1 << below(kind == KIND_I32 ? 32 : 64));
    int64_t near = (int64_t)below(5) - 2;
    int64_t choices[] = {near, power + near, -power + near, power, (int64_t)next_random()};
    return fitted(kind, choices[below(COUNT_OF(choices))]);
}

static int64_t reference_result(Operation op, Kind kind, int64_t a, int64_t b)
{
    int by = (int)(b & (kind == KIND_I32 ? 31 : 63));
    uint64_t bits = kind == KIND_I32 ? (uint32_t)a : (uint64_t)a;
    switch (op) {
    case IR_ADD:
        return a + b;
    case IR_SUB:
        return a - b;
    case IR_MUL:
        return a * b;
    case IR_DIV:
        return (int64_t)((__int128)a / b);
    case IR_REM:
        return (int64_t)((__int128)a % b);
    case IR_AND:
        return a & b;
    case IR_OR:
        return a | b;
    case IR_XOR:
        return a ^ b;
    case IR_SHL:
        return (int64_t)(bits << by);
    case IR_SHR:
        return a >> by;
    case IR_USHR:
        return (int64_t)(bits >> by);
    default:
        assert_int_equal(op, IR_ROTATE_LEFT);
        return (int64_t)(by ? bits << by | bits >> ((kind == KIND_I32 ? 32 : 64) - by) : bits);
    }
}

/* A parameter's value is kept in its `bits`. */
static int64_t value_of(const Node *node)
{
    if (node->input_count == 0)
        return node->bits;
    return fitted(node->kind, reference_result(node->op, node->kind, value_of(node->inputs[0]),
                                               value_of(node->inputs[1])));
}

static Node *random_leaf(Graph *graph, Kind kind)
{
    int64_t value = random_value(kind), a = random_value(kind), b = random_value(kind);
    if (below(2))
        return graph_constant(graph, kind, value);
    Node *node = node_new(graph, IR_PARAMETER, kind, 0);
    node->bits = value;
    node->facts = (Facts){.min = MIN(value, a), .max = MAX(value, b)};
    return node;
}

static void assert_facts_hold(Facts facts, int64_t value)
{
    assert_true(facts.min <= value && value <= facts.max);
}

static void folding_keeps_values_and_facts_hold(UNUSED void **state)
{
    static const Operation ops[] = {IR_ADD, IR_SUB, IR_MUL, IR_DIV, IR_REM, IR_AND,
                                    IR_OR,  IR_XOR, IR_SHL, IR_SHR, IR_USHR};
    for (int round = 0; round < 20000; round++) {
        SCRATCH_ARENA(arena);
        Graph graph;
        graph_initialize(&graph, NULL, &arena);
        Kind kind = round % 2 ? KIND_I32 : KIND_I64;
        Node *pool[4];
        for (size_t i = 0; i < COUNT_OF(pool); i++)
            pool[i] = random_leaf(&graph, kind);
        for (int step = 0; step < 8; step++) {
            Operation op = ops[below(COUNT_OF(ops))];
            Node *a = pool[below(COUNT_OF(pool))];
            Node *b = op >= IR_SHL ? random_leaf(&graph, KIND_I32) : pool[below(COUNT_OF(pool))];
            if ((op == IR_DIV || op == IR_REM) && value_of(b) == 0)
                continue;
            Node *node = node_new_binary(&graph, op, kind, a, b);
            int64_t expected = value_of(node);
            node = pool[below(COUNT_OF(pool))] = node_fold(&graph, node);
            assert_int_equal(value_of(node), expected);
            assert_facts_hold(node->facts, expected);
        }
    }
}

static bool reference_test(Test test, int64_t a, int64_t b)
{
    bool holds[] = {[TEST_EQ] = a == b,
                    [TEST_LT] = a<b, [TEST_GT] = a> b,
                    [TEST_BELOW] =
                        (uint64_t)a<(uint64_t)b, [TEST_ABOVE] = (uint64_t)a>(uint64_t) b};
    return holds[test & ~1] != (test & 1);
}

static void tests_are_decided_and_refined_truly(UNUSED void **state)
{
    static const Test tests[] = {TEST_EQ, TEST_LT, TEST_GT, TEST_BELOW, TEST_ABOVE};
    for (int round = 0; round < 50000; round++) {
        SCRATCH_ARENA(arena);
        Graph graph;
        graph_initialize(&graph, NULL, &arena);
        Kind kind = round % 2 ? KIND_I32 : KIND_I64;
        Node *a = random_leaf(&graph, kind), *b = random_leaf(&graph, kind);
        Test test = (Test)(tests[below(COUNT_OF(tests))] + below(2));
        bool holds = reference_test(test, a->bits, b->bits);
        assert_int_equal(reference_test(test_swapped(test), b->bits, a->bits), holds);
        assert_int_not_equal(test_decide(&graph, test, a, b), holds ? TRUTH_NEVER : TRUTH_ALWAYS);
        assert_facts_hold(facts_after_test(&graph, holds ? test : test_negated(test), a, b),
                          a->bits);
    }
}

/* Ends `block` with a two-way branch, goes on in its first successor and returns the second. */
static Block *fork_at(Graph *graph, Block **block)
{
    Node *zero = graph_constant(graph, KIND_I32, 0);
    Block *from = *block, *other = block_new(graph);
    *block = block_new(graph);
    block_end(graph, from, node_new_binary(graph, IR_BRANCH, KIND_VOID, zero, zero), 2);
    block_link(graph, from, 0, *block, 0.5f);
    block_link(graph, from, 1, other, 0.5f);
    return other;
}

/* Nested conditionals and loops, with `continue` to the innermost loop. Returns the last block. */
static Block *random_flow(Graph *graph, Block *block, Block *header, int depth)
{
    for (uint32_t count = depth > 0 ? below(4) : 0; count > 0; count--) {
        Block *next = block_new(graph);
        if (below(2)) {
            block_jump(graph, block, next);
            block = next;
            Block *exit = fork_at(graph, &block);
            block_jump(graph, random_flow(graph, block, next, depth - 1), next);
            block = exit;
        } else {
            Block *other = random_flow(graph, fork_at(graph, &block), header, depth - 1);
            block_jump(graph, other, header && below(2) ? header : next);
            block_jump(graph, block, next);
            block = next;
        }
    }
    return block;
}

static bool reaches(const Block *from, const Block *to, const Block *avoided, bool *seen)
{
    if (from == avoided || seen[from->id])
        return false;
    seen[from->id] = true;
    bool found = from == to;
    for (uint32_t i = 0; i < from->successor_count && !found; i++)
        found = reaches(from->successors[i].block, to, avoided, seen);
    return found;
}

static bool reaches_avoiding(const Graph *graph, const Block *from, const Block *to,
                             const Block *avoided)
{
    AUTO_FREE bool *seen = xcalloc(graph->block_count, sizeof(bool));
    return reaches(from, to, avoided, seen);
}

static void assert_loop_is_whole(const Graph *graph, const Loop *loop)
{
    assert_int_equal(loop->header->predecessors.count, 2);
    FOR_EACH_BLOCK(block, graph) {
        bool inside = block == loop->header ||
                      (block_dominates(loop->header, block) &&
                       reaches_avoiding(graph, block, loop_latch(loop), loop->header));
        assert_int_equal(loop_contains(loop, block), inside);
    }
}

static void analysis_finds_dominators_loops_and_frequencies(UNUSED void **state)
{
    for (int round = 0; round < 100; round++) {
        Compilation compilation = {0};
        Graph *graph = &compilation.graph;
        graph_initialize(graph, &compilation, &compilation.arena);
        Block *last = random_flow(graph, graph->entry, NULL, 3);
        block_end(graph, last, node_new(graph, IR_RETURN, KIND_VOID, 0), 0);
        graph_analyze(graph);
        graph_sweep(graph);
        graph_check(graph, "analysis");

        FOR_EACH_BLOCK(a, graph)
            FOR_EACH_BLOCK(b, graph)
                assert_int_equal(block_dominates(a, b),
                                 !reaches_avoiding(graph, graph->entry, b, a));
        VECTOR_FOR_EACH(loop, &graph->loops)
            assert_loop_is_whole(graph, *loop);
        FOR_EACH_BLOCK(block, graph)
            if (block->last->op == IR_RETURN)
                assert_float_equal(block->frequency, 1, 0.001);
        arena_release(&compilation.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_values_and_facts_hold),
        cmocka_unit_test(tests_are_decided_and_refined_truly),
        cmocka_unit_test(analysis_finds_dominators_loops_and_frequencies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Each optimization happens on a graph that allows it, and not on one that does not. That results
 * stay right is for tests/conformance/jit to show. */
#include "jit/history.h"
#include "jit/passes/passes.h"
#include "model/vm.h"

#include <setjmp.h>

#include <cmocka.h>

enum { FIELD_X = ALIAS_FIELDS, FIELD_Y, FIELD_NEXT };

static Class point_class = {.instance_size = 24, .name = "Point", .display_index = NOT_IN_DISPLAY};
static Method method = {.owner = &point_class, .name = "test"};
static Compilation compilation;
static Graph *const graph = &compilation.graph;
static Block *here;

/* Parameters. */
static Node *a, *b, *i, *n;

/* ---- Building ---- */

static Node *add(Node *node)
{
    block_append(here, node);
    return node;
}

static Node *number(int32_t value)
{
    return graph_constant(graph, KIND_I32, value);
}

static Node *null(void)
{
    return graph_constant(graph, KIND_REF, 0);
}

/* Of one local, which may be NULL, with room for two locks. */
static State *state_of(Node *local)
{
    State *state = arena_alloc(graph->arena, sizeof(State) + 3 * sizeof(Node *));
    state->method = &method;
    state->local_count = 1;
    state->values[0] = local;
    return state;
}

static Node *sum(Node *x, Node *y)
{
    return add(node_new_binary(graph, IR_ADD, KIND_I32, x, y));
}

static Node *guard(Test test, Node *x, Node *y)
{
    Node *node = add(node_new_binary(graph, IR_GUARD, x->kind, x, y));
    node->test = test;
    node->reason = REASON_UNREACHED;
    node->state = state_of(NULL);
    node->facts = facts_after_test(graph, test, x, y);
    return node;
}

/* These store the value, or load if it is NULL. */
static Node *add_access(Node *base, Node *index, MemoryAccess memory, Alias alias, Node *value)
{
    Node *node = value ? node_new(graph, IR_STORE, KIND_VOID, 3)
                       : node_new(graph, IR_LOAD, kind_of_type(memory.type), 2);
    memcpy(node->inputs, (Node *[]){base, index, value}, node->input_count * sizeof(Node *));
    node->memory = memory;
    node->alias = alias;
    return add(node);
}

static Node *field(Node *object, Alias which, Node *value)
{
    MemoryAccess memory = {.offset = OBJECT_HEADER_SIZE + 4 * (which - FIELD_X),
                           .type = which == FIELD_NEXT ? TYPE_REFERENCE : TYPE_INT};
    return add_access(guard(TEST_NE, object, null()), number(0), memory, which, value);
}

static Node *length_of(Node *array)
{
    Node *length = add(node_new_unary(graph, IR_LENGTH, KIND_I32, guard(TEST_NE, array, null())));
    length->facts = facts_infer(graph, length);
    return length;
}

static Node *element(Node *array, Node *index)
{
    Node *length = length_of(array);
    MemoryAccess memory = {ARRAY_DATA_OFFSET, TYPE_INT, 2, ORDER_PLAIN};
    return add_access(length->inputs[0], guard(TEST_BELOW, index, length), memory,
                      ALIAS_ARRAYS + TYPE_INT, NULL);
}

static Node *new_point(void)
{
    Node *node =
        add(node_new_unary(graph, IR_NEW, KIND_REF, compilation_class(&compilation, &point_class)));
    node->state = state_of(NULL);
    node->facts = facts_infer(graph, node);
    return node;
}

static void call(Node *argument)
{
    Node *target = compilation_method(&compilation, &method);
    Node *node = add(node_new_binary(graph, IR_CALL, KIND_VOID, argument, target));
    node->alias = ALIAS_ANY;
    node->state = state_of(NULL);
}

/* `held` is the object that is locked already, or NULL. */
static State *enter(Node *object, Node *held)
{
    Node *node = add(node_new_unary(graph, IR_MONITOR_ENTER, KIND_VOID, object));
    State *state = node->state = state_of(NULL);
    node->alias = ALIAS_ANY;
    if (held)
        state_locks(state)[state->lock_count++] = held;
    state_locks(state)[state->lock_count++] = object;
    return state;
}

static void leave(Node *object)
{
    add(node_new_unary(graph, IR_MONITOR_EXIT, KIND_VOID, object))->alias = ALIAS_ANY;
}

/* Goes on where the test holds, and returns the block where it does not. */
static Block *branch(Test test, Node *x, Node *y, float probability)
{
    Block *from = here, *otherwise = block_new(graph);
    block_end(graph, from, node_new_binary(graph, IR_BRANCH, KIND_VOID, x, y), 2);
    from->last->test = test;
    block_link(graph, from, 0, here = block_new(graph), probability);
    block_link(graph, from, 1, otherwise, 1 - probability);
    return otherwise;
}

/* Goes on in `otherwise`, and returns the block that it leaves. */
static Block *turn_to(Block *otherwise)
{
    Block *left = here;
    here = otherwise;
    return left;
}

static Node *join(Block *other, Node *theirs, Node *ours)
{
    Block *merge = block_new(graph);
    block_jump(graph, other, merge);
    block_jump(graph, turn_to(merge), merge);
    return add(node_new_binary(graph, IR_PHI, ours->kind, theirs, ours));
}

typedef struct {
    Block *header, *exit;
    Node *counter, *carried;
} Built;

/* for (counter = 0; counter `test` limit; counter++), with a second phi if that has a start. */
static Built open_loop(Test test, Node *limit, Node *start)
{
    Built loop = {.header = block_new(graph)};
    block_jump(graph, turn_to(loop.header), loop.header);
    loop.counter = add(node_new_unary(graph, IR_PHI, KIND_I32, number(0)));
    loop.carried = start ? add(node_new_unary(graph, IR_PHI, start->kind, start)) : NULL;
    add(node_new(graph, IR_POLL, KIND_VOID, 0))->state = state_of(loop.counter);
    loop.exit = branch(test, loop.counter, limit, 0.99f);
    return loop;
}

static void close_loop(Built loop, Node *carried)
{
    phi_add_input(graph, loop.counter, sum(loop.counter, number(1)));
    if (carried)
        phi_add_input(graph, loop.carried, carried);
    block_jump(graph, turn_to(loop.exit), loop.header);
}

static void fail_before(DeoptReason reason)
{
    static Arena arena;
    arena_init_meta(&arena);
    History *history = ARENA_NEW(&arena, History);
    history->failures = ARENA_NEW(&arena, Failure);
    history->failures->reasons = 1u << reason;
    method.history = meta_pack(history);
}

static int set_up(UNUSED void **state)
{
    method.history = 0;
    options.disabled_passes = "vectorize_loops,unroll_loops";
    compilation = (Compilation){.method = &method};
    graph_initialize(graph, &compilation, &compilation.arena);
    here = graph->entry;
    a = add(node_new(graph, IR_PARAMETER, KIND_REF, 0));
    b = add(node_new(graph, IR_PARAMETER, KIND_REF, 0));
    i = add(node_new(graph, IR_PARAMETER, KIND_I32, 0));
    n = add(node_new(graph, IR_PARAMETER, KIND_I32, 0));
    return 0;
}

static int tear_down(UNUSED void **state)
{
    arena_release(&compilation.arena);
    return 0;
}

/* ---- Results ---- */

/* Returns the root of what is then returned. */
static Node *optimized(Node *result)
{
    Node *last = node_new_unary(graph, IR_RETURN, KIND_VOID, result);
    block_end(graph, here, last, 0);
    graph_analyze(graph);
    graph_sweep(graph);
    graph_check(graph, "building");
    optimize(&compilation);
    graph_drop_refinements(graph);
    graph_check(graph, "optimizing");
    return last->inputs[0];
}

static uint32_t count_where(Operation op, bool only_in_loops)
{
    uint32_t count = 0;
    FOR_EACH_BLOCK(block, graph)
        FOR_EACH_NODE(node, block)
            count += node->op == op && (block->loop || !only_in_loops);
    return count;
}

#define assert_count(op, expected) assert_int_equal(count_where(IR_##op, false), expected)
#define assert_count_in_loops(op, expected) assert_int_equal(count_where(IR_##op, true), expected)

/* ---- Tests and branches ---- */

static void equal_values_are_computed_once(UNUSED void **state)
{
    Node *first = sum(i, n);
    Node *result = optimized(sum(first, sum(i, n)));
    assert_ptr_equal(result->inputs[0], result->inputs[1]);
}

static void guards_follow_from_dominating_tests(UNUSED void **state)
{
    guard(TEST_NOT_GT, n, length_of(a));
    guard(TEST_LT, i, n);
    guard(TEST_GT, i, number(0));
    Node *first = element(a, i);
    optimized(sum(first, element(a, sum(i, number(-1)))));
    assert_count(GUARD, 4);
}

static void a_bound_says_nothing_of_the_next_index(UNUSED void **state)
{
    Node *first = element(a, i);
    optimized(sum(first, element(a, sum(i, number(1)))));
    assert_count(GUARD, 3);
}

static void a_masked_index_is_within_an_array_that_is_not_empty(UNUSED void **state)
{
    Node *length = guard(TEST_GT, length_of(a), number(0));
    Node *mask = sum(length, number(-1));
    optimized(element(a, add(node_new_binary(graph, IR_AND, KIND_I32, i, mask))));
    assert_count(GUARD, 2);
}

static void a_test_of_merged_constants_is_threaded(UNUSED void **state)
{
    Block *otherwise = branch(TEST_LT, i, n, 0.9f);
    call(a);
    Node *flag = join(turn_to(otherwise), number(1), number(0));
    otherwise = branch(TEST_NE, flag, number(0), 0.9f);
    call(b);
    optimized(join(turn_to(otherwise), i, n));
    assert_count(BRANCH, 1);
}

static void build_choice(float probability)
{
    Block *otherwise = branch(TEST_LT, i, n, probability);
    Node *next = sum(i, number(1));
    optimized(join(turn_to(otherwise), next, n));
}

static void an_unpredictable_branch_becomes_a_select(UNUSED void **state)
{
    build_choice(0.5f);
    assert_count(BRANCH, 0);
    assert_count(SELECT, 1);
}

static void a_predictable_branch_stays(UNUSED void **state)
{
    build_choice(0.99f);
    assert_count(BRANCH, 1);
}

/* ---- Memory ---- */

static void a_store_is_forwarded_past_another_field(UNUSED void **state)
{
    field(a, FIELD_X, i);
    field(b, FIELD_Y, n);
    assert_ptr_equal(optimized(field(a, FIELD_X, NULL)), i);
}

static void a_store_is_not_forwarded_past_what_may_be_the_same_place(UNUSED void **state)
{
    field(a, FIELD_X, i);
    field(b, FIELD_X, n);
    assert_int_equal(optimized(field(a, FIELD_X, NULL))->op, IR_LOAD);
}

static void a_store_is_not_forwarded_past_a_volatile_load(UNUSED void **state)
{
    field(a, FIELD_X, i);
    field(b, FIELD_Y, NULL)->memory.order = ORDER_VOLATILE;
    assert_int_equal(optimized(field(a, FIELD_X, NULL))->op, IR_LOAD);
}

static void stores_on_two_paths_meet_in_a_phi(UNUSED void **state)
{
    Block *otherwise = branch(TEST_LT, i, n, 0.5f);
    field(a, FIELD_X, i);
    otherwise = turn_to(otherwise);
    field(a, FIELD_X, n);
    join(otherwise, i, i);
    assert_int_equal(optimized(field(a, FIELD_X, NULL))->op, IR_PHI);
}

static void a_fresh_object_needs_no_zeros_or_card_marks(UNUSED void **state)
{
    Node *point = new_point();
    field(point, FIELD_X, number(0));
    const Node *before = field(point, FIELD_NEXT, a);
    call(point);
    const Node *after = field(point, FIELD_NEXT, b);
    optimized(i);
    assert_count(STORE, 2);
    assert_true(before->flags & NODE_NO_BARRIER);
    assert_false(after->flags & NODE_NO_BARRIER);
}

/* ---- Objects and locks ---- */

static void an_object_that_only_a_state_names_is_described_there(UNUSED void **state)
{
    Node *point = new_point();
    field(point, FIELD_X, i);
    State *locked = enter(point, NULL);
    Node *check = guard(TEST_LT, i, n);
    check->state = locked;
    leave(point);
    call(a);
    assert_ptr_equal(optimized(field(point, FIELD_X, NULL)), i);
    assert_count(NEW, 0);
    assert_count(MONITOR_ENTER, 0);
    assert_int_equal(check->state->elided_locks, 1);
    assert_ptr_equal(check->state->objects->name, state_locks(check->state)[0]);
    assert_ptr_equal(check->state->objects->fields[0].value, i);
}

static void an_object_goes_with_the_one_that_holds_it(UNUSED void **state)
{
    Node *inner = new_point(), *outer = new_point();
    field(inner, FIELD_X, i);
    field(outer, FIELD_NEXT, inner);
    call(a);
    assert_ptr_equal(optimized(field(field(outer, FIELD_NEXT, NULL), FIELD_X, NULL)), i);
    assert_count(NEW, 0);
}

static void an_object_that_is_stored_in_the_heap_stays(UNUSED void **state)
{
    field(a, FIELD_NEXT, new_point());
    optimized(i);
    assert_count(NEW, 1);
}

static void build_carried_object(bool first_is_used_later)
{
    Node *first = new_point();
    Built loop = open_loop(TEST_LT, n, first);
    Node *next = new_point();
    field(next, FIELD_X, sum(field(loop.carried, FIELD_X, NULL), i));
    close_loop(loop, next);
    field(loop.carried, FIELD_Y, n);
    optimized(first_is_used_later ? field(first, FIELD_Y, NULL)
                                  : field(loop.carried, FIELD_X, NULL));
}

static void objects_that_a_loop_hands_on_are_replaced(UNUSED void **state)
{
    build_carried_object(false);
    assert_count(NEW, 0);
}

static void an_object_with_two_names_stays(UNUSED void **state)
{
    build_carried_object(true);
    assert_count(NEW, 2);
}

static void a_nested_lock_is_left_to_deoptimization(UNUSED void **state)
{
    enter(a, NULL);
    State *nested = enter(a, a);
    guard(TEST_LT, i, n)->state = nested;
    leave(a);
    leave(a);
    optimized(i);
    assert_count(MONITOR_ENTER, 1);
    assert_count(MONITOR_EXIT, 1);
    assert_int_equal(nested->elided_locks, 2);
}

static void neighbouring_locks_are_joined_unless_a_state_lies_between(UNUSED void **state)
{
    for (int turn = 0; turn < 3; turn++) {
        if (turn == 2)
            guard(TEST_LT, i, n);
        enter(a, NULL);
        leave(a);
    }
    optimized(i);
    assert_count(MONITOR_ENTER, 2);
    assert_count(MONITOR_EXIT, 2);
}

/* ---- Loops ---- */

static void build_array_sum(Test test, Node *limit)
{
    Built loop = open_loop(test, limit, number(0));
    Node *partial = sum(loop.carried, field(b, FIELD_X, NULL));
    close_loop(loop, sum(partial, element(a, loop.counter)));
    optimized(loop.carried);
}

static void checks_invariants_and_the_poll_leave_a_loop_over_an_array(UNUSED void **state)
{
    build_array_sum(TEST_LT, n);
    assert_count_in_loops(GUARD, 0);
    assert_count_in_loops(LOAD, 1);
    assert_count(POLL, 0);
}

static void a_loop_that_ends_by_equality_is_counted(UNUSED void **state)
{
    build_array_sum(TEST_NE, n);
    assert_count_in_loops(GUARD, 0);
}

static void a_range_check_stays_once_its_predicate_has_failed(UNUSED void **state)
{
    fail_before(REASON_LOOP_RANGE);
    build_array_sum(TEST_LT, n);
    assert_count_in_loops(GUARD, 1);
}

static void a_range_check_is_proved_away_with_no_predicate(UNUSED void **state)
{
    fail_before(REASON_LOOP_RANGE);
    build_array_sum(TEST_LT, length_of(a));
    assert_count_in_loops(GUARD, 0);
}

static void checks_of_a_long_offset_and_its_alignment_leave_a_loop(UNUSED void **state)
{
    Node *size = add(node_new_unary(graph, IR_CONVERT, KIND_I64, field(b, FIELD_X, NULL)));
    Built loop = open_loop(TEST_LT, n, NULL);
    Node *index = add(node_new_unary(graph, IR_CONVERT, KIND_I64, loop.counter));
    Node *offset =
        guard(TEST_LT, add(node_new_binary(graph, IR_SHL, KIND_I64, index, number(2))), size);
    Node *address = add(node_new_binary(graph, IR_ADD, KIND_I64, size, offset));
    Node *mask = graph_constant(graph, KIND_I64, 3);
    guard(TEST_EQ, add(node_new_binary(graph, IR_AND, KIND_I64, address, mask)),
          graph_constant(graph, KIND_I64, 0));
    field(a, FIELD_X, loop.counter);
    close_loop(loop, NULL);
    optimized(i);
    assert_count_in_loops(GUARD, 0);
}

static void a_counter_that_has_wrapped_is_not_trusted(UNUSED void **state)
{
    fail_before(REASON_LOOP_LIMIT);
    build_array_sum(TEST_NOT_GT, n);
    assert_count_in_loops(GUARD, 1);
    assert_count(POLL, 1);
}

static void a_loop_is_peeled_once_a_hoisted_guard_has_failed(UNUSED void **state)
{
    fail_before(REASON_LOOP_PREDICATE);
    build_array_sum(TEST_LT, n);
    assert_count(BRANCH, 2);
    assert_count_in_loops(GUARD, 0);
    assert_count_in_loops(LOAD, 1);
}

static void a_load_of_what_the_loop_writes_stays_and_so_does_the_poll(UNUSED void **state)
{
    Built loop = open_loop(TEST_LT, n, NULL);
    field(a, FIELD_X, sum(field(b, FIELD_X, NULL), i));
    close_loop(loop, NULL);
    optimized(i);
    assert_count_in_loops(LOAD, 1);
    assert_count(POLL, 1);
}

static void a_loop_of_a_few_known_trips_is_flattened(UNUSED void **state)
{
    build_array_sum(TEST_NOT_GT, number(2));
    assert_int_equal(graph->loops.count, 0);
    assert_count(LOAD, 4);
    assert_count(POLL, 0);
}

static void a_small_loop_is_unrolled_with_offsets_in_its_addresses(UNUSED void **state)
{
    options.disabled_passes = "vectorize_loops";
    build_array_sum(TEST_LT, n);
    assert_int_equal(graph->loops.count, 2);
    assert_count_in_loops(BRANCH, 2);
    int32_t offset = ARRAY_DATA_OFFSET;
    FOR_EACH_NODE(node, loop_latch(graph->loops.items[0])) {
        if (node->op == IR_LOAD) {
            assert_int_equal(node->memory.offset, offset);
            offset += 4;
        }
    }
    assert_int_equal(offset, ARRAY_DATA_OFFSET + 16);
}

static void a_loop_that_seldom_repeats_polls_only_if_it_does(UNUSED void **state)
{
    Built loop = open_loop(TEST_LT, n, NULL);
    loop.header->successors[0].probability = loop.header->successors[1].probability = 0.5f;
    call(a);
    close_loop(loop, NULL);
    optimized(i);
    const Node *poll = loop_latch(graph->loops.items[0])->last->previous;
    assert_int_equal(poll->op, IR_POLL);
    assert_ptr_equal(poll->state->values[0], loop.counter->inputs[1]);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(equal_values_are_computed_once),
        CASE(guards_follow_from_dominating_tests),
        CASE(a_bound_says_nothing_of_the_next_index),
        CASE(a_masked_index_is_within_an_array_that_is_not_empty),
        CASE(a_test_of_merged_constants_is_threaded),
        CASE(an_unpredictable_branch_becomes_a_select),
        CASE(a_predictable_branch_stays),
        CASE(a_store_is_forwarded_past_another_field),
        CASE(a_store_is_not_forwarded_past_what_may_be_the_same_place),
        CASE(a_store_is_not_forwarded_past_a_volatile_load),
        CASE(stores_on_two_paths_meet_in_a_phi),
        CASE(a_fresh_object_needs_no_zeros_or_card_marks),
        CASE(an_object_that_only_a_state_names_is_described_there),
        CASE(an_object_goes_with_the_one_that_holds_it),
        CASE(an_object_that_is_stored_in_the_heap_stays),
        CASE(objects_that_a_loop_hands_on_are_replaced),
        CASE(an_object_with_two_names_stays),
        CASE(a_nested_lock_is_left_to_deoptimization),
        CASE(neighbouring_locks_are_joined_unless_a_state_lies_between),
        CASE(checks_invariants_and_the_poll_leave_a_loop_over_an_array),
        CASE(a_loop_that_ends_by_equality_is_counted),
        CASE(a_range_check_stays_once_its_predicate_has_failed),
        CASE(a_range_check_is_proved_away_with_no_predicate),
        CASE(checks_of_a_long_offset_and_its_alignment_leave_a_loop),
        CASE(a_counter_that_has_wrapped_is_not_trusted),
        CASE(a_loop_is_peeled_once_a_hoisted_guard_has_failed),
        CASE(a_load_of_what_the_loop_writes_stays_and_so_does_the_poll),
        CASE(a_loop_that_seldom_repeats_polls_only_if_it_does),
        CASE(a_loop_of_a_few_known_trips_is_flattened),
        CASE(a_small_loop_is_unrolled_with_offsets_in_its_addresses),
    };
    CHECK(metaspace_reserve());
    return cmocka_run_group_tests(tests, NULL, NULL);
}

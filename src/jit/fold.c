/* fold.c - constant folding and local simplification.
 *
 * Every rule keeps the value exactly, makes no node but constants, and leaves a node no more
 * costly than it was. A rule that looks through an input does not look through a refinement, unless
 * the result stops needing that input's facts.
 */
#include <math.h>

#include "jit/compilation.h"

static uint32_t width_of(Kind kind)
{
    return kind == KIND_I64 ? 64 : 32;
}

static uint64_t unsigned_value(Kind kind, int64_t value)
{
    return kind == KIND_I64 ? (uint64_t)value : (uint32_t)value;
}

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static Node *input_of(Node *node, uint32_t index)
{
    return node_resolved(node->inputs[index]);
}

Node *graph_float(Graph *graph, Kind kind, double value)
{
    Slot slot = kind == KIND_F32 ? slot_of_float((float)value) : slot_of_double(value);
    return graph_constant(graph, kind, slot.j);
}

/* Turns `node` into another binary operation, and folds that. */
static Node *become(Graph *graph, Node *node, Operation op, Node *a, Node *b)
{
    node->op = op;
    node->inputs[0] = a;
    node->inputs[1] = b;
    return node_fold(graph, node);
}

void node_put_constant_last(Node *node)
{
    bool compares = node_has(node, IR_TESTS) && !test_is_of_type(node->test);
    if (!compares && !node_has(node, IR_COMMUTES))
        return;
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (!node_has(a, IR_FLOATS) || node_has(b, IR_FLOATS))
        return;
    node->inputs[0] = b;
    node->inputs[1] = a;
    if (compares)
        node->test = test_swapped(node->test);
}

/* ---- Integers ---- */

/* A divisor is not zero. */
static int64_t evaluate(Operation op, Kind kind, int64_t a, int64_t b)
{
    uint32_t mask = width_of(kind) - 1, by = (uint32_t)b & mask;
    switch (op) {
    case IR_ADD:
        return a + b;
    case IR_SUB:
        return a - b;
    case IR_MUL:
        return a * b;
    case IR_DIV:
        return b == -1 ? -a : a / b;
    case IR_REM:
        return b == -1 ? 0 : a % b;
    case IR_UNSIGNED_DIV:
        return (int64_t)(unsigned_value(kind, a) / unsigned_value(kind, b));
    case IR_UNSIGNED_REM:
        return (int64_t)(unsigned_value(kind, a) % unsigned_value(kind, b));
    case IR_MUL_HIGH:
        return (int64_t)((__int128)a * b >> 64);
    case IR_AND:
        return a & b;
    case IR_OR:
        return a | b;
    case IR_XOR:
        return a ^ b;
    case IR_SHL:
        return (int64_t)((uint64_t)a << by);
    case IR_SHR:
        return a >> by;
    case IR_USHR:
        return (int64_t)(unsigned_value(kind, a) >> by);
    case IR_ROTATE_LEFT:
        return (int64_t)((uint64_t)a << by | unsigned_value(kind, a) >> (-by & mask));
    default:
        UNREACHABLE();
    }
}

static bool is_negation_of(Node *node, Node *other)
{
    return node->op == IR_NEG && node_root(node->inputs[0]) == node_root(other);
}

/* x << n | x >>> -n */
static Node *fold_rotation(Graph *graph, Node *node, Node *a, Node *b)
{
    Node *left = a->op == IR_SHL ? a : b, *right = a->op == IR_SHL ? b : a;
    if (left->op != IR_SHL || right->op != IR_USHR ||
        node_root(left->inputs[0]) != node_root(right->inputs[0]))
        return node;
    Node *up = input_of(left, 1), *down = input_of(right, 1);
    bool complementary = up->op == IR_CONSTANT && down->op == IR_CONSTANT
                             ? ((up->bits + down->bits) & (width_of(node->kind) - 1)) == 0
                             : is_negation_of(up, down) || is_negation_of(down, up);
    return complementary ? become(graph, node, IR_ROTATE_LEFT, input_of(left, 0), up) : node;
}

static Node *fold_variables(Graph *graph, Node *node, Node *a, Node *b)
{
    bool same = node_root(a) == node_root(b);
    switch (node->op) {
    case IR_ADD:
        if (a->op == IR_SUB && node_root(a->inputs[1]) == node_root(b))
            return input_of(a, 0);
        return b->op == IR_NEG ? become(graph, node, IR_SUB, a, input_of(b, 0)) : node;
    case IR_SUB:
        if (a->op == IR_ADD && node_root(a->inputs[0]) == node_root(b))
            return input_of(a, 1);
        if (a->op == IR_ADD && node_root(a->inputs[1]) == node_root(b))
            return input_of(a, 0);
        return same ? graph_constant(graph, node->kind, 0) : node;
    case IR_XOR:
        return same ? graph_constant(graph, node->kind, 0) : node;
    case IR_AND:
        return same ? a : node;
    case IR_OR:
        return same ? a : fold_rotation(graph, node, a, b);
    default:
        return node;
    }
}

static Node *fold_shift(Graph *graph, Node *node, Node *a, int64_t count)
{
    uint32_t width = width_of(node->kind);
    count &= width - 1;
    if (count == 0)
        return a;
    node->inputs[1] = graph_constant(graph, KIND_I32, count);
    if (a->op == node->op && input_of(a, 1)->op == IR_CONSTANT) {
        int64_t total = count + (input_of(a, 1)->bits & (width - 1));
        if (total < width)
            return become(graph, node, node->op, input_of(a, 0),
                          graph_constant(graph, KIND_I32, total));
    }
    return node;
}

static bool is_shifted_past(Node *value, int64_t mask)
{
    Node *shift = node_root(value);
    return shift->op == IR_SHL && input_of(shift, 1)->op == IR_CONSTANT && mask >= 0 &&
           mask >> (input_of(shift, 1)->bits & (width_of(shift->kind) - 1)) == 0;
}

/* A test of alignment does not depend on an index that is scaled. */
static Node *fold_mask(Graph *graph, Node *node, Node *a, int64_t mask)
{
    if (mask == -1 || (is_power_of_two(mask + 1) && a->facts.min >= 0 && a->facts.max <= mask))
        return a;
    for (uint32_t i = 0; a->op == IR_ADD && i < 2; i++) {
        if (is_shifted_past(a->inputs[i], mask))
            return become(graph, node, IR_AND, input_of(a, !i), node->inputs[1]);
    }
    return node;
}

static Node *fold_with_constant(Graph *graph, Node *node, Node *a, int64_t c)
{
    Kind kind = node->kind;
    bool associates = node_has(node, IR_COMMUTES) && node->op != IR_MUL_HIGH;
    if (associates && a->op == node->op && input_of(a, 1)->op == IR_CONSTANT) {
        int64_t combined = evaluate(node->op, kind, input_of(a, 1)->bits, c);
        return become(graph, node, node->op, input_of(a, 0), graph_constant(graph, kind, combined));
    }
    switch (node->op) {
    case IR_SUB:
        return become(graph, node, IR_ADD, a, graph_constant(graph, kind, -c));
    case IR_ADD:
    case IR_OR:
    case IR_XOR:
        return c == 0 ? a : node;
    case IR_AND:
        return fold_mask(graph, node, a, c);
    case IR_MUL:
    case IR_DIV:
        if (!is_power_of_two(c) || (node->op == IR_DIV && a->facts.min < 0 && c != 1))
            return node;
        return become(graph, node, node->op == IR_MUL ? IR_SHL : IR_SHR, a,
                      graph_constant(graph, KIND_I32, __builtin_ctzll((uint64_t)c)));
    case IR_REM:
        if (!is_power_of_two(c) || a->facts.min < 0)
            return node;
        return become(graph, node, IR_AND, a, graph_constant(graph, kind, c - 1));
    case IR_UNSIGNED_DIV:
    case IR_UNSIGNED_REM:
    case IR_MUL_HIGH:
        return node;
    default:
        return fold_shift(graph, node, a, c);
    }
}

static Node *fold_integer_binary(Graph *graph, Node *node)
{
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (!node_is_known(b))
        return fold_variables(graph, node, a, b);
    int64_t c = b->facts.min;
    if (c == 0 && operation_divides(node->op))
        return node;
    if (node_is_known(a))
        return graph_constant(graph, node->kind, evaluate(node->op, node->kind, a->facts.min, c));
    if (b->op != IR_CONSTANT)
        node->inputs[1] = graph_constant(graph, b->kind, c);
    return fold_with_constant(graph, node, a, c);
}

static int64_t evaluate_unary(Operation op, Kind kind, int64_t a)
{
    uint64_t bits = unsigned_value(kind, a);
    uint32_t width = width_of(kind);
    switch (op) {
    case IR_NEG:
        return -a;
    case IR_BIT_COUNT:
        return __builtin_popcountll(bits);
    case IR_LEADING_ZEROS:
        return bits ? __builtin_clzll(bits) - (64 - width) : width;
    case IR_TRAILING_ZEROS:
        return bits ? (uint32_t)__builtin_ctzll(bits) : width;
    case IR_REVERSE_BYTES:
        return (int64_t)(__builtin_bswap64(bits) >> (64 - width));
    case IR_TO_BYTE:
        return (int8_t)a;
    case IR_TO_CHAR:
        return (uint16_t)a;
    case IR_TO_SHORT:
        return (int16_t)a;
    default:
        UNREACHABLE();
    }
}

static Node *fold_integer_unary(Graph *graph, Node *node)
{
    Node *a = node->inputs[0];
    if (node_is_known(a))
        return graph_constant(graph, node->kind, evaluate_unary(node->op, a->kind, a->facts.min));
    if (node->op == IR_NEG || node->op == IR_REVERSE_BYTES)
        return a->op == node->op ? input_of(a, 0) : node;
    if (node->op < IR_TO_BYTE)
        return node;
    Facts narrow = facts_infer(graph, node);
    return a->facts.min >= narrow.min && a->facts.max <= narrow.max ? a : node;
}

/* ---- Floating point ---- */

/* A float's operations are done in double and rounded again, which for these gives the same. */
static Node *fold_float(Graph *graph, Node *node)
{
    Node *a = node->inputs[0], *b = node->inputs[node->input_count - 1];
    if (b->op != IR_CONSTANT || isnan(constant_as_double(b)))
        return node;
    double y = constant_as_double(b);
    if (a->op != IR_CONSTANT) {
        int exponent;
        bool has_exact_inverse = frexp(y, &exponent) == 0.5 && abs(exponent) < 100;
        if (node->op == IR_DIV && has_exact_inverse)
            return become(graph, node, IR_MUL, a, graph_float(graph, node->kind, 1 / y));
        return node;
    }
    double x = constant_as_double(a);
    switch (node->op) {
    case IR_ADD:
        return graph_float(graph, node->kind, x + y);
    case IR_SUB:
        return graph_float(graph, node->kind, x - y);
    case IR_MUL:
        return graph_float(graph, node->kind, x * y);
    case IR_DIV:
        return graph_float(graph, node->kind, x / y);
    case IR_NEG:
        return graph_float(graph, node->kind, -x);
    case IR_ABS:
        return graph_float(graph, node->kind, fabs(x));
    default:
        return node;
    }
}

static Node *fold_conversion(Graph *graph, Node *node)
{
    Node *a = node->inputs[0];
    Kind kind = node->kind;
    if (node_is_known(a)) {
        int64_t value = a->facts.min;
        if (kind == KIND_F32)
            return graph_float(graph, kind, (float)value);
        return kind == KIND_F64 ? graph_float(graph, kind, (double)value)
                                : graph_constant(graph, kind, value);
    }
    if (a->op == IR_CONSTANT && kind_is_float(kind))
        return graph_float(graph, kind, constant_as_double(a));
    if (a->op == IR_CONSTANT && fabs(constant_as_double(a)) <= INT32_MAX)
        return graph_constant(graph, kind, (int64_t)constant_as_double(a));
    bool undoes_widening = kind == KIND_I32 && a->kind == KIND_I64 && a->op == IR_CONVERT &&
                           input_of(a, 0)->kind == KIND_I32;
    return undoes_widening ? input_of(a, 0) : node;
}

static Node *fold_reinterpretation(Graph *graph, Node *node)
{
    Node *a = node->inputs[0];
    if (a->op == IR_CONSTANT)
        return graph_constant(graph, node->kind, a->bits);
    return a->op == IR_REINTERPRET && input_of(a, 0)->kind == node->kind ? input_of(a, 0) : node;
}

/* ---- Tests ---- */

/* A comparison of a choice between two constants is the choice's own test, or its negation. */
static bool see_through_select(Graph *graph, Test *test, Node **a, Node **b)
{
    Node *select = node_root(*a);
    if (select->op != IR_SELECT || !node_has(*b, IR_FLOATS) || test_is_of_type(*test))
        return false;
    Truth if_true = test_decide(graph, *test, input_of(select, 2), *b);
    Truth if_false = test_decide(graph, *test, input_of(select, 3), *b);
    if (if_true == TRUTH_UNKNOWN || if_false == TRUTH_UNKNOWN || if_true == if_false)
        return false;
    *test = if_true == TRUTH_ALWAYS ? select->test : test_negated(select->test);
    *a = input_of(select, 0);
    *b = input_of(select, 1);
    return true;
}

static Test simpler_type_test(Graph *graph, Test test, const Node *object, const Node *cls)
{
    Test plain = (Test)(test & ~1);
    if (plain == TEST_CASTABLE && object->facts.non_null)
        plain = TEST_INSTANCE;
    if (plain == TEST_INSTANCE && facts_of_class(node_as_class(graph, cls)).exact)
        plain = TEST_EXACT;
    return (Test)(plain | (test & 1));
}

void test_simplify(Graph *graph, Test *test, Node **a, Node **b)
{
    while (see_through_select(graph, test, a, b)) {
    }
    if (test_is_of_type(*test)) {
        *test = simpler_type_test(graph, *test, *a, *b);
    } else if (node_has(*a, IR_FLOATS) && !node_has(*b, IR_FLOATS)) {
        Node *constant = *a;
        *a = *b;
        *b = constant;
        *test = test_swapped(*test);
    }
}

static Node *fold_select(Graph *graph, Node *node)
{
    Node **in = node->inputs;
    test_simplify(graph, &node->test, &in[0], &in[1]);
    Truth truth = test_decide(graph, node->test, in[0], in[1]);
    if (truth != TRUTH_UNKNOWN || in[2] == in[3])
        return truth == TRUTH_ALWAYS ? in[2] : in[3];
    return node;
}

static Node *fold_guard(Graph *graph, Node *node)
{
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (test_is_of_type(node->test))
        node->test = simpler_type_test(graph, node->test, a, b);
    if (test_decide(graph, node->test, a, b) != TRUTH_ALWAYS)
        return node;
    if (node_has(b, IR_FLOATS))
        return a;
    node->op = IR_REFINE;
    node->test = TEST_EQ;
    node->input_count = 1;
    node->state = NULL;
    node->bits = 0;
    return node;
}

/* ---- Objects ---- */

static Node *fold_find_method(Graph *graph, Node *node)
{
    Class *cls = node_as_class(graph, node->inputs[0]);
    Method *selected = cls ? class_select(cls, node_slot(graph, node->inputs[1])->method) : NULL;
    return selected ? compilation_method(graph->compilation, selected) : node;
}

static Node *fold_operation(Graph *graph, Node *node)
{
    Node **in = node->inputs;
    switch (node->op) {
    case IR_CONVERT:
        return fold_conversion(graph, node);
    case IR_REINTERPRET:
        return fold_reinterpretation(graph, node);
    case IR_SELECT:
        return fold_select(graph, node);
    case IR_GUARD:
        return fold_guard(graph, node);
    case IR_BRANCH:
        test_simplify(graph, &node->test, &in[0], &in[1]);
        return node;
    case IR_CLASS_OF:
        return in[0]->facts.exact ? compilation_class(graph->compilation, in[0]->facts.cls) : node;
    case IR_LENGTH:
        return node_root(in[0])->op == IR_NEW_ARRAY ? input_of(node_root(in[0]), 1) : node;
    case IR_FIND_METHOD:
        return fold_find_method(graph, node);
    default:
        if (!node_has(node, IR_PURE) || node->kind >= KIND_REF)
            return node;
        node_put_constant_last(node);
        if (kind_is_float(node->kind))
            return fold_float(graph, node);
        return node->input_count == 1 ? fold_integer_unary(graph, node)
                                      : fold_integer_binary(graph, node);
    }
}

Node *node_fold(Graph *graph, Node *node)
{
    Node *folded = fold_operation(graph, node);
    if (folded != node || !(kind_is_integer(node->kind) || node->kind == KIND_REF))
        return folded;
    node->facts = facts_both(node->kind, node->facts, facts_infer(graph, node));
    if (node_has(node, IR_PURE) && node_is_known(node))
        return graph_constant(graph, node->kind, node->facts.min);
    return node;
}

/* ---- Value numbering ---- */

static int64_t payload_of(const Node *node)
{
    if (node->op == IR_LOAD)
        return (int64_t)node->memory.offset * 256 + node->memory.type * 4 + node->memory.scale;
    return node->op == IR_GUARD ? 0 : node->bits;
}

uint32_t node_hash(const Node *node)
{
    uint64_t hash = (uint64_t)payload_of(node) * 31 + node->op;
    for (uint32_t i = 0; i < node->input_count; i++)
        hash = hash * 1021 + node_root(node->inputs[i])->id;
    return hash_word(hash);
}

bool node_equals(const Node *a, const Node *b)
{
    if (a->op != b->op || a->kind != b->kind || a->input_count != b->input_count ||
        payload_of(a) != payload_of(b) || a->alias != b->alias ||
        (node_has(a, IR_TESTS) && a->test != b->test))
        return false;
    for (uint32_t i = 0; i < a->input_count; i++)
        if (node_root(a->inputs[i]) != node_root(b->inputs[i]))
            return false;
    return true;
}

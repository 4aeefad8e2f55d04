/* facts.c - what is known of values, and what that decides. */
#include "jit/compilation.h"
#include "model/vm.h"

typedef __int128 Wide;

static Facts range(int64_t min, int64_t max)
{
    return (Facts){.min = min, .max = max};
}

Facts facts_of_kind(Kind kind)
{
    if (kind == KIND_I32)
        return range(INT32_MIN, INT32_MAX);
    return kind == KIND_I64 ? range(INT64_MIN, INT64_MAX) : range(0, 0);
}

Facts facts_of_type(JavaType type)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return range(0, 1);
    case TYPE_BYTE:
        return range(INT8_MIN, INT8_MAX);
    case TYPE_CHAR:
        return range(0, UINT16_MAX);
    case TYPE_SHORT:
        return range(INT16_MIN, INT16_MAX);
    default:
        return facts_of_kind(kind_of_type(type));
    }
}

bool facts_equal(Kind kind, Facts a, Facts b)
{
    if (kind == KIND_REF)
        return a.cls == b.cls && a.exact == b.exact && a.non_null == b.non_null &&
               a.is_null == b.is_null;
    return a.min == b.min && a.max == b.max;
}

static Class *common_supertype(Class *a, Class *b)
{
    if (!a || !b)
        return NULL;
    if (class_is_subtype(a, b))
        return b;
    while (a && !class_is_subtype(b, a))
        a = a->super;
    return a;
}

/* What holds of a value that has either. */
static Facts facts_either(Kind kind, Facts a, Facts b)
{
    if (kind != KIND_REF)
        return range(MIN(a.min, b.min), MAX(a.max, b.max));
    if (a.is_null || b.is_null) {
        Facts other = a.is_null ? b : a;
        other.non_null = false;
        return other;
    }
    return (Facts){.cls = common_supertype(a.cls, b.cls),
                   .exact = a.exact && b.exact && a.cls == b.cls,
                   .non_null = a.non_null && b.non_null};
}

/* Facts that contradict each other are of code that never runs, so either side will do. */
Facts facts_both(Kind kind, Facts a, Facts b)
{
    if (kind != KIND_REF) {
        Facts both = range(MAX(a.min, b.min), MIN(a.max, b.max));
        return both.min <= both.max ? both : a;
    }
    bool b_is_sharper = !a.cls || b.exact ||
                        (b.cls && !a.exact && !class_is_subtype(a.cls, b.cls) &&
                         (class_is_subtype(b.cls, a.cls) || class_is_interface(a.cls) ||
                          !class_is_interface(b.cls)));
    Facts both = b_is_sharper ? b : a;
    both.non_null = a.non_null || b.non_null;
    both.is_null = (a.is_null || b.is_null) && !both.non_null;
    return both;
}

Facts facts_of_class(Class *cls)
{
    const Class *element = cls;
    while (element && class_is_array(element))
        element = element->element;
    bool is_final = !element || class_is_primitive(element) || element->access & ACC_FINAL;
    return (Facts){.cls = cls, .exact = cls && is_final};
}

/* ---- Tests ---- */

static Truth truth_of(bool always, bool never)
{
    return always ? TRUTH_ALWAYS : never ? TRUTH_NEVER : TRUTH_UNKNOWN;
}

/* Whether no object can be an instance of both. */
static bool are_disjoint(const Class *a, const Class *b)
{
    if (class_is_subtype(a, b) || class_is_subtype(b, a))
        return false;
    if (class_is_array(a) && class_is_array(b))
        return a->shape == SHAPE_PRIMITIVE_ARRAY || b->shape == SHAPE_PRIMITIVE_ARRAY;
    return !class_is_interface(a) && !class_is_interface(b);
}

static Truth decide_type(Test test, Facts object, const Class *cls)
{
    if (test == TEST_CASTABLE && object.is_null)
        return TRUTH_ALWAYS;
    if (cls && cls == vm->object_class && test != TEST_EXACT)
        return TRUTH_ALWAYS;
    if (!cls || !object.cls)
        return TRUTH_UNKNOWN;
    if (test == TEST_EXACT)
        return truth_of(object.exact && object.cls == cls,
                        object.exact || !class_is_subtype(cls, object.cls));
    bool cannot_be = object.exact || are_disjoint(object.cls, cls);
    return truth_of(class_is_subtype(object.cls, cls),
                    cannot_be && (test == TEST_INSTANCE || object.non_null));
}

static bool is_allocation(const Node *node)
{
    return node->op == IR_NEW || node->op == IR_NEW_ARRAY;
}

static bool is_older_than_allocation(const Node *node)
{
    return node->op == IR_OBJECT || node->op == IR_PARAMETER || is_allocation(node);
}

static Truth decide_same_pointer(Node *a, Node *b)
{
    Node *x = node_root(a), *y = node_root(b);
    if (x == y)
        return TRUTH_ALWAYS;
    if (node_has(x, IR_FLOATS) && node_has(y, IR_FLOATS))
        return TRUTH_NEVER;
    if (a->kind != KIND_REF)
        return TRUTH_UNKNOWN;
    Facts p = a->facts, q = b->facts;
    bool differ = (p.is_null && q.non_null) || (p.non_null && q.is_null) ||
                  (is_allocation(x) && is_older_than_allocation(y)) ||
                  (is_allocation(y) && is_older_than_allocation(x)) ||
                  ((p.non_null || q.non_null) && p.cls && q.cls && are_disjoint(p.cls, q.cls));
    return truth_of(p.is_null && q.is_null, differ);
}

static Truth decide_floats(Test test, const Node *a, const Node *b)
{
    if (a->op != IR_CONSTANT || b->op != IR_CONSTANT)
        return TRUTH_UNKNOWN;
    double x = constant_as_double(a), y = constant_as_double(b);
    bool holds = test == TEST_EQ   ? x == y
                 : test == TEST_LT ? x < y
                 : test == TEST_GT ? x > y
                 : test == TEST_LE ? x <= y
                                   : x >= y;
    return truth_of(holds, true);
}

static Truth decide_below(Facts a, Facts b)
{
    if (b.min < 0)
        return TRUTH_UNKNOWN;
    return truth_of(a.min >= 0 && a.max < b.min, a.max < 0 || a.min >= b.max || b.max == 0);
}

static Truth decide_integers(Test test, Node *a, Node *b)
{
    if (node_root(a) == node_root(b))
        return truth_of(test == TEST_EQ || test == TEST_LE || test == TEST_GE, true);
    Facts x = a->facts, y = b->facts;
    switch (test) {
    case TEST_EQ:
        return truth_of(x.min == y.max && x.max == y.min, x.max < y.min || y.max < x.min);
    case TEST_LT:
        return truth_of(x.max < y.min, x.min >= y.max);
    case TEST_GT:
        return truth_of(y.max < x.min, y.min >= x.max);
    case TEST_BELOW:
        return decide_below(x, y);
    case TEST_ABOVE:
        return decide_below(y, x);
    default:
        return TRUTH_UNKNOWN;
    }
}

Truth test_decide(Graph *graph, Test test, Node *a, Node *b)
{
    bool negated = test & 1;
    test = (Test)(test & ~1);
    Truth truth = test_is_of_type(test)      ? decide_type(test, a->facts, node_as_class(graph, b))
                  : kind_is_integer(a->kind) ? decide_integers(test, a, b)
                  : kind_is_float(a->kind)   ? decide_floats(test, a, b)
                                             : decide_same_pointer(a, b);
    return negated ? truth_of(truth == TRUTH_NEVER, truth == TRUTH_ALWAYS) : truth;
}

static Facts range_after_test(Test test, Facts a, Facts b)
{
    switch (test) {
    case TEST_EQ:
        return b;
    case TEST_NE:
        if (b.min != b.max || a.min == a.max)
            return a;
        return range(a.min + (a.min == b.min), a.max - (a.max == b.max));
    case TEST_LT:
        return range(a.min, b.max - 1);
    case TEST_NOT_LT:
        return range(b.min, a.max);
    case TEST_GT:
        return range(b.min + 1, a.max);
    case TEST_NOT_GT:
        return range(a.min, b.max);
    case TEST_BELOW:
        return b.min >= 0 ? range(0, b.max - 1) : a;
    case TEST_NOT_ABOVE:
        return b.min >= 0 ? range(0, b.max) : a;
    default:
        return a;
    }
}

static Facts reference_after_test(Graph *graph, Test test, const Node *b)
{
    if (!test_is_of_type(test))
        return test == TEST_EQ ? b->facts : (Facts){.non_null = b->facts.is_null};
    if (test & 1)
        return (Facts){.non_null = true};
    Facts facts = facts_of_class(node_as_class(graph, b));
    facts.exact |= test == TEST_EXACT && facts.cls;
    facts.non_null = test != TEST_CASTABLE;
    return facts;
}

Facts facts_after_test(Graph *graph, Test test, Node *a, Node *b)
{
    if (kind_is_integer(a->kind))
        return facts_both(a->kind, a->facts, range_after_test(test, a->facts, b->facts));
    if (a->kind == KIND_REF)
        return facts_both(KIND_REF, a->facts, reference_after_test(graph, test, b));
    return a->facts;
}

/* ---- Operations ---- */

/* The range, unless a value in it would wrap. */
static Facts fitted(Kind kind, Wide min, Wide max)
{
    Facts all = facts_of_kind(kind);
    return min < all.min || max > all.max ? all : range((int64_t)min, (int64_t)max);
}

static Facts range_of_product(Kind kind, Facts a, Wide b_min, Wide b_max)
{
    Wide p = a.min * b_min, q = a.min * b_max, r = a.max * b_min, s = a.max * b_max;
    return fitted(kind, MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s)));
}

static Facts range_of_shift(const Node *node, Facts a, Facts count)
{
    Facts all = facts_of_kind(node->kind);
    if (count.min != count.max) {
        bool shrinks = node->op == IR_SHR || (node->op == IR_USHR && a.min >= 0);
        return shrinks ? range(MIN(a.min, 0), MAX(a.max, 0)) : all;
    }
    int by = (int)(count.min & (node->kind == KIND_I64 ? 63 : 31));
    if (node->op == IR_SHL)
        return range_of_product(node->kind, a, (Wide)1 << by, (Wide)1 << by);
    if (node->op == IR_SHR || a.min >= 0 || by == 0)
        return range(a.min >> by, a.max >> by);
    return range(0, all.max >> (by - 1));
}

static Facts range_of_remainder(Kind kind, Facts a, Facts b)
{
    Wide limit = MAX(MAX(-(Wide)b.min, (Wide)b.max), 1) - 1;
    return fitted(kind, MAX(MIN(a.min, 0), -limit), MIN(MAX(a.max, 0), limit));
}

static Facts range_of_binary(const Node *node, Facts a, Facts b)
{
    Kind kind = node->kind;
    switch (node->op) {
    case IR_ADD:
        return fitted(kind, (Wide)a.min + b.min, (Wide)a.max + b.max);
    case IR_SUB:
        return fitted(kind, (Wide)a.min - b.max, (Wide)a.max - b.min);
    case IR_MUL:
        return range_of_product(kind, a, b.min, b.max);
    case IR_DIV:
        if (b.min > 0)
            return range(MIN(a.min / b.min, 0), MAX(a.max / b.min, 0));
        break;
    case IR_REM:
        return range_of_remainder(kind, a, b);
    case IR_AND:
        if (a.min >= 0 || b.min >= 0)
            return range(0, MIN(a.min >= 0 ? a.max : b.max, b.min >= 0 ? b.max : a.max));
        break;
    case IR_OR:
    case IR_XOR:
        if (a.min >= 0 && b.min >= 0)
            return range(0,
                         (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(a.max | b.max | 1))));
        break;
    case IR_SHL:
    case IR_SHR:
    case IR_USHR:
        return range_of_shift(node, a, b);
    default:
        break;
    }
    return facts_of_kind(kind);
}

static Facts range_of_unary(const Node *node, const Node *input)
{
    switch (node->op) {
    case IR_NEG:
        return fitted(node->kind, -(Wide)input->facts.max, -(Wide)input->facts.min);
    case IR_BIT_COUNT:
    case IR_LEADING_ZEROS:
    case IR_TRAILING_ZEROS:
        return range(0, input->kind == KIND_I64 ? 64 : 32);
    case IR_CONVERT:
        if (kind_is_integer(input->kind))
            return fitted(node->kind, input->facts.min, input->facts.max);
        break;
    case IR_TO_BYTE:
        return facts_of_type(TYPE_BYTE);
    case IR_TO_CHAR:
        return facts_of_type(TYPE_CHAR);
    case IR_TO_SHORT:
        return facts_of_type(TYPE_SHORT);
    case IR_LENGTH:
        return range(0, INT32_MAX);
    default:
        break;
    }
    return facts_of_kind(node->kind);
}

/* An arm that is also an operand of the test knows the outcome, as in min and max. */
static Facts facts_of_arm(Graph *graph, Node *select, Test test, Node *arm)
{
    Node *a = select->inputs[0], *b = select->inputs[1];
    if (arm == a)
        return facts_after_test(graph, test, a, b);
    if (arm == b && !test_is_of_type(test))
        return facts_after_test(graph, test_swapped(test), b, a);
    return arm->facts;
}

Facts facts_infer(Graph *graph, Node *node)
{
    Node **in = node->inputs;
    switch (node->op) {
    case IR_REFINE:
        return in[0]->facts;
    case IR_GUARD:
        return facts_after_test(graph, node->test, in[0], in[1]);
    case IR_SELECT:
        return facts_either(node->kind, facts_of_arm(graph, node, node->test, in[2]),
                            facts_of_arm(graph, node, test_negated(node->test), in[3]));
    case IR_PHI: {
        Facts facts = in[0]->facts;
        for (uint32_t i = 1; i < node->input_count; i++)
            facts = facts_either(node->kind, facts, in[i]->facts);
        return facts;
    }
    case IR_NEW:
    case IR_NEW_ARRAY:
        return (Facts){.cls = node_as_class(graph, in[0]), .exact = true, .non_null = true};
    default:
        if (!kind_is_integer(node->kind) || !node_has(node, IR_PURE))
            return facts_of_kind(node->kind);
        return node->input_count == 1 ? range_of_unary(node, in[0])
                                      : range_of_binary(node, in[0]->facts, in[1]->facts);
    }
}

/* conditions.c - comparisons, and the guards, branches and choices that they are fused with. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

static void emit_compare(Emitter *e, const Op *op)
{
    Arg a = emit_arg(e, op->a), b = emit_arg(e, op->b);
    if (a.type == ARG_REGISTER && b.type == ARG_IMMEDIATE && b.number == 0)
        asm_binary(e->as, X64_TEST, op->test_width, a, a);
    else
        asm_binary(e->as, X64_CMP, op->test_width, a, b);
}

static void emit_test_bits(Emitter *e, const Op *op)
{
    asm_binary(e->as, X64_TEST, op->test_width, emit_arg(e, op->a), emit_arg(e, op->b));
}

static ConditionCode integer_condition(Test test)
{
    static const ConditionCode of_pair[] = {
        [TEST_EQ / 2] = CC_EQUAL,       [TEST_LT / 2] = CC_LESS,     [TEST_GT / 2] = CC_GREATER,
        [TEST_LE / 2] = CC_NOT_GREATER, [TEST_GE / 2] = CC_NOT_LESS, [TEST_BELOW / 2] = CC_BELOW,
        [TEST_ABOVE / 2] = CC_ABOVE,
    };
    return test % 2 ? cc_negated(of_pair[test / 2]) : of_pair[test / 2];
}

static void select_two_terms(Selector *s, Op *op, Node *a, Node *b)
{
    Term immediate = term_of_constant(s->graph, b);
    op->a = immediate.type ? select_any(s, a) : select_register(s, a);
    op->b = select_source(s, b);
}

static bool is_byte_equality(const Selector *s, Test test, const Node *a, const Node *b)
{
    return test <= TEST_NE && select_is_held(s, a, IR_LOAD) && type_size(a->memory.type) == 1 &&
           b->op == IR_CONSTANT && (uint64_t)b->bits <= INT8_MAX;
}

static void select_integer_test(Selector *s, Op *op, Test test, Node *a, Node *b)
{
    if (!node_has(b, IR_FLOATS) && (node_has(a, IR_FLOATS) || select_is_held_load(s, a))) {
        Node *first = b;
        b = a;
        a = first;
        test = test_swapped(test);
    }
    op->test = emit_compare;
    op->condition = integer_condition(test);
    if (test <= TEST_NE && node_is_constant(b, 0) && select_is_held(s, a, IR_AND)) {
        select_absorb(s, a);
        op->test = emit_test_bits;
        select_two_terms(s, op, a->inputs[0], a->inputs[1]);
    } else if (is_byte_equality(s, test, a, b)) {
        select_absorb(s, a);
        op->test_width = W8;
        op->a = select_address(s, a);
        op->b = term_immediate((int32_t)b->bits);
    } else {
        select_two_terms(s, op, a, b);
    }
}

static void emit_float_compare(Emitter *e, const Op *op)
{
    Register a = emit_arg(e, op->a).base;
    asm_vector(e->as, X64_FCOMPARE, op->test_width, a, a, emit_arg(e, op->b));
}

static void emit_not_equal(Emitter *e, UNUSED const Op *op)
{
    asm_binary(e->as, X64_TEST, W64, arg_register(RSP), arg_register(RSP));
}

/* A NaN sets the zero flag too, which a detour clears. */
static void emit_float_equality(Emitter *e, const Op *op)
{
    Label done = asm_new_label(e->as);
    emit_float_compare(e, op);
    asm_jump(e->as, CC_PARITY, emit_detour(e, op, emit_not_equal, done));
    asm_bind(e->as, done);
}

/* A NaN compares as below, so every order is tested as "above". */
static void select_float_test(Selector *s, Op *op, Test test, Node **inputs)
{
    Test positive = (Test)(test & ~1);
    bool swap = positive == TEST_LT || positive == TEST_LE;
    ConditionCode condition = positive == TEST_EQ                          ? CC_EQUAL
                              : positive == TEST_LT || positive == TEST_GT ? CC_ABOVE
                                                                           : CC_NOT_BELOW;
    op->test = positive == TEST_EQ ? emit_float_equality : emit_float_compare;
    op->condition = test == positive ? condition : cc_negated(condition);
    op->a = select_register(s, inputs[swap]);
    op->b = select_any(s, inputs[!swap]);
}

static Op select_test(Selector *s, Node *node)
{
    Op op = {.node = node, .test_width = kind_width(node->inputs[0]->kind)};
    if (test_is_of_type(node->test))
        select_type_test(s, node, &op);
    else if (kind_is_float(node->inputs[0]->kind))
        select_float_test(s, &op, node->test, node->inputs);
    else
        select_integer_test(s, &op, node->test, node->inputs[0], node->inputs[1]);
    return op;
}

static void emit_guard(Emitter *e, const Op *op)
{
    op->test(e, op);
    asm_jump(e->as, cc_negated(op->condition), emit_detour(e, op, emit_deoptimization, 0));
}

void select_guard(Selector *s, Node *node)
{
    Op op = select_test(s, node);
    op.emit = emit_guard;
    select_append_guard(s, &op);
}

void select_branch(Selector *s, Node *node)
{
    Op op = select_test(s, node);
    op.emit = op.test;
    select_append_effect(s, &op, KIND_VOID);
}

static void emit_truth(Emitter *e, const Op *op)
{
    op->test(e, op);
    emit_condition_as_integer(e, op->condition, emit_result(e, op));
}

static void emit_choice(Emitter *e, const Op *op)
{
    op->test(e, op);
    Arg result = arg_register(emit_result(e, op));
    bool swap = arg_is(emit_arg(e, op->d), result.base);
    Arg otherwise = emit_arg(e, swap ? op->d : op->c), chosen = emit_arg(e, swap ? op->c : op->d);
    ConditionCode condition = swap ? cc_negated(op->condition) : op->condition;
    emit_copy(e, op->width, result, otherwise);
    if (!register_is_xmm(result.base)) {
        asm_move_if(e->as, condition, op->width, result.base, chosen);
        return;
    }
    Label done = asm_new_label(e->as);
    asm_jump(e->as, cc_negated(condition), done);
    emit_copy(e, op->width, result, chosen);
    asm_bind(e->as, done);
}

Value select_choice(Selector *s, Node *node)
{
    Node *if_true = node->inputs[2], *if_false = node->inputs[3];
    /* An access through the result would not be seen to need the null check that is held back. */
    if (node->kind == KIND_REF)
        select_flush_null_check(s);
    Op op = select_test(s, node);
    if (kind_is_integer(node->kind) && if_true->op == IR_CONSTANT && (uint64_t)if_true->bits <= 1 &&
        node_is_constant(if_false, !if_true->bits)) {
        op.emit = emit_truth;
        op.condition = if_true->bits ? op.condition : cc_negated(op.condition);
    } else {
        op.emit = emit_choice;
        op.width = kind_width(node->kind);
        op.c = select_register(s, if_false);
        op.d = select_register(s, if_true);
    }
    return select_append(s, &op, node->kind);
}

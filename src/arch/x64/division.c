/* division.c - integer quotients and remainders. A constant divisor becomes a multiplication, as in
 * Granlund and Montgomery, "Division by invariant integers using multiplication". */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

#define RAX_AND_RDX (register_bit(RAX) | register_bit(RDX))

static void emit_multiply_high(Emitter *e, const Op *op)
{
    asm_unary(e->as, X64_IMUL_WIDE, W64, emit_arg(e, op->a));
    emit_copy(e, W64, arg_register(emit_result(e, op)), arg_register(RDX));
}

Value select_multiply_high(Selector *s, Value a, Term b)
{
    Op op = {
        .emit = emit_multiply_high,
        .a = b,
        .fixed = &(FixedInput){a, RAX},
        .fixed_count = 1,
        .lir.clobbers = RAX_AND_RDX,
    };
    lir_info(s->lir, select_append(s, &op, KIND_I64))->hint = RDX;
    return op.result;
}

/* MIN / -1 would trap, and is MIN in Java (JVMS 6.5 idiv). */
static void emit_division_by_minus_one(Emitter *e, const Op *op)
{
    asm_unary(e->as, X64_NEG, op->width, arg_register(RAX));
    asm_load_immediate(e->as, RDX, 0, 0);
}

static bool may_overflow(const Node *node)
{
    Facts dividend = node->inputs[0]->facts, divisor = node->inputs[1]->facts;
    return divisor.min <= -1 && divisor.max >= -1 && dividend.min == facts_of_kind(node->kind).min;
}

static bool is_unsigned(const Node *node)
{
    return node->op == IR_UNSIGNED_DIV || node->op == IR_UNSIGNED_REM;
}

static Register result_register(const Node *node)
{
    return node->op == IR_DIV || node->op == IR_UNSIGNED_DIV ? RAX : RDX;
}

static void emit_division(Emitter *e, const Op *op)
{
    Arg divisor = emit_arg(e, op->a);
    Label done = asm_new_label(e->as);
    if (is_unsigned(op->node)) {
        asm_load_immediate(e->as, RDX, 0, 0);
        asm_unary(e->as, X64_DIV, op->width, divisor);
    } else {
        if (may_overflow(op->node)) {
            asm_binary(e->as, X64_CMP, op->width, divisor, arg_immediate(-1));
            asm_jump(e->as, CC_EQUAL, emit_detour(e, op, emit_division_by_minus_one, done));
        }
        asm_plain(e->as, op->width == W64 ? X64_CQO : X64_CDQ);
        asm_unary(e->as, X64_IDIV, op->width, divisor);
    }
    asm_bind(e->as, done);
    emit_copy(e, op->width, arg_register(emit_result(e, op)),
              arg_register(result_register(op->node)));
}

/* The remainder that soon follows a quotient, or the reverse; NULL if none does. */
static const Node *other_half(const Node *node)
{
    enum { FARTHEST = 16 };
    const Node *other = node->next;
    for (int i = 0; other && i < FARTHEST; i++, other = other->next) {
        if (operation_divides(other->op) && other->op != node->op &&
            is_unsigned(other) == is_unsigned(node) && other->inputs[0] == node->inputs[0] &&
            other->inputs[1] == node->inputs[1])
            return other;
    }
    return NULL;
}

/* One instruction gives both halves. The second is claimed before anything can take its register.
 */
static Value select_general_division(Selector *s, Node *node)
{
    if (s->lir->value_of.items[node->id])
        return s->lir->value_of.items[node->id];
    Op op = {.emit = emit_division, .node = node, .width = kind_width(node->kind)};
    op.fixed = &(FixedInput){select_value(s, node->inputs[0]), RAX};
    op.fixed_count = 1;
    op.a = select_register(s, node->inputs[1]);
    op.lir.clobbers = RAX_AND_RDX;
    op.has_result_hint = true;
    op.result_hint = result_register(node);
    select_append(s, &op, node->kind);
    const Node *other = other_half(node);
    if (other) {
        Value half = select_arrival(s, result_register(other), node->kind);
        s->lir->value_of.items[other->id] = half;
    }
    return op.result;
}

typedef struct {
    Kind kind;
    Value value;
    bool may_be_negative;
} Dividend;

static Value sign_of(Selector *s, Dividend n)
{
    return select_shift_by(s, X64_SAR, n.kind, term_register(n.value),
                           width_bits(kind_width(n.kind)) - 1);
}

/* A shift rounds down, so a negative dividend is first raised by one less than the divisor. */
static Value divide_by_shifting(Selector *s, Dividend n, uint32_t log2)
{
    Value raised = n.value;
    if (n.may_be_negative) {
        Value sign = log2 == 1 ? n.value : sign_of(s, n);
        Value bias = select_shift_by(s, X64_SHR, n.kind, term_register(sign),
                                     width_bits(kind_width(n.kind)) - log2);
        raised = select_binary(s, X64_ADD, n.kind, term_any(bias), term_any(n.value));
    }
    return select_shift_by(s, X64_SAR, n.kind, term_register(raised), log2);
}

static Value divide_by_multiplying(Selector *s, Dividend n, uint64_t divisor)
{
    uint32_t log2 = 64 - (uint32_t)__builtin_clzll(divisor); /* rounded up */
    uint32_t shift = width_bits(kind_width(n.kind)) - 1 + log2;
    int64_t magic = (int64_t)(((unsigned __int128)1 << shift) / divisor + 1);
    Value product;
    if (n.kind == KIND_I32) {
        Value wide = n.may_be_negative
                         ? select_modrm(s, X64_MOVSX32, KIND_I64, term_register(n.value))
                         : n.value;
        product = select_binary(s, X64_IMUL, KIND_I64, term_register(wide),
                                select_number(s, KIND_I64, magic));
    } else {
        /* The multiplier has 64 bits, and reads as 2^64 less when taken as signed. */
        Value constant = select_value(s, graph_constant(s->graph, KIND_I64, magic));
        Value high = select_multiply_high(s, constant, term_register(n.value));
        product = select_binary(s, X64_ADD, KIND_I64, term_any(high), term_any(n.value));
        shift -= 64;
    }
    Value floor = select_shift_by(s, X64_SAR, KIND_I64, term_any(product), shift);
    if (!n.may_be_negative)
        return floor;
    return select_binary(s, X64_SUB, n.kind, term_any(floor), term_any(sign_of(s, n)));
}

Value select_division(Selector *s, Node *node)
{
    const Node *divisor = node->inputs[1];
    uint64_t magnitude = divisor->bits < 0 ? -(uint64_t)divisor->bits : (uint64_t)divisor->bits;
    if (divisor->op != IR_CONSTANT || magnitude < 2 || is_unsigned(node))
        return select_general_division(s, node);

    Kind kind = node->kind;
    Dividend n = {kind, select_value(s, node->inputs[0]), node->inputs[0]->facts.min < 0};
    bool is_power_of_two = !(magnitude & (magnitude - 1));
    if (node->op == IR_REM && is_power_of_two && !n.may_be_negative)
        return select_binary(s, X64_AND, kind, term_register(n.value),
                             select_number(s, kind, (int64_t)(magnitude - 1)));
    if (s->quotient.dividend != node->inputs[0] || s->quotient.divisor != magnitude ||
        s->quotient.stretch != s->stretch) {
        s->quotient.value = is_power_of_two ? divide_by_shifting(s, n, __builtin_ctzll(magnitude))
                                            : divide_by_multiplying(s, n, magnitude);
        s->quotient.dividend = node->inputs[0];
        s->quotient.divisor = magnitude;
        s->quotient.stretch = s->stretch;
    }
    Value quotient = s->quotient.value;
    if (node->op == IR_DIV)
        return divisor->bits < 0 ? select_unary(s, X64_NEG, kind, term_any(quotient)) : quotient;
    Value multiple = select_multiply_by(s, kind, quotient, (int64_t)magnitude);
    return select_binary(s, X64_SUB, kind, term_any(n.value), term_any(multiple));
}

/* floats.c - floating-point arithmetic, and conversions of all kinds. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

/* roundsd's modes, with the inexact exception suppressed. */
enum { ROUND_TO_EVEN = 8, ROUND_DOWN, ROUND_UP };

static void emit_float_binary(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    Arg a = emit_arg(e, op->a), b = emit_arg(e, op->b);
    if (!e->as->cpu.avx && arg_is(b, result)) { /* only if it commutes, or both are the same */
        b = a;
        a = arg_register(result);
    } else if (!e->as->cpu.avx) {
        emit_copy(e, op->width, arg_register(result), a);
        a = arg_register(result);
    }
    asm_vector(e->as, op->mnemonic, op->width, result, a.base, b);
}

static Value append_binary(Selector *s, Mnemonic mnemonic, Kind kind, Term a, Term b)
{
    b.late = !s->cpu.avx && !(x64_encodings[mnemonic].flags & ENCODING_COMMUTES);
    Op op = {.emit = emit_float_binary, .mnemonic = mnemonic, .width = kind_width(kind)};
    op.a = a;
    op.b = b;
    return select_append(s, &op, kind);
}

static Value select_float_binary(Selector *s, Node *node, Mnemonic mnemonic)
{
    bool swap = node_has(node, IR_COMMUTES) && select_is_held_load(s, node->inputs[0]);
    Term a = select_register(s, node->inputs[swap]);
    return append_binary(s, mnemonic, node->kind, a, select_any(s, node->inputs[!swap]));
}

/* The mask is in a register, since these instructions would read 16 bytes of memory. */
static Value select_sign_change(Selector *s, Node *node)
{
    int64_t sign = node->kind == KIND_F32 ? INT32_MIN : INT64_MIN;
    Node *mask = graph_constant(s->graph, node->kind, node->op == IR_NEG ? sign : ~sign);
    Term a = select_register(s, node->inputs[0]);
    return append_binary(s, node->op == IR_NEG ? X64_FXOR : X64_FAND, node->kind, a,
                         select_register(s, mask));
}

/* These keep the rest of their target, so the source is made the target's past too. */
static void emit_float_unary(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    Arg source = emit_arg(e, op->a);
    if (!e->as->cpu.avx) {
        emit_copy(e, op->width, arg_register(result), source);
        source = arg_register(result);
    }
    asm_vector(e->as, op->mnemonic, op->width, result, source.base, source);
    if (op->b.type)
        asm_data(e->as, (uint64_t)op->b.number, W8);
}

static Value select_float_unary(Selector *s, Node *node, Mnemonic mnemonic, Term immediate)
{
    Op op = {.emit = emit_float_unary, .mnemonic = mnemonic, .b = immediate};
    op.width = kind_width(node->inputs[0]->kind);
    op.a = select_register(s, node->inputs[0]);
    return select_append(s, &op, node->kind);
}

static Value select_rounding(Selector *s, Node *node, int32_t mode)
{
    return select_float_unary(s, node, node->kind == KIND_F32 ? X64_ROUNDSS : X64_ROUNDSD,
                              term_immediate(mode));
}

/* The result holds `a`. Equal values differ at most in their signs. */
static void emit_tie_or_nan(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    Arg b = emit_arg(e, op->b);
    Label unordered = asm_new_label(e->as);
    asm_jump(e->as, CC_PARITY, unordered);
    asm_vector(e->as, op->mnemonic == X64_FMAX ? X64_FAND : X64_FOR, W32, result, result, b);
    asm_jump(e->as, CC_ALWAYS, e->detour.resume);
    asm_bind(e->as, unordered);
    asm_vector(e->as, X64_FCOMPARE, op->width, result, result, arg_register(result));
    asm_jump(e->as, CC_PARITY, e->detour.resume);
    emit_copy(e, op->width, arg_register(result), b);
}

static void emit_extreme(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    Label done = asm_new_label(e->as);
    emit_copy(e, op->width, arg_register(result), emit_arg(e, op->a));
    asm_vector(e->as, X64_FCOMPARE, op->width, result, result, emit_arg(e, op->b));
    asm_jump(e->as, CC_EQUAL, emit_detour(e, op, emit_tie_or_nan, done));
    asm_vector(e->as, op->mnemonic, op->width, result, result, emit_arg(e, op->b));
    asm_bind(e->as, done);
}

static Value select_extreme_float(Selector *s, Node *node, Mnemonic mnemonic)
{
    Op op = {.emit = emit_extreme, .mnemonic = mnemonic, .width = kind_width(node->kind)};
    op.a = select_any(s, node->inputs[0]);
    op.b = term_late(select_register(s, node->inputs[1]));
    return select_append(s, &op, node->kind);
}

static void emit_fma(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    emit_copy(e, op->width, arg_register(result), emit_arg(e, op->a));
    asm_vector(e->as, X64_FMA231, op->width, result, emit_arg(e, op->b).base, emit_arg(e, op->c));
}

static Value select_fma(Selector *s, Node *node)
{
    Op op = {.emit = emit_fma, .width = kind_width(node->kind)};
    op.a = select_any(s, node->inputs[2]);
    op.b = term_late(select_register(s, node->inputs[0]));
    op.c = term_late(select_any(s, node->inputs[1]));
    return select_append(s, &op, node->kind);
}

Value select_float(Selector *s, Node *node)
{
    switch (node->op) {
    case IR_ADD:
        return select_float_binary(s, node, X64_FADD);
    case IR_SUB:
        return select_float_binary(s, node, X64_FSUB);
    case IR_MUL:
        return select_float_binary(s, node, X64_FMUL);
    case IR_DIV:
        return select_float_binary(s, node, X64_FDIV);
    case IR_NEG:
    case IR_ABS:
        return select_sign_change(s, node);
    case IR_SQRT:
        return select_float_unary(s, node, X64_FSQRT, (Term){0});
    case IR_FLOOR:
        return select_rounding(s, node, ROUND_DOWN);
    case IR_CEIL:
        return select_rounding(s, node, ROUND_UP);
    case IR_RINT:
        return select_rounding(s, node, ROUND_TO_EVEN);
    case IR_MIN:
        return select_extreme_float(s, node, X64_FMIN);
    case IR_MAX:
        return select_extreme_float(s, node, X64_FMAX);
    case IR_FMA:
        return select_fma(s, node);
    default:
        fatal("no floating-point instruction for %s", operation_name(node->op));
    }
}

static void emit_to_float(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    asm_vector(e->as, X64_FXOR, W32, result, result, arg_register(result));
    asm_vector(e->as, op->mnemonic, op->width, result, result, emit_arg(e, op->a));
}

/* The processor gives MIN for all that is out of range; Java saturates, and gives 0 for NaN. */
static void emit_saturation(Emitter *e, const Op *op)
{
    Arg result = arg_register(emit_result(e, op)), source = emit_arg(e, op->a);
    Width from = op->test_width;
    asm_load_immediate(e->as, result.base, 0, 0);
    asm_vector(e->as, X64_FCOMPARE, from, source.base, source.base, source);
    asm_jump(e->as, CC_PARITY, e->detour.resume);
    emit_copy(e, from, result, source);
    asm_shift(e->as, X64_SHR, from, result, arg_immediate((int32_t)width_bits(from) - 1));
    asm_binary(e->as, X64_ADD, op->width, result,
               op->width == W32 ? arg_immediate(INT32_MAX) : emit_pooled(e, INT64_MAX));
}

static void emit_to_integer(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    Label done = asm_new_label(e->as);
    asm_vector(e->as, op->mnemonic, op->width, result, result, emit_arg(e, op->a));
    asm_binary(e->as, X64_CMP, op->width, arg_register(result), arg_immediate(1));
    asm_jump(e->as, CC_OVERFLOW, emit_detour(e, op, emit_saturation, done));
    asm_bind(e->as, done);
}

/* Unlike emit_copy, it clears the upper half even in place. */
static void emit_narrowing(Emitter *e, const Op *op)
{
    asm_binary(e->as, X64_MOV, W32, arg_register(emit_result(e, op)), emit_arg(e, op->a));
}

Value select_narrowing(Selector *s, Kind kind, Term source)
{
    return select_append(s, &(Op){.emit = emit_narrowing, .a = source}, kind);
}

static void emit_same_bits(Emitter *e, const Op *op)
{
    emit_copy(e, op->width, arg_register(emit_result(e, op)), emit_arg(e, op->a));
}

static Value select_integer_conversion(Selector *s, Node *node)
{
    Node *input = node->inputs[0];
    bool same_bits = node->op == IR_REINTERPRET ||
                     (input->facts.min >= 0 && input->facts.max <= (int64_t)UINT32_MAX);
    if (same_bits && !node_has(input, IR_FLOATS))
        return select_value(s, input);
    if (node->kind == KIND_I64)
        return select_modrm(s, X64_MOVSX32, KIND_I64, select_any(s, input));
    return select_narrowing(s, node->kind, select_any(s, input));
}

Value select_conversion(Selector *s, Node *node)
{
    Node *input = node->inputs[0];
    Kind from = input->kind, to = node->kind;
    if (!kind_is_float(from) && !kind_is_float(to))
        return select_integer_conversion(s, node);
    if (kind_is_float(from) && kind_is_float(to))
        return select_float_unary(s, node, X64_FRESIZE, (Term){0});

    Op op = {.emit = emit_same_bits, .width = kind_width(from)};
    if (node->op == IR_REINTERPRET) {
        op.a = select_any(s, input);
    } else if (kind_is_float(to)) {
        op.emit = emit_to_float;
        op.mnemonic = to == KIND_F32 ? X64_CVTSI2SS : X64_CVTSI2SD;
        op.a = select_any(s, input);
    } else {
        op.emit = emit_to_integer;
        op.mnemonic = from == KIND_F32 ? X64_CVTTSS2SI : X64_CVTTSD2SI;
        op.width = kind_width(to);
        op.test_width = kind_width(from);
        op.a = select_register(s, input);
    }
    return select_append(s, &op, to);
}

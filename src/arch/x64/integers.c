/* integers.c - integer arithmetic, division apart. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

static void emit_binary(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    Arg a = emit_arg(e, op->a), b = emit_arg(e, op->b);
    if (arg_mentions(b, result) && !arg_is(a, result)) { /* only if it commutes */
        Arg first = b;
        b = a;
        a = first;
    }
    if (op->mnemonic == X64_ADD && a.type == ARG_REGISTER && a.base != result &&
        (b.type == ARG_REGISTER || b.type == ARG_IMMEDIATE)) {
        asm_modrm(e->as, X64_LEA, op->width, result, arg_indexed(a.base, b.base, 0, b.number));
        return;
    }
    if (op->mnemonic == X64_IMUL && b.type == ARG_IMMEDIATE) {
        asm_multiply_immediate(e->as, op->width, result, a, b.number);
        return;
    }
    emit_copy(e, op->width, arg_register(result), a);
    if (op->mnemonic == X64_IMUL)
        asm_modrm(e->as, X64_IMUL, op->width, result, b);
    else
        asm_binary(e->as, op->mnemonic, op->width, arg_register(result), b);
}

/* At most one of the terms is a TERM_MEMORY. */
Value select_binary(Selector *s, Mnemonic mnemonic, Kind kind, Term a, Term b)
{
    b.late = !(x64_encodings[mnemonic].flags & ENCODING_COMMUTES);
    Op op = {.emit = emit_binary, .mnemonic = mnemonic, .width = kind_width(kind), .a = a, .b = b};
    return select_append(s, &op, kind);
}

static void emit_in_place(Emitter *e, const Op *op)
{
    Arg result = arg_register(emit_result(e, op));
    emit_copy(e, op->width, result, emit_arg(e, op->a));
    if (op->b.type)
        asm_shift(e->as, op->mnemonic, op->width, result, emit_arg(e, op->b));
    else
        asm_unary(e->as, op->mnemonic, op->width, result);
}

Value select_unary(Selector *s, Mnemonic mnemonic, Kind kind, Term a)
{
    Op op = {.emit = emit_in_place, .mnemonic = mnemonic, .width = kind_width(kind), .a = a};
    return select_append(s, &op, kind);
}

Value select_shift_by(Selector *s, Mnemonic mnemonic, Kind kind, Term a, uint32_t count)
{
    Op op = {.emit = emit_in_place, .mnemonic = mnemonic, .width = kind_width(kind), .a = a};
    op.b = term_immediate((int32_t)(count & (width_bits(op.width) - 1)));
    return select_append(s, &op, kind);
}

static void emit_modrm(Emitter *e, const Op *op)
{
    asm_modrm(e->as, op->mnemonic, op->width, emit_result(e, op), emit_arg(e, op->a));
}

Value select_modrm(Selector *s, Mnemonic mnemonic, Kind kind, Term a)
{
    Op op = {.emit = emit_modrm, .mnemonic = mnemonic, .width = kind_width(kind), .a = a};
    return select_append(s, &op, kind);
}

static void emit_three_operands(Emitter *e, const Op *op)
{
    asm_vector(e->as, op->mnemonic, op->width, emit_result(e, op), emit_arg(e, op->b).base,
               emit_arg(e, op->a));
}

static void emit_shift_by_cl(Emitter *e, const Op *op)
{
    asm_shift(e->as, op->mnemonic, op->width, arg_register(RAX), arg_register(RCX));
    emit_copy(e, op->width, arg_register(emit_result(e, op)), arg_register(RAX));
}

static Value select_shift(Selector *s, Node *node, Mnemonic mnemonic, Mnemonic with_bmi)
{
    Node *count = node->inputs[1];
    if (count->op == IR_CONSTANT)
        return select_shift_by(s, mnemonic, node->kind, select_any(s, node->inputs[0]),
                               (uint32_t)count->bits);
    Op op = {.mnemonic = mnemonic, .width = kind_width(node->kind)};
    if (s->cpu.bmi && with_bmi != mnemonic) {
        op.emit = emit_three_operands;
        op.mnemonic = with_bmi;
        op.b = select_register(s, count);
        op.a = select_any(s, node->inputs[0]);
        return select_append(s, &op, node->kind);
    }
    FixedInput inputs[2] = {{select_value(s, node->inputs[0]), RAX}};
    inputs[1] = (FixedInput){select_value(s, count), RCX};
    op.emit = emit_shift_by_cl;
    op.fixed = inputs;
    op.fixed_count = 2;
    op.lir.clobbers = register_bit(RAX) | register_bit(RCX);
    return select_append(s, &op, node->kind);
}

/* The operands of base + (index << scale) + offset. */
typedef struct {
    Node *base, *index;
    uint8_t scale;
    int32_t offset;
} Sum;

static bool is_small_constant(const Node *node)
{
    return node->op == IR_CONSTANT && fits_int32(node->bits);
}

static bool absorb_offset(Selector *s, Node **part, Sum *sum)
{
    if (!*part || !select_is_held(s, *part, IR_ADD) || !is_small_constant((*part)->inputs[1]) ||
        sum->offset)
        return false;
    select_absorb(s, *part);
    sum->offset = (int32_t)(*part)->inputs[1]->bits;
    *part = (*part)->inputs[0];
    return true;
}

static bool is_scaling(const Selector *s, const Node *node)
{
    return node && select_is_held(s, node, IR_SHL) && (uint64_t)node->inputs[1]->bits <= 3;
}

/* Returns whether the sum has absorbed anything, and so is better as a lea. */
static bool match_sum(Selector *s, Node *node, Sum *sum)
{
    *sum = (Sum){node->inputs[0], node->inputs[1], 0, 0};
    bool absorbed = false;
    if (is_small_constant(sum->index)) {
        Node *rest = sum->base;
        *sum = (Sum){rest, NULL, 0, (int32_t)sum->index->bits};
        if (select_is_held(s, rest, IR_ADD) && rest->inputs[1]->op != IR_CONSTANT) {
            select_absorb(s, rest);
            *sum = (Sum){rest->inputs[0], rest->inputs[1], 0, sum->offset};
            absorbed = true;
        }
    } else {
        absorbed = absorb_offset(s, &sum->base, sum) || absorb_offset(s, &sum->index, sum);
    }
    if (is_scaling(s, sum->base) && !is_scaling(s, sum->index))
        *sum = (Sum){sum->index, sum->base, 0, sum->offset};
    if (!is_scaling(s, sum->index))
        return absorbed;
    select_absorb(s, sum->index);
    sum->scale = (uint8_t)sum->index->inputs[1]->bits;
    sum->index = sum->index->inputs[0];
    return true;
}

static Value select_plain_binary(Selector *s, Node *node, Mnemonic mnemonic)
{
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (node_has(node, IR_COMMUTES) && select_is_held_load(s, a) && !node_has(b, IR_FLOATS)) {
        a = node->inputs[1];
        b = node->inputs[0];
    }
    Term first = select_is_held_load(s, b) ? select_register(s, a) : select_any(s, a);
    return select_binary(s, mnemonic, node->kind, first, select_source(s, b));
}

static Value select_add(Selector *s, Node *node)
{
    Sum sum;
    if (!match_sum(s, node, &sum))
        return select_plain_binary(s, node, X64_ADD);
    Value base = sum.base ? select_value(s, sum.base) : 0;
    Value index = select_value(s, sum.index);
    return select_modrm(s, X64_LEA, node->kind, term_memory(base, index, sum.scale, sum.offset));
}

static bool is_power_of_two(uint64_t number)
{
    return number > 1 && !(number & (number - 1));
}

Value select_multiply_by(Selector *s, Kind kind, Value a, int64_t factor)
{
    uint64_t bits = (uint64_t)factor;
    if (factor > 0 && is_power_of_two(bits))
        return select_shift_by(s, X64_SHL, kind, term_any(a), __builtin_ctzll(bits));
    if (factor == 3 || factor == 5 || factor == 9)
        return select_modrm(s, X64_LEA, kind, term_memory(a, a, __builtin_ctzll(bits - 1), 0));
    if (factor > 0 && is_power_of_two(bits + 1)) {
        Value shifted =
            select_shift_by(s, X64_SHL, kind, term_register(a), __builtin_ctzll(bits + 1));
        return select_binary(s, X64_SUB, kind, term_any(shifted), term_any(a));
    }
    return select_binary(s, X64_IMUL, kind, term_register(a), select_number(s, kind, factor));
}

static bool is_held_complement(const Selector *s, const Node *node)
{
    return select_is_held(s, node, IR_XOR) && node_is_constant(node->inputs[1], -1);
}

static Value select_low_bits(Selector *s, Node *whole, Width width)
{
    if (select_is_held(s, whole, IR_CONVERT)) {
        select_absorb(s, whole);
        whole = whole->inputs[0];
    }
    if (width == W32 && whole->kind == KIND_I32 && !node_has(whole, IR_FLOATS))
        return select_value(s, whole);
    bool is_load = select_is_held(s, whole, IR_LOAD) && type_size_log2(whole->memory.type) >= width;
    if (is_load)
        select_absorb(s, whole);
    Term source = is_load ? select_address(s, whole) : select_any(s, whole);
    if (width == W32)
        return select_narrowing(s, KIND_I32, source);
    return select_modrm(s, width == W8 ? X64_MOVZX8 : X64_MOVZX16, KIND_I32, source);
}

static Value select_and(Selector *s, Node *node)
{
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (node_is_constant(b, UINT8_MAX) || node_is_constant(b, UINT16_MAX) ||
        node_is_constant(b, UINT32_MAX))
        return select_low_bits(s, a, b->bits == UINT8_MAX ? W8 : b->bits == UINT16_MAX ? W16 : W32);
    if (is_held_complement(s, b)) {
        a = node->inputs[1];
        b = node->inputs[0];
    }
    if (!s->cpu.bmi || !is_held_complement(s, a))
        return select_plain_binary(s, node, X64_AND);
    select_absorb(s, a);
    Op op = {.emit = emit_three_operands, .mnemonic = X64_ANDN, .width = kind_width(node->kind)};
    op.b = select_register(s, a->inputs[0]);
    op.a = select_any(s, b);
    return select_append(s, &op, node->kind);
}

static void emit_reverse_bytes(Emitter *e, const Op *op)
{
    emit_copy(e, op->width, arg_register(emit_result(e, op)), emit_arg(e, op->a));
    asm_swap_bytes(e->as, op->width, emit_result(e, op));
}

static Value select_of_one_input(Selector *s, Node *node, Mnemonic mnemonic, Emit emit)
{
    Node *input = node->inputs[0];
    Op op = {.emit = emit, .mnemonic = mnemonic, .width = kind_width(input->kind)};
    op.a = select_any(s, input);
    return select_append(s, &op, node->kind);
}

Mnemonic select_in_place_mnemonic(Operation op)
{
    switch (op) {
    case IR_ADD:
        return X64_ADD;
    case IR_SUB:
        return X64_SUB;
    case IR_AND:
        return X64_AND;
    case IR_OR:
        return X64_OR;
    case IR_XOR:
        return X64_XOR;
    default:
        return X64_MOV;
    }
}

Value select_integer(Selector *s, Node *node)
{
    Node **inputs = node->inputs;
    switch (node->op) {
    case IR_ADD:
        return select_add(s, node);
    case IR_AND:
        return select_and(s, node);
    case IR_XOR:
        if (node_is_constant(inputs[1], -1))
            return select_of_one_input(s, node, X64_NOT, emit_in_place);
        return select_plain_binary(s, node, X64_XOR);
    case IR_SUB:
    case IR_OR:
        return select_plain_binary(s, node, select_in_place_mnemonic(node->op));
    case IR_MUL:
        if (inputs[1]->op == IR_CONSTANT)
            return select_multiply_by(s, node->kind, select_value(s, inputs[0]), inputs[1]->bits);
        return select_plain_binary(s, node, X64_IMUL);
    case IR_MUL_HIGH: {
        Value a = select_value(s, inputs[0]);
        return select_multiply_high(s, a, select_any(s, inputs[1]));
    }
    case IR_DIV ... IR_UNSIGNED_REM:
        return select_division(s, node);
    case IR_NEG:
        return select_of_one_input(s, node, X64_NEG, emit_in_place);
    case IR_SHL:
        return select_shift(s, node, X64_SHL, X64_SHLX);
    case IR_SHR:
        return select_shift(s, node, X64_SAR, X64_SARX);
    case IR_USHR:
        return select_shift(s, node, X64_SHR, X64_SHRX);
    case IR_ROTATE_LEFT:
        return select_shift(s, node, X64_ROL, X64_ROL);
    case IR_BIT_COUNT:
        return select_of_one_input(s, node, X64_POPCNT, emit_modrm);
    case IR_LEADING_ZEROS:
        return select_of_one_input(s, node, X64_LZCNT, emit_modrm);
    case IR_TRAILING_ZEROS:
        return select_of_one_input(s, node, X64_TZCNT, emit_modrm);
    case IR_REVERSE_BYTES:
        return select_of_one_input(s, node, X64_MOV, emit_reverse_bytes);
    case IR_TO_BYTE:
        return select_of_one_input(s, node, X64_MOVSX8, emit_modrm);
    case IR_TO_CHAR:
        return select_of_one_input(s, node, X64_MOVZX16, emit_modrm);
    case IR_TO_SHORT:
        return select_of_one_input(s, node, X64_MOVSX16, emit_modrm);
    default:
        fatal("no integer instruction for %s", operation_name(node->op));
    }
}

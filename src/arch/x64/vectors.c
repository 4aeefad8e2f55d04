/* vectors.c - the graph's vector operations, in AVX2. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

/* Orders of four parts, for pshufd and permq. */
enum { UPPER_HALF_FIRST = 0xee, SECOND_FIRST = 0x55, EVEN_FIRST = 0x08 };

#define LANE_NUMBER_BYTES 0x0706050403020100
#define ANY_LANE TYPE_NONE

typedef struct {
    Operation op;
    JavaType lane;
    Mnemonic mnemonic;
    JavaType from; /* for a conversion */
} LanewiseRow;

/* clang-format off */
static const LanewiseRow rows[] = {
    {IR_AND, ANY_LANE, X64_PAND, 0}, {IR_OR, ANY_LANE, X64_POR, 0}, {IR_XOR, ANY_LANE, X64_PXOR, 0},
    {IR_ADD, TYPE_BYTE, X64_PADDB, 0}, {IR_ADD, TYPE_SHORT, X64_PADDW, 0},
    {IR_ADD, TYPE_INT, X64_PADDD, 0}, {IR_ADD, TYPE_LONG, X64_PADDQ, 0},
    {IR_ADD, TYPE_FLOAT, X64_ADDPS, 0}, {IR_ADD, TYPE_DOUBLE, X64_ADDPD, 0},
    {IR_SUB, TYPE_BYTE, X64_PSUBB, 0}, {IR_SUB, TYPE_SHORT, X64_PSUBW, 0},
    {IR_SUB, TYPE_INT, X64_PSUBD, 0}, {IR_SUB, TYPE_LONG, X64_PSUBQ, 0},
    {IR_SUB, TYPE_FLOAT, X64_SUBPS, 0}, {IR_SUB, TYPE_DOUBLE, X64_SUBPD, 0},
    {IR_MUL, TYPE_SHORT, X64_PMULLW, 0}, {IR_MUL, TYPE_INT, X64_PMULLD, 0},
    {IR_MUL, TYPE_FLOAT, X64_MULPS, 0}, {IR_MUL, TYPE_DOUBLE, X64_MULPD, 0},
    {IR_DIV, TYPE_FLOAT, X64_DIVPS, 0}, {IR_DIV, TYPE_DOUBLE, X64_DIVPD, 0},
    {IR_SQRT, TYPE_FLOAT, X64_SQRTPS, 0}, {IR_SQRT, TYPE_DOUBLE, X64_SQRTPD, 0},
    {IR_MIN, TYPE_FLOAT, X64_MINPS, 0},    {IR_MIN, TYPE_DOUBLE, X64_MINPD, 0},
    {IR_MAX, TYPE_FLOAT, X64_MAXPS, 0},    {IR_MAX, TYPE_DOUBLE, X64_MAXPD, 0},
    {IR_SHL, TYPE_INT, X64_PSLLVD, 0}, {IR_SHL, TYPE_LONG, X64_PSLLVQ, 0},
    {IR_USHR, TYPE_INT, X64_PSRLVD, 0}, {IR_USHR, TYPE_LONG, X64_PSRLVQ, 0},
    {IR_SHR, TYPE_INT, X64_PSRAVD, 0},
    {IR_SELECT, TYPE_INT, X64_PMINSD, 0}, {IR_REINTERPRET, ANY_LANE, X64_VLOAD, 0},
    {IR_CONVERT, TYPE_LONG, X64_PMOVSXDQ, TYPE_INT}, {IR_CONVERT, TYPE_INT, X64_PSHUFD, TYPE_LONG},
    {IR_CONVERT, TYPE_INT, X64_CVTTPS2DQ, TYPE_FLOAT}, {IR_CONVERT, TYPE_INT, X64_CVTTPD2DQ, TYPE_DOUBLE},
    {IR_CONVERT, TYPE_FLOAT, X64_CVTDQ2PS, TYPE_INT}, {IR_CONVERT, TYPE_DOUBLE, X64_CVTDQ2PD, TYPE_INT},
    {IR_CONVERT, TYPE_DOUBLE, X64_CVTPS2PD, TYPE_FLOAT}, {IR_CONVERT, TYPE_FLOAT, X64_CVTPD2PS, TYPE_DOUBLE},
};
/* clang-format on */

static const LanewiseRow *find_row(Operation op, JavaType lane, JavaType from)
{
    for (const LanewiseRow *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->op == op && (row->lane == lane || row->lane == ANY_LANE) &&
            (op != IR_CONVERT || row->from == from))
            return row;
    }
    return NULL;
}

bool backend_has_vectors(void)
{
    return cpu_features().avx2;
}

bool backend_supports_lanewise(Operation op, JavaType lane, JavaType from)
{
    return find_row(op, lane, from);
}

static Mnemonic mnemonic_of(const Node *node)
{
    Mnemonic mnemonic = find_row(node->lane_op, node->lane, node->inputs[0]->lane)->mnemonic;
    return node->lane_op == IR_SELECT && node->test == TEST_GT ? X64_PMAXSD : mnemonic;
}

static void shuffle(Emitter *e, Mnemonic mnemonic, Width width, Register to, Arg from, int order)
{
    asm_vector(e->as, mnemonic, width, to, to, from);
    asm_data(e->as, (uint64_t)order, W8);
}

static void emit_lanewise(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    if (op->mnemonic == X64_PSHUFD) { /* from longs to ints */
        shuffle(e, X64_PSHUFD, W256, result, emit_arg(e, op->b), EVEN_FIRST);
        shuffle(e, X64_PERMQ, W256, result, arg_register(result), EVEN_FIRST);
        return;
    }
    asm_vector(e->as, op->mnemonic, op->width, result,
               op->a.type ? emit_arg(e, op->a).base : result, emit_arg(e, op->b));
}

/* A load that does not widen is folded into its one user, if that directly follows it. */
static bool is_folded_load(const Node *node)
{
    const Node *user = node->next;
    return node->op == IR_VECTOR_LOAD && node->use_count == 1 && !node->state &&
           type_size(node->memory.type) == type_size(node->lane) && user->op == IR_LANEWISE &&
           user->input_count == 2 &&
           (user->inputs[1] == node ||
            (user->inputs[0] == node &&
             (x64_encodings[mnemonic_of(user)].flags & ENCODING_COMMUTES)));
}

static Value select_lanewise(Selector *s, Node *node)
{
    Node *first = node->inputs[0], *last = node->inputs[node->input_count - 1];
    if (is_folded_load(first)) {
        first = last;
        last = node->inputs[0];
    }
    Op op = {.emit = emit_lanewise, .mnemonic = mnemonic_of(node)};
    op.width = MAX(kind_width(node->kind), kind_width(first->kind));
    op.a = node->input_count == 2 ? select_register(s, first) : (Term){0};
    op.b = is_folded_load(last) ? select_address(s, last) : term_any(select_value(s, last));
    return select_append(s, &op, node->kind);
}

static void emit_lane_test(Emitter *e, const Op *op)
{
    enum { ORDERED_EQ = 0x00, ORDERED_GE = 0x1d, ORDERED_GT = 0x1e };
    Test test = op->node->test;
    emit_lanewise(e, op);
    if (op->mnemonic == X64_CMPPS || op->mnemonic == X64_CMPPD)
        asm_data(e->as,
                 test == TEST_EQ   ? ORDERED_EQ
                 : test == TEST_GE ? ORDERED_GE
                                   : ORDERED_GT,
                 W8);
}

static Mnemonic test_mnemonic(const Node *node)
{
    switch (node->lane) {
    case TYPE_INT:
        return node->test == TEST_EQ ? X64_PCMPEQD : X64_PCMPGTD;
    case TYPE_LONG:
        return node->test == TEST_EQ ? X64_PCMPEQQ : X64_PCMPGTQ;
    default:
        return node->lane == TYPE_FLOAT ? X64_CMPPS : X64_CMPPD;
    }
}

static void emit_broadcast(Emitter *e, const Op *op)
{
    static const Mnemonic by_size[] = {X64_SPREADB, X64_SPREADW, X64_SPREADD, X64_SPREADQ};
    Register result = emit_result(e, op);
    Arg scalar = emit_arg(e, op->a);
    Width size = (Width)type_size_log2(op->node->lane);
    if (scalar.type == ARG_REGISTER && !register_is_xmm(scalar.base)) {
        emit_copy(e, MAX(size, W32), arg_register(result), scalar);
        scalar = arg_register(result);
    }
    asm_vector(e->as, by_size[size], op->width, result, result, scalar);
}

static void emit_lane_numbers(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    asm_vector(e->as, X64_PMOVZXBD, op->width, result, result, emit_pooled(e, LANE_NUMBER_BYTES));
}

/* Folds the upper half onto the lower until one lane is left. */
static void emit_reduction(Emitter *e, const Op *op)
{
    Width lane = (Width)type_size_log2(op->node->lane);
    Register sum = emit_arg(e, op->a).base;
    for (Width width = op->width; width > lane; width--) {
        shuffle(e, width == W256 ? X64_PERMQ : X64_PSHUFD, MAX(width, W128), XMM15,
                arg_register(sum), width == W64 ? SECOND_FIRST : UPPER_HALF_FIRST);
        asm_vector(e->as, op->mnemonic, W128, XMM14, sum, arg_register(XMM15));
        sum = XMM14;
    }
    emit_copy(e, lane, arg_register(emit_result(e, op)), arg_register(sum));
}

static Mnemonic load_mnemonic(const Node *load)
{
    JavaType type = load->memory.type;
    if (type_size(type) == type_size(load->lane))
        return X64_VLOAD;
    return type == TYPE_BYTE      ? X64_PMOVSXBD
           : type == TYPE_BOOLEAN ? X64_PMOVZXBD
           : type == TYPE_SHORT   ? X64_PMOVSXWD
                                  : X64_PMOVZXWD;
}

static void emit_vector_store(Emitter *e, const Op *op)
{
    Arg value = emit_arg(e, op->b), scratch = arg_register(XMM15);
    uint32_t halvings = type_size_log2(op->node->lane) - type_size_log2(op->node->memory.type);
    if (halvings > 0) {
        shuffle(e, X64_PERMQ, W256, XMM15, value, UPPER_HALF_FIRST);
        asm_vector(e->as, X64_PACKUSDW, W128, XMM15, value.base, scratch);
        value = scratch;
    }
    if (halvings > 1)
        asm_vector(e->as, X64_PACKUSWB, W128, XMM15, XMM15, scratch);
    if (op->lir.state)
        emit_fault_site(e, op);
    emit_copy(e, op->width - halvings, emit_arg(e, op->a), value);
}

/* Code that is not VEX-encoded, as C's may be, is slow while the upper halves are in use. */
static void emit_vectors_end(Emitter *e, UNUSED const Op *op)
{
    asm_plain(e->as, X64_VZEROUPPER);
}

Value select_vector(Selector *s, Node *node)
{
    Op op = {.node = node, .width = kind_width(node->kind), .lir.state = node->state};
    switch (node->op) {
    case IR_LANEWISE:
        return select_lanewise(s, node);
    case IR_LANE_TEST:
        op.emit = emit_lane_test;
        op.mnemonic = test_mnemonic(node);
        op.a = select_register(s, node->inputs[0]);
        op.b = select_register(s, node->inputs[1]);
        break;
    case IR_BROADCAST:
        op.emit = emit_broadcast;
        op.a = term_any(select_value(s, node->inputs[0]));
        break;
    case IR_LANE_NUMBERS:
        op.emit = emit_lane_numbers;
        break;
    case IR_REDUCE:
        op.emit = emit_reduction;
        op.mnemonic = mnemonic_of(node);
        op.width = kind_width(node->inputs[0]->kind);
        op.a = select_register(s, node->inputs[0]);
        break;
    case IR_VECTOR_LOAD:
        if (is_folded_load(node))
            return 0;
        op.emit = emit_lanewise;
        op.mnemonic = load_mnemonic(node);
        op.b = select_address(s, node);
        op.faults = node->state != NULL;
        if (op.faults)
            select_flush_null_check(s);
        break;
    case IR_VECTOR_STORE:
        op.emit = emit_vector_store;
        op.width = kind_width(node->inputs[2]->kind);
        op.a = select_address(s, node);
        op.b = select_register(s, node->inputs[2]);
        return select_append_effect(s, &op, KIND_VOID);
    default:
        op.emit = emit_vectors_end;
    }
    return select_append(s, &op, node->kind);
}

/* memory.c - addresses, loads, stores, card marks and atomic operations. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

enum {
    HOISTED_MAX = 5,
    NOT_HOISTABLE = UINT8_MAX,
    FENCE_DEPTH = 64, /* below rsp, where the locked instruction delays nothing else */
};

#define MAJOR_SHARE 0.25f

/* base + (index << scale) + offset; the index may be NULL. */
typedef struct {
    Node *base, *index;
    uint8_t scale;
    int32_t offset;
    Node *faulting; /* the access, if it has a state to deoptimize to */
} Address;

static bool is_small(int64_t number)
{
    return number > -(1 << 26) && number < 1 << 26;
}

/* A 32-bit index is held without its sign. A whole index is never negative, so taking a constant
 * off a part is always right; adding one is right only if the part is not negative either. */
bool select_index_absorbs(const Node *access)
{
    Operation op = access->op;
    if (op != IR_LOAD && op != IR_STORE && op != IR_VECTOR_LOAD && op != IR_VECTOR_STORE)
        return false;
    const Node *index = access->inputs[1];
    if (index->op != IR_ADD || index->inputs[1]->op != IR_CONSTANT ||
        !is_small(index->inputs[1]->bits) || !is_small(access->memory.offset))
        return false;
    return index->kind == KIND_I64 || index->inputs[1]->bits < 0 ||
           index->inputs[0]->facts.min >= 0;
}

static Address parts_of(const Selector *s, const Node *access)
{
    if (access->op == IR_CLASS_OF)
        return (Address){access->inputs[0], NULL, .offset = offsetof(ObjectHeader, cls)};
    if (access->op == IR_LENGTH)
        return (Address){access->inputs[0], NULL, .offset = ARRAY_LENGTH_OFFSET};

    Address at = {access->inputs[0], access->inputs[1], access->memory.scale,
                  .offset = access->memory.offset};
    Node *index = at.index;
    if (index->op == IR_CONSTANT && is_small(index->bits) &&
        fits_int32(at.offset + index->bits * (1 << at.scale)))
        return (Address){at.base, NULL,
                         .offset = at.offset + (int32_t)index->bits * (1 << at.scale)};
    if (index->op == IR_ADD && s->notes[index->id].address_uses == index->use_count) {
        at.index = index->inputs[0];
        at.offset += (int32_t)index->inputs[1]->bits * (1 << at.scale);
    }
    return at;
}

static Address address_of(const Selector *s, Node *access)
{
    Address at = parts_of(s, access);
    at.faulting = access->state ? access : NULL;
    return at;
}

JavaType select_access_type(const Node *access)
{
    return access->op == IR_CLASS_OF || access->op == IR_LENGTH ? TYPE_INT : access->memory.type;
}

static bool has_major_call(const Selector *s, const Loop *loop)
{
    for (uint32_t id = loop->header->id; id <= loop_latch(loop)->id; id++) {
        const Block *block = s->graph->blocks.items[id];
        if (block->frequency < MAJOR_SHARE * loop->header->frequency)
            continue;
        FOR_EACH_NODE(node, block) {
            if (node->op >= IR_CALL && node->op <= IR_CALL_LEAF)
                return true;
        }
    }
    return false;
}

static bool claim_hoisting(Selector *s, const Loop *loop, const Node *object)
{
    if (!loop || loop->has_inner_loop || loop_contains(loop, object->block) ||
        s->block->frequency < MAJOR_SHARE * loop->header->frequency)
        return false;
    uint8_t *count = &s->hoisted_count[loop->header->id];
    if (*count == 0 && has_major_call(s, loop))
        *count = NOT_HOISTABLE;
    if (*count >= HOISTED_MAX)
        return false;
    ++*count;
    return true;
}

static void emit_decode(Emitter *e, const Op *op)
{
    asm_modrm(e->as, X64_LEA, W64, emit_result(e, op), emit_arg(e, op->a));
}

static Value decode_in(Selector *s, Block *block, Node *object)
{
    Op op = {.emit = emit_decode, .a = term_field(select_value(s, object), 0)};
    lir_info(s->lir, select_append_to(s, block, &op, KIND_I64))->is_address = true;
    return op.result;
}

/* An indexed access has no room for both the heap's base and the Ref, so they are added first. */
static Value object_address(Selector *s, Node *object)
{
    Decoded *decoded = &s->notes[object->id].decoded;
    const Loop *loop = s->block->loop;
    if (loop && decoded->loop == loop)
        return decoded->in_loop;
    if (claim_hoisting(s, loop, object)) {
        decoded->loop = loop;
        return decoded->in_loop = decode_in(s, loop_preheader(loop), object);
    }
    if (decoded->stretch != s->stretch) {
        decoded->stretch = s->stretch;
        decoded->in_stretch = decode_in(s, s->block, object);
    }
    return decoded->in_stretch;
}

static Term address_term(Selector *s, Address at)
{
    Value index = at.index ? select_value(s, at.index) : 0;
    Term known = at.base->op == IR_CONSTANT ? (Term){0} : term_of_constant(s->graph, at.base);
    bool is_object = at.base->kind == KIND_REF;
    int64_t absolute = ((int64_t)(uint32_t)known.number << (is_object ? REF_SHIFT : 0)) + at.offset;
    if (known.type && fits_int32(absolute)) {
        Term term = term_memory(is_object ? PINNED(R14) : 0, index, at.scale, (int32_t)absolute);
        term.tag = place_tag(is_object ? PLACE_HEAP_OFFSET : PLACE_VALUE, at.base->slot);
        return term;
    }
    if (is_object && !index)
        return term_field(select_value(s, at.base), at.offset);
    Value base = is_object                  ? object_address(s, at.base)
                 : at.base->op == IR_THREAD ? PINNED(R15)
                                            : select_value(s, at.base);
    return term_memory(base, index, at.scale, at.offset);
}

Term select_address(Selector *s, Node *access)
{
    return address_term(s, address_of(s, access));
}

Value select_element_address(Selector *s, Node *array, Node *index, MemoryAccess memory)
{
    Address at = {array, node_is_constant(index, 0) ? NULL : index, memory.scale,
                  .offset = memory.offset};
    return select_modrm(s, X64_LEA, KIND_I64, address_term(s, at));
}

bool select_needs_null_check(const Selector *s, const Node *access)
{
    return s->null_check && s->null_check->inputs[0] == access->inputs[0];
}

/* Lets the Op, whose first instruction accesses `at`, fault: outside the heap, or as the null
 * check. */
static void settle_fault(Selector *s, Op *op, Address at)
{
    if (at.faulting) {
        select_flush_null_check(s);
        op->faults = true;
        op->node = at.faulting;
        op->lir.state = at.faulting->state;
        return;
    }
    if (!s->null_check || s->null_check->inputs[0] != at.base)
        return;
    if (at.index || (uint32_t)at.offset > HEAP_NULL_GUARD - sizeof(Slot)) {
        select_flush_null_check(s);
        return;
    }
    op->faults = true;
    op->node = s->null_check;
    op->lir.state = s->null_check->state;
    s->null_check = NULL;
}

static void emit_load(Emitter *e, const Op *op)
{
    if (op->mnemonic == X64_MOV)
        emit_copy(e, op->width, arg_register(emit_result(e, op)), emit_arg(e, op->a));
    else
        asm_modrm(e->as, op->mnemonic, W32, emit_result(e, op), emit_arg(e, op->a));
}

static Value load_from(Selector *s, Address at, JavaType type, Kind kind)
{
    Op op = {.emit = emit_load, .width = (Width)type_size_log2(type), .a = address_term(s, at)};
    op.mnemonic = type == TYPE_BOOLEAN ? X64_MOVZX8
                  : type == TYPE_BYTE  ? X64_MOVSX8
                  : type == TYPE_CHAR  ? X64_MOVZX16
                  : type == TYPE_SHORT ? X64_MOVSX16
                                       : X64_MOV;
    settle_fault(s, &op, at);
    return select_append(s, &op, kind);
}

Value select_load(Selector *s, Node *node)
{
    /* Loads that are held must not be made after an ordered one. */
    if (node->op == IR_LOAD && node->memory.order != ORDER_PLAIN)
        select_flush_held(s);
    return load_from(s, address_of(s, node), select_access_type(node), node->kind);
}

Term select_class_of(Selector *s, Node *object, bool in_register)
{
    Address at = {object, NULL, .offset = offsetof(ObjectHeader, cls)};
    if (in_register || (s->null_check && s->null_check->inputs[0] == object))
        return term_register(load_from(s, at, TYPE_INT, KIND_META));
    return address_term(s, at);
}

static void emit_card_mark(Emitter *e, const Op *op)
{
    Register card = emit_temporary(e, op, 0);
    asm_modrm(e->as, X64_LEA, W64, card, emit_arg(e, op->a));
    asm_shift(e->as, X64_SHR, W64, arg_register(card), emit_arg(e, op->b));
    emit_copy(e, W8, arg_indexed(R14, card, 0, CARD_TABLE_FROM_HEAP), arg_immediate(CARD_DIRTY));
}

/* The slot's offset in the heap is counted in units of the index, so that one lea finds it. */
static void mark_card(Selector *s, const Node *access, Address at)
{
    if (access->memory.type != TYPE_REFERENCE || at.base->kind != KIND_REF ||
        (access->flags & NODE_NO_BARRIER) || at.base == s->newest_object ||
        node_is_constant(access->inputs[2], 0))
        return;
    uint8_t unit = at.index ? at.scale : REF_SHIFT;
    Value object = select_value(s, at.base);
    Op op = {.emit = emit_card_mark, .b = term_immediate(CARD_SHIFT - unit), .temporary_count = 1};
    op.a = at.index ? term_memory(select_value(s, at.index), object, REF_SHIFT - unit, 0)
                    : term_memory(object, 0, 0, 0);
    op.a.number = at.offset >> unit;
    select_append(s, &op, KIND_VOID);
}

static void emit_store(Emitter *e, const Op *op)
{
    if (op->mnemonic == X64_MOV)
        emit_copy(e, op->width, emit_arg(e, op->a), emit_arg(e, op->b));
    else
        asm_binary(e->as, op->mnemonic, op->width, emit_arg(e, op->a), emit_arg(e, op->b));
}

static bool is_held_load_of(const Selector *s, const Node *load, const Node *store)
{
    return select_is_held(s, load, IR_LOAD) && load->inputs[0] == store->inputs[0] &&
           load->inputs[1] == store->inputs[1] && load->memory.offset == store->memory.offset &&
           load->memory.scale == store->memory.scale && load->memory.type == store->memory.type;
}

/* Returns what the store's instruction takes: its value, or the other operand of an update. */
static Node *absorb_update(Selector *s, Node *store, Op *op)
{
    Node *value = store->inputs[2];
    Mnemonic mnemonic = select_in_place_mnemonic(value->op);
    if (mnemonic == X64_MOV || !select_is_held(s, value, value->op))
        return value;
    for (uint32_t i = 0; i < (node_has(value, IR_COMMUTES) ? 2u : 1u); i++) {
        if (is_held_load_of(s, value->inputs[i], store)) {
            select_absorb(s, value);
            select_absorb(s, value->inputs[i]);
            op->mnemonic = mnemonic;
            return value->inputs[!i];
        }
    }
    return value;
}

static void emit_full_fence(Emitter *e, UNUSED const Op *op)
{
    asm_plain(e->as, X64_LOCK);
    asm_binary(e->as, X64_ADD, W32, arg_memory(RSP, -FENCE_DEPTH), arg_immediate(0));
}

void select_store(Selector *s, Node *node)
{
    Address at = address_of(s, node);
    Op op = {.emit = emit_store, .mnemonic = X64_MOV};
    op.width = (Width)type_size_log2(node->memory.type);
    op.b = select_register_or_immediate(s, absorb_update(s, node, &op));
    op.a = address_term(s, at);
    settle_fault(s, &op, at);
    select_append_effect(s, &op, KIND_VOID);
    mark_card(s, node, at);
    if (node->memory.order == ORDER_VOLATILE)
        select_append(s, &(Op){.emit = emit_full_fence}, KIND_VOID);
}

static void emit_exchange(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    emit_copy(e, op->width, arg_register(result), emit_arg(e, op->b));
    if (op->lir.state)
        emit_fault_site(e, op);
    if (op->mnemonic == X64_XADD)
        asm_plain(e->as, X64_LOCK);
    asm_modrm(e->as, op->mnemonic, op->width, result, emit_arg(e, op->a));
}

static void emit_compare_exchange(Emitter *e, const Op *op)
{
    Register result = emit_result(e, op);
    if (op->lir.state)
        emit_fault_site(e, op);
    asm_plain(e->as, X64_LOCK);
    asm_modrm(e->as, X64_CMPXCHG, op->width, emit_arg(e, op->b).base, emit_arg(e, op->a));
    if (op->node->op == IR_COMPARE_SET)
        emit_condition_as_integer(e, CC_EQUAL, result);
    else
        emit_copy(e, op->width, arg_register(result), arg_register(RAX));
}

Value select_atomic(Selector *s, Node *node)
{
    Address at = address_of(s, node);
    Op op = {.node = node, .width = (Width)type_size_log2(node->memory.type)};
    op.lir.state = node->state;
    FixedInput expected;
    ASSERT(op.width >= W32);
    op.a = address_term(s, at);
    if (node->op == IR_EXCHANGE || node->op == IR_FETCH_ADD) {
        op.emit = emit_exchange;
        op.mnemonic = node->op == IR_EXCHANGE ? X64_XCHG : X64_XADD;
        op.a.late = true;
        op.b = select_register_or_immediate(s, node->inputs[2]);
    } else {
        op.emit = emit_compare_exchange;
        op.b = select_register(s, node->inputs[2]);
        expected = (FixedInput){select_value(s, node->inputs[3]), RAX};
        op.fixed = &expected;
        op.fixed_count = 1;
        op.lir.clobbers = register_bit(RAX);
    }
    select_append_effect(s, &op, node->kind);
    mark_card(s, node, at);
    return op.result;
}

static void emit_pause(Emitter *e, UNUSED const Op *op)
{
    asm_plain(e->as, X64_PAUSE);
}

/* The processor keeps every order but that of a store before a load. */
void select_ordering(Selector *s, Node *node)
{
    if (node->op == IR_SPIN_WAIT)
        select_append(s, &(Op){.emit = emit_pause}, KIND_VOID);
    else if (node->memory.order == ORDER_VOLATILE)
        select_append(s, &(Op){.emit = emit_full_fence}, KIND_VOID);
}

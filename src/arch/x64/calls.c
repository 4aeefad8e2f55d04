/* calls.c - into and out of frames, as convention.h says. */
#include "arch/x64/emit.h"
#include "arch/x64/select.h"

static const Register argument_registers[] = {RDI, RSI, RDX, RCX, R8, R9};

enum { REGISTER_ARGUMENTS = COUNT_OF(argument_registers) };

#define ALL_REGISTERS (machine.allocatable[BANK_INTEGER] | machine.allocatable[BANK_FLOAT])
#define KEPT_BY_C (register_bit(RBX) | register_bit(R12) | register_bit(R13))

/* The upper half of an int that comes as a Slot means nothing, and must be cleared. */
static void take_slot(Emitter *e, const Op *op, Arg slot)
{
    Kind kind = op->node->kind;
    Arg result = arg_register(emit_result(e, op));
    if (kind == KIND_I32 || kind == KIND_META)
        asm_binary(e->as, X64_MOV, W32, result, slot);
    else
        emit_copy(e, kind_width(kind), result, slot);
}

static void emit_take_slot(Emitter *e, const Op *op)
{
    take_slot(e, op, emit_arg(e, op->a));
}

static void emit_arrival(UNUSED Emitter *e, UNUSED const Op *op)
{
    ASSERT(emit_result(e, op) == op->result_hint);
}

Value select_arrival(Selector *s, Register reg, Kind kind)
{
    Op op = {.emit = emit_arrival, .has_result_hint = true, .result_hint = reg};
    return select_append(s, &op, kind);
}

static bool needs_conversion(Kind kind)
{
    return kind != KIND_REF && kind != KIND_I64;
}

/* Every register is claimed before anything else is given one. */
void select_parameters(Selector *s, Block *entry)
{
    const Compilation *compilation = s->lir->compilation;
    Value *value_of = s->lir->value_of.items;
    Value locals = compilation->loop_bci == NOT_A_LOOP ? 0 : select_arrival(s, RDI, KIND_I64);
    for (Node *node = entry->first; !locals && node->op == IR_PARAMETER; node = node->next) {
        if (node->index < REGISTER_ARGUMENTS)
            value_of[node->id] =
                select_arrival(s, argument_registers[node->index],
                               needs_conversion(node->kind) ? KIND_I64 : node->kind);
    }
    for (Node *node = entry->first; node->op == IR_PARAMETER; node = node->next) {
        int32_t from_last = compilation->method->argument_slots - 1 - (int32_t)node->index;
        Op op = {.emit = emit_take_slot, .node = node};
        if (locals)
            op.a = term_memory(locals, 0, 0, -8 * (int32_t)node->index);
        else if (node->index >= REGISTER_ARGUMENTS)
            op.a = term_memory(PINNED(RBP), 0, 0, 8 * (LINK_SLOTS + from_last));
        else if (needs_conversion(node->kind))
            op.a = term_any(value_of[node->id]);
        else
            continue;
        value_of[node->id] = select_append(s, &op, node->kind);
    }
}

static uint32_t argument_count(const Node *call)
{
    return call->input_count - (call->op == IR_CALL);
}

static uint32_t argument_slots(const Node *call)
{
    uint32_t slots = 0;
    for (uint32_t i = 0; i < argument_count(call); i++)
        slots += kind_slots(call->inputs[i]->kind);
    return slots;
}

static void finish_call(Emitter *e, const Op *op)
{
    const Node *call = op->node;
    if (op->lir.is_safepoint) {
        uint8_t flags = (call->flags & NODE_DEOPTIMIZES_ON_THROW ? SITE_DEOPTIMIZES_ON_THROW : 0) |
                        (call->kind == KIND_REF ? SITE_RETURNS_REFERENCE : 0);
        bool is_tried = call->next->op == IR_TRY;
        emit_call_site(e, op, flags,
                       is_tried ? emit_block_label(e, call->block->successors[1].block) : 0);
    }
    if (op->result)
        take_slot(e, op, arg_register(RAX));
}

static void emit_direct_call(Emitter *e, const Op *op)
{
    asm_patchable_call(e->as,
                       place_tag(PLACE_CALL, op->node->inputs[argument_count(op->node)]->slot));
    finish_call(e, op);
}

static void emit_indirect_call(Emitter *e, const Op *op)
{
    emit_copy(e, W32, arg_register(R10), arg_memory(RAX, offsetof(Method, entry)));
    asm_modrm(e->as, X64_LEA, W64, R10, arg_indexed(R14, R10, 0, CODE_CACHE_FROM_HEAP));
    asm_unary(e->as, X64_CALL, W32, arg_register(R10));
    finish_call(e, op);
}

static void prepare_c_call(Emitter *e, const Node *call, uintptr_t function)
{
    asm_modrm(e->as, X64_LEA, W64, RSI, arg_memory(RSP, 8 * ((int32_t)argument_slots(call) - 1)));
    asm_load_immediate(e->as, RAX, (int64_t)function, place_tag(PLACE_ADDRESS, call->slot));
}

static void emit_helper_call(Emitter *e, const Op *op)
{
    prepare_c_call(e, op->node, (uintptr_t)node_slot(e->graph, op->node)->helper);
    asm_unary(e->as, X64_CALL, W32, arg_routine(ROUTINE_CALL_HELPER));
    finish_call(e, op);
}

/* A LeafResult comes back in rax and rdx. */
static void emit_leaf_call(Emitter *e, const Op *op)
{
    prepare_c_call(e, op->node, (uintptr_t)node_slot(e->graph, op->node)->leaf);
    emit_copy(e, W64, arg_register(RDI), arg_register(R15));
    asm_unary(e->as, X64_CALL, W32, arg_register(RAX));
    if (op->node->next->op == IR_DECLINED)
        asm_binary(e->as, X64_TEST, W64, arg_register(RDX), arg_register(RDX));
    finish_call(e, op);
}

static FixedInput *place_arguments(Selector *s, Node *call)
{
    FixedInput *inputs = ARENA_ARRAY(s->lir->arena, FixedInput, call->input_count);
    uint32_t slot = 0, slots = argument_slots(call);
    for (uint32_t i = 0; i < argument_count(call); i++) {
        bool in_register = call->op == IR_CALL && slot < REGISTER_ARGUMENTS;
        inputs[i].value = select_value(s, call->inputs[i]);
        inputs[i].place = in_register ? argument_registers[slot]
                                      : (uint16_t)(MACHINE_REGISTER_COUNT + slots - 1 - slot);
        slot += kind_slots(call->inputs[i]->kind);
    }
    if (call->op == IR_CALL)
        inputs[call->input_count - 1] =
            (FixedInput){select_value(s, call->inputs[call->input_count - 1]), RAX};
    return inputs;
}

Value select_call(Selector *s, Node *node)
{
    Op op = {
        .node = node,
        .fixed = place_arguments(s, node),
        .fixed_count = (uint16_t)node->input_count,
        .condition = CC_NOT_EQUAL,
        .lir = {.clobbers = ALL_REGISTERS, .is_call = true},
    };
    if (node->op == IR_CALL_LEAF) {
        op.emit = emit_leaf_call;
        op.lir.clobbers &= ~KEPT_BY_C;
    } else {
        op.emit = node->op == IR_CALL_HELPER                              ? emit_helper_call
                  : node->inputs[argument_count(node)]->op == IR_METADATA ? emit_direct_call
                                                                          : emit_indirect_call;
        select_make_safepoint(s, &op);
        s->calls_java = true;
    }
    select_append_effect(s, &op, node->use_count ? node->kind : KIND_VOID);
    s->stretch++;
    return op.result;
}

static void emit_array_copy(Emitter *e, const Op *op)
{
    Routine routine = op->node->memory.scale ? ROUTINE_COPY_ELEMENTS : ROUTINE_COPY_BYTES;
    if (op->node->memory.scale)
        asm_shift(e->as, X64_SHL, W64, arg_register(RDX), arg_immediate(op->node->memory.scale));
    asm_unary(e->as, X64_CALL, W32, arg_routine(routine));
}

void select_copy(Selector *s, Node *node)
{
    Node **source = node->inputs + COPY_SOURCE, **target = node->inputs + COPY_TARGET;
    FixedInput inputs[3] = {{select_value(s, node->inputs[COPY_COUNT]), RDX}};
    inputs[1] = (FixedInput){select_element_address(s, source[0], source[1], node->memory), RSI};
    inputs[2] = (FixedInput){select_element_address(s, target[0], target[1], node->memory), RDI};
    Op op = {
        .emit = emit_array_copy, .node = node, .fixed = inputs, .fixed_count = COUNT_OF(inputs)};
    op.lir = (LirInstruction){.clobbers = ALL_REGISTERS & ~KEPT_BY_C, .is_call = true};
    select_append_effect(s, &op, KIND_VOID);
    s->stretch++;
}

static void emit_catch(Emitter *e, const Op *op)
{
    Arg pending = arg_thread(offsetof(Thread, exception));
    emit_copy(e, W32, arg_register(emit_result(e, op)), pending);
    emit_copy(e, W32, pending, arg_immediate(0));
}

Value select_catch(Selector *s)
{
    return select_append(s, &(Op){.emit = emit_catch}, KIND_REF);
}

static void emit_return(Emitter *e, UNUSED const Op *op)
{
    asm_plain(e->as, X64_LEAVE);
    asm_plain(e->as, X64_RET);
}

static void emit_throw(Emitter *e, UNUSED const Op *op)
{
    emit_copy(e, W32, arg_thread(offsetof(Thread, exception)), arg_register(RAX));
    asm_plain(e->as, X64_LEAVE);
    asm_unary(e->as, X64_JMP, W32, arg_routine(ROUTINE_UNWIND));
}

void select_exit(Selector *s, Node *node)
{
    Op op = {.emit = node->op == IR_RETURN ? emit_return : emit_throw, .node = node};
    FixedInput value;
    if (node->op == IR_DEOPTIMIZE) {
        op.emit = emit_deoptimization;
        op.lir.state = node->state;
    } else if (node->input_count) {
        value = (FixedInput){select_value(s, node->inputs[0]), RAX};
        op.fixed = &value;
        op.fixed_count = 1;
        op.lir.clobbers = register_bit(RAX);
    }
    select_append_effect(s, &op, KIND_VOID);
}

#include "arch/x64/emit.h"

enum {
    LOOP_ALIGNMENT = 32,
    POOL_LOOK_BACK = 64,
    CALL_SIZE = 5,
    TRAP = 0xcc,
    MOVE_SCRATCH = XMM15,
};

Arg emit_pooled(Emitter *e, uint64_t bits)
{
    for (uint32_t i = e->pool.count; i-- > 0 && i + POOL_LOOK_BACK >= e->pool.count;) {
        if (e->pool.items[i].bits == bits)
            return arg_label(e->pool.items[i].label);
    }
    VECTOR_PUSH_IN(e->lir->arena, &e->pool, (PoolEntry){bits, asm_new_label(e->as)});
    return arg_label(VECTOR_LAST(&e->pool).label);
}

static uint64_t constant_bits(const Node *node)
{
    return kind_width(node->kind) == W32 ? (uint32_t)node->bits : (uint64_t)node->bits;
}

static Arg constant_in_memory(Emitter *e, const Node *node)
{
    if (node->op == IR_CONSTANT)
        return emit_pooled(e, constant_bits(node));
    ASSERT(node->op == IR_OBJECT);
    Arg cell = arg_memory(R14, (int32_t)node_slot(e->graph, node)->cell);
    cell.tag = place_tag(PLACE_HEAP_OFFSET, node->slot);
    return cell;
}

static Arg location_arg(Emitter *e, Location location)
{
    switch (location.kind) {
    case IN_REGISTER:
        return arg_register((Register)location.index);
    case IN_SLOT:
        return arg_memory(RBP, -8 * (int32_t)(location.index + 1));
    case IN_ARGUMENT:
        return arg_memory(RSP, 8 * (int32_t)location.index);
    case IN_CONSTANT:
        return constant_in_memory(e, lir_info(e->lir, location.index)->constant);
    }
    UNREACHABLE();
}

Arg emit_arg(Emitter *e, Term term)
{
    if (term.type == TERM_ANY)
        return location_arg(e, lir_location(e->lir, term.base, e->where[term.base]));
    ArgType type = term.type == TERM_REGISTER ? ARG_REGISTER
                   : term.type == TERM_MEMORY ? ARG_MEMORY
                                              : ARG_IMMEDIATE;
    Register base = emit_register(e, term.base), index = emit_register(e, term.index);
    return (Arg){type, base, index, term.scale, term.number, term.tag};
}

static bool arg_is_xmm(Arg arg)
{
    return arg.type == ARG_REGISTER && register_is_xmm(arg.base);
}

void emit_copy(Emitter *e, Width width, Arg to, Arg from)
{
    bool from_register = from.type == ARG_REGISTER, to_register = to.type == ARG_REGISTER;
    if (from_register && arg_is(to, from.base))
        return;
    if (width > W64) {
        bool stores = !to_register;
        asm_vector(e->as, stores ? X64_VSTORE : X64_VLOAD, width, stores ? from.base : to.base,
                   XMM0, stores ? to : from);
    } else if (arg_is_xmm(to)) {
        Mnemonic mnemonic = arg_is_xmm(from) ? X64_FMOVE : from_register ? X64_TO_XMM : X64_FLOAD;
        asm_vector(e->as, mnemonic, width, to.base, to.base, from);
    } else if (arg_is_xmm(from)) {
        asm_vector(e->as, to_register ? X64_FROM_XMM : X64_FSTORE, width, from.base, from.base, to);
    } else {
        asm_binary(e->as, X64_MOV, width, to, from);
    }
}

void emit_condition_as_integer(Emitter *e, ConditionCode condition, Register result)
{
    asm_set_if(e->as, condition, result);
    asm_modrm(e->as, X64_MOVZX8, W32, result, arg_register(result));
}

static void constant_to_register(Emitter *e, Register to, const Node *node)
{
    bool is_zero = node_is_constant(node, 0);
    Term immediate = term_of_constant(e->graph, node);
    if (register_is_xmm(to) && is_zero)
        asm_vector(e->as, X64_FXOR, W32, to, to, arg_register(to));
    else if (is_zero)
        asm_binary(e->as, X64_XOR, W32, arg_register(to), arg_register(to));
    else if (node->op == IR_CONSTANT && !register_is_xmm(to))
        asm_load_immediate(e->as, to, (int64_t)constant_bits(node), 0);
    else if (immediate.tag)
        emit_copy(e, W32, arg_register(to), emit_arg(e, immediate));
    else
        emit_copy(e, kind_width(node->kind), arg_register(to), constant_in_memory(e, node));
}

static void constant_to_memory(Emitter *e, Width width, Arg to, const Node *node)
{
    Term immediate = term_of_constant(e->graph, node);
    if (immediate.type && (immediate.number >= 0 || kind_width(node->kind) == width)) {
        emit_copy(e, width, to, emit_arg(e, immediate));
    } else if (immediate.tag) {
        emit_copy(e, W64, to, arg_immediate(0));
        emit_copy(e, W32, to, emit_arg(e, immediate));
    } else {
        constant_to_register(e, (Register)MOVE_SCRATCH, node);
        emit_copy(e, width, to, arg_register((Register)MOVE_SCRATCH));
    }
}

/* A load has the size of its store, which lets the processor forward it at no cost. */
static void copy_storage(Emitter *e, const Transfer *t)
{
    Arg from = location_arg(e, t->from), to = location_arg(e, t->to);
    if (to.type == ARG_REGISTER) {
        emit_copy(e, t->from.size_log2, to, from);
        return;
    }
    Arg through = from.type == ARG_REGISTER ? from : arg_register((Register)MOVE_SCRATCH);
    emit_copy(e, t->from.size_log2, through, from);
    emit_copy(e, t->to.size_log2, to, through);
}

static void emit_transfers(Emitter *e, Transfers transfers)
{
    for (const Transfer *t = transfers.items; t < transfers.items + transfers.count; t++) {
        Arg to = location_arg(e, t->to);
        const Node *constant =
            t->from.kind == IN_CONSTANT ? lir_info(e->lir, t->from.index)->constant : NULL;
        if (!constant)
            copy_storage(e, t);
        else if (constant->op == IR_THREAD)
            emit_copy(e, W64, to, arg_register(R15));
        else if (to.type == ARG_REGISTER)
            constant_to_register(e, to.base, constant);
        else
            constant_to_memory(e, t->to.size_log2, to, constant);
    }
}

Label emit_block_label(const Emitter *e, const Block *block)
{
    return e->block_labels[e->lir->blocks[block->id].destination];
}

Label emit_detour(Emitter *e, const Op *op, Emit emit, Label resume)
{
    Label entry = asm_new_label(e->as);
    VECTOR_PUSH_IN(e->lir->arena, &e->detours, (Detour){op, emit, entry, resume});
    return entry;
}

static void add_site(Emitter *e, const Op *op, SiteKind kind, uint8_t flags, Label handler)
{
    DeoptReason reason = kind == SITE_CALL                          ? REASON_INVALIDATED
                         : node_has(op->node, IR_READS | IR_WRITES) ? REASON_FAULT
                                                                    : op->node->reason;
    VECTOR_PUSH_IN(e->lir->arena, &e->sites,
                   (SiteRequest){&op->lir, asm_here(e->as), handler, kind, flags, reason});
}

void emit_call_site(Emitter *e, const Op *op, uint8_t flags, Label handler)
{
    add_site(e, op, SITE_CALL, flags, handler);
}

void emit_fault_site(Emitter *e, const Op *op)
{
    add_site(e, op, SITE_FAULT, 0, 0);
}

void emit_deoptimization(Emitter *e, const Op *op)
{
    asm_call(e->as, e->deoptimize);
    add_site(e, op, SITE_GUARD, 0, 0);
}

Arg emit_slow_path(Emitter *e, const Op *op, Routine routine, const Arg *arguments, uint32_t count)
{
    Arg first = arg_memory(RSP, 8 * (SLOW_PATH_ARGUMENTS - 1));
    for (uint32_t i = 0; i < count; i++)
        emit_copy(e, W32, arg_memory(RSP, first.number - 8 * (int32_t)i), arguments[i]);
    asm_unary(e->as, X64_CALL, W32, arg_routine(routine));
    if (op->lir.is_safepoint)
        emit_call_site(e, op, 0, 0);
    return first;
}

static void focus_on(Emitter *e, const Op *op)
{
    FOR_EACH_OPERAND(operand, &op->lir) {
        if (operand->role != USE_STATE && operand->role != USE_FIXED)
            e->where[operand->value] = operand->where;
    }
}

static void emit_op(Emitter *e, const Op *op)
{
    emit_transfers(e, op->lir.before);
    focus_on(e, op);
    if (op->faults)
        emit_fault_site(e, op);
    op->emit(e, op);
    emit_transfers(e, op->lir.after);
}

static void jump_unless_next(Emitter *e, Label target, Label next)
{
    if (target != next)
        asm_jump(e->as, CC_ALWAYS, target);
}

static void emit_fork(Emitter *e, const LirBlock *block, Label next)
{
    ConditionCode condition = ((const Op *)VECTOR_LAST(&block->instructions))->condition;
    const Edge *edges = block->block->successors;
    Label yes = emit_block_label(e, edges[0].block), no = emit_block_label(e, edges[1].block);
    if (yes == next || (no != next && edges[1].probability > edges[0].probability)) {
        asm_jump(e->as, cc_negated(condition), no);
        jump_unless_next(e, yes, next);
    } else {
        asm_jump(e->as, condition, yes);
        jump_unless_next(e, no, next);
    }
}

static void emit_block(Emitter *e, const LirBlock *block, Label next)
{
    if (block->is_aligned)
        asm_align(e->as, LOOP_ALIGNMENT);
    asm_bind(e->as, emit_block_label(e, block->block));
    emit_transfers(e, block->on_entry);
    VECTOR_FOR_EACH(instruction, &block->instructions)
        emit_op(e, (const Op *)*instruction);
    emit_transfers(e, block->on_exit);

    Operation last = block->block->last->op;
    if (last == IR_JUMP || last == IR_TRY)
        jump_unless_next(e, emit_block_label(e, block->block->successors[0].block), next);
    else if (last == IR_BRANCH || last == IR_DECLINED)
        emit_fork(e, block, next);
}

static void emit_detours(Emitter *e)
{
    for (uint32_t i = 0; i < e->detours.count; i++) {
        e->detour = e->detours.items[i];
        asm_bind(e->as, e->detour.entry);
        focus_on(e, e->detour.op);
        e->detour.emit(e, e->detour.op);
        if (e->detour.resume)
            asm_jump(e->as, CC_ALWAYS, e->detour.resume);
    }
}

static void emit_prologue(Emitter *e, Label overflow, uint32_t frame_size)
{
    if (overflow) {
        asm_binary(e->as, X64_CMP, W64, arg_register(RSP),
                   arg_thread(offsetof(Thread, stack_limit)));
        asm_jump(e->as, CC_BELOW, overflow);
    }
    asm_plain(e->as, X64_PUSH_RBP);
    emit_copy(e, W64, arg_register(RBP), arg_register(RSP));
    if (frame_size)
        asm_binary(e->as, X64_SUB, W64, arg_register(RSP), arg_immediate((int32_t)frame_size));
}

/* Returns the diversion, which a call that was written at a return address comes to. */
static Label emit_ways_out(Emitter *e, Label overflow)
{
    if (overflow) {
        asm_bind(e->as, overflow);
        asm_unary(e->as, X64_JMP, W32, arg_routine(ROUTINE_INTERPRET));
    } else if (e->sites.count) {
        for (int i = 0; i < CALL_SIZE; i++) /* room to divert the last site */
            asm_data(e->as, TRAP, W8);
    }
    Label diversion = asm_here(e->as);
    if (e->sites.count) {
        asm_binary(e->as, X64_SUB, W64, arg_memory(RSP, 0), arg_immediate(CALL_SIZE));
        asm_bind(e->as, e->deoptimize);
        asm_unary(e->as, X64_JMP, W32, arg_routine(ROUTINE_DEOPTIMIZE));
    }
    return diversion;
}

static void emit_data(Emitter *e)
{
    if (e->pool.count || e->tables.count)
        asm_align(e->as, sizeof(uint64_t));
    VECTOR_FOR_EACH(entry, &e->pool) {
        asm_bind(e->as, entry->label);
        asm_data(e->as, entry->bits, W64);
    }
    VECTOR_FOR_EACH(table, &e->tables) {
        asm_bind(e->as, table->label);
        for (uint32_t i = 0; i < table->count; i++)
            asm_difference(e->as, table->targets[i], table->label);
    }
}

static void finish(Emitter *e, Label diversion, MachineCode *code)
{
    code->bytes = asm_finish(e->as);
    code->diversion = asm_offset(e->as, diversion);
    VECTOR_FOR_EACH(tagged, &e->as->tagged)
        VECTOR_PUSH_IN(e->lir->arena, &code->places,
                       place_of_tag(tagged->tag, asm_offset(e->as, tagged->at)));
    VECTOR_FOR_EACH(site, &e->sites) {
        site->offset = asm_offset(e->as, site->offset) + (site->kind == SITE_FAULT);
        site->handler = site->handler ? asm_offset(e->as, site->handler) : 0;
    }
    sites_write(e->lir, e->sites.items, e->sites.count, code);
}

void emit_code(Lir *lir, CpuFeatures cpu, bool checks_stack, MachineCode *code)
{
    Assembler as;
    asm_initialize(&as, lir->arena, cpu);
    Emitter e = {
        .as = &as,
        .lir = lir,
        .graph = &lir->compilation->graph,
        .where = ARENA_ARRAY(lir->arena, uint8_t, lir->values.count),
        .block_labels = ARENA_ARRAY(lir->arena, Label, lir->block_count),
        .deoptimize = asm_new_label(&as),
    };
    VECTOR_FOR_EACH(block, &lir->order)
        e.block_labels[(*block)->block->id] = asm_new_label(&as);

    Label overflow = checks_stack ? asm_new_label(&as) : 0;
    emit_prologue(&e, overflow, code->frame_size);
    for (uint32_t i = 0; i < lir->order.count; i++) {
        bool is_last = i + 1 == lir->order.count;
        emit_block(&e, lir->order.items[i],
                   is_last ? 0 : emit_block_label(&e, lir->order.items[i + 1]->block));
    }
    emit_detours(&e);
    Label diversion = emit_ways_out(&e, overflow);
    emit_data(&e);
    finish(&e, diversion, code);
}

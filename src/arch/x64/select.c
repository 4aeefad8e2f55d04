#include "arch/x64/select.h"

#include "arch/x64/emit.h"

enum { HELD_DEPTH_MAX = 4 };

static Value select_node(Selector *s, Node *node);

Term term_of_constant(const Graph *graph, const Node *node)
{
    if (node->op == IR_CONSTANT) {
        bool fits = kind_width(node->kind) == W32 || fits_int32(node->bits);
        return fits ? term_immediate((int32_t)node->bits) : (Term){0};
    }
    if (node->op != IR_OBJECT && node->op != IR_METADATA)
        return (Term){0};
    const TableSlot *slot = node_slot(graph, node);
    uint32_t bits = slot->kind == SLOT_OBJECT  ? slot->fixed.bits
                    : slot->kind == SLOT_CLASS ? meta_pack(slot->cls)
                                               : meta_pack(slot->method);
    if (!bits)
        return (Term){0};
    Term term = term_immediate((int32_t)bits);
    term.tag = place_tag(PLACE_VALUE, node->slot);
    return term;
}

static uint8_t held_depth(const Selector *s, const Node *node)
{
    return node->id < s->note_count ? s->notes[node->id].held_depth : 0;
}

bool select_is_held(const Selector *s, const Node *node, Operation op)
{
    return node->op == op && held_depth(s, node);
}

static bool reads_memory(const Node *node)
{
    return node->op == IR_LOAD || node->op == IR_LENGTH || node->op == IR_CLASS_OF;
}

bool select_is_held_load(const Selector *s, const Node *node)
{
    return reads_memory(node) && held_depth(s, node) && type_size(select_access_type(node)) >= 4;
}

void select_absorb(Selector *s, Node *node)
{
    ASSERT(held_depth(s, node));
    s->notes[node->id].held_depth = 0;
}

static void bind(Selector *s, const Node *node, Value value)
{
    s->lir->value_of.items[node->id] = value;
    /* An int that also stands for a long must be spilled whole. */
    if (node->kind == KIND_I64 && value)
        lir_info(s->lir, value)->kind = KIND_I64;
}

Value select_value(Selector *s, Node *node)
{
    if (held_depth(s, node)) {
        /* It was safe where it stood, so the null check that is now held is none of its business.
         */
        Node *null_check = s->null_check;
        s->null_check = NULL;
        select_absorb(s, node);
        bind(s, node, select_node(s, node));
        s->null_check = null_check;
    }
    ASSERT(node_has(node, IR_FLOATS) || node->op == IR_PHI || s->lir->value_of.items[node->id]);
    return lir_value(s->lir, node);
}

Term select_register(Selector *s, Node *node)
{
    return term_register(select_value(s, node));
}

Term select_any(Selector *s, Node *node)
{
    if (select_is_held_load(s, node)) {
        select_absorb(s, node);
        return select_address(s, node);
    }
    bool is_in_cell = node->op == IR_OBJECT && ref_is_null(node_slot(s->graph, node)->fixed);
    if (node_has(node, IR_FLOATS) && !kind_is_float(node->kind) && !is_in_cell)
        return select_register(s, node);
    return term_any(select_value(s, node));
}

Term select_source(Selector *s, Node *node)
{
    Term immediate = term_of_constant(s->graph, node);
    if (immediate.type)
        return immediate;
    return node->op == IR_CONSTANT ? term_any(select_value(s, node)) : select_any(s, node);
}

Term select_register_or_immediate(Selector *s, Node *node)
{
    Term immediate = term_of_constant(s->graph, node);
    return immediate.type ? immediate : select_register(s, node);
}

Term select_number(Selector *s, Kind kind, int64_t number)
{
    return select_source(
        s, graph_constant(s->graph, kind, kind == KIND_I32 ? (int32_t)number : number));
}

static void add_operand(Selector *s, Value value, Role role, bool late, uint16_t fixed)
{
    if (value && !value_is_pinned(value))
        VECTOR_PUSH_IN(s->lir->arena, &s->operands,
                       (Operand){value, 0, fixed, role, late, ELSEWHERE});
}

static void add_term(Selector *s, Term term)
{
    add_operand(s, term.base, term.type == TERM_ANY ? USE_ANY : USE_REGISTER, term.late, 0);
    add_operand(s, term.index, USE_REGISTER, term.late, 0);
}

static void add_state_value(Selector *s, Node *node, uint32_t mark, bool late)
{
    if (!node || node_has(node, IR_FLOATS) || node->mark == mark)
        return;
    node->mark = mark;
    add_operand(s, select_value(s, node), USE_STATE, late, 0);
}

static void add_state(Selector *s, const State *innermost, bool late)
{
    uint32_t mark = graph_new_mark(s->graph);
    for (const State *state = innermost; state; state = state->caller) {
        for (uint32_t i = 0; i < state_value_count(state); i++)
            add_state_value(s, state->values[i], mark, late);
    }
    for (const VirtualObject *object = innermost->objects; object; object = object->next) {
        for (uint32_t i = 0; i < object->field_count; i++)
            add_state_value(s, object->fields[i].value, mark, late);
    }
}

static void add_fixed(Selector *s, const Block *block, FixedInput input)
{
    add_operand(s, input.value, USE_FIXED, false, input.place);
    ValueInfo *info = lir_info(s->lir, input.value);
    if (input.place >= MACHINE_REGISTER_COUNT)
        s->lir->argument_count =
            MAX(s->lir->argument_count, input.place + 1u - MACHINE_REGISTER_COUNT);
    else if (info->block == block->id && info->hint == ELSEWHERE && !info->constant)
        info->hint = (uint8_t)input.place;
}

/* The operands pile up on those of any Op that is waiting for this one's result. */
Value select_append_to(Selector *s, Block *block, Op *draft, Kind kind)
{
    Lir *lir = s->lir;
    uint32_t first = s->operands.count;
    add_term(s, draft->a);
    add_term(s, draft->b);
    add_term(s, draft->c);
    add_term(s, draft->d);
    for (uint32_t i = 0; i < draft->fixed_count; i++)
        add_fixed(s, block, draft->fixed[i]);
    if (draft->lir.state)
        add_state(s, draft->lir.state, !draft->faults);
    for (uint32_t i = 0; i < draft->temporary_count; i++) {
        draft->temporaries[i] = lir_new_value(lir, KIND_I64);
        add_operand(s, draft->temporaries[i], TEMPORARY, false, 0);
    }
    if (kind != KIND_VOID) {
        draft->result = lir_new_value(lir, kind);
        lir_info(lir, draft->result)->block = block->id;
        add_operand(s, draft->result, DEFINITION, false,
                    draft->has_result_hint ? draft->result_hint : ELSEWHERE);
    }

    Op *op = arena_copy(lir->arena, draft, sizeof *draft);
    op->lir.operand_count = s->operands.count - first;
    op->lir.operands =
        arena_copy(lir->arena, s->operands.items + first, op->lir.operand_count * sizeof(Operand));
    s->operands.count = first;
    VECTOR_PUSH_IN(lir->arena, &lir->blocks[block->id].instructions, &op->lir);
    return op->result;
}

Value select_append(Selector *s, Op *op, Kind kind)
{
    return select_append_to(s, s->block, op, kind);
}

void select_flush_null_check(Selector *s)
{
    Node *guard = s->null_check;
    s->null_check = NULL;
    if (guard)
        select_guard(s, guard);
}

void select_flush_held(Selector *s)
{
    /* The latest first, as it may absorb earlier ones. */
    while (s->held.count) {
        Node *node = VECTOR_POP(&s->held);
        if (held_depth(s, node))
            select_value(s, node);
    }
}

static void flush(Selector *s)
{
    select_flush_null_check(s);
    select_flush_held(s);
}

void select_append_guard(Selector *s, Op *op)
{
    select_flush_null_check(s);
    op->lir.state = op->node->state;
    select_append(s, op, KIND_VOID);
}

Value select_append_effect(Selector *s, Op *op, Kind kind)
{
    flush(s);
    return select_append(s, op, kind);
}

void select_allow_slow_path(Selector *s)
{
    s->lir->argument_count = MAX(s->lir->argument_count, (uint32_t)SLOW_PATH_ARGUMENTS);
}

void select_make_safepoint(Selector *s, Op *op)
{
    op->lir.state = op->node->state;
    op->lir.is_safepoint = true;
    s->newest_object = NULL;
}

static bool is_worth_holding(const Selector *s, const Node *node)
{
    if (node->use_count != 1)
        return false;
    if (reads_memory(node))
        return (node->op != IR_LOAD || node->memory.order == ORDER_PLAIN) &&
               !select_needs_null_check(s, node);
    if (node->op == IR_CONVERT)
        return node->kind == KIND_I64 && node->inputs[0]->kind == KIND_I32;
    if (node->op == IR_SHL)
        return node->inputs[1]->op == IR_CONSTANT;
    return kind_is_integer(node->kind) && select_in_place_mnemonic(node->op) != X64_MOV;
}

static bool try_hold(Selector *s, Node *node)
{
    if (!is_worth_holding(s, node))
        return false;
    uint8_t depth = 0;
    for (uint32_t i = 0; i < node->input_count; i++)
        depth = MAX(depth, held_depth(s, node->inputs[i]));
    if (depth == HELD_DEPTH_MAX)
        return false;
    s->notes[node->id].held_depth = depth + 1;
    VECTOR_PUSH_IN(s->lir->arena, &s->held, node);
    return true;
}

static void hold_or_select_guard(Selector *s, Node *guard)
{
    if (guard->test == TEST_NE && guard->inputs[0]->kind == KIND_REF &&
        node_is_constant(guard->inputs[1], 0)) {
        select_flush_null_check(s);
        s->null_check = guard;
    } else {
        select_guard(s, guard);
    }
}

static void emit_nothing(UNUSED Emitter *e, UNUSED const Op *op)
{
}

static void select_statement(Selector *s, Node *node)
{
    switch (node->op) {
    case IR_STORE:
        return select_store(s, node);
    case IR_COPY:
        return select_copy(s, node);
    case IR_FENCE:
    case IR_SPIN_WAIT:
        flush(s);
        return select_ordering(s, node);
    case IR_KEEP_ALIVE:
        select_append_effect(
            s, &(Op){.emit = emit_nothing, .a = term_any(select_value(s, node->inputs[0]))},
            KIND_VOID);
        return;
    case IR_MONITOR_ENTER:
    case IR_MONITOR_EXIT:
        return select_monitor(s, node);
    case IR_POLL:
        return select_poll(s, node);
    case IR_GUARD:
        return hold_or_select_guard(s, node);
    case IR_JUMP:
        return flush(s);
    case IR_BRANCH:
        return select_branch(s, node);
    case IR_SWITCH:
        return select_switch(s, node);
    case IR_RETURN:
    case IR_THROW:
    case IR_DEOPTIMIZE:
        return select_exit(s, node);
    case IR_TRY:
    case IR_DECLINED:
        return; /* The call before it does the work. */
    default:
        fatal("no instruction for %s", operation_name(node->op));
    }
}

static Value select_node(Selector *s, Node *node)
{
    switch (node->op) {
    case IR_PARAMETER:
    case IR_PHI:
        return lir_value(s->lir, node);
    case IR_ADD ... IR_FMA:
        return kind_is_float(node->kind) ? select_float(s, node) : select_integer(s, node);
    case IR_TO_BYTE ... IR_TO_SHORT:
        return select_integer(s, node);
    case IR_CONVERT:
    case IR_REINTERPRET:
        return select_conversion(s, node);
    case IR_SELECT:
        return select_choice(s, node);
    case IR_FIND_METHOD:
        return select_find_method(s, node);
    case IR_CLASS_OF:
    case IR_LENGTH:
    case IR_LOAD:
        return select_load(s, node);
    case IR_EXCHANGE ... IR_COMPARE_EXCHANGE:
        return select_atomic(s, node);
    case IR_NEW:
    case IR_NEW_ARRAY:
        return select_new(s, node);
    case IR_CALL ... IR_CALL_LEAF:
        return select_call(s, node);
    case IR_BROADCAST ... IR_VECTORS_END:
        return select_vector(s, node);
    case IR_CATCH:
        return select_catch(s);
    default:
        select_statement(s, node);
        return 0;
    }
}

static void select_block(Selector *s, Block *block)
{
    if (block->predecessors.count != 1 || block->predecessors.items[0] != s->block) {
        s->stretch++;
        s->newest_object = NULL;
    }
    s->block = block;
    if (block->id == 0)
        select_parameters(s, block);
    FOR_EACH_NODE(node, block) {
        uint32_t address_uses = s->notes[node->id].address_uses;
        bool is_absorbed = address_uses && address_uses == node->use_count;
        if (!is_absorbed && !try_hold(s, node))
            bind(s, node, select_node(s, node));
    }
}

bool select_instructions(Lir *lir, CpuFeatures cpu)
{
    Graph *graph = &lir->compilation->graph;
    Selector s = {
        .lir = lir,
        .graph = graph,
        .cpu = cpu,
        .notes = ARENA_ARRAY(lir->arena, NodeNotes, graph->node_count),
        .note_count = graph->node_count,
        .hoisted_count = ARENA_ARRAY(lir->arena, uint8_t, lir->block_count),
    };
    VECTOR_RESERVE_IN(lir->arena, &s.operands, 64);
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            if (select_index_absorbs(node))
                s.notes[node->inputs[1]->id].address_uses++;
        }
    }
    FOR_EACH_BLOCK(block, graph)
        select_block(&s, block);
    lir_connect_phis(lir);
    return s.calls_java;
}

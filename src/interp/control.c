/* control.c - translation of control flow: labels, branches, switches, subroutines and returns.
 *
 * Every jump to a lower bci passes through a loop instruction, which counts and polls.
 */
#include "interp/translator.h"

static Label *label_at(Translator *t, uint32_t bci)
{
    return &t->labels.items[t->label_at[bci]];
}

static void add_label(Translator *t, uint32_t bci)
{
    if (t->label_at[bci])
        return;
    t->label_at[bci] = t->labels.count;
    VECTOR_PUSH_IN(t->arena, &t->labels, (Label){0});
}

void labels_find(Translator *t)
{
    const MethodInfo *info = t->method->info;
    t->label_at = ARENA_ARRAY(t->arena, uint32_t, info->code_length + 1);
    VECTOR_PUSH_IN(t->arena, &t->labels, (Label){0});

    for (uint32_t bci = 0; bci < info->code_length;) {
        Instruction at = bytecode_decode(t->bytecode, bci);
        bci += at.length;
        for (uint32_t i = 0; i < instruction_target_count(&at); i++)
            add_label(t, (uint32_t)instruction_target(&at, i));
        if (at.opcode == OP_monitorenter) {
            t->flags |= CODE_COUNTS_LOCKS;
        } else if (at.opcode == OP_jsr || at.opcode == OP_jsr_w) {
            t->flags |= CODE_HAS_SHADOWS;
            add_label(t, bci);
        }
    }
    for (uint32_t i = 0; i < image_handler_count(t->image, info); i++)
        add_label(t, image_handler(t->image, info, i).handler_bci);
}

static void reach_with(Translator *t, uint32_t bci, StackShape shape, const ReturnLocal *locals)
{
    Label *label = label_at(t, bci);
    if (label->reached)
        return;
    label->reached = true;
    label->shape = shape;
    label->return_locals = locals;
    bitset_set(t->waiting, bci);
}

static void reach(Translator *t, uint32_t bci)
{
    operands_store_below(t, t->depth);
    reach_with(t, bci, operands_shape(t), t->return_locals);
}

static void refer(Translator *t, FixupKind kind, uint32_t word, uint32_t origin, uint32_t bci)
{
    VECTOR_PUSH_IN(t->arena, &t->fixups, (Fixup){kind, word, origin, bci});
}

static void emit_goto(Translator *t, uint32_t bci)
{
    reach(t, bci);
    uint32_t word = emit(t, DO_goto, 0, 0, 0);
    refer(t, FIX_IMMEDIATE, word, word, bci);
}

/* Returns the instruction, which as it stands goes on to the next. A DO_loop's `a` says that the
 * operand stack is in use, so that compiled code cannot take over. */
static uint32_t emit_loop(Translator *t, Operation op, int32_t slot, int32_t increment)
{
    operands_store_below(t, t->depth);
    record_site(t, SITE_LOOP);
    int16_t period = code_loop_period(0);
    uint32_t word = emit(t, op, slot, increment, period);
    emit_word(t, (Word){.jump = {2, (uint32_t)period}});
    return word;
}

static void emit_loop_to(Translator *t, uint32_t bci, Operation op, int32_t slot, int32_t increment)
{
    reach(t, bci);
    uint32_t word = emit_loop(t, op, slot, increment);
    refer(t, FIX_JUMP, word + 1, word, bci);
}

static void emit_jump(Translator *t, uint32_t bci)
{
    if (bci <= t->at.bci)
        emit_loop_to(t, bci, DO_loop, t->depth > 0, 0);
    else
        emit_goto(t, bci);
}

static void place(Translator *t, uint32_t bci)
{
    Label *label = label_at(t, bci);
    label->placed = true;
    label->word = t->words.count;
    bitset_clear(t->waiting, bci);
    operands_restore(t, label->shape);
    t->return_locals = label->return_locals;
}

bool block_fall_into(Translator *t, uint32_t bci)
{
    if (label_at(t, bci)->placed) {
        emit_goto(t, bci);
        return false;
    }
    reach(t, bci);
    place(t, bci);
    return true;
}

/* Handlers come last, which keeps them out of the way. Only one that covers reachable code is
 * translated, since old classes may hold dead code that was never verified. */
static int32_t start_handler(Translator *t)
{
    const MethodInfo *info = t->method->info;
    uint32_t count = image_handler_count(t->image, info);
    for (uint32_t left = count; left > 0; left--) {
        ExceptionHandler handler = image_handler(t->image, info, t->handler_turn++ % count);
        Label *label = label_at(t, handler.handler_bci);
        if (label->has_catch)
            continue;
        uint32_t covered = bitset_next(t->translated, handler.start_bci);
        if (covered >= handler.end_bci)
            continue;

        label->has_catch = true;
        t->at.bci = handler.handler_bci;
        t->return_locals = t->return_locals_at ? t->return_locals_at[covered] : NULL;
        operands_restore(t, (StackShape){0});
        record_site(t, SITE_CATCH);
        emit(t, DO_catch, stack_slot(t, 0), 0, 0);
        operand_push_stored(t, TYPE_REFERENCE);
        if (block_fall_into(t, handler.handler_bci))
            return handler.handler_bci;
    }
    return -1;
}

int32_t block_start_next(Translator *t, uint32_t from_bci)
{
    uint32_t bci = bitset_next(t->waiting, from_bci);
    if (bci == t->waiting.size)
        bci = bitset_next(t->waiting, 0);
    if (bci == t->waiting.size)
        return start_handler(t);
    place(t, bci);
    return (int32_t)bci;
}

bool labels_resolve(Translator *t)
{
    VECTOR_FOR_EACH(fixup, &t->fixups) {
        Word *word = &t->words.items[fixup->word];
        uint32_t target = label_at(t, fixup->bci)->word;
        int32_t distance = (int32_t)(target - fixup->origin);
        switch (fixup->kind) {
        case FIX_BRANCH:
            if (distance != (int16_t)distance)
                return false;
            word->c = (int16_t)distance;
            break;
        case FIX_IMMEDIATE:
            word->immediate = (uint32_t)distance;
            break;
        case FIX_JUMP:
            word->jump.distance = distance;
            break;
        case FIX_RETURN_ADDRESS:
            word->immediate = target;
            break;
        }
    }
    return true;
}

typedef enum { EQUAL, NOT_EQUAL, LESS, NOT_LESS, GREATER, NOT_GREATER } Comparison;

/* Emits the branch `t->at`, whose operands have been popped. `family` is its test for equality. */
static void emit_branch(Translator *t, Operation family, Comparison comparison, int32_t x,
                        int32_t y)
{
    uint32_t target = (uint32_t)t->at.target;
    bool inverted = t->far || target <= t->at.bci;
    reach(t, target);
    record_site(t, inverted ? SITE_INVERTED_BRANCH : SITE_BRANCH);
    uint32_t word = emit(t, family + (comparison ^ inverted), x, y, 0);
    emit_word(t, (Word){.bits = 0});
    if (inverted) {
        emit_jump(t, target);
        t->words.items[word].c = (int16_t)(t->words.count - word);
    } else {
        refer(t, FIX_BRANCH, word, word, target);
    }
}

static bool is_small_constant(const Operand *operand, JavaType type)
{
    int64_t value = type == TYPE_LONG ? operand->constant.j : operand->constant.i;
    return operand->state == OPERAND_CONSTANT && value == (int16_t)value;
}

static void compare_two(Translator *t, Operation family, Comparison comparison, JavaType type)
{
    uint32_t slots = type_slots(type);
    uint32_t right = t->depth - slots;
    int32_t x = operand_slot(t, right - slots);
    bool is_integer = type == TYPE_INT || type == TYPE_LONG;
    bool is_constant = is_integer && is_small_constant(&t->stack[right], type);
    int32_t y = is_constant ? t->stack[right].constant.i : operand_slot(t, right);
    operands_pop(t, 2 * slots);
    emit_branch(t, family + (is_constant ? CONDITIONS : 0), comparison, x, y);
}

static void compare_with_zero(Translator *t, Comparison comparison)
{
    int32_t x = operand_slot(t, t->depth - 1);
    operands_pop(t, 1);
    emit_branch(t, DO_if_i_eq_k, comparison, x, 0);
}

void translate_branch(Translator *t)
{
    Opcode opcode = t->at.opcode;
    if (opcode <= OP_ifle)
        compare_with_zero(t, (Comparison)(opcode - OP_ifeq));
    else if (opcode <= OP_if_icmple)
        compare_two(t, DO_if_i_eq, (Comparison)(opcode - OP_if_icmpeq), TYPE_INT);
    else if (opcode <= OP_if_acmpne)
        compare_two(t, DO_if_i_eq, (Comparison)(opcode - OP_if_acmpeq), TYPE_INT);
    else
        compare_with_zero(t, (Comparison)(opcode - OP_ifnull));
}

static void take_next(Translator *t, Instruction next)
{
    t->at = next;
    t->next_bci = next.bci + next.length;
}

bool translate_fused_comparison(Translator *t)
{
    static const Operation families[] = {DO_if_j_eq, DO_if_fl_eq, DO_if_fg_eq, DO_if_dl_eq,
                                         DO_if_dg_eq};
    Instruction next = peek_next(t);
    if (next.opcode < OP_ifeq || next.opcode > OP_ifle)
        return false;
    Opcode opcode = t->at.opcode;
    take_next(t, next);
    compare_two(t, families[opcode - OP_lcmp], (Comparison)(next.opcode - OP_ifeq),
                effect_type(opcode_info[opcode].effect[0]));
    return true;
}

void translate_goto(Translator *t)
{
    bool locks = t->flags & (CODE_SYNCHRONIZED | CODE_COUNTS_LOCKS);
    if (translator_fuses(t) && !locks && opcode_has(t->bytecode[t->at.target], OP_RETURNS))
        translate_return(t);
    else
        emit_jump(t, (uint32_t)t->at.target);
}

bool translate_fused_increment(Translator *t)
{
    Instruction next = peek_next(t);
    if (next.opcode != OP_goto || (uint32_t)next.target > next.bci || t->depth > 0)
        return false;
    int32_t slot = local_slot(t, t->at.index, TYPE_INT);
    int32_t increment = t->at.constant;
    take_next(t, next);
    emit_loop_to(t, (uint32_t)next.target, DO_increment_loop, slot, increment);
    return true;
}

/* After the two first words come a jump for the default and each case, then a lookup's keys. */
void translate_switch(Translator *t)
{
    const Instruction *at = &t->at;
    uint32_t target_count = instruction_target_count(at);
    for (uint32_t i = 0; i < target_count; i++) {
        if ((uint32_t)instruction_target(at, i) <= at->bci) {
            emit_loop(t, DO_loop, true, 0);
            break;
        }
    }

    int32_t key = operand_slot(t, t->depth - 1);
    operands_pop(t, 1);
    operands_store_below(t, t->depth);
    record_site(t, SITE_SWITCH);
    bool is_table = at->opcode == OP_tableswitch;
    uint32_t origin = emit(t, is_table ? DO_table_switch : DO_lookup_switch, key, 0, 0);
    emit_word(t, (Word){.cases = {at->constant, at->case_count}});
    for (uint32_t i = 0; i < target_count; i++) {
        uint32_t target = (uint32_t)instruction_target(at, i);
        reach(t, target);
        refer(t, FIX_JUMP, emit_word(t, (Word){.bits = 0}), origin, target);
    }
    for (uint32_t i = 0; !is_table && i < at->case_count; i++)
        emit_word(t, (Word){.constant = slot_of_int(switch_key(at, i))});
}

/* What follows a jsr gets its operand stack from the subroutine's ret (JVMS 4.10.2.5). */
void translate_jsr(Translator *t)
{
    uint32_t target = (uint32_t)t->at.target;
    Label *subroutine = label_at(t, target);
    Caller *caller = ARENA_NEW(t->arena, Caller);
    *caller = (Caller){t->next_bci, t->return_locals, subroutine->callers};
    subroutine->callers = caller;
    if (subroutine->returns)
        reach_with(t, caller->next_bci, subroutine->return_shape, caller->return_locals);

    operands_store_below(t, t->depth);
    uint32_t word = emit(t, DO_jsr, stack_slot(t, t->depth), 0, 0);
    refer(t, FIX_RETURN_ADDRESS, word, word, t->next_bci);
    operand_push_stored(t, TYPE_REFERENCE);
    t->stack[t->depth - 1].subroutine = (uint16_t)t->label_at[target];
    emit_goto(t, target);
}

void translate_ret(Translator *t)
{
    operands_store_below(t, t->depth);
    const ReturnLocal *note = t->return_locals;
    while (note && note->local != t->at.index)
        note = note->older;
    CHECK(note);

    Label *subroutine = &t->labels.items[note->subroutine];
    if (!subroutine->returns) {
        subroutine->returns = true;
        subroutine->return_shape = operands_shape(t);
        for (const Caller *caller = subroutine->callers; caller; caller = caller->next)
            reach_with(t, caller->next_bci, subroutine->return_shape, caller->return_locals);
    }
    uint32_t word = emit(t, DO_ret, 0, 0, 0);
    t->words.items[word].immediate = (uint32_t)local_slot(t, t->at.index, TYPE_REFERENCE);
}

/* An int is narrowed to the method's result type (JVMS 6.5 ireturn). */
void translate_return(Translator *t)
{
    if (t->flags & (CODE_SYNCHRONIZED | CODE_COUNTS_LOCKS)) {
        record_site(t, SITE_OTHER);
        emit(t, DO_unlock_method, 0, 0, 0);
    }
    JavaType type = t->method->result_type;
    if (type == TYPE_VOID) {
        emit(t, DO_return_void, 0, 0, 0);
        return;
    }

    uint32_t position = t->depth - type_slots(type);
    const Operand *operand = &t->stack[position];
    bool narrows = type != type_on_stack(type);
    if (operand->state == OPERAND_CONSTANT &&
        operand->constant.bits <= (narrows ? 1 : UINT32_MAX)) {
        uint32_t word = emit(t, DO_return_constant, 0, 0, 0);
        t->words.items[word].immediate = (uint32_t)operand->constant.bits;
        return;
    }
    int32_t slot = operand_slot(t, position);
    if (narrows && type != TYPE_BOOLEAN) {
        Operation narrow = type == TYPE_BYTE ? DO_i2b : type == TYPE_CHAR ? DO_i2c : DO_i2s;
        emit(t, narrow, stack_slot(t, position), slot, 0);
        slot = stack_slot(t, position);
    }
    emit(t, type == TYPE_BOOLEAN ? DO_return_boolean : DO_return, slot, 0, 0);
}

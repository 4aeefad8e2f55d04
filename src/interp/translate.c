/* translate.c - bytecode to threaded code, an instruction at a time. */
#include "interp/translator.h"

#define AS_ROW(name, ...) [OP_##name] = DO_##name,
static const uint16_t arithmetic[OPCODE_COUNT] = {BINARY_OPERATIONS(AS_ROW) DIVISIONS(AS_ROW)
                                                      UNARY_OPERATIONS(AS_ROW)};
#undef AS_ROW

static bool is_commutative(Opcode opcode)
{
    return (opcode >= OP_iadd && opcode <= OP_dadd) || (opcode >= OP_imul && opcode <= OP_dmul) ||
           (opcode >= OP_iand && opcode <= OP_lxor);
}

static void translate_binary(Translator *t)
{
    Opcode opcode = t->at.opcode;
    const char *effect = opcode_info[opcode].effect;
    uint32_t right = t->depth - type_slots(effect_type(effect[1]));
    uint32_t left = right - type_slots(effect_type(effect[0]));
    Result result = result_choose(t, t->depth - left, effect_type(effect[3]));
    bool swaps = t->stack[left].state == OPERAND_CONSTANT && is_commutative(opcode);
    const Operand *y = &t->stack[swaps ? left : right];
    int32_t x_slot = operand_slot(t, swaps ? right : left);

    if (opcode_has(opcode, OP_THROWS))
        record_site(t, SITE_OTHER);
    if (y->state != OPERAND_CONSTANT) {
        emit(t, arithmetic[opcode], result.slot, x_slot, operand_slot(t, right));
    } else if ((opcode == OP_iadd || opcode == OP_isub) && y->constant.i > INT16_MIN &&
               y->constant.i <= INT16_MAX) {
        emit(t, DO_add_small, result.slot, x_slot,
             opcode == OP_iadd ? y->constant.i : -y->constant.i);
    } else {
        emit(t, arithmetic[opcode] + TO_CONSTANT_FORM, result.slot, x_slot, 0);
        emit_word(t, (Word){.constant = y->constant});
    }
    result_push(t, result);
}

static void translate_unary(Translator *t)
{
    const char *effect = opcode_info[t->at.opcode].effect;
    Result result = result_choose(t, type_slots(effect_type(effect[0])), effect_type(effect[2]));
    emit(t, arithmetic[t->at.opcode], result.slot, operand_slot(t, t->depth - result.popped), 0);
    result_push(t, result);
}

static void translate_increment(Translator *t)
{
    int32_t slot = local_slot(t, t->at.index, TYPE_INT);
    operands_detach(t, TYPE_INT, t->at.index, t->depth);
    if (slot > INT16_MAX) {
        int32_t spare = stack_slot(t, t->depth);
        emit_move(t, spare, slot);
        emit(t, DO_add_small, spare, spare, t->at.constant);
        emit_move(t, slot, spare);
    } else if (!translate_fused_increment(t)) {
        emit(t, DO_add_small, slot, slot, t->at.constant);
    }
}

static void translate_number(Translator *t)
{
    JavaType type = effect_type(opcode_info[t->at.opcode].effect[1]);
    int32_t number = t->at.constant;
    Slot value = type == TYPE_LONG     ? slot_of_long(number)
                 : type == TYPE_FLOAT  ? slot_of_float((float)number)
                 : type == TYPE_DOUBLE ? slot_of_double(number)
                                       : slot_of_int(number);
    operand_push_constant(t, type, value);
}

/* For an instruction that can stop, pops up to three single-slot or `value_slots`-wide operands and
 * pushes at most one. With a result, the operands are b and c; without, the last of them is a. */
static void emit_stopping(Translator *t, Operation op, uint32_t inputs, uint32_t value_slots,
                          JavaType type, int32_t constant)
{
    Result result = result_choose(t, inputs + value_slots, type);
    uint32_t first = t->depth - result.popped;
    int32_t a = value_slots ? operand_slot(t, first + inputs) : result.slot;
    int32_t b = inputs > 0 ? operand_slot(t, first) : 0;
    int32_t c = inputs > 1 ? operand_slot(t, first + 1) : constant;
    record_site(t, t->at.opcode == OP_instanceof ? SITE_TYPE_TEST : SITE_OTHER);
    emit(t, op, a, b, c);
    if (op == DO_unresolved)
        emit_word(t, (Word){.bits = 0});
    result_push(t, result);
}

/* An unresolved instruction finds its pool entry through the bci in `c`. */
static void emit_unresolved(Translator *t, uint32_t inputs, uint32_t value_slots, JavaType type)
{
    emit_stopping(t, DO_unresolved, inputs, value_slots, type, (int32_t)t->at.bci);
}

static void translate_ldc(Translator *t)
{
    uint32_t index = t->at.index;
    JavaType type = image_constant_type(t->image, index);
    switch (image_tag(t->image, index)) {
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT:
        operand_push_constant(t, type, slot_of_int(image_int(t->image, index)));
        break;
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE:
        operand_push_constant(t, type, slot_of_long(image_long(t->image, index)));
        break;
    default:
        emit_unresolved(t, 0, 0, type);
    }
}

static void translate_field(Translator *t)
{
    JavaType type = type_of_descriptor(*image_member_ref(t->image, t->at.index).descriptor);
    int32_t index = (int32_t)t->at.index;
    switch (t->at.opcode) {
    case OP_getfield:
        emit_stopping(t, DO_unresolved_get, 1, 0, type, index);
        break;
    case OP_putfield:
        emit_stopping(t, DO_unresolved_put, 1, type_slots(type), TYPE_VOID, index);
        break;
    case OP_getstatic:
        emit_unresolved(t, 0, 0, type);
        break;
    default:
        emit_unresolved(t, 0, type_slots(type), TYPE_VOID);
    }
}

static void translate_element(Translator *t)
{
    JavaType type = opcode_value_type(t->at.opcode);
    if (opcode_has(t->at.opcode, OP_LOADS_ELEMENT)) {
        emit_stopping(t, operation_get(type) + TO_ELEMENT_LOAD, 2, 0, type, 0);
        return;
    }
    Operation store = type == TYPE_REFERENCE ? DO_store_ref
                      : type == TYPE_BYTE    ? DO_store_byte
                                             : operation_put(type) + TO_ELEMENT_STORE;
    emit_stopping(t, store, 2, type_slots(type), TYPE_VOID, 0);
}

/* The operand stays where it is. */
static void translate_checkcast(Translator *t)
{
    int32_t object = operand_slot(t, t->depth - 1);
    record_site(t, SITE_TYPE_TEST);
    emit(t, DO_unresolved, 0, object, (int32_t)t->at.bci);
    emit_word(t, (Word){.bits = 0});
}

static void translate_multianewarray(Translator *t)
{
    operands_store_below(t, t->depth);
    uint32_t dimensions = (uint32_t)t->at.constant;
    record_site(t, SITE_OTHER);
    emit(t, DO_unresolved, stack_slot(t, t->depth - dimensions), (int32_t)dimensions,
         (int32_t)t->at.bci);
    emit_word(t, (Word){.bits = 0});
    operands_pop(t, dimensions);
    operand_push_stored(t, TYPE_REFERENCE);
}

static void translate_invoke(Translator *t)
{
    Opcode opcode = t->at.opcode;
    const char *descriptor = opcode == OP_invokedynamic
                                 ? image_dynamic(t->image, t->at.index).descriptor
                                 : image_member_ref(t->image, t->at.index).descriptor;
    uint32_t slots = opcode != OP_invokestatic && opcode != OP_invokedynamic;
    Parameter parameter = parameters_of(descriptor);
    while (parameter_next(&parameter))
        slots += type_slots(parameter.type);
    Result result = result_choose(t, slots, type_of_descriptor(parameter.end[1]));

    uint32_t first = t->depth - slots;
    uint32_t copies = 0;
    int32_t sources[CALL_COPIES] = {0};
    for (uint32_t i = 0; i < slots; i++) {
        Operand *argument = &t->stack[first + i];
        if (i >= CALL_COPIES) {
            operand_store(t, first + i);
            continue;
        }
        sources[i] = operand_slot(t, first + i);
        if (argument->state == OPERAND_COPY) {
            copies = i + 1;
            argument->state = OPERAND_STORED; /* by the call, before it can stop */
            t->refs_known = MIN(t->refs_known, first + i);
        }
    }
    record_site(t, SITE_CALL);
    emit(t, DO_call_unresolved_0 + copies, stack_slot(t, first), sources[0], sources[1]);
    emit_word(t, (Word){.call = {2 * t->at.bci + 1, (int16_t)sources[2], (int16_t)result.slot}});
    result_push(t, result);
}

static void translate_by_flags(Translator *t)
{
    Opcode opcode = t->at.opcode;
    uint32_t flags = opcode_info[opcode].flags;
    if (flags & OP_LOADS_LOCAL)
        operand_push_local(t, opcode_value_type(opcode), t->at.index);
    else if (flags & OP_INVOKES)
        translate_invoke(t);
    else if (flags & OP_STORES_LOCAL)
        operand_pop_to_local(t, opcode_value_type(opcode), t->at.index);
    else if (flags & OP_BRANCHES)
        translate_branch(t);
    else if (flags & OP_RETURNS)
        translate_return(t);
    else if (flags & OP_SHUFFLES)
        operands_shuffle(t, opcode);
    else if (flags & (OP_LOADS_ELEMENT | OP_STORES_ELEMENT))
        translate_element(t);
    else if (flags & OP_SWITCHES)
        translate_switch(t);
    else if (opcode_info[opcode].effect[1] == '>')
        translate_unary(t);
    else if (opcode < OP_lcmp || !translate_fused_comparison(t))
        translate_binary(t);
}

static void translate_instruction(Translator *t)
{
    switch (t->at.opcode) {
    case OP_nop:
        break;
    case OP_aconst_null ... OP_sipush:
        translate_number(t);
        break;
    case OP_ldc ... OP_ldc2_w:
        translate_ldc(t);
        break;
    case OP_iinc:
        translate_increment(t);
        break;
    case OP_goto:
    case OP_goto_w:
        translate_goto(t);
        break;
    case OP_jsr:
    case OP_jsr_w:
        translate_jsr(t);
        break;
    case OP_ret:
        translate_ret(t);
        break;
    case OP_getstatic ... OP_putfield:
        translate_field(t);
        break;
    case OP_new:
        emit_unresolved(t, 0, 0, TYPE_REFERENCE);
        break;
    case OP_newarray:
    case OP_anewarray:
        emit_unresolved(t, 1, 0, TYPE_REFERENCE);
        break;
    case OP_multianewarray:
        translate_multianewarray(t);
        break;
    case OP_arraylength:
        emit_stopping(t, DO_array_length, 1, 0, TYPE_INT, 0);
        break;
    case OP_checkcast:
        translate_checkcast(t);
        break;
    case OP_instanceof:
        emit_unresolved(t, 1, 0, TYPE_INT);
        break;
    case OP_athrow:
        emit_stopping(t, DO_throw, 1, 0, TYPE_VOID, 0);
        break;
    case OP_monitorenter:
        emit_stopping(t, DO_monitor_enter, 1, 0, TYPE_VOID, 0);
        break;
    case OP_monitorexit:
        emit_stopping(t, DO_monitor_exit, 1, 0, TYPE_VOID, 0);
        break;
    default:
        translate_by_flags(t);
    }
}

/* Returns the bci after the last instruction translated. */
static uint32_t translate_block(Translator *t, uint32_t bci)
{
    do {
        t->at = bytecode_decode(t->bytecode, bci);
        t->next_bci = bci + t->at.length;
        if (t->return_locals_at)
            t->return_locals_at[bci] = t->return_locals;
        if (!translator_fuses(t))
            record_site(t, SITE_OTHER);
        if (translator_steps(t))
            emit(t, DO_step, 0, 0, 0);
        translate_instruction(t);
        for (; bci < t->next_bci; bci++)
            bitset_set(t->translated, bci);
        t->too_deep |= t->depth > MAX_STACK_DEPTH;
    } while (!opcode_has(t->at.opcode, OP_ENDS_FLOW) && !t->too_deep &&
             (!t->label_at[bci] || block_fall_into(t, bci)));
    return bci;
}

static void copy_arguments_to_shadows(Translator *t)
{
    const Method *method = t->method;
    uint32_t word = emit(t, DO_clear_shadows, 0, 0, 0);
    t->words.items[word].immediate = method->info->max_locals;
    uint32_t local = !method_is_static(method);
    if (local)
        emit_move(t, local_slot(t, 0, TYPE_REFERENCE), local_slot(t, 0, TYPE_INT));
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        emit_move(t, local_slot(t, local, at.type), local_slot(t, local, TYPE_INT));
        local += type_slots(at.type);
    }
}

static void translate_prologue(Translator *t)
{
    if (t->flags & CODE_HAS_SHADOWS)
        copy_arguments_to_shadows(t);
    if (t->flags & CODE_SYNCHRONIZED) {
        record_site(t, SITE_OTHER);
        emit(t, DO_lock_method, 0, 0, 0);
    }
    if (t->flags & CODE_COUNTS_LOCKS)
        emit(t, DO_note_locks, 0, 0, 0);
}

static bool translate_once(Translator *t)
{
    const MethodInfo *info = t->method->info;
    t->image = t->method->owner->image;
    t->bytecode = image_code(t->image, info);
    if (t->method->access & ACC_SYNCHRONIZED)
        t->flags |= CODE_SYNCHRONIZED;
    labels_find(t);

    t->local_count = info->max_locals;
    if (t->flags & CODE_HAS_SHADOWS) {
        t->local_count *= 2;
        t->return_locals_at = ARENA_ARRAY(t->arena, const ReturnLocal *, info->code_length);
    }
    t->stack = ARENA_ARRAY(t->arena, Operand, MIN(info->max_stack, 2u * info->code_length) + 2);
    t->waiting = bitset_new(t->arena, info->code_length + 1);
    t->translated = bitset_new(t->arena, info->code_length);
    VECTOR_RESERVE_IN(t->arena, &t->words, info->code_length + 4);
    VECTOR_PUSH_IN(t->arena, &t->stack_refs, (StackRef){0});

    /* Deoptimized frames have been through the prologue already. */
    if (translator_fuses(t) || translator_steps(t))
        translate_prologue(t);
    if (t->label_at[0])
        block_fall_into(t, 0);
    for (int32_t bci = 0; bci >= 0 && !t->too_deep;)
        bci = block_start_next(t, translate_block(t, (uint32_t)bci));
    return t->too_deep || labels_resolve(t);
}

void translate(Translator *t)
{
    Translator fresh = *t;
    if (translate_once(t))
        return;
    *t = fresh;
    t->far = true;
    translate_once(t);
}

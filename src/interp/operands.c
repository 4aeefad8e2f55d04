/* operands.c - the translator's model of the operand stack. */
#include "interp/translator.h"

/* Bounds the search for copies of a local, so that translation stays linear. */
enum { MAX_PENDING = 16 };

int32_t local_slot(const Translator *t, uint32_t local, JavaType type)
{
    if (type == TYPE_REFERENCE && (t->flags & CODE_HAS_SHADOWS))
        local += t->method->info->max_locals;
    return (int32_t)(LINK_SLOTS + t->local_count - 1 - local);
}

static bool is_near(int32_t slot)
{
    return slot <= INT16_MAX;
}

void emit_move(Translator *t, int32_t to, int32_t from)
{
    if (to == from)
        return;
    if (is_near(to) && is_near(from)) {
        emit(t, DO_move, to, from, 0);
        return;
    }
    emit(t, DO_move_far, 0, 0, 0);
    emit_word(t, (Word){.link = {(uint32_t)to, (uint32_t)from}});
}

static void emit_constant(Translator *t, int32_t to, Slot value)
{
    if (value.bits <= UINT32_MAX) {
        uint32_t word = emit(t, DO_constant, to, 0, 0);
        t->words.items[word].immediate = (uint32_t)value.bits;
    } else {
        emit(t, DO_constant_wide, to, 0, 0);
        emit_word(t, (Word){.constant = value});
    }
}

static uint32_t stack_refs(Translator *t)
{
    for (; t->refs_known < t->depth; t->refs_known++) {
        uint32_t position = t->refs_known;
        Operand *operand = &t->stack[position];
        operand->refs = position ? operand[-1].refs : 0;
        bool is_listed =
            translator_steps(t) ? operand->type != TYPE_NONE : operand->type == TYPE_REFERENCE;
        if (is_listed && operand->state == OPERAND_STORED) {
            VECTOR_PUSH_IN(t->arena, &t->stack_refs,
                           (StackRef){(uint16_t)position, operand->subroutine,
                                      operand->refs & 0xffffff, operand->type});
            operand->refs = t->stack_refs.count - 1;
        }
    }
    return t->depth ? t->stack[t->depth - 1].refs : 0;
}

void record_site(Translator *t, SiteKind kind)
{
    if (!t->with_sites)
        return;
    Site site = {t->words.count, stack_refs(t), 0, (uint16_t)t->at.bci, kind};
    Site *last = t->sites.count ? &VECTOR_LAST(&t->sites) : NULL;
    if (last && last->word == site.word && last->bci == site.bci)
        *last = site;
    else
        VECTOR_PUSH_IN(t->arena, &t->sites, site);
}

Instruction peek_next(const Translator *t)
{
    if (!translator_fuses(t) || t->label_at[t->next_bci])
        return (Instruction){.opcode = OP_nop};
    return bytecode_decode(t->bytecode, t->next_bci);
}

static void mark_stored(Translator *t, uint32_t position)
{
    t->stack[position].state = OPERAND_STORED;
    t->refs_known = MIN(t->refs_known, position);
}

void operand_store(Translator *t, uint32_t position)
{
    const Operand *operand = &t->stack[position];
    if (operand->state == OPERAND_STORED)
        return;
    if (operand->state == OPERAND_COPY)
        emit_move(t, stack_slot(t, position), operand->source);
    else
        emit_constant(t, stack_slot(t, position), operand->constant);
    mark_stored(t, position);
}

void operands_store_below(Translator *t, uint32_t limit)
{
    for (; t->stored_below < limit; t->stored_below++) {
        uint32_t position = t->stored_below;
        const Operand *pair = &t->stack[position];
        if (position + 1 < limit && pair[0].state == OPERAND_COPY &&
            pair[1].state == OPERAND_COPY) {
            emit(t, DO_move_two, stack_slot(t, position), pair[0].source, pair[1].source);
            mark_stored(t, position);
            mark_stored(t, position + 1);
        }
        operand_store(t, position);
    }
}

int32_t operand_slot(Translator *t, uint32_t position)
{
    if (t->stack[position].state == OPERAND_COPY)
        return t->stack[position].source;
    operand_store(t, position);
    return stack_slot(t, position);
}

void operands_pop(Translator *t, uint32_t slots)
{
    t->depth -= slots;
    t->stored_below = MIN(t->stored_below, t->depth);
    t->refs_known = MIN(t->refs_known, t->depth);
}

static void push_slot(Translator *t, Operand operand)
{
    t->stack[t->depth++] = operand;
    t->max_depth = MAX(t->max_depth, t->depth);
    if (!translator_fuses(t))
        operands_store_below(t, t->depth);
    else if (t->depth - t->stored_below > MAX_PENDING && operand.state != OPERAND_STORED)
        operands_store_below(t, t->depth - MAX_PENDING);
}

static void push_value(Translator *t, JavaType type, Operand operand)
{
    operand.type = type;
    if (type != TYPE_VOID)
        push_slot(t, operand);
    if (type_slots(type) == 2)
        push_slot(t, (Operand){0});
}

void operand_push_stored(Translator *t, JavaType type)
{
    push_value(t, type, (Operand){0});
}

void operand_push_constant(Translator *t, JavaType type, Slot value)
{
    push_value(t, type, (Operand){.state = OPERAND_CONSTANT, .constant = value});
}

static void push_copy(Translator *t, JavaType type, int32_t slot)
{
    if (is_near(slot)) {
        push_value(t, type, (Operand){.state = OPERAND_COPY, .source = (int16_t)slot});
        return;
    }
    emit_move(t, stack_slot(t, t->depth), slot);
    operand_push_stored(t, type);
}

void operand_push_local(Translator *t, JavaType type, uint32_t local)
{
    push_copy(t, type, local_slot(t, local, type));
}

void operands_detach(Translator *t, JavaType type, uint32_t local, uint32_t limit)
{
    int32_t high = local_slot(t, local, type);
    int32_t low = high + 1 - (int32_t)type_slots(type);
    uint32_t end = MIN(limit, t->stored_below + MAX_PENDING);
    if (end < limit)
        operands_store_below(t, limit);
    for (uint32_t position = t->stored_below; position < end; position++) {
        const Operand *operand = &t->stack[position];
        if (operand->state == OPERAND_COPY && operand->source >= low && operand->source <= high)
            operand_store(t, position);
    }
}

void operand_pop_to_local(Translator *t, JavaType type, uint32_t local)
{
    uint32_t position = t->depth - type_slots(type);
    int32_t slot = local_slot(t, local, type);
    const Operand *operand = &t->stack[position];
    operands_detach(t, type, local, position);
    if (operand->state == OPERAND_CONSTANT && is_near(slot))
        emit_constant(t, slot, operand->constant);
    else
        emit_move(t, slot, operand_slot(t, position));

    if (operand->subroutine) {
        ReturnLocal *note = ARENA_NEW(t->arena, ReturnLocal);
        *note = (ReturnLocal){local, operand->subroutine, t->return_locals};
        t->return_locals = note;
    }
    operands_pop(t, type_slots(type));
}

/* The general case: the new upper operands are copied first, and then serve as the sources for
 * those that are overwritten. */
static void shuffle_stored(Translator *t, const Shuffle *shuffle)
{
    operands_store_below(t, t->depth);
    uint32_t base = t->depth - shuffle->popped;
    Operand old[4];
    memcpy(old, &t->stack[base], shuffle->popped * sizeof *old);

    uint32_t spare = base + MAX(shuffle->pushed, shuffle->popped);
    uint32_t holder[4] = {base, base + 1, base + 2, base + 3};
    if (shuffle->pushed == shuffle->popped) { /* swap */
        emit_move(t, stack_slot(t, spare), stack_slot(t, base + 1));
        holder[1] = spare;
    }
    for (uint32_t i = shuffle->pushed; i-- > 0;) {
        uint32_t source = shuffle->source[i];
        emit_move(t, stack_slot(t, base + i), stack_slot(t, holder[source]));
        holder[source] = base + i;
    }
    operands_pop(t, shuffle->popped);
    for (uint32_t i = 0; i < shuffle->pushed; i++)
        push_slot(t, old[shuffle->source[i]]);
}

void operands_shuffle(Translator *t, Opcode opcode)
{
    const Shuffle *shuffle = opcode_shuffle(opcode);
    if (shuffle->pushed == 0) {
        operands_pop(t, shuffle->popped);
    } else if (opcode == OP_dup || opcode == OP_dup2) {
        for (uint32_t i = 0; i < shuffle->popped; i++) {
            uint32_t position = t->depth - shuffle->popped;
            Operand copy = t->stack[position];
            if (copy.state == OPERAND_STORED) {
                copy.state = OPERAND_COPY;
                copy.source = (int16_t)stack_slot(t, position);
            }
            push_slot(t, copy);
        }
    } else {
        shuffle_stored(t, shuffle);
    }
}

Result result_choose(Translator *t, uint32_t popped, JavaType type)
{
    uint32_t position = t->depth - popped;
    Result result = {.slot = stack_slot(t, position), .popped = popped, .type = type};
    if (type == TYPE_VOID)
        return result;

    uint32_t unfused_bci = t->next_bci;
    Instruction next = peek_next(t);
    bool stays = next.opcode == (type_slots(type) == 2 ? OP_dup2 : OP_dup);
    if (stays) {
        t->next_bci += next.length;
        next = peek_next(t);
    }
    bool stores = opcode_has(next.opcode, OP_STORES_LOCAL) &&
                  opcode_value_type(next.opcode) == type_on_stack(type);
    if (!stores || !is_near(local_slot(t, next.index, type))) {
        t->next_bci = unfused_bci;
        return result;
    }
    t->next_bci += next.length;
    operands_detach(t, type, next.index, position);
    result.slot = local_slot(t, next.index, type);
    result.in_local = true;
    result.stays = stays;
    return result;
}

void result_push(Translator *t, Result result)
{
    operands_pop(t, result.popped);
    if (!result.in_local)
        operand_push_stored(t, result.type);
    else if (result.stays)
        push_copy(t, result.type, result.slot);
}

StackShape operands_shape(Translator *t)
{
    ASSERT(t->stored_below == t->depth);
    return (StackShape){t->depth, stack_refs(t)};
}

void operands_restore(Translator *t, StackShape shape)
{
    t->depth = t->stored_below = t->refs_known = shape.depth;
    t->max_depth = MAX(t->max_depth, t->depth);
    uint32_t refs = shape.refs;
    for (uint32_t position = shape.depth; position-- > 0;) {
        const StackRef *top = &t->stack_refs.items[refs];
        t->stack[position] = (Operand){.refs = refs};
        if (refs && top->position == position) {
            t->stack[position].type = top->type;
            t->stack[position].subroutine = top->subroutine;
            refs = top->below;
        }
    }
}

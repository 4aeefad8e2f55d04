/* registers.c - the register allocator, within a block. */
#include "jit/lir/allocator.h"

enum { HINT_DEPTH = 4 }; /* how many phis a preference is followed through */

typedef struct {
    Lir *lir;
    LirBlock *block;
    Registers now;
    RegisterSet locked;   /* by the instruction at hand */
    RegisterSet reserved; /* in use at the header of the enclosing loop */
    uint8_t *register_of;
    uint32_t *next_use;       /* by value */
    VECTOR(Value) references; /* those that are live, and some that were */
} Allocator;

void registers_index(const Registers *registers, uint8_t *register_of)
{
    FOR_EACH_REGISTER(reg, registers->occupied)
        register_of[registers->holder[reg]] = (uint8_t)reg;
}

void registers_unindex(const Registers *registers, uint8_t *register_of)
{
    FOR_EACH_REGISTER(reg, registers->occupied)
        register_of[registers->holder[reg]] = ELSEWHERE;
}

uint8_t *registers_new_index(Lir *lir)
{
    return memset(arena_alloc(lir->arena, lir->values.count), ELSEWHERE, lir->values.count);
}

uint8_t allocator_preference(const Lir *lir, Value value)
{
    for (int depth = 0; value && depth < HINT_DEPTH; depth++) {
        const ValueInfo *info = lir_info(lir, value);
        if (info->hint != ELSEWHERE)
            return info->hint;
        value = info->phi_user;
    }
    return ELSEWHERE;
}

void allocator_add_spill(Lir *lir, Value value, uint8_t from, float frequency)
{
    lir_info(lir, value)->has_slot = true;
    lir_info(lir, value)->store_frequency += frequency;
    VECTOR_PUSH_IN(lir->arena, &lir->moves, (Move){value, value, from, ELSEWHERE, true});
}

static void add_move(Allocator *a, Value value, uint8_t from, uint8_t to)
{
    VECTOR_PUSH_IN(a->lir->arena, &a->lir->moves, (Move){value, value, from, to, false});
}

static void occupy(Allocator *a, uint8_t reg, Value value, bool clean)
{
    registers_put(&a->now, reg, value, clean);
    a->register_of[value] = reg;
}

static void release(Allocator *a, Value value)
{
    uint8_t reg = a->register_of[value];
    if (reg == ELSEWHERE)
        return;
    a->now.occupied &= ~register_bit(reg);
    a->register_of[value] = ELSEWHERE;
}

static bool is_clean(const Allocator *a, uint32_t reg)
{
    return a->now.clean & register_bit(reg);
}

static void evict(Allocator *a, uint32_t reg)
{
    Value value = a->now.holder[reg];
    if (!is_clean(a, reg))
        allocator_add_spill(a->lir, value, (uint8_t)reg, a->block->block->frequency);
    release(a, value);
}

static uint32_t choose_victim(const Allocator *a, RegisterSet candidates)
{
    uint32_t victim = 0, best = 0;
    CHECK(candidates);
    FOR_EACH_REGISTER(reg, candidates) {
        Value value = a->now.holder[reg];
        uint32_t score = a->next_use[value];
        /* What needs no store is cheaper to evict, and a constant needs no load either. */
        if (is_clean(a, reg))
            score += lir_info(a->lir, value)->constant ? DISTANCE_NEAR : 8;
        if (score >= best) {
            best = score;
            victim = reg;
        }
    }
    return victim;
}

static RegisterSet candidates_for(const Allocator *a, Value value, RegisterSet excluded)
{
    return machine.allocatable[value_bank(lir_info(a->lir, value))] & ~a->locked & ~excluded;
}

static bool includes(RegisterSet set, uint32_t reg)
{
    return reg < MACHINE_REGISTER_COUNT && (set & register_bit(reg));
}

static uint8_t choose_free(const Allocator *a, Value value, RegisterSet free, uint8_t second_choice)
{
    uint8_t preferred = allocator_preference(a->lir, value);
    if (includes(free, preferred))
        return preferred;
    if (includes(free, second_choice))
        return second_choice;
    return (uint8_t)__builtin_ctz(free & ~a->reserved ? free & ~a->reserved : free);
}

static uint8_t take_register(Allocator *a, Value value, RegisterSet excluded, uint8_t second_choice)
{
    RegisterSet candidates = candidates_for(a, value, excluded);
    if (!(candidates & ~a->now.occupied))
        evict(a, choose_victim(a, candidates));
    return choose_free(a, value, candidates & ~a->now.occupied, second_choice);
}

/* From here until the inputs are released, a dead value is one that only a fixed operand reads. */
static void pin_inputs(Allocator *a, const LirInstruction *instruction)
{
    a->locked = 0;
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->role == USE_FIXED)
            a->next_use[operand->value] = operand->next_use;
    }
    FOR_EACH_OPERAND(operand, instruction) {
        Value value = operand->value;
        operand->where = a->register_of[value];
        if (operand->role == USE_STATE) {
            if (a->next_use[value] == DISTANCE_DEAD)
                a->next_use[value] = DISTANCE_FAR;
            continue;
        }
        if (operand->role == USE_REGISTER || operand->role == USE_ANY)
            a->next_use[value] = instruction->position;
        if (operand->where != ELSEWHERE)
            a->locked |= register_bit(operand->where);
    }
}

static void vacate_clobbered(Allocator *a, const LirInstruction *instruction)
{
    FOR_EACH_REGISTER(reg, instruction->clobbers & a->now.occupied) {
        Value value = a->now.holder[reg];
        RegisterSet free = candidates_for(a, value, instruction->clobbers) & ~a->now.occupied;
        uint32_t next_use = a->next_use[value];
        if (next_use == DISTANCE_DEAD) {
            release(a, value);
        } else if (free && next_use < instruction->position + 2 * DISTANCE_NEAR) {
            uint8_t refuge = choose_free(a, value, free, ELSEWHERE);
            bool clean = is_clean(a, reg);
            add_move(a, value, (uint8_t)reg, refuge);
            release(a, value);
            occupy(a, refuge, value, clean);
            if (a->locked & register_bit(reg))
                a->locked |= register_bit(refuge);
        } else {
            evict(a, reg);
        }
    }
}

static void load(Allocator *a, Value value, RegisterSet excluded)
{
    uint8_t reg = take_register(a, value, excluded, ELSEWHERE);
    add_move(a, value, ELSEWHERE, reg);
    occupy(a, reg, value, true);
    a->locked |= register_bit(reg);
}

/* An operand that may be in memory is loaded only if that is free and the block uses it again. */
static bool is_worth_loading(const Allocator *a, const LirInstruction *instruction,
                             const Operand *use)
{
    return use->next_use != DISTANCE_DEAD && use->next_use < a->block->length &&
           use->next_use < instruction->position + DISTANCE_NEAR &&
           (candidates_for(a, use->value, instruction->clobbers) & ~a->now.occupied);
}

static void place_inputs_and_temporaries(Allocator *a, const LirInstruction *instruction)
{
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->role == TEMPORARY) {
            operand->where = take_register(a, operand->value, instruction->clobbers, ELSEWHERE);
            a->locked |= register_bit(operand->where);
        } else if (operand->role == USE_REGISTER && a->register_of[operand->value] == ELSEWHERE) {
            load(a, operand->value, instruction->clobbers);
        }
    }
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->role == USE_ANY && a->register_of[operand->value] == ELSEWHERE &&
            is_worth_loading(a, instruction, operand))
            load(a, operand->value, instruction->clobbers);
    }
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand_is_input(operand) && operand->role != USE_FIXED)
            operand->where = a->register_of[operand->value];
    }
}

static void release_if_dead(Allocator *a, Value value)
{
    if (a->next_use[value] == DISTANCE_DEAD)
        release(a, value);
}

/* Leaves locked only what the result must not share. */
static void release_early_inputs(Allocator *a, const LirInstruction *instruction)
{
    a->locked = 0;
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand_is_input(operand))
            a->next_use[operand->value] = operand->next_use;
    }
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->late && operand->next_use == DISTANCE_DEAD)
            a->next_use[operand->value] = DISTANCE_FAR;
        bool stays = operand->role == TEMPORARY || (operand->late && operand->role != USE_STATE);
        if (stays && operand->where != ELSEWHERE)
            a->locked |= register_bit(operand->where);
    }
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand_is_input(operand) && !operand->late)
            release_if_dead(a, operand->value);
    }
}

static void release_late_inputs(Allocator *a, const LirInstruction *instruction)
{
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->late && operand->role == USE_STATE)
            operand->where = a->register_of[operand->value];
    }
    FOR_EACH_OPERAND(operand, instruction) {
        if (!operand->late)
            continue;
        a->next_use[operand->value] = operand->next_use;
        release_if_dead(a, operand->value);
    }
}

static void record_roots(Allocator *a, LirInstruction *instruction)
{
    uint32_t kept = 0, count = 0;
    VECTOR_FOR_EACH(value, &a->references) {
        if (a->next_use[*value] != DISTANCE_DEAD)
            a->references.items[kept++] = *value;
    }
    a->references.count = kept;

    RegisterSet integers = a->now.occupied & machine.allocatable[BANK_INTEGER];
    Root *roots = ARENA_ARRAY(a->lir->arena, Root, kept + __builtin_popcount(integers));
    FOR_EACH_REGISTER(reg, integers) {
        if (value_is_root(lir_info(a->lir, a->now.holder[reg])))
            roots[count++] = (Root){a->now.holder[reg], (uint8_t)reg, false};
    }
    VECTOR_FOR_EACH(value, &a->references) {
        uint8_t reg = a->register_of[*value];
        roots[count++] = (Root){*value, ELSEWHERE, reg != ELSEWHERE && !is_clean(a, reg)};
    }
    instruction->roots = roots;
    instruction->root_count = count;
}

static uint8_t place_definition(Allocator *a, const LirInstruction *instruction,
                                const Operand *result)
{
    if (includes(candidates_for(a, result->value, a->now.occupied), result->fixed))
        return (uint8_t)result->fixed;
    /* Two-address instructions are shortest when the result takes over from an input. */
    uint8_t inherited = ELSEWHERE;
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->role <= USE_ANY &&
            includes(candidates_for(a, result->value, a->now.occupied), operand->where)) {
            inherited = operand->where;
            break;
        }
    }
    return take_register(a, result->value, 0, inherited);
}

static void define(Allocator *a, const Operand *result)
{
    Value value = result->value;
    a->next_use[value] = result->next_use;
    if (result->next_use == DISTANCE_DEAD)
        return;
    occupy(a, result->where, value, false);
    if (value_is_root(lir_info(a->lir, value)))
        VECTOR_PUSH_IN(a->lir->arena, &a->references, value);
    /* The other inputs of the phis that it flows into should choose likewise. */
    for (int depth = 0; value && depth < HINT_DEPTH; depth++) {
        ValueInfo *info = lir_info(a->lir, value);
        if (info->hint != ELSEWHERE)
            break;
        info->hint = result->where;
        value = info->phi_user;
    }
}

static void allocate_instruction(Allocator *a, LirInstruction *instruction)
{
    instruction->first_move = a->lir->moves.count;
    pin_inputs(a, instruction);
    vacate_clobbered(a, instruction);
    place_inputs_and_temporaries(a, instruction);
    release_early_inputs(a, instruction);
    Operand *result = instruction_definition(instruction);
    if (result)
        result->where = place_definition(a, instruction, result);
    if (instruction->is_safepoint)
        record_roots(a, instruction);
    release_late_inputs(a, instruction);
    if (result)
        define(a, result);
    instruction->move_count = a->lir->moves.count - instruction->first_move;
}

static void allocate_block(Allocator *a, LirBlock *block)
{
    edges_choose_entry(a->lir, block, a->register_of);
    const Loop *loop = block->block->loop;
    a->reserved = loop ? a->lir->blocks[loop->header->id].entry.occupied : 0;
    a->block = block;
    a->now = block->entry;
    registers_index(&a->now, a->register_of);
    VECTOR_CLEAR(&a->references);
    VECTOR_FOR_EACH(live, &block->live_in) {
        a->next_use[live->value] = live->distance;
        if (value_is_root(lir_info(a->lir, live->value)))
            VECTOR_PUSH_IN(a->lir->arena, &a->references, live->value);
    }

    VECTOR_FOR_EACH(instruction, &block->instructions)
        allocate_instruction(a, *instruction);

    block->exit = a->now;
    registers_unindex(&a->now, a->register_of);
}

void lir_allocate_registers(Lir *lir)
{
    Allocator allocator = {
        .lir = lir,
        .register_of = registers_new_index(lir),
        .next_use = ARENA_ARRAY(lir->arena, uint32_t, lir->values.count),
    };
    for (uint32_t id = 0; id < lir->block_count; id++)
        allocate_block(&allocator, &lir->blocks[id]);
    edges_resolve(lir);
}

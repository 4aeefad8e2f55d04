/* edges.c - the register allocator, between blocks. */
#include "jit/lir/allocator.h"

/* A block that runs less often than this, for each run of another, is not worth pleasing. */
#define MINOR_SHARE 0.2f

/* A block's `entry` in the making. */
typedef struct {
    Lir *lir;
    LirBlock *block;
    const LirBlock *primary;    /* the predecessor whose registers are followed */
    const uint8_t *register_of; /* at its exit */
} Entry;

static LirBlock *predecessor_of(const Lir *lir, const LirBlock *block, uint32_t index)
{
    return &lir->blocks[block->block->predecessors.items[index]->id];
}

static Value incoming(const Lir *lir, const LirBlock *from, const LirBlock *to, Value value)
{
    const ValueInfo *info = lir_info(lir, value);
    return value_is_phi_of(info, to) ? info->phi_inputs[from->predecessor_index] : value;
}

static bool is_phi(const Entry *e, Value value)
{
    return value_is_phi_of(lir_info(e->lir, value), e->block);
}

static uint8_t arrives_in(const Entry *e, Value value)
{
    return e->register_of[incoming(e->lir, e->primary, e->block, value)];
}

static bool is_free(const Entry *e, uint8_t reg)
{
    return reg != ELSEWHERE && !(e->block->entry.occupied & register_bit(reg));
}

static void put(Entry *e, uint8_t reg, Value value)
{
    uint8_t from = arrives_in(e, value);
    bool clean = from == ELSEWHERE || (e->primary->exit.clean & register_bit(from));
    registers_put(&e->block->entry, reg, value, clean && !is_phi(e, value));
}

static bool try_leave_in_place(Entry *e, Value value)
{
    uint8_t reg = arrives_in(e, value);
    if (!is_free(e, reg))
        return false;
    put(e, reg, value);
    return true;
}

static void put_anywhere(Entry *e, Value value)
{
    RegisterSet free =
        machine.allocatable[value_bank(lir_info(e->lir, value))] & ~e->block->entry.occupied;
    uint8_t preferred = allocator_preference(e->lir, value);
    if (preferred != ELSEWHERE && (free & register_bit(preferred)))
        put(e, preferred, value);
    else if (free)
        put(e, (uint8_t)(31 - __builtin_clz(free)), value);
}

/* Gives registers to as many of the values as there is room for, moving as few as it can. */
static void put_all(Entry *e, Live *chosen, uint32_t count)
{
    for (int phis = 0; phis < 2; phis++) {
        for (uint32_t i = 0; i < count; i++) {
            Value value = chosen[i].value;
            if (value && is_phi(e, value) == phis && try_leave_in_place(e, value))
                chosen[i].value = 0;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (chosen[i].value)
            put_anywhere(e, chosen[i].value);
    }
}

/* The best few of many, by rising distance. */
typedef struct {
    Live items[MACHINE_REGISTER_COUNT];
    uint32_t count;
} Shortlist;

static void shortlist_add(Shortlist *list, Live live)
{
    uint32_t at = list->count;
    if (at < COUNT_OF(list->items))
        list->count++;
    else if (list->items[--at].distance <= live.distance)
        return;
    for (; at > 0 && list->items[at - 1].distance > live.distance; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = live;
}

static uint8_t search(const Registers *registers, Value value)
{
    FOR_EACH_REGISTER(reg, registers->occupied) {
        if (registers->holder[reg] == value)
            return (uint8_t)reg;
    }
    return ELSEWHERE;
}

/* Whether a value that is not needed soon can stay in a register without much reloading. */
static bool mostly_arrives_in_register(const Entry *e, Value value)
{
    float reloads = 0;
    for (uint32_t i = 0; i < e->block->block->predecessors.count; i++) {
        const LirBlock *from = predecessor_of(e->lir, e->block, i);
        if (search(&from->exit, incoming(e->lir, from, e->block, value)) == ELSEWHERE)
            reloads += from->block->frequency;
    }
    return reloads <= MINOR_SHARE * e->block->block->frequency;
}

static void enter_merge(Entry *e)
{
    Shortlist chosen;
    chosen.count = 0;
    VECTOR_FOR_EACH(live, &e->block->live_in) {
        bool near = live->distance < DISTANCE_NEAR;
        if (arrives_in(e, live->value) == ELSEWHERE
                ? near && is_phi(e, live->value)
                : near || mostly_arrives_in_register(e, live->value))
            shortlist_add(&chosen, *live);
    }
    put_all(e, chosen.items, chosen.count);

    /* A slot is not worth filling on a major edge just so that it may count as filled. */
    Registers *entry = &e->block->entry;
    for (uint32_t i = 0; i < e->block->block->predecessors.count; i++) {
        const LirBlock *from = predecessor_of(e->lir, e->block, i);
        if (from == e->primary ||
            from->block->frequency < MINOR_SHARE * MINOR_SHARE * e->block->block->frequency)
            continue;
        FOR_EACH_REGISTER(reg, entry->clean & entry->occupied) {
            uint8_t there = search(&from->exit, entry->holder[reg]);
            if (there != ELSEWHERE && !(from->exit.clean & register_bit(there)))
                entry->clean &= ~register_bit(reg);
        }
    }
}

/* How many registers the loop's major blocks leave unused; negative if they want more. */
static int32_t loop_slack(const Lir *lir, const Loop *loop, Bank bank)
{
    int32_t available = __builtin_popcount(machine.allocatable[bank]), slack = available;
    for (uint32_t id = loop->header->id; id <= loop_latch(loop)->id; id++) {
        const LirBlock *block = &lir->blocks[id];
        if (block->block->loop != loop) {
            slack = MIN(slack, 0);
            id = loop_latch(block->block->loop)->id;
        } else if (block->block->frequency >= MINOR_SHARE * loop->header->frequency) {
            slack = MIN(slack, block->has_call ? 0 : available - (int32_t)block->pressure[bank]);
        }
    }
    return slack;
}

/* What the loop uses is loaded before it. If that is too much, invariants give way first, as they
 * need no store; if there is room, values that only pass through keep their registers. */
static void enter_loop(Entry *e, Bank bank)
{
    Shortlist used, passing;
    used.count = passing.count = 0;
    VECTOR_FOR_EACH(live, &e->block->live_in) {
        if (value_bank(lir_info(e->lir, live->value)) != bank)
            continue;
        if (live->distance < DISTANCE_NEAR) {
            uint32_t handicap = is_phi(e, live->value) ? 0 : DISTANCE_NEAR;
            shortlist_add(&used, (Live){live->value, live->distance + handicap});
        } else if (is_phi(e, live->value)) {
            shortlist_add(&passing, (Live){live->value, 0});
        } else if (arrives_in(e, live->value) != ELSEWHERE) {
            shortlist_add(&passing, *live);
        }
    }
    int32_t slack = loop_slack(e->lir, e->block->block->loop, bank);
    uint32_t available = (uint32_t)__builtin_popcount(machine.allocatable[bank]);
    for (; slack < 0 && used.count > available / 2; slack++)
        used.count--;
    used.count = MIN(used.count, available - 1);
    /* One register is left over, for constants and for a phi that overlaps its next value. */
    for (uint32_t i = 0; i < passing.count && slack > 1 && used.count < available - 1; i++, slack--)
        used.items[used.count++] = passing.items[i];
    put_all(e, used.items, used.count);
}

void edges_choose_entry(Lir *lir, LirBlock *block, uint8_t *scratch)
{
    uint32_t count = block->block->predecessors.count;
    if (count == 0)
        return;
    const Loop *loop = block->block->loop;
    bool is_header = loop && loop->header == block->block;
    Entry e = {lir, block, predecessor_of(lir, block, 0), scratch};
    for (uint32_t i = 1; i < count && !is_header; i++) {
        if (predecessor_of(lir, block, i)->block->frequency > e.primary->block->frequency)
            e.primary = predecessor_of(lir, block, i);
    }

    registers_index(&e.primary->exit, scratch);
    if (count == 1) {
        VECTOR_FOR_EACH(live, &block->live_in)
            try_leave_in_place(&e, live->value);
    } else if (is_header) {
        enter_loop(&e, BANK_INTEGER);
        enter_loop(&e, BANK_FLOAT);
    } else {
        enter_merge(&e);
    }
    registers_unindex(&e.primary->exit, scratch);

    FOR_EACH_REGISTER(reg, block->entry.occupied) {
        Value value = block->entry.holder[reg];
        if (is_header || is_phi(&e, value))
            lir_info(lir, value)->hint = (uint8_t)reg;
    }
}

static void resolve_edge(Lir *lir, LirBlock *from, const LirBlock *to, const uint8_t *leaves_in,
                         const uint8_t *wanted_in)
{
    from->first_move = lir->moves.count;
    VECTOR_FOR_EACH(live, &to->live_in) {
        Value value = live->value, source = incoming(lir, from, to, value);
        Move move = {source, value, leaves_in[source], wanted_in[value], false};
        if (value_is_phi_of(lir_info(lir, value), to)) {
            lir_info(lir, value)->has_slot |= move.to == ELSEWHERE;
            VECTOR_PUSH_IN(lir->arena, &lir->moves, move);
            continue;
        }
        bool in_slot = move.from == ELSEWHERE || (from->exit.clean & register_bit(move.from));
        if (!in_slot && (move.to == ELSEWHERE || (to->entry.clean & register_bit(move.to))))
            allocator_add_spill(lir, value, move.from, from->block->frequency);
        if (move.to != ELSEWHERE && move.to != move.from)
            VECTOR_PUSH_IN(lir->arena, &lir->moves, move);
    }
    from->move_count = lir->moves.count - from->first_move;
}

void edges_resolve(Lir *lir)
{
    uint8_t *leaves_in = registers_new_index(lir), *wanted_in = registers_new_index(lir);
    for (LirBlock *to = lir->blocks; to < lir->blocks + lir->block_count; to++) {
        uint32_t count = to->block->predecessors.count;
        if (count < 2)
            continue;
        registers_index(&to->entry, wanted_in);
        for (uint32_t i = 0; i < count; i++) {
            LirBlock *from = predecessor_of(lir, to, i);
            registers_index(&from->exit, leaves_in);
            resolve_edge(lir, from, to, leaves_in, wanted_in);
            registers_unindex(&from->exit, leaves_in);
        }
        registers_unindex(&to->entry, wanted_in);
    }
}

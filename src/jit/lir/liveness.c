/* liveness.c - which values are live where, and how far it is to the next use of each.
 *
 * The distances are what the allocator evicts by. Leaving a loop, passing a call and taking a rare
 * edge all count as long, so values that the hot path needs keep their registers. */
#include "jit/lir/lir.h"

enum {
    DISTANCE_LOOP_EXIT = 4 * DISTANCE_NEAR,
    WORK_LIMIT = 64 << 20, /* values times blocks times passes */
};

#define RARE_PROBABILITY 0.02f

typedef struct {
    Lir *lir;
    uint32_t *distance; /* by value; zero unless it is in `members` */
    VECTOR(Value) members;
    size_t work;
} LiveSet;

static uint32_t farther(uint32_t distance, uint32_t more)
{
    return MIN(distance + more, (uint32_t)DISTANCE_FAR);
}

static void note(LiveSet *set, Value value, uint32_t distance)
{
    uint32_t *known = &set->distance[value];
    if (*known == DISTANCE_DEAD)
        VECTOR_PUSH_IN(set->lir->arena, &set->members, value);
    if (*known == DISTANCE_DEAD || distance < *known)
        *known = distance;
}

static void clear(LiveSet *set)
{
    VECTOR_FOR_EACH(member, &set->members)
        set->distance[*member] = DISTANCE_DEAD;
    set->work += set->members.count;
    VECTOR_CLEAR(&set->members);
}

static void number_instructions(LirBlock *block)
{
    uint32_t position = 1;
    VECTOR_FOR_EACH(at, &block->instructions) {
        (*at)->position = position;
        position = MIN(position + ((*at)->is_call ? DISTANCE_NEAR : 1), DISTANCE_FAR / 2u);
        block->has_call |= (*at)->is_call;
    }
    block->length = position;
}

static uint32_t edge_length(const Block *from, Edge edge)
{
    if (from->loop && !loop_contains(from->loop, edge.block))
        return DISTANCE_LOOP_EXIT;
    if (edge.probability < RARE_PROBABILITY && from->last->op != IR_SWITCH)
        return DISTANCE_NEAR;
    return (uint32_t)(4 / MAX(edge.probability, RARE_PROBABILITY)) - 3;
}

/* Distances count from the block's start. */
static void note_live_out(LiveSet *set, const LirBlock *block)
{
    const Block *from = block->block;
    for (uint32_t i = 0; i < from->successor_count; i++) {
        const LirBlock *successor = &set->lir->blocks[from->successors[i].block->id];
        uint32_t base = block->length + edge_length(from, from->successors[i]);
        VECTOR_FOR_EACH(live, &successor->live_in) {
            Value value = live->value;
            const ValueInfo *info = lir_info(set->lir, value);
            if (value_is_phi_of(info, successor))
                value = info->phi_inputs[block->predecessor_index];
            if (!lir_info(set->lir, value)->constant)
                note(set, value, farther(live->distance, base));
        }
    }
}

/* Keeps of the set what comes from outside the block. Returns whether that is news. */
static bool store_live_in(LiveSet *set, LirBlock *block)
{
    bool changed = false;
    uint32_t count = 0;
    VECTOR_RESERVE_IN(set->lir->arena, &block->live_in, set->members.count);
    VECTOR_FOR_EACH(member, &set->members) {
        const ValueInfo *info = lir_info(set->lir, *member);
        if (info->constant || (info->block == block->block->id && !info->phi_inputs))
            continue;
        Live live = {*member, set->distance[*member]}, *old = &block->live_in.items[count++];
        changed |= count > block->live_in.count || old->value != live.value ||
                   old->distance != live.distance;
        *old = live;
    }
    block->live_in.count = count;
    clear(set);
    return changed;
}

/* At first, live_in holds only what the block itself uses. */
static void find_own_uses(LiveSet *set, LirBlock *block)
{
    VECTOR_FOR_EACH(at, &block->instructions) {
        FOR_EACH_OPERAND(operand, *at) {
            if (operand_is_input(operand))
                note(set, operand->value,
                     operand->role == USE_STATE ? DISTANCE_FAR : (*at)->position);
        }
    }
    store_live_in(set, block);
}

static bool propagate(LiveSet *set)
{
    Lir *lir = set->lir;
    bool *settled = ARENA_ARRAY(lir->arena, bool, lir->block_count);
    for (bool again = true; again;) {
        again = false;
        for (uint32_t id = lir->block_count; id-- > 0;) {
            LirBlock *block = &lir->blocks[id];
            if (settled[id])
                continue;
            settled[id] = true;
            VECTOR_FOR_EACH(live, &block->live_in)
                note(set, live->value, live->distance);
            note_live_out(set, block);
            if (!store_live_in(set, block))
                continue;
            if (set->work > WORK_LIMIT)
                return false;
            VECTOR_FOR_EACH(predecessor, &block->block->predecessors) {
                settled[(*predecessor)->id] = false;
                again |= (*predecessor)->id >= id;
            }
        }
    }
    return true;
}

typedef struct {
    LiveSet *set;
    LirBlock *block;
    uint32_t wanted[BANK_COUNT]; /* live values whose next use is near */
} Scan;

static bool wants_register(const Scan *scan, uint32_t distance)
{
    return distance != DISTANCE_DEAD && distance < scan->block->length + DISTANCE_NEAR;
}

static void count_wanted(Scan *scan, Value value, uint32_t old_distance, uint32_t distance)
{
    scan->wanted[value_bank(lir_info(scan->set->lir, value))] +=
        (uint32_t)wants_register(scan, distance) - wants_register(scan, old_distance);
}

static void note_pressure(Scan *scan, uint32_t extra_integers)
{
    uint32_t *most = scan->block->pressure;
    most[BANK_INTEGER] = MAX(most[BANK_INTEGER], scan->wanted[BANK_INTEGER] + extra_integers);
    most[BANK_FLOAT] = MAX(most[BANK_FLOAT], scan->wanted[BANK_FLOAT]);
}

static void step_back(Scan *scan, const LirInstruction *instruction)
{
    uint32_t *distance = scan->set->distance;
    uint32_t extra = instruction->is_call ? 0 : (uint32_t)__builtin_popcount(instruction->clobbers);
    FOR_EACH_OPERAND(operand, instruction)
        operand->next_use = distance[operand->value];
    FOR_EACH_OPERAND(operand, instruction) {
        Value value = operand->value;
        uint32_t old = distance[value];
        if (operand->role == TEMPORARY) {
            extra++;
        } else if (operand->role == DEFINITION) {
            distance[value] = DISTANCE_DEAD;
            count_wanted(scan, value, old, DISTANCE_DEAD);
        } else if (operand->role == USE_STATE) {
            note(scan->set, value, DISTANCE_FAR);
        } else {
            note(scan->set, value, instruction->position);
            if (!lir_info(scan->set->lir, value)->constant)
                count_wanted(scan, value, old, instruction->position);
        }
    }
    note_pressure(scan, extra);
}

static void find_next_uses(LiveSet *set, LirBlock *block)
{
    Scan scan = {.set = set, .block = block};
    note_live_out(set, block);
    VECTOR_FOR_EACH(member, &set->members)
        count_wanted(&scan, *member, DISTANCE_DEAD, set->distance[*member]);
    note_pressure(&scan, 0);
    for (uint32_t i = block->instructions.count; i-- > 0;)
        step_back(&scan, block->instructions.items[i]);
    clear(set);
}

bool lir_find_liveness(Lir *lir)
{
    LiveSet set = {.lir = lir, .distance = ARENA_ARRAY(lir->arena, uint32_t, lir->values.count)};
    for (uint32_t id = 0; id < lir->block_count; id++) {
        number_instructions(&lir->blocks[id]);
        find_own_uses(&set, &lir->blocks[id]);
    }
    if (!propagate(&set))
        return false;
    CHECK(lir->blocks[0].live_in.count == 0);
    for (uint32_t id = 0; id < lir->block_count; id++)
        find_next_uses(&set, &lir->blocks[id]);
    return true;
}

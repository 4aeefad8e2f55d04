/* slots.c - where spilled values are stored, and which of them share a slot.
 *
 * A phi shares with those of its inputs that it does not overlap, which spares copies from memory
 * to memory. Then groups that live apart take the same slot in turn. */
#include "jit/lir/lir.h"

enum {
    LONGEST_JOIN = 512, /* in ranges; it keeps joining linear */
    VECTOR_SLOTS = 4,
};

typedef struct {
    uint32_t start, end; /* half open, along all the blocks */
} Range;

typedef struct {
    Value leader;         /* zero if it leads its group itself */
    VECTOR(Range) ranges; /* rising; a leader's are its whole group's */
} Lifetime;

typedef struct {
    Lir *lir;
    Lifetime *lifetimes; /* by value */
} Slots;

static void open_range(Slots *s, Value value, uint32_t start, uint32_t end)
{
    Lifetime *lifetime = &s->lifetimes[value];
    if (!lir_info(s->lir, value)->has_slot)
        return;
    if (lifetime->ranges.count && VECTOR_LAST(&lifetime->ranges).end == start)
        VECTOR_LAST(&lifetime->ranges).end = end;
    else
        VECTOR_PUSH_IN(s->lir->arena, &lifetime->ranges, (Range){start, end});
}

static void find_ranges(Slots *s)
{
    uint32_t position = 0;
    for (LirBlock *block = s->lir->blocks; block < s->lir->blocks + s->lir->block_count; block++) {
        uint32_t end = position + block->instructions.count + 1;
        VECTOR_FOR_EACH(live, &block->live_in)
            open_range(s, live->value, position, end);
        VECTOR_FOR_EACH(instruction, &block->instructions) {
            position++;
            FOR_EACH_OPERAND(operand, *instruction) {
                if (operand->role == DEFINITION)
                    open_range(s, operand->value, position, end);
                else if (operand->next_use == DISTANCE_DEAD &&
                         lir_info(s->lir, operand->value)->has_slot)
                    VECTOR_LAST(&s->lifetimes[operand->value].ranges).end = position;
            }
        }
        position = end;
    }
}

static Value leader_of(Slots *s, Value value)
{
    Value leader = value;
    while (s->lifetimes[leader].leader)
        leader = s->lifetimes[leader].leader;
    if (leader != value)
        s->lifetimes[value].leader = leader;
    return leader;
}

static void try_join(Slots *s, Value leader, Value other)
{
    Lifetime *a = &s->lifetimes[leader], *b = &s->lifetimes[other];
    if (leader == other || a->ranges.count + b->ranges.count > LONGEST_JOIN)
        return;
    Range joined[LONGEST_JOIN];
    uint32_t count = 0;
    for (uint32_t i = 0, k = 0; i < a->ranges.count || k < b->ranges.count;) {
        bool from_a = k == b->ranges.count ||
                      (i < a->ranges.count && a->ranges.items[i].start < b->ranges.items[k].start);
        Range next = from_a ? a->ranges.items[i++] : b->ranges.items[k++];
        if (count && next.start < joined[count - 1].end)
            return;
        if (count && next.start == joined[count - 1].end)
            joined[count - 1].end = next.end;
        else
            joined[count++] = next;
    }
    VECTOR_RESERVE_IN(s->lir->arena, &a->ranges, count);
    memcpy(a->ranges.items, joined, count * sizeof *joined);
    a->ranges.count = count;
    b->leader = leader;
}

static void join_phis(Slots *s)
{
    for (Value value = s->lir->values.count; value-- > 1;) {
        const ValueInfo *info = lir_info(s->lir, value);
        if (!info->has_slot || !info->phi_inputs)
            continue;
        for (uint32_t i = s->lir->blocks[info->block].block->predecessors.count; i-- > 0;) {
            const ValueInfo *input = lir_info(s->lir, info->phi_inputs[i]);
            if (input->has_slot && kind_size_log2(input->kind) == kind_size_log2(info->kind))
                try_join(s, leader_of(s, value), leader_of(s, info->phi_inputs[i]));
        }
    }
}

/* A group's first start or last end. Ends sort before starts at the same position. */
typedef struct {
    uint32_t time;
    Value leader;
} Event;

static int compare_events(const void *left, const void *right)
{
    const Event *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->leader > b->leader) - (a->leader < b->leader);
}

static void share_slots(Slots *s)
{
    Lir *lir = s->lir;
    VECTOR(Event) events = {0};
    for (Value value = 1; value < lir->values.count; value++) {
        const Lifetime *lifetime = &s->lifetimes[value];
        if (!lifetime->ranges.count || lifetime->leader)
            continue;
        VECTOR_PUSH_IN(lir->arena, &events,
                       (Event){lifetime->ranges.items[0].start * 2 + 1, value});
        VECTOR_PUSH_IN(lir->arena, &events, (Event){VECTOR_LAST(&lifetime->ranges).end * 2, value});
    }
    VECTOR_SORT(&events, compare_events);

    /* A vector takes several slots, and is named by the last, which is lowest in memory. */
    VECTOR(uint32_t) free[2] = {0};
    VECTOR_FOR_EACH(event, &events) {
        ValueInfo *info = lir_info(lir, event->leader);
        bool wide = kind_is_vector(info->kind);
        if (event->time % 2 == 0)
            VECTOR_PUSH_IN(lir->arena, &free[wide], info->slot);
        else if (free[wide].count)
            info->slot = VECTOR_POP(&free[wide]);
        else
            info->slot = (lir->slot_count += wide ? VECTOR_SLOTS : 1) - 1;
    }
    for (Value value = 1; value < lir->values.count; value++)
        lir_info(lir, value)->slot = lir_info(lir, leader_of(s, value))->slot;
}

void lir_assign_slots(Lir *lir)
{
    bool any = false;
    VECTOR_FOR_EACH(info, &lir->values) {
        /* Storing once is also less code, so it wins a near tie. */
        float once = lir->blocks[info->block].block->frequency;
        info->stored_at_definition = info->has_slot && info->store_frequency >= 0.8f * once;
        any |= info->has_slot;
    }
    if (!any)
        return;
    Slots slots = {lir, ARENA_ARRAY(lir->arena, Lifetime, lir->values.count)};
    find_ranges(&slots);
    join_phis(&slots);
    share_slots(&slots);
}

/* transfers.c - puts the moves that happen all at once in an order that loses no value. */
#include "jit/lir/lir.h"

typedef struct {
    Lir *lir;
    VECTOR(Transfer) sequence;
    VECTOR(Transfer) parallel;
    VECTOR(uint32_t) ready;
    /* By register, then by slot; zero except while ordering. */
    uint32_t *reader_count;
    uint32_t *writer; /* its index in `parallel`, plus one */
} Orderer;

static bool is_storage(Location location)
{
    return location.kind == IN_REGISTER || location.kind == IN_SLOT;
}

static uint32_t storage_of(Location location)
{
    return location.index + (location.kind == IN_SLOT ? MACHINE_REGISTER_COUNT : 0);
}

static void add_in_sequence(Orderer *o, Transfer transfer)
{
    VECTOR_PUSH_IN(o->lir->arena, &o->sequence, transfer);
}

static void add_in_parallel(Orderer *o, Transfer transfer)
{
    Location from = transfer.from, to = transfer.to;
    if (from.kind != to.kind || from.index != to.index ||
        (to.kind == IN_SLOT && from.size_log2 < to.size_log2))
        VECTOR_PUSH_IN(o->lir->arena, &o->parallel, transfer);
}

static void stop_reading(Orderer *o, Location from)
{
    if (is_storage(from) && --o->reader_count[storage_of(from)] == 0 && o->writer[storage_of(from)])
        VECTOR_PUSH_IN(o->lir->arena, &o->ready, o->writer[storage_of(from)] - 1);
}

static void run_ready(Orderer *o)
{
    while (o->ready.count) {
        Transfer transfer = o->parallel.items[VECTOR_POP(&o->ready)];
        add_in_sequence(o, transfer);
        if (is_storage(transfer.to))
            o->writer[storage_of(transfer.to)] = 0;
        stop_reading(o, transfer.from);
    }
}

static Location spare_for(Location from, RegisterSet free)
{
    bool is_float = from.kind == IN_REGISTER
                        ? machine.allocatable[BANK_FLOAT] & register_bit(from.index)
                        : from.size_log2 > SLOT_SIZE_LOG2;
    free &= is_float ? 0 : machine.allocatable[BANK_INTEGER];
    return (Location){IN_REGISTER, from.size_log2,
                      free ? (uint32_t)__builtin_ctz(free) : machine.spare};
}

/* `free` are registers that hold nothing afterwards. */
static void order_parallel(Orderer *o, RegisterSet free)
{
    Transfer *all = o->parallel.items;
    for (uint32_t i = 0; i < o->parallel.count; i++) {
        if (is_storage(all[i].from))
            o->reader_count[storage_of(all[i].from)]++;
        if (is_storage(all[i].to))
            o->writer[storage_of(all[i].to)] = i + 1;
    }
    for (uint32_t i = o->parallel.count; i-- > 0;) {
        if (!is_storage(all[i].to) || !o->reader_count[storage_of(all[i].to)])
            VECTOR_PUSH_IN(o->lir->arena, &o->ready, i);
    }
    run_ready(o);

    /* What is left is cycles. */
    for (uint32_t i = 0; i < o->parallel.count; i++) {
        if (!is_storage(all[i].to) || !o->writer[storage_of(all[i].to)])
            continue;
        Location from = all[i].from;
        all[i].from = spare_for(from, free);
        o->reader_count[storage_of(all[i].from)]++;
        add_in_sequence(o, (Transfer){from, all[i].from});
        stop_reading(o, from);
        run_ready(o);
    }
    VECTOR_CLEAR(&o->parallel);
}

static Transfers take_sequence(Orderer *o)
{
    uint32_t count = o->sequence.count;
    VECTOR_CLEAR(&o->sequence);
    if (count == 0)
        return (Transfers){0};
    return (Transfers){arena_copy(o->lir->arena, o->sequence.items, count * sizeof(Transfer)),
                       count};
}

static void add_moves(Orderer *o, uint32_t first, uint32_t count, void (*add)(Orderer *, Transfer))
{
    for (uint32_t i = first; i < first + count; i++) {
        Move move = o->lir->moves.items[i];
        if (!move.is_spill || !lir_info(o->lir, move.source)->stored_at_definition)
            add(o, (Transfer){lir_location(o->lir, move.source, move.from),
                              lir_location(o->lir, move.target, move.to)});
    }
}

static void store_if_decided(Orderer *o, Value value, uint8_t reg)
{
    if (lir_info(o->lir, value)->stored_at_definition)
        add_in_sequence(o, (Transfer){lir_location(o->lir, value, reg),
                                      lir_location(o->lir, value, ELSEWHERE)});
}

static void order_instruction(Orderer *o, LirInstruction *instruction)
{
    add_moves(o, instruction->first_move, instruction->move_count, add_in_sequence);
    RegisterSet free = instruction->clobbers;
    FOR_EACH_OPERAND(operand, instruction) {
        if (operand->role != USE_FIXED)
            continue;
        Location to = {IN_REGISTER, SLOT_SIZE_LOG2, operand->fixed};
        if (operand->fixed < MACHINE_REGISTER_COUNT)
            free &= ~register_bit(operand->fixed);
        else
            to = (Location){IN_ARGUMENT, SLOT_SIZE_LOG2, operand->fixed - MACHINE_REGISTER_COUNT};
        add_in_parallel(o, (Transfer){lir_location(o->lir, operand->value, operand->where), to});
    }
    order_parallel(o, free);
    instruction->before = take_sequence(o);

    const Operand *result = instruction_definition(instruction);
    if (result)
        store_if_decided(o, result->value, result->where);
    instruction->after = take_sequence(o);
}

static void order_block(Orderer *o, LirBlock *block)
{
    FOR_EACH_REGISTER(reg, block->entry.occupied) {
        if (value_is_phi_of(lir_info(o->lir, block->entry.holder[reg]), block))
            store_if_decided(o, block->entry.holder[reg], (uint8_t)reg);
    }
    block->on_entry = take_sequence(o);

    VECTOR_FOR_EACH(instruction, &block->instructions)
        order_instruction(o, *instruction);

    if (block->move_count) {
        add_moves(o, block->first_move, block->move_count, add_in_parallel);
        order_parallel(o, ~o->lir->blocks[block->block->successors[0].block->id].entry.occupied);
        block->on_exit = take_sequence(o);
    }
}

void lir_order_transfers(Lir *lir)
{
    uint32_t storage_count = MACHINE_REGISTER_COUNT + lir->slot_count;
    Orderer orderer = {
        .lir = lir,
        .reader_count = ARENA_ARRAY(lir->arena, uint32_t, storage_count),
        .writer = ARENA_ARRAY(lir->arena, uint32_t, storage_count),
    };
    for (uint32_t id = 0; id < lir->block_count; id++)
        order_block(&orderer, &lir->blocks[id]);
}

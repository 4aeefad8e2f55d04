/* lir.h - the program after instruction selection: machine instructions on SSA values.
 *
 *     select (arch/) -> liveness -> registers -> spill slots -> transfers -> layout -> emit (arch/)
 *
 * Its blocks are the graph's. This layer sees of an instruction only its operands and what it
 * destroys. Between instructions, the flags hold nothing, except that those of a block's last
 * instruction choose its successor.
 *
 * A value is in at most one register, and has one spill slot for all its life. In a register,
 * the upper half of a 32-bit integer or reference is zero. A constant has no definition
 * and no slot: it is made again wherever it is needed.
 */
#pragma once

#include "jit/compilation.h"
#include "jit/machine.h"

typedef uint32_t Value; /* zero is none */

enum {
    SLOT_SIZE_LOG2 = 3,
    ELSEWHERE = 0xff, /* in place of a register: in its slot, or a constant */
    /* Distances to a value's next use, in instructions. Calls and rare edges count as a lot. */
    DISTANCE_DEAD = 0,
    DISTANCE_NEAR = 1 << 12, /* from here on, a register is not worth keeping for it */
    DISTANCE_FAR = 1 << 30,  /* only states use it */
};

typedef struct {
    Node *constant;
    Value *phi_inputs; /* by predecessor, if it is a phi */
    uint32_t block;    /* which defines it */
    Value phi_user;    /* a phi that it flows into */
    uint32_t slot;
    float store_frequency; /* of all the places where it would be spilled */
    Kind kind;
    bool is_address; /* an I64 that points at an object, which the collector may move */
    uint8_t hint;    /* a register, or ELSEWHERE */
    bool has_slot;
    bool stored_at_definition; /* and so never again */
} ValueInfo;

typedef enum __attribute__((packed)) {
    USE_REGISTER,
    USE_ANY,
    USE_FIXED, /* is copied to `fixed`: a register that is clobbered, or an outgoing argument */
    USE_STATE,
    TEMPORARY,  /* shares a register with no other operand */
    DEFINITION, /* gets `fixed` if that is free; may share with an input that is not `late` */
} Role;

typedef struct {
    Value value;
    uint32_t next_use; /* the position of the one after this instruction, or DISTANCE_DEAD */
    uint16_t fixed;    /* from MACHINE_REGISTER_COUNT up, the outgoing arguments */
    Role role : 7;
    bool late : 1; /* is read after the result is written */
    uint8_t where; /* from the allocator */
} Operand;

/* What the allocator asks for. Both ends are a register or ELSEWHERE. */
typedef struct {
    Value source, target;
    uint8_t from, to;
    bool is_spill;
} Move;

typedef enum { IN_REGISTER, IN_SLOT, IN_CONSTANT, IN_ARGUMENT } LocationKind;

typedef struct {
    LocationKind kind : 2;
    uint32_t size_log2 : 3; /* of what it holds */
    uint32_t index : 27;    /* for a constant, its Value */
} Location;

/* A move as it is emitted. It must leave the flags alone unless it is of a constant. */
typedef struct {
    Location from, to;
} Transfer;

typedef struct {
    Transfer *items;
    uint32_t count;
} Transfers;

/* A reference that is live at a safepoint. One in a register may be in its slot as well. */
typedef struct {
    Value value;
    uint8_t where;
    bool only_if_stored_at_definition;
} Root;

typedef struct {
    Operand *operands; /* a definition comes last */
    uint32_t operand_count;
    uint32_t position;    /* in its block, as a distance */
    RegisterSet clobbers; /* no temporary, and no input that is not fixed, is in one of these */
    bool is_call;         /* keeps few registers or none */
    bool is_safepoint;
    State *state;
    Root *roots;
    uint32_t root_count;
    uint32_t first_move, move_count; /* among the Lir's; made in order, before it */
    Transfers before, after;
} LirInstruction;

typedef struct {
    Value value;
    uint32_t distance;
} Live;

typedef struct {
    Value holder[MACHINE_REGISTER_COUNT];
    RegisterSet occupied;
    RegisterSet clean; /* those whose value's slot has it too */
} Registers;

typedef struct {
    Block *block;
    VECTOR(LirInstruction *) instructions;
    uint32_t predecessor_index;    /* among those of its only successor */
    uint32_t length;               /* as a distance */
    VECTOR(Live) live_in;          /* its own phis included */
    uint32_t pressure[BANK_COUNT]; /* the most values at once that want a register */
    bool has_call;
    Registers entry, exit;
    uint32_t first_move, move_count; /* made all at once, at its end */
    Transfers on_entry, on_exit;
    uint32_t destination; /* the block where control really goes: another, if this one is empty */
    bool is_aligned;
} LirBlock;

typedef struct {
    Compilation *compilation;
    Arena *arena;
    LirBlock *blocks; /* by id */
    uint32_t block_count;
    VECTOR(ValueInfo) values;
    VECTOR(Value) value_of; /* by node id */
    VECTOR(Move) moves;
    uint32_t slot_count, argument_count;
    VECTOR(LirBlock *) order; /* in which those that are not empty are emitted */
} Lir;

#define FOR_EACH_OPERAND(operand, instruction)       \
    for (Operand *operand = (instruction)->operands; \
         operand < (instruction)->operands + (instruction)->operand_count; operand++)

#define FOR_EACH_REGISTER(reg, set)                                                            \
    for (uint32_t reg##_left = (set), reg; reg##_left && (reg = __builtin_ctz(reg##_left), 1); \
         reg##_left &= reg##_left - 1)

static inline RegisterSet register_bit(uint32_t reg)
{
    return (RegisterSet)1 << reg;
}

static inline ValueInfo *lir_info(const Lir *lir, Value value)
{
    return &lir->values.items[value];
}

static inline Bank value_bank(const ValueInfo *info)
{
    return kind_is_float(info->kind) || kind_is_vector(info->kind) ? BANK_FLOAT : BANK_INTEGER;
}

static inline uint32_t kind_size_log2(Kind kind)
{
    return kind == KIND_V256 ? 5 : kind == KIND_V128 ? 4 : kind_slots(kind) + 1;
}

static inline bool value_is_root(const ValueInfo *info)
{
    return info->kind == KIND_REF || info->is_address;
}

static inline bool value_is_phi_of(const ValueInfo *info, const LirBlock *block)
{
    return info->phi_inputs && info->block == block->block->id;
}

static inline bool operand_is_input(const Operand *operand)
{
    return operand->role <= USE_STATE;
}

static inline Operand *instruction_definition(const LirInstruction *instruction)
{
    if (instruction->operand_count == 0)
        return NULL;
    Operand *last = &instruction->operands[instruction->operand_count - 1];
    return last->role == DEFINITION ? last : NULL;
}

static inline Location lir_location(const Lir *lir, Value value, uint8_t where)
{
    const ValueInfo *info = lir_info(lir, value);
    uint32_t size = kind_size_log2(info->kind);
    if (where != ELSEWHERE)
        return (Location){IN_REGISTER, size, where};
    ASSERT(info->constant || info->has_slot);
    return info->constant ? (Location){IN_CONSTANT, size, value}
                          : (Location){IN_SLOT, size, info->slot};
}

/* ---- Building (lir.c) ---- */

void lir_initialize(Lir *lir, Compilation *compilation);
Value lir_new_value(Lir *lir, Kind kind);

/* The value that stands for a node, which is made when first asked for. */
Value lir_value(Lir *lir, Node *node);

/* Gives the phis their inputs, once every node has its value. */
void lir_connect_phis(Lir *lir);

/* ---- The steps, in order ---- */

/* Finds live_in, each operand's next use, and the pressure. False if there is too much of it. */
MUST_USE bool lir_find_liveness(Lir *lir);
void lir_allocate_registers(Lir *lir);
/* Decides where each value is stored, and shares out the slots. */
void lir_assign_slots(Lir *lir);
/* Turns moves and fixed operands into sequences of transfers. */
void lir_order_transfers(Lir *lir);
void lir_lay_out(Lir *lir);

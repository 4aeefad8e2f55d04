/* op.h - an x86-64 instruction of the LIR, which may stand for a short sequence of machine ones.
 *
 * Selection (select.h) makes each Op with the function that will emit it (emit.h), so the two are
 * written side by side, in a file for each family of operations.
 */
#pragma once

#include "arch/x64/assembler.h"
#include "jit/code/compiled_method.h"
#include "jit/lir/lir.h"

/* Registers that are never allocated, in place of a Value. */
#define PINNED(reg) (UINT32_MAX - (reg))

static inline bool value_is_pinned(Value value)
{
    return value >= PINNED(R15);
}

typedef enum __attribute__((packed)) {
    TERM_NONE,
    TERM_REGISTER,
    TERM_ANY, /* a register, a spill slot or a constant in memory */
    TERM_MEMORY,
    TERM_IMMEDIATE,
} TermType;

/* What an Arg will be made from, once values have their places. */
typedef struct {
    TermType type;
    uint8_t scale;
    bool late; /* it is read after the result is written */
    Value base, index;
    int32_t number;
    uint32_t tag;
} Term;

typedef struct {
    Value value;
    uint16_t place; /* as an Operand's `fixed` */
} FixedInput;

typedef struct Emitter Emitter;
typedef struct Op Op;
typedef void (*Emit)(Emitter *e, const Op *op);

struct Op {
    LirInstruction lir;
    Emit emit;
    Emit test; /* sets the flags from `a` and `b`, so that `condition` says if the test holds */
    Node *node;
    Term a, b, c, d;
    const FixedInput *fixed;
    uint16_t fixed_count;
    Value result, temporaries[3];
    uint8_t temporary_count;
    bool has_result_hint;
    Register result_hint;
    Mnemonic mnemonic;
    Width width, test_width;
    ConditionCode condition;
    bool faults; /* its first machine instruction may, and `node` is that null check or access */
};

/* An assembler's tag that becomes a Place. */
static inline uint32_t place_tag(PlaceKind kind, uint32_t slot)
{
    return slot << 3 | kind;
}

static inline Place place_of_tag(uint32_t tag, uint32_t offset)
{
    return (Place){offset, tag >> 3, tag & 7};
}

static inline Width kind_width(Kind kind)
{
    return (Width)MAX(kind_size_log2(kind), (uint32_t)W32);
}

static inline uint32_t width_bits(Width width)
{
    return 8u << width;
}

/* The 32 bits of a constant that an instruction can hold, or TERM_NONE. An instruction of 64 bits
 * extends their sign. */
Term term_of_constant(const Graph *graph, const Node *node);

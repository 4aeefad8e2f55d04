/* assembler.h - encodes x86-64 instructions into position-independent bytes.
 *
 * Jumps and padding are left out of the bytes until asm_finish, which gives each jump its shortest
 * form. So an offset in the code is known only then, and until then a Label stands for it. The code
 * will start on a 64-byte boundary. Everything lives in the assembler's arena.
 */
#pragma once

#include "arch/x64/cpu.h"
#include "arch/x64/encodings.h"
#include "base/vector.h"

/* clang-format off */
typedef enum __attribute__((packed)) {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM14 = XMM0 + 14, XMM15,
    NO_REGISTER = 0xff,
} Register;

/* As the processor numbers them: flipping the lowest bit negates one. */
typedef enum __attribute__((packed)) {
    CC_OVERFLOW, CC_NO_OVERFLOW, CC_BELOW, CC_NOT_BELOW, CC_EQUAL, CC_NOT_EQUAL, CC_NOT_ABOVE,
    CC_ABOVE, CC_SIGN, CC_NO_SIGN, CC_PARITY, CC_NO_PARITY, CC_LESS, CC_NOT_LESS, CC_NOT_GREATER,
    CC_GREATER, CC_ALWAYS,
} ConditionCode;
/* clang-format on */

/* The logarithm of a size in bytes. */
typedef enum __attribute__((packed)) { W8, W16, W32, W64, W128, W256 } Width;

typedef uint32_t Label; /* zero is none */

typedef enum __attribute__((packed)) { ARG_REGISTER, ARG_MEMORY, ARG_LABEL, ARG_IMMEDIATE } ArgType;

/* An instruction's operand. An ARG_LABEL is the memory at a label, and no immediate follows it. */
typedef struct {
    ArgType type;
    Register base, index;
    uint8_t scale;
    int32_t number; /* the displacement, label or immediate */
    uint32_t tag;   /* unless zero, the number takes 32 bits and its place is noted in `tagged` */
} Arg;

typedef struct {
    Label at;
    uint32_t tag;
} Tagged;

typedef struct {
    uint32_t offset;        /* among the bytes */
    uint32_t stretch_count; /* of the stretches before it */
} LabelPosition;

typedef struct Stretch Stretch;
typedef struct Difference Difference;

typedef struct {
    Arena *arena;
    CpuFeatures cpu;
    VECTOR(uint8_t) bytes;
    VECTOR(LabelPosition) labels;
    VECTOR(Stretch) stretches;
    VECTOR(Difference) differences;
    VECTOR(Tagged) tagged;
} Assembler;

static inline ConditionCode cc_negated(ConditionCode condition)
{
    return (ConditionCode)(condition ^ 1);
}

static inline bool register_is_xmm(Register reg)
{
    return reg >= XMM0;
}

static inline bool fits_int8(int64_t value)
{
    return value == (int8_t)value;
}

static inline bool fits_int32(int64_t value)
{
    return value == (int32_t)value;
}

static inline Arg arg_register(Register reg)
{
    return (Arg){.type = ARG_REGISTER, .base = reg, .index = NO_REGISTER};
}

/* Either register may be NO_REGISTER. */
static inline Arg arg_indexed(Register base, Register index, uint8_t scale, int32_t displacement)
{
    return (Arg){ARG_MEMORY, base, index, scale, displacement, 0};
}

static inline Arg arg_memory(Register base, int32_t displacement)
{
    return arg_indexed(base, NO_REGISTER, 0, displacement);
}

static inline Arg arg_label(Label label)
{
    return (Arg){ARG_LABEL, NO_REGISTER, NO_REGISTER, 0, (int32_t)label, 0};
}

static inline Arg arg_immediate(int32_t value)
{
    return (Arg){ARG_IMMEDIATE, NO_REGISTER, NO_REGISTER, 0, value, 0};
}

static inline bool arg_is(Arg arg, Register reg)
{
    return arg.type == ARG_REGISTER && arg.base == reg;
}

static inline bool arg_mentions(Arg arg, Register reg)
{
    return arg.base == reg || arg.index == reg;
}

/* ---- Instructions (assembler.c) ---- */

/* At most one operand is in memory, and the source may be an immediate. */
void asm_binary(Assembler *as, Mnemonic mnemonic, Width width, Arg target, Arg source);
void asm_modrm(Assembler *as, Mnemonic mnemonic, Width width, Register reg, Arg rm);
/* A CALL or JMP takes W32, and reads 64 bits. */
void asm_unary(Assembler *as, Mnemonic mnemonic, Width width, Arg rm);
/* The count is an immediate or RCX. */
void asm_shift(Assembler *as, Mnemonic mnemonic, Width width, Arg rm, Arg count);
/* Takes the VEX form if there is one; in the other, `middle` must be `reg`. It is ignored if the
 * instruction has two operands. */
void asm_vector(Assembler *as, Mnemonic mnemonic, Width width, Register reg, Register middle,
                Arg rm);

void asm_multiply_immediate(Assembler *as, Width width, Register target, Arg source,
                            int32_t factor);
/* Leaves the flags alone. With a tag, it takes all 64 bits. */
void asm_load_immediate(Assembler *as, Register target, int64_t value, uint32_t tag);
void asm_move_if(Assembler *as, ConditionCode condition, Width width, Register target, Arg source);
void asm_set_if(Assembler *as, ConditionCode condition, Register target);
void asm_swap_bytes(Assembler *as, Width width, Register reg);

/* Instructions and prefixes without operands, first byte lowest. */
typedef enum {
    X64_PUSH_RBP = 0x55,
    X64_CDQ = 0x99,
    X64_CQO = 0x9948,
    X64_PAUSE = 0x90f3,
    X64_RET = 0xc3,
    X64_LEAVE = 0xc9,
    X64_LOCK = 0xf0,
    X64_VZEROUPPER = 0x77f8c5,
} PlainCode;

void asm_plain(Assembler *as, PlainCode code);
void asm_data(Assembler *as, uint64_t value, Width width);

/* ---- Labels, and what depends on them (labels.c) ---- */

void asm_initialize(Assembler *as, Arena *arena, CpuFeatures cpu);

Label asm_new_label(Assembler *as);
void asm_bind(Assembler *as, Label label);
Label asm_here(Assembler *as);

void asm_jump(Assembler *as, ConditionCode condition, Label target);
void asm_call(Assembler *as, Label target);
/* A call whose 32-bit distance, tagged and zero, can be changed while other threads run it. */
void asm_patchable_call(Assembler *as, uint32_t tag);
/* Pads with no-ops. */
void asm_align(Assembler *as, uint32_t alignment);
/* 32 bits that hold `to` - `from`; with no `from`, the distance from their own end. */
void asm_difference(Assembler *as, Label to, Label from);

/* Returns the code. From now on, asm_offset may be asked. */
Bytes asm_finish(Assembler *as);
uint32_t asm_offset(const Assembler *as, Label label);

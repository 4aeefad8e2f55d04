/* bytecode.h - decoding of instructions.
 *
 *     for (uint32_t bci = 0; bci < method->code_length; bci += instruction.length)
 *         instruction = bytecode_decode(code, bci);
 *
 * bytecode_decode trusts the code; bytecode_checked_length is for code not yet verified.
 */
#pragma once

#include "classfile/image.h"
#include "classfile/opcodes.h"

typedef struct Instruction {
    Opcode opcode; /* Never wide nor a short form such as iload_0: that is iload, index 0. */
    uint32_t bci;
    uint32_t length;
    uint32_t index;   /* A local's slot or a pool index. */
    int32_t constant; /* The value of an xconst, bipush or sipush; the increment of iinc; the
                       * JavaType of newarray; the dimensions of multianewarray; the lowest key of
                       * a tableswitch. */
    int32_t target;   /* The bci that a branch, or a switch by default, goes to. */
    uint32_t case_count;
    const uint8_t *cases;
} Instruction;

/* The length of the instruction at `bci`, or 0 if it is illegal or runs past the code's end. */
uint32_t bytecode_checked_length(const uint8_t *code, uint32_t code_length, uint32_t bci);

/* The bci that the four-byte offset at `offset` leads to from `bci`. */
static inline int32_t bytecode_far_target(uint32_t bci, const uint8_t *offset)
{
    return (int32_t)(bci + load_be32(offset));
}

/* Where the operands of the switch at `bci` start, after the padding. */
static inline uint32_t bytecode_switch_operands(uint32_t bci)
{
    return (bci + 4) & ~3u;
}

static inline void bytecode_decode_switch(Instruction *out, const uint8_t *code)
{
    const uint8_t *operands = code + bytecode_switch_operands(out->bci);
    bool is_table = out->opcode == OP_tableswitch;
    out->target = bytecode_far_target(out->bci, operands);
    if (is_table) {
        out->constant = (int32_t)load_be32(operands + 4);
        out->case_count = load_be32(operands + 8) - load_be32(operands + 4) + 1;
        out->cases = operands + 12;
    } else {
        out->case_count = load_be32(operands + 4);
        out->cases = operands + 8;
    }
    out->length = (uint32_t)(out->cases - code) - out->bci + out->case_count * (is_table ? 4 : 8);
}

static inline int32_t bytecode_implied_constant(Opcode opcode)
{
    Opcode zero = opcode >= OP_dconst_0   ? OP_dconst_0
                  : opcode >= OP_fconst_0 ? OP_fconst_0
                  : opcode >= OP_lconst_0 ? OP_lconst_0
                                          : OP_iconst_0;
    return (int32_t)opcode - (int32_t)zero;
}

static ALWAYS_INLINE Instruction bytecode_decode(const uint8_t *code, uint32_t bci)
{
    const uint8_t *at = code + bci;
    Instruction out = {.opcode = at[0], .bci = bci, .length = 1};
    switch (opcode_info[at[0]].operands) {
    case OPERANDS_INVALID:
    case OPERANDS_NONE:
        break;
    case OPERANDS_CONSTANT:
        out.constant = bytecode_implied_constant(out.opcode);
        break;
    case OPERANDS_LOCAL_IMPLIED: {
        bool is_store = at[0] >= OP_istore_0;
        uint32_t form = at[0] - (is_store ? OP_istore_0 : OP_iload_0);
        out.opcode = (is_store ? OP_istore : OP_iload) + form / 4;
        out.index = form % 4;
        break;
    }
    case OPERANDS_BYTE:
    case OPERANDS_ARRAY_TYPE:
        out.constant = (int8_t)at[1];
        out.length = 2;
        break;
    case OPERANDS_SHORT:
        out.constant = (int16_t)load_be16(at + 1);
        out.length = 3;
        break;
    case OPERANDS_LOCAL:
    case OPERANDS_POOL8:
        out.index = at[1];
        out.length = 2;
        break;
    case OPERANDS_INCREMENT:
        out.index = at[1];
        out.constant = (int8_t)at[2];
        out.length = 3;
        break;
    case OPERANDS_POOL16:
        out.index = load_be16(at + 1);
        out.length = 3;
        break;
    case OPERANDS_POOL16_COUNT:
        out.index = load_be16(at + 1);
        out.constant = at[3];
        out.length = 4;
        break;
    case OPERANDS_POOL16_PADDED:
        out.index = load_be16(at + 1);
        out.length = 5;
        break;
    case OPERANDS_BRANCH16:
        out.target = (int32_t)bci + (int16_t)load_be16(at + 1);
        out.length = 3;
        break;
    case OPERANDS_BRANCH32:
        out.target = bytecode_far_target(bci, at + 1);
        out.length = 5;
        break;
    case OPERANDS_TABLE_SWITCH:
    case OPERANDS_LOOKUP_SWITCH:
        bytecode_decode_switch(&out, code);
        break;
    case OPERANDS_WIDE:
        out.opcode = at[1];
        out.index = load_be16(at + 2);
        out.constant = at[1] == OP_iinc ? (int16_t)load_be16(at + 4) : 0;
        out.length = at[1] == OP_iinc ? 6 : 4;
        break;
    }
    return out;
}

/* The cases of either switch, from 0 to case_count - 1, in ascending order of key. */
static inline int32_t switch_key(const Instruction *instruction, uint32_t position)
{
    if (instruction->opcode == OP_tableswitch)
        return (int32_t)((uint32_t)instruction->constant + position);
    return (int32_t)load_be32(instruction->cases + 8 * position);
}

static inline int32_t switch_target(const Instruction *instruction, uint32_t position)
{
    uint32_t offset = instruction->opcode == OP_tableswitch ? 4 * position : 8 * position + 4;
    return bytecode_far_target(instruction->bci, instruction->cases + offset);
}

/* All the places that an instruction jumps to: none, a branch's one, or a switch's default and
 * then its cases. */
static inline uint32_t instruction_target_count(const Instruction *instruction)
{
    return opcode_has(instruction->opcode, OP_BRANCHES | OP_SWITCHES) + instruction->case_count;
}

static inline int32_t instruction_target(const Instruction *instruction, uint32_t position)
{
    return position == 0 ? instruction->target : switch_target(instruction, position - 1);
}

/* What a pop, dup or swap does, in slots (a long or double is two). It takes `popped` slots,
 * numbered from 0 for the deepest, and pushes slots `source[0]` to `source[pushed - 1]`. */
typedef struct Shuffle {
    uint8_t popped, pushed;
    uint8_t source[6];
} Shuffle;

/* For an opcode with OP_SHUFFLES. */
const Shuffle *opcode_shuffle(Opcode opcode);

/* The instruction that a method handle of that kind stands for (JVMS 5.4.3.5). */
Opcode opcode_of_handle(MethodHandleKind kind);

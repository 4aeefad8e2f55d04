/* disassemble.h - constants and instructions as text for people. Names come out as the class file
 * has them, control characters included. */
#pragma once

#include "classfile/bytecode.h"
#include "classfile/image.h"

/* What a pool entry stands for, such as "java/lang/Object.hashCode:()I". Accepts any index. */
void disassemble_constant(Text *out, const ClassImage *image, uint32_t index);

static inline bool instruction_names_constant(const Instruction *instruction)
{
    OperandForm form = opcode_info[instruction->opcode].operands;
    return form >= OPERANDS_POOL8 && form <= OPERANDS_POOL16_PADDED;
}

/* The instruction at `bci`, which bytecode_checked_length has accepted, with its operands. */
void disassemble_instruction(Text *out, const ClassImage *image, const uint8_t *code, uint32_t bci);

/* Appends a field or method as source code declares it: "int p.C.size". */
void describe_member(Text *out, const char *class_name, NameAndType member);

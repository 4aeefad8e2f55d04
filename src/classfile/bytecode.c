#include "classfile/bytecode.h"

/* Switches are measured in 64 bits, since their counts are not to be trusted. */
static uint64_t switch_length(const uint8_t *code, uint32_t code_length, uint32_t bci)
{
    uint32_t start = bytecode_switch_operands(bci);
    bool is_table = code[bci] == OP_tableswitch;
    uint32_t cases = start + (is_table ? 12 : 8);
    if (cases > code_length)
        return 0;
    int64_t first = (int32_t)load_be32(code + start + 4);
    if (!is_table)
        return first < 0 ? 0 : cases - bci + 8 * (uint64_t)first;
    int64_t last = (int32_t)load_be32(code + start + 8);
    return last < first ? 0 : cases - bci + 4 * (uint64_t)(last - first + 1);
}

static uint32_t wide_length(Opcode widened)
{
    OperandForm form = opcode_info[widened].operands;
    return form == OPERANDS_LOCAL ? 4 : form == OPERANDS_INCREMENT ? 6 : 0;
}

uint32_t bytecode_checked_length(const uint8_t *code, uint32_t code_length, uint32_t bci)
{
    static const uint8_t fixed_lengths[OPERANDS_WIDE + 1] = {
        [OPERANDS_NONE] = 1,      [OPERANDS_CONSTANT] = 1,     [OPERANDS_LOCAL_IMPLIED] = 1,
        [OPERANDS_BYTE] = 2,      [OPERANDS_SHORT] = 3,        [OPERANDS_LOCAL] = 2,
        [OPERANDS_INCREMENT] = 3, [OPERANDS_ARRAY_TYPE] = 2,   [OPERANDS_POOL8] = 2,
        [OPERANDS_POOL16] = 3,    [OPERANDS_POOL16_COUNT] = 4, [OPERANDS_POOL16_PADDED] = 5,
        [OPERANDS_BRANCH16] = 3,  [OPERANDS_BRANCH32] = 5,
    };
    uint64_t length = fixed_lengths[opcode_info[code[bci]].operands];
    if (UNLIKELY(length == 0)) {
        if (opcode_has(code[bci], OP_SWITCHES))
            length = switch_length(code, code_length, bci);
        else if (code[bci] == OP_wide && bci + 1 < code_length)
            length = wide_length(code[bci + 1]);
    }
    return length <= code_length - bci ? (uint32_t)length : 0;
}

const Shuffle *opcode_shuffle(Opcode opcode)
{
    static const Shuffle shuffles[] = {
        [OP_pop] = {1, 0, {0}},
        [OP_pop2] = {2, 0, {0}},
        [OP_dup] = {1, 2, {0, 0}},
        [OP_dup_x1] = {2, 3, {1, 0, 1}},
        [OP_dup_x2] = {3, 4, {2, 0, 1, 2}},
        [OP_dup2] = {2, 4, {0, 1, 0, 1}},
        [OP_dup2_x1] = {3, 5, {1, 2, 0, 1, 2}},
        [OP_dup2_x2] = {4, 6, {2, 3, 0, 1, 2, 3}},
        [OP_swap] = {2, 2, {1, 0}},
    };
    ASSERT(opcode_has(opcode, OP_SHUFFLES));
    return &shuffles[opcode];
}

Opcode opcode_of_handle(MethodHandleKind kind)
{
    static const uint8_t opcodes[] = {
        [REF_GET_FIELD] = OP_getfield,
        [REF_GET_STATIC] = OP_getstatic,
        [REF_PUT_FIELD] = OP_putfield,
        [REF_PUT_STATIC] = OP_putstatic,
        [REF_INVOKE_VIRTUAL] = OP_invokevirtual,
        [REF_INVOKE_STATIC] = OP_invokestatic,
        [REF_INVOKE_SPECIAL] = OP_invokespecial,
        [REF_NEW_INVOKE_SPECIAL] = OP_invokespecial,
        [REF_INVOKE_INTERFACE] = OP_invokeinterface,
    };
    ASSERT(kind < COUNT_OF(opcodes));
    return opcodes[kind];
}

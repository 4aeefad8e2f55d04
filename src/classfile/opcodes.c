#include "classfile/opcodes.h"

#define AS_INFO(name, code, operands, effect, flags) [code] = {effect, OPERANDS_##operands, flags},
const OpcodeInfo opcode_info[256] = {OPCODES(AS_INFO)};

const char *opcode_name(Opcode opcode)
{
#define AS_NAME(name, code, operands, effect, flags) [code] = #name,
    static const char names[OPCODE_COUNT][sizeof "invokeinterface"] = {OPCODES(AS_NAME)};
    return opcode < OPCODE_COUNT ? names[opcode] : "illegal";
}

JavaType opcode_value_type(Opcode opcode)
{
    static const JavaType elements[] = {TYPE_INT,       TYPE_LONG, TYPE_FLOAT, TYPE_DOUBLE,
                                        TYPE_REFERENCE, TYPE_BYTE, TYPE_CHAR,  TYPE_SHORT};
    if (opcode_has(opcode, OP_LOADS_ELEMENT))
        return elements[opcode - OP_iaload];
    if (opcode_has(opcode, OP_STORES_ELEMENT))
        return elements[opcode - OP_iastore];
    if (opcode == OP_return)
        return TYPE_VOID;
    const char *effect = opcode_info[opcode].effect;
    return effect_type(effect[*effect == '>']);
}

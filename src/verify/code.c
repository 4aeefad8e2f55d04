/* The static constraints on code (JVMS 4.9.1): all that can be checked without types. */
#include "classfile/attributes.h"
#include "verify/verifier.h"

static bool is_range(const Verifier *verifier, uint32_t start, uint32_t end)
{
    return code_is_instruction(verifier, start) &&
           (end == verifier->method->code_length || code_is_instruction(verifier, end));
}

VType code_caught_type(Verifier *verifier, ExceptionHandler handler)
{
    return handler.catch_type ? vtype_of_class_entry(verifier, handler.catch_type)
                              : verifier->throwable;
}

void code_check_handlers(Verifier *verifier)
{
    verifier->handlers =
        handler_index_new(&verifier->method_arena, verifier->image, verifier->method);
    for (uint32_t i = 0; i < verifier->handlers.count; i++) {
        ExceptionHandler handler = image_handler(verifier->image, verifier->method, i);
        verifier->bci = handler.handler_bci;
        if (!is_range(verifier, handler.start_bci, handler.end_bci) ||
            !code_is_instruction(verifier, handler.handler_bci) ||
            (verifier->is_inferring && handler.handler_bci == 0))
            verifier_abort(verifier, ERROR_CLASS_FORMAT, "Illegal exception table entry %u", i);
        if (!vtype_is_assignable(verifier, code_caught_type(verifier, handler),
                                 verifier->throwable))
            verifier_fail(verifier, "Catch type is not a subclass of Throwable");
        verifier->marks[handler.start_bci] |= MARK_TRY_START;
        verifier->marks[handler.handler_bci] |= MARK_BLOCK_START;
    }
    verifier->bci = 0;
}

void code_scan(Verifier *verifier)
{
    uint32_t code_length = verifier->method->code_length;
    verifier->marks = arena_alloc(&verifier->method_arena, code_length + 1);
    for (uint32_t bci = 0, length; bci < code_length; bci += length) {
        length = bytecode_checked_length(verifier->code, code_length, bci);
        if (length == 0) {
            verifier->bci = bci;
            verifier_fail(verifier, "Bad instruction 0x%02x", verifier->code[bci]);
        }
        verifier->marks[bci] = MARK_INSTRUCTION;
    }
}

void code_check_local_variables(Verifier *verifier)
{
    for (LocalVariable at = image_local_variables(verifier->image, verifier->method);
         local_variable_next(&at);) {
        if (!is_range(verifier, at.start_bci, at.start_bci + at.length))
            verifier_abort(verifier, ERROR_CLASS_FORMAT, "Illegal range for local variable %s",
                           at.name);
    }
}

static void check_targets(Verifier *verifier, const Instruction *instruction)
{
    for (uint32_t i = 0; i < instruction_target_count(instruction); i++) {
        uint32_t target = (uint32_t)instruction_target(instruction, i);
        if (!code_is_instruction(verifier, target))
            verifier_fail(verifier, "Illegal target of jump or branch");
        verifier->marks[target] |= MARK_BLOCK_START;
    }
}

static void check_switch(Verifier *verifier, const Instruction *instruction)
{
    if (verifier->image->major_version < MAJOR_VERSION_OF(7)) {
        for (uint32_t at = instruction->bci + 1; at < bytecode_switch_operands(instruction->bci);
             at++) {
            if (verifier->code[at] != 0)
                verifier_fail(verifier, "Nonzero padding byte in a switch");
        }
    }
    for (uint32_t i = 1; i < instruction->case_count; i++) {
        if (switch_key(instruction, i - 1) >= switch_key(instruction, i))
            verifier_fail(verifier, "Unsorted lookupswitch");
    }
}

static void check_local(Verifier *verifier, const Instruction *instruction)
{
    bool is_typed = opcode_has(instruction->opcode, OP_LOADS_LOCAL | OP_STORES_LOCAL);
    uint32_t slots = is_typed ? type_slots(opcode_value_type(instruction->opcode)) : 1;
    if (instruction->index + slots > verifier->method->max_locals)
        verifier_fail(verifier, "Illegal local variable number %u", instruction->index);
}

static bool entry_suits(const ClassImage *image, Opcode opcode, uint32_t index)
{
    ConstantTag tag = image_tag(image, index);
    switch (opcode) {
    case OP_ldc:
    case OP_ldc_w:
        if (tag == CONSTANT_CLASS)
            return image->major_version >= MAJOR_VERSION_OF(5);
        return type_slots(image_constant_type(image, index)) == 1;
    case OP_ldc2_w:
        return type_slots(image_constant_type(image, index)) == 2;
    case OP_getstatic ... OP_putfield:
        return tag == CONSTANT_FIELDREF;
    case OP_invokevirtual:
        return tag == CONSTANT_METHODREF;
    case OP_invokespecial:
    case OP_invokestatic:
        return tag == CONSTANT_METHODREF ||
               (tag == CONSTANT_INTERFACE_METHODREF && image->major_version >= MAJOR_VERSION_OF(8));
    case OP_invokeinterface:
        return tag == CONSTANT_INTERFACE_METHODREF;
    case OP_invokedynamic:
        return tag == CONSTANT_INVOKE_DYNAMIC;
    default:
        return tag == CONSTANT_CLASS;
    }
}

static void check_invoke(Verifier *verifier, const Instruction *instruction)
{
    const ClassImage *image = verifier->image;
    uint16_t member = image_entry_item(image, instruction->index, 1);
    const char *name = image_name_and_type(image, member).name;
    if (*name == '<' && (instruction->opcode != OP_invokespecial || strcmp(name, "<init>") != 0))
        verifier_fail(verifier, "Illegal call to internal method %s", name);
    if (opcode_info[instruction->opcode].operands != OPERANDS_POOL16_PADDED)
        return;
    uint32_t count = 0;
    if (instruction->opcode == OP_invokeinterface)
        count = vtype_signature(verifier, image_entry_item(image, member, 1))->slots + 1;
    const uint8_t *padding = verifier->code + instruction->bci + 3;
    if (padding[0] != count || padding[1] != 0)
        verifier_fail(verifier, "Bad last two operand bytes of %s",
                      opcode_name(instruction->opcode));
}

static void check_dimensions(Verifier *verifier, const Instruction *instruction)
{
    int32_t dimensions =
        (int32_t)strspn(image_class_name(verifier->image, instruction->index), "[");
    bool is_legal = instruction->opcode == OP_new ? dimensions == 0
                    : instruction->opcode == OP_anewarray
                        ? dimensions < MAX_ARRAY_DIMENSIONS
                        : instruction->constant > 0 && instruction->constant <= dimensions;
    if (!is_legal)
        verifier_fail(verifier, "Illegal dimensions in %s", opcode_name(instruction->opcode));
}

static void check_pool_operand(Verifier *verifier, const Instruction *instruction)
{
    Opcode opcode = instruction->opcode;
    if (!entry_suits(verifier->image, opcode, instruction->index))
        verifier_fail(verifier, "Illegal type at constant pool entry %u", instruction->index);
    if (opcode_has(opcode, OP_INVOKES))
        check_invoke(verifier, instruction);
    else if (opcode == OP_new || opcode == OP_anewarray || opcode == OP_multianewarray)
        check_dimensions(verifier, instruction);
}

void code_check_operands(Verifier *verifier, const Instruction *instruction)
{
    switch (opcode_info[instruction->opcode].operands) {
    case OPERANDS_LOCAL:
    case OPERANDS_INCREMENT:
        check_local(verifier, instruction);
        break;
    case OPERANDS_ARRAY_TYPE:
        if (instruction->constant < TYPE_BOOLEAN || instruction->constant > TYPE_LONG)
            verifier_fail(verifier, "Illegal primitive array type");
        break;
    case OPERANDS_POOL8:
    case OPERANDS_POOL16:
    case OPERANDS_POOL16_COUNT:
    case OPERANDS_POOL16_PADDED:
        check_pool_operand(verifier, instruction);
        break;
    case OPERANDS_TABLE_SWITCH:
    case OPERANDS_LOOKUP_SWITCH:
        check_switch(verifier, instruction);
        check_targets(verifier, instruction);
        break;
    case OPERANDS_BRANCH16:
    case OPERANDS_BRANCH32:
        check_targets(verifier, instruction);
        break;
    default:
        break;
    }
}

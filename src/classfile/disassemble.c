#include "classfile/disassemble.h"

#include <inttypes.h>

static const char *const handle_kinds[] = {
    [REF_GET_FIELD] = "getField",
    [REF_GET_STATIC] = "getStatic",
    [REF_PUT_FIELD] = "putField",
    [REF_PUT_STATIC] = "putStatic",
    [REF_INVOKE_VIRTUAL] = "invokeVirtual",
    [REF_INVOKE_STATIC] = "invokeStatic",
    [REF_INVOKE_SPECIAL] = "invokeSpecial",
    [REF_NEW_INVOKE_SPECIAL] = "newInvokeSpecial",
    [REF_INVOKE_INTERFACE] = "invokeInterface",
};

static void append_member(Text *out, const ClassImage *image, uint32_t index)
{
    MemberRef member = image_member_ref(image, index);
    text_printf(out, "%s.%s:%s", member.class_name, member.name, member.descriptor);
}

void disassemble_constant(Text *out, const ClassImage *image, uint32_t index)
{
    switch (image_tag(image, index)) {
    case CONSTANT_INVALID:
        text_append(out, "(no such entry)");
        break;
    case CONSTANT_UTF8:
        text_append(out, image_utf8(image, index));
        break;
    case CONSTANT_INTEGER:
        text_printf(out, "%d", image_int(image, index));
        break;
    case CONSTANT_FLOAT:
        text_printf(out, "%.9gf", image_float(image, index));
        break;
    case CONSTANT_LONG:
        text_printf(out, "%" PRId64 "L", image_long(image, index));
        break;
    case CONSTANT_DOUBLE:
        text_printf(out, "%.17gd", image_double(image, index));
        break;
    case CONSTANT_STRING:
        text_printf(out, "\"%s\"", image_string(image, index));
        break;
    case CONSTANT_CLASS:
    case CONSTANT_METHOD_TYPE:
    case CONSTANT_MODULE:
    case CONSTANT_PACKAGE:
        text_append(out, image_utf8(image, image_entry_item(image, index, 0)));
        break;
    case CONSTANT_FIELDREF:
    case CONSTANT_METHODREF:
    case CONSTANT_INTERFACE_METHODREF:
        append_member(out, image, index);
        break;
    case CONSTANT_NAME_AND_TYPE: {
        NameAndType pair = image_name_and_type(image, index);
        text_printf(out, "%s:%s", pair.name, pair.descriptor);
        break;
    }
    case CONSTANT_METHOD_HANDLE: {
        MethodHandleRef handle = image_method_handle(image, index);
        text_printf(out, "%s ", handle_kinds[handle.kind]);
        append_member(out, image, handle.member_index);
        break;
    }
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC: {
        DynamicRef dynamic = image_dynamic(image, index);
        text_printf(out, "%s:%s, by bootstrap method %u", dynamic.name, dynamic.descriptor,
                    dynamic.bootstrap_index);
        break;
    }
    }
}

static void append_cases(Text *out, const Instruction *at)
{
    text_append(out, " {");
    for (uint32_t i = 0; i < at->case_count; i++)
        text_printf(out, "%d: %d, ", switch_key(at, i), switch_target(at, i));
    text_printf(out, "default: %d}", at->target);
}

void disassemble_instruction(Text *out, const ClassImage *image, const uint8_t *code, uint32_t bci)
{
    Instruction at = bytecode_decode(code, bci);
    bool is_wide = code[bci] == OP_wide;
    Opcode written = is_wide ? at.opcode : code[bci];
    text_printf(out, "%s%s", is_wide ? "wide " : "", opcode_name(written));
    switch (opcode_info[written].operands) {
    case OPERANDS_BYTE:
    case OPERANDS_SHORT:
        text_printf(out, " %d", at.constant);
        break;
    case OPERANDS_LOCAL:
        text_printf(out, " %u", at.index);
        break;
    case OPERANDS_INCREMENT:
        text_printf(out, " %u, %d", at.index, at.constant);
        break;
    case OPERANDS_ARRAY_TYPE: {
        bool is_type = at.constant >= TYPE_BOOLEAN && at.constant <= TYPE_LONG;
        text_printf(out, " %s", is_type ? type_name((JavaType)at.constant) : "(no such type)");
        break;
    }
    case OPERANDS_POOL8 ... OPERANDS_POOL16_PADDED:
        text_printf(out, " #%u ", at.index);
        disassemble_constant(out, image, at.index);
        if (written == OP_multianewarray)
            text_printf(out, ", %d dimensions", at.constant);
        break;
    case OPERANDS_BRANCH16:
    case OPERANDS_BRANCH32:
        text_printf(out, " %d", at.target);
        break;
    case OPERANDS_TABLE_SWITCH:
    case OPERANDS_LOOKUP_SWITCH:
        append_cases(out, &at);
        break;
    default:
        break;
    }
}

void describe_member(Text *out, const char *class_name, NameAndType member)
{
    if (*member.descriptor == '(') {
        describe_method(out, class_name, member.name, member.descriptor);
        return;
    }
    describe_type(out, member.descriptor);
    text_append_char(out, ' ');
    if (class_name) {
        describe_class_name(out, class_name);
        text_append_char(out, '.');
    }
    text_append(out, member.name);
}

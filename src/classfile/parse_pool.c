/* The constant pool (JVMS 4.4), and the legality of the names and descriptors in it. */
#include "base/text.h"
#include "base/utf8.h"
#include "classfile/parser.h"

typedef struct TagInfo {
    uint8_t size;  /* Of the contents; for Utf8, of its length. */
    uint8_t since; /* The first major version to have the tag. */
} TagInfo;

static const TagInfo tag_info[] = {
    [CONSTANT_UTF8] = {2, 45},           [CONSTANT_INTEGER] = {4, 45},
    [CONSTANT_FLOAT] = {4, 45},          [CONSTANT_LONG] = {8, 45},
    [CONSTANT_DOUBLE] = {8, 45},         [CONSTANT_CLASS] = {2, 45},
    [CONSTANT_STRING] = {2, 45},         [CONSTANT_FIELDREF] = {4, 45},
    [CONSTANT_METHODREF] = {4, 45},      [CONSTANT_INTERFACE_METHODREF] = {4, 45},
    [CONSTANT_NAME_AND_TYPE] = {4, 45},  [CONSTANT_METHOD_HANDLE] = {3, 51},
    [CONSTANT_METHOD_TYPE] = {2, 51},    [CONSTANT_DYNAMIC] = {4, 55},
    [CONSTANT_INVOKE_DYNAMIC] = {4, 51}, [CONSTANT_MODULE] = {2, 53},
    [CONSTANT_PACKAGE] = {2, 53},
};

uint32_t constant_size(uint8_t tag)
{
    return tag < COUNT_OF(tag_info) ? tag_info[tag].size : 0;
}

enum { LAST_MAJOR_WITH_OVERLONG_UTF8 = 47 };

/* Reads the byte after an entry. It is cleared, which ends the text if that was a Utf8 entry. */
static uint8_t take_and_clear(Parser *parser)
{
    uint8_t *byte = (uint8_t *)parser_take(parser, 1);
    uint8_t value = *byte;
    *byte = 0;
    return value;
}

static COLD const uint8_t *first_bad_character(const char *text, const char *end,
                                               bool allow_overlong)
{
    for (const char *next = text;; text = next) {
        utf8_next(&next, end);
        if (!utf8_is_valid(text, (size_t)(next - text), allow_overlong))
            return (const uint8_t *)text;
    }
}

static void parse_utf8(Parser *parser, uint32_t length)
{
    const char *text = (const char *)parser_take(parser, length);
    bool allow_overlong = parser->image->major_version <= LAST_MAJOR_WITH_OVERLONG_UTF8;
    if (!parser->options->trusted && !utf8_is_valid(text, length, allow_overlong)) {
        parser->fault = first_bad_character(text, text + length, allow_overlong);
        parser_fail(parser, "Illegal UTF8 string in constant pool");
    }
}

uint16_t parse_pool_entries(Parser *parser)
{
    ClassImage *image = parser->image;
    uint8_t *tags = (uint8_t *)image + image->tags;
    for (uint32_t index = 1; index < image->pool_count; index++) {
        uint8_t tag = take_and_clear(parser);
        if (tag >= COUNT_OF(tag_info) || tag_info[tag].size == 0)
            parser_fail(parser, "Unknown constant tag %u", tag);
        if (tag >= CONSTANT_MODULE)
            parser->module_tag = tag;
        else if (image->major_version < tag_info[tag].since)
            parser_fail(parser, "Class file version does not support constant tag %u", tag);
        tags[index] = tag;
        image->pool[index] = parser_offset(parser);
        const uint8_t *contents = parser_take(parser, tag_info[tag].size);
        if (tag == CONSTANT_UTF8)
            parse_utf8(parser, load_be16(contents));
        else if ((tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE) && ++index == image->pool_count)
            parser_fail(parser, "Invalid constant pool entry %u", index - 1);
    }
    uint8_t high = take_and_clear(parser);
    return (uint16_t)(high << 8 | *parser_take(parser, 1));
}

static _Noreturn COLD void fail_signature(Parser *parser, bool is_method, const char *name,
                                          const char *descriptor)
{
    parser_fail(parser, "%s \"%s\" has illegal signature \"%s\"", is_method ? "Method" : "Field",
                name, descriptor);
}

static COLD bool has_bad_class_name(const char *descriptor, NameRules rules)
{
    for (const char *at = descriptor, *end; (at = strchr(at, 'L')) && (end = strchr(at, ';'));
         at = end) {
        AUTO_FREE char *name = text_format("%.*s", (int)(end - at - 1), at + 1);
        if (name[0] == '[' || !class_name_is_valid(name, rules))
            return true;
    }
    return false;
}

uint16_t parser_expect_member_text(Parser *parser, uint16_t index, TextRole role, uint16_t member)
{
    static const struct {
        const char *name;
        bool (*is_valid)(const char *text, NameRules rules);
    } roles[] = {
        [ROLE_CLASS_NAME] = {"class name", class_name_is_valid},
        [ROLE_FIELD_NAME] = {"field name", field_name_is_valid},
        [ROLE_METHOD_NAME] = {"method name", method_name_is_valid},
        [ROLE_FIELD_DESCRIPTOR] = {"field signature", field_descriptor_is_valid},
        [ROLE_METHOD_DESCRIPTOR] = {"method signature", method_descriptor_is_valid},
    };
    parser_expect(parser, index, CONSTANT_UTF8, roles[role].name);
    if (parser->options->trusted || parser->legal_as[index] & 1 << role)
        return index;

    const char *text = image_utf8(parser->image, index);
    NameRules rules = parser_is_since(parser, 5) ? NAMES_UNQUALIFIED : NAMES_IDENTIFIERS;
    if (LIKELY(roles[role].is_valid(text, rules))) {
        parser->legal_as[index] |= 1 << role;
        return index;
    }
    if (role >= ROLE_FIELD_DESCRIPTOR && has_bad_class_name(text, rules))
        parser_fail(parser,
                    "Class name is empty or contains illegal character in descriptor \"%s\"", text);
    if (member)
        fail_signature(parser, role == ROLE_METHOD_DESCRIPTOR, image_utf8(parser->image, member),
                       text);
    parser_fail(parser, "Illegal %s \"%s\"", roles[role].name, text);
}

void parser_check_initializer(Parser *parser, const char *name, const char *descriptor)
{
    if (*name != '<')
        return;
    bool takes_nothing = parser_is_since(parser, 7) && strcmp(name, "<clinit>") == 0;
    if (takes_nothing ? strcmp(descriptor, "()V") != 0
                      : descriptor_result_type(descriptor) != TYPE_VOID)
        fail_signature(parser, true, name, descriptor);
}

static void check_name_and_type(Parser *parser, uint16_t name, uint16_t descriptor)
{
    parser_expect(parser, descriptor, CONSTANT_UTF8, "signature");
    const char *text = image_utf8(parser->image, descriptor);
    bool is_method = *text == '(';
    parser_expect_text(parser, name, is_method ? ROLE_METHOD_NAME : ROLE_FIELD_NAME);
    parser_expect_member_text(parser, descriptor,
                              is_method ? ROLE_METHOD_DESCRIPTOR : ROLE_FIELD_DESCRIPTOR, name);
    if (is_method)
        parser_check_initializer(parser, image_utf8(parser->image, name), text);
}

/* Checks an entry that refers to text alone. */
static void check_leaf(Parser *parser, uint32_t index)
{
    const ClassImage *image = parser->image;
    switch (image_tag(image, index)) {
    case CONSTANT_CLASS:
        parser_expect_text(parser, image_entry_item(image, index, 0), ROLE_CLASS_NAME);
        break;
    case CONSTANT_STRING:
    case CONSTANT_MODULE:
    case CONSTANT_PACKAGE:
        parser_expect(parser, image_entry_item(image, index, 0), CONSTANT_UTF8, "string");
        break;
    case CONSTANT_METHOD_TYPE:
        parser_expect_text(parser, image_entry_item(image, index, 0), ROLE_METHOD_DESCRIPTOR);
        break;
    case CONSTANT_NAME_AND_TYPE:
        check_name_and_type(parser, image_entry_item(image, index, 0),
                            image_entry_item(image, index, 1));
        break;
    default:
        break;
    }
}

/* Checks the second item of a member reference or dynamic entry, and returns the name in it. */
static const char *check_member(Parser *parser, uint32_t index, bool is_method)
{
    uint16_t item = image_entry_item(parser->image, index, 1);
    parser_expect(parser, item, CONSTANT_NAME_AND_TYPE, "name and type");
    NameAndType member = image_name_and_type(parser->image, item);
    if ((*member.descriptor == '(') != is_method)
        fail_signature(parser, is_method, member.name, member.descriptor);
    return member.name;
}

static bool handle_may_refer_to(const Parser *parser, MethodHandleKind kind, ConstantTag tag)
{
    switch (kind) {
    case REF_GET_FIELD ... REF_PUT_STATIC:
        return tag == CONSTANT_FIELDREF;
    case REF_INVOKE_VIRTUAL:
    case REF_NEW_INVOKE_SPECIAL:
        return tag == CONSTANT_METHODREF;
    case REF_INVOKE_STATIC:
    case REF_INVOKE_SPECIAL:
        return tag == CONSTANT_METHODREF ||
               (tag == CONSTANT_INTERFACE_METHODREF && parser_is_since(parser, 8));
    case REF_INVOKE_INTERFACE:
        return tag == CONSTANT_INTERFACE_METHODREF;
    }
    return false;
}

static void check_method_handle(Parser *parser, uint32_t index)
{
    MethodHandleRef handle = image_method_handle(parser->image, index);
    if (!handle_may_refer_to(parser, handle.kind, image_tag(parser->image, handle.member_index)))
        parser_fail(parser, "Bad method handle at constant pool index %u", index);
    bool is_method = handle.kind >= REF_INVOKE_VIRTUAL;
    const char *name = check_member(parser, handle.member_index, is_method);
    if (is_method && (strcmp(name, "<init>") == 0) != (handle.kind == REF_NEW_INVOKE_SPECIAL))
        parser_fail(parser, "Bad method name in the method handle at constant pool index %u",
                    index);
}

/* Checks an entry that refers to other entries, once the leaves are known to be good. */
static void check_composite(Parser *parser, uint32_t index)
{
    const ClassImage *image = parser->image;
    ConstantTag tag = image_tag(image, index);
    switch (tag) {
    case CONSTANT_FIELDREF:
    case CONSTANT_METHODREF:
    case CONSTANT_INTERFACE_METHODREF: {
        parser_expect(parser, image_entry_item(image, index, 0), CONSTANT_CLASS, "member's class");
        const char *name = check_member(parser, index, tag != CONSTANT_FIELDREF);
        if (tag == CONSTANT_METHODREF && *name == '<' && strcmp(name, "<init>") != 0)
            parser_fail(parser, "Bad method name at constant pool index %u", index);
        break;
    }
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC:
        check_member(parser, index, tag == CONSTANT_INVOKE_DYNAMIC);
        parser->bootstraps_needed =
            MAX(parser->bootstraps_needed, image_entry_item(image, index, 0) + 1u);
        break;
    case CONSTANT_METHOD_HANDLE:
        check_method_handle(parser, index);
        break;
    default:
        break;
    }
}

void parse_check_pool(Parser *parser)
{
    uint32_t count = parser->image->pool_count;
    for (uint32_t index = 1; index < count; index++)
        check_leaf(parser, parser->checked_entry = index);
    for (uint32_t index = 1; index < count; index++)
        check_composite(parser, parser->checked_entry = index);
    parser->checked_entry = count;
}

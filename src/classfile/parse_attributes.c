/* Format checks of attributes (JVMS 4.7). Stack maps are left to the verifier. */
#include "classfile/parser.h"

#define KIND(name) (1u << ATTRIBUTE_##name)

/* Sets of kinds. An attribute in a place where it has no meaning is skipped like an unknown one. */
enum {
    ON_COMPONENT = KIND(SIGNATURE) | KIND(ANNOTATIONS) | KIND(INVISIBLE_ANNOTATIONS) |
                   KIND(TYPE_ANNOTATIONS) | KIND(INVISIBLE_TYPE_ANNOTATIONS),
    ON_FIELD = ON_COMPONENT | KIND(SYNTHETIC) | KIND(DEPRECATED),
    ON_STATIC_FIELD = ON_FIELD | KIND(CONSTANT_VALUE),
    ON_METHOD = ON_FIELD | KIND(CODE) | KIND(EXCEPTIONS) | KIND(METHOD_PARAMETERS) |
                KIND(PARAMETER_ANNOTATIONS) | KIND(INVISIBLE_PARAMETER_ANNOTATIONS) |
                KIND(ANNOTATION_DEFAULT),
    ON_CODE = KIND(LINE_NUMBER_TABLE) | KIND(LOCAL_VARIABLE_TABLE) |
              KIND(LOCAL_VARIABLE_TYPE_TABLE) | KIND(STACK_MAP_TABLE),
    ON_CLASS = ON_FIELD | KIND(SOURCE_FILE) | KIND(SOURCE_DEBUG_EXTENSION) | KIND(INNER_CLASSES) |
               KIND(ENCLOSING_METHOD) | KIND(BOOTSTRAP_METHODS) | KIND(NEST_HOST) |
               KIND(NEST_MEMBERS) | KIND(RECORD) | KIND(PERMITTED_SUBCLASSES),
    REPEATABLE = KIND(SYNTHETIC) | KIND(DEPRECATED) | KIND(EXCEPTIONS) | KIND(LINE_NUMBER_TABLE) |
                 KIND(LOCAL_VARIABLE_TABLE) | KIND(LOCAL_VARIABLE_TYPE_TABLE),
};

static const uint8_t fixed_lengths[ATTRIBUTE_KIND_COUNT] = {
    [ATTRIBUTE_CONSTANT_VALUE] = 2, [ATTRIBUTE_SIGNATURE] = 2,        [ATTRIBUTE_SOURCE_FILE] = 2,
    [ATTRIBUTE_NEST_HOST] = 2,      [ATTRIBUTE_ENCLOSING_METHOD] = 4,
};

/* What a list of attributes belongs to. */
typedef struct Owner {
    uint32_t meaningful, seen; /* Sets of kinds. */
    FieldInfo *field;
    MethodInfo *method;
    uint16_t annotations;
    uint32_t local_variable_count;
} Owner;

static void parse_attributes(Parser *parser, Owner *owner);

static Bytes take_rest(Parser *parser)
{
    size_t size = (size_t)(parser->end - parser->at);
    return (Bytes){parser_take(parser, size), size};
}

static void parse_constant_value(Parser *parser, FieldInfo *field)
{
    static const ConstantTag tags[TYPE_COUNT] = {[TYPE_INT] = CONSTANT_INTEGER,
                                                 [TYPE_LONG] = CONSTANT_LONG,
                                                 [TYPE_FLOAT] = CONSTANT_FLOAT,
                                                 [TYPE_DOUBLE] = CONSTANT_DOUBLE,
                                                 [TYPE_REFERENCE] = CONSTANT_STRING};
    field->constant_value =
        parser_index(parser, tags[type_on_stack(field->type)], "constant value");
    if (field->type == TYPE_REFERENCE &&
        strcmp(image_field_descriptor(parser->image, field), "Ljava/lang/String;") != 0)
        parser_fail(parser, "Bad string initial value");
}

static void parse_class_item(Parser *parser, const char *role)
{
    uint16_t index = parser_u2(parser);
    if (image_tag(parser->image, index) != CONSTANT_CLASS)
        parser_fail(parser, "%s class_info_index %u has bad constant type", role, index);
}

static void parse_class_list(Parser *parser, const char *role)
{
    for (uint32_t count = parser_u2(parser); count > 0; count--)
        parse_class_item(parser, role);
}

static void parse_line_numbers(Parser *parser, const MethodInfo *method)
{
    uint32_t count = parser_u2(parser);
    const uint8_t *rows = parser_take(parser, 4 * count);
    if (parser->options->trusted)
        return;
    for (uint32_t i = 0; i < count; i++) {
        if (load_be16(rows + 4 * i) >= method->code_length)
            parser_fail(parser, "Invalid pc in LineNumberTable");
    }
}

static void parse_local_variables(Parser *parser, Owner *owner, AttributeKind kind)
{
    const MethodInfo *method = owner->method;
    uint32_t count = parser_u2(parser);
    owner->local_variable_count += count;
    for (; count > 0; count--) {
        const uint8_t *row = parser_take(parser, LOCAL_VARIABLE_ROW_SIZE);
        uint32_t start = load_be16(row), length = load_be16(row + 2), slot = load_be16(row + 8);
        uint16_t type_index = load_be16(row + 6);
        parser_expect_text(parser, load_be16(row + 4), ROLE_FIELD_NAME);
        parser_expect(parser, type_index, CONSTANT_UTF8, "local variable's signature");
        if (parser->options->trusted)
            continue;
        if (start >= method->code_length || start + length > method->code_length)
            parser_fail(parser, "Invalid range at pc %u in %s", start, attribute_name(kind));
        if (kind == ATTRIBUTE_LOCAL_VARIABLE_TABLE) {
            parser_expect_text(parser, type_index, ROLE_FIELD_DESCRIPTOR);
            slot += type_slots(type_of_descriptor(*image_utf8(parser->image, type_index))) - 1;
        }
        if (slot >= method->max_locals)
            parser_fail(parser, "Invalid index %u in %s", slot, attribute_name(kind));
    }
}

/* Adds each variable in the tables of the kind to the parser's set, where it must be `is_new`. */
static void add_local_variables(Parser *parser, Attributes tables, AttributeKind kind, bool is_new)
{
    for (Bytes table; (table = attribute_next(&tables, kind)).data;) {
        for (size_t at = 2; at < table.size; at += LOCAL_VARIABLE_ROW_SIZE) {
            const uint8_t *row = table.data + at;
            uint64_t range_name_and_slot = (load_be64(row) & ~0xffffull) | load_be16(row + 8);
            if (parser_keys_add(parser, range_name_and_slot) == is_new)
                continue;
            const char *name = image_utf8(parser->image, load_be16(row + 4));
            if (is_new)
                parser_fail(parser, "Duplicated %s attribute entry for '%s'", attribute_name(kind),
                            name);
            parser_abort(parser, ERROR_CLASS_FORMAT,
                         "LVTT entry for '%s' in class file %s does not match any LVT entry", name,
                         parser->class_name);
        }
    }
}

/* No variable is listed twice, and each one with a generic type is also listed plainly. */
static void check_local_variables(Parser *parser, const Owner *code)
{
    if (parser->options->trusted || !parser_is_since(parser, 5) ||
        !(code->seen & KIND(LOCAL_VARIABLE_TABLE)))
        return;
    Attributes tables = code_attributes(parser->image, code->method);
    parser_keys_reset(parser, code->local_variable_count);
    add_local_variables(parser, tables, ATTRIBUTE_LOCAL_VARIABLE_TABLE, true);
    if (code->seen & KIND(LOCAL_VARIABLE_TYPE_TABLE)) {
        add_local_variables(parser, tables, ATTRIBUTE_LOCAL_VARIABLE_TYPE_TABLE, false);
        parser_keys_reset(parser, code->local_variable_count);
        add_local_variables(parser, tables, ATTRIBUTE_LOCAL_VARIABLE_TYPE_TABLE, true);
    }
}

static void parse_code(Parser *parser, MethodInfo *method)
{
    method->max_stack = parser_u2(parser);
    method->max_locals = parser_u2(parser);
    uint32_t length = parser_u4(parser);
    if (method->argument_slots > method->max_locals)
        parser_fail(parser, "Arguments can't fit into locals");
    if (length == 0 || length > UINT16_MAX)
        parser_fail(parser, "Invalid method Code length %u", length);
    method->code = parser_offset(parser);
    method->code_length = (uint16_t)length;
    parser_take(parser, length);

    for (uint32_t count = parser_u2(parser); count > 0; count--) {
        uint32_t start = parser_u2(parser);
        uint32_t end = parser_u2(parser);
        if (start >= end || end > length)
            parser_fail(parser, "Illegal exception table range");
        if (parser_u2(parser) >= length)
            parser_fail(parser, "Illegal exception table handler");
        parser_optional_index(parser, CONSTANT_CLASS, "catch type");
    }

    Owner code = {.meaningful = ON_CODE, .method = method};
    parse_attributes(parser, &code);
    check_local_variables(parser, &code);
}

static void parse_inner_classes(Parser *parser)
{
    bool is_strict = parser_is_since(parser, 5) && !parser->options->trusted;
    uint32_t count = parser_u2(parser);
    if (is_strict)
        parser_keys_reset(parser, count);
    for (; count > 0; count--) {
        const uint8_t *row = parser->at;
        uint16_t inner = parser_index(parser, CONSTANT_CLASS, "inner class");
        uint16_t outer = parser_optional_index(parser, CONSTANT_CLASS, "outer class");
        parser_optional_index(parser, CONSTANT_UTF8, "inner class's name");
        parse_class_flags(parser, parser_u2(parser), ACC_INNER_CLASS_FLAGS);
        if (inner == outer)
            parser_fail(parser, "Class is both outer and inner class");
        if (outer && *image_class_name(parser->image, outer) == '[')
            parser_fail(parser, "Outer class is an array class in InnerClasses attribute");
        if (is_strict && !parser_keys_add(parser, load_be64(row)))
            parser_fail(parser, "Duplicate entry in InnerClasses attribute");
    }
    if (!is_strict)
        take_rest(parser);
}

static void parse_bootstrap_methods(Parser *parser)
{
    ClassImage *image = parser->image;
    image->bootstrap_count = parser_u2(parser);
    parser->bootstraps = ARENA_ARRAY(&parser->scratch, uint32_t, image->bootstrap_count);
    for (uint32_t i = 0; i < image->bootstrap_count; i++) {
        parser->bootstraps[i] = parser_offset(parser);
        parser_index(parser, CONSTANT_METHOD_HANDLE, "bootstrap method");
        for (uint32_t count = parser_u2(parser); count > 0; count--) {
            uint16_t index = parser_u2(parser);
            if (image_constant_type(image, index) == TYPE_NONE)
                parser_fail(parser, "Invalid constant pool index %u for bootstrap argument", index);
        }
    }
}

static void parse_record(Parser *parser)
{
    for (uint32_t count = parser_u2(parser); count > 0; count--) {
        uint16_t name = parser_text(parser, ROLE_FIELD_NAME);
        uint16_t type = parser_index(parser, CONSTANT_UTF8, "descriptor in Record attribute");
        parser_expect_member_text(parser, type, ROLE_FIELD_DESCRIPTOR, name);
        parse_attributes(parser, &(Owner){.meaningful = ON_COMPONENT});
    }
}

static void check_conflict(Parser *parser, const Owner *owner, AttributeKind earlier,
                           AttributeKind kind)
{
    if (owner->seen & 1u << earlier)
        parser_fail(parser, "Conflicting %s and %s attributes", attribute_name(earlier),
                    attribute_name(kind));
}

static void parse_contents(Parser *parser, Owner *owner, AttributeKind kind)
{
    switch (kind) {
    case ATTRIBUTE_CODE:
        parse_code(parser, owner->method);
        break;
    case ATTRIBUTE_LINE_NUMBER_TABLE:
        parse_line_numbers(parser, owner->method);
        break;
    case ATTRIBUTE_LOCAL_VARIABLE_TABLE:
    case ATTRIBUTE_LOCAL_VARIABLE_TYPE_TABLE:
        parse_local_variables(parser, owner, kind);
        break;
    case ATTRIBUTE_CONSTANT_VALUE:
        parse_constant_value(parser, owner->field);
        break;
    case ATTRIBUTE_SIGNATURE:
    case ATTRIBUTE_SOURCE_FILE:
        parser_index(parser, CONSTANT_UTF8, attribute_name(kind));
        break;
    case ATTRIBUTE_EXCEPTIONS:
        parse_class_list(parser, "Exception");
        break;
    case ATTRIBUTE_PERMITTED_SUBCLASSES:
        parse_class_list(parser, "Permitted subclass");
        break;
    case ATTRIBUTE_NEST_MEMBERS:
        check_conflict(parser, owner, ATTRIBUTE_NEST_HOST, kind);
        parse_class_list(parser, "Nest member");
        break;
    case ATTRIBUTE_NEST_HOST:
        check_conflict(parser, owner, ATTRIBUTE_NEST_MEMBERS, kind);
        parse_class_item(parser, "Nest-host");
        break;
    case ATTRIBUTE_INNER_CLASSES:
        parse_inner_classes(parser);
        break;
    case ATTRIBUTE_ENCLOSING_METHOD:
        parser_index(parser, CONSTANT_CLASS, "enclosing class");
        parser_optional_index(parser, CONSTANT_NAME_AND_TYPE, "enclosing method");
        break;
    case ATTRIBUTE_BOOTSTRAP_METHODS:
        parse_bootstrap_methods(parser);
        break;
    case ATTRIBUTE_METHOD_PARAMETERS:
        parser_take(parser, 4 * *parser_take(parser, 1));
        break;
    case ATTRIBUTE_RECORD:
        parse_record(parser);
        break;
    case ATTRIBUTE_SYNTHETIC:
    case ATTRIBUTE_DEPRECATED:
        break;
    default: {
        Bytes contents = take_rest(parser);
        if (kind == ATTRIBUTE_ANNOTATIONS && parser->options->vm_annotations)
            owner->annotations = parse_vm_annotations(parser->image, contents);
    }
    }
}

/* Recurses once at most, for a Code attribute or a record component. */
static void parse_attributes(Parser *parser, Owner *owner)
{
    const uint8_t *outer_end = parser->end;
    for (uint32_t count = parser_u2(parser); count > 0; count--) {
        uint16_t name_index = parser_index(parser, CONSTANT_UTF8, "attribute name");
        uint32_t length = parser_u4(parser);
        AttributeKind kind = attribute_kind(parser->image, name_index);
        if (!(owner->meaningful & 1u << kind)) {
            parser_take(parser, length);
            continue;
        }
        if (fixed_lengths[kind] && length != fixed_lengths[kind])
            parser_fail_length(parser, kind, length < fixed_lengths[kind]);
        const uint8_t *contents = parser_take(parser, length);
        if (owner->seen & ~REPEATABLE & 1u << kind)
            parser_fail(parser, "Multiple %s attributes%s", attribute_name(kind),
                        owner->field    ? " for field"
                        : owner->method ? " for method"
                                        : "");
        owner->seen |= 1u << kind;

        parser->end = parser->at;
        parser->at = contents;
        parser->flat_attribute = kind == ATTRIBUTE_CODE || kind == ATTRIBUTE_RECORD ? 0 : kind;
        parse_contents(parser, owner, kind);
        parser->flat_attribute = 0;
        if (parser->at != parser->end) {
            parser->fault = contents - 1;
            parser_fail_length(parser, kind, false);
        }
        parser->end = outer_end;
    }
}

/* The Synthetic attribute is the old spelling of the flag. */
static uint16_t synthetic_flag(const Owner *owner)
{
    return owner->seen & KIND(SYNTHETIC) ? ACC_SYNTHETIC : 0;
}

void parse_field_attributes(Parser *parser, FieldInfo *field)
{
    Owner owner = {.meaningful = field->access & ACC_STATIC ? ON_STATIC_FIELD : ON_FIELD,
                   .field = field};
    parse_attributes(parser, &owner);
    field->access |= synthetic_flag(&owner);
    field->annotations = owner.annotations;
}

void parse_method_attributes(Parser *parser, MethodInfo *method)
{
    Owner owner = {.meaningful = ON_METHOD, .method = method};
    parse_attributes(parser, &owner);
    method->access |= synthetic_flag(&owner);
    method->annotations = owner.annotations;
}

void parse_class_attributes(Parser *parser)
{
    ClassImage *image = parser->image;
    Owner owner = {.meaningful = ON_CLASS};
    parse_attributes(parser, &owner);
    image->access |= synthetic_flag(&owner);
    image->annotations = owner.annotations;
    if (parser->bootstraps_needed > 0 && !(owner.seen & KIND(BOOTSTRAP_METHODS)))
        parser_fail(parser, "Missing BootstrapMethods attribute");
    if (parser->bootstraps_needed > image->bootstrap_count)
        parser_fail_length(parser, ATTRIBUTE_BOOTSTRAP_METHODS, true);
    if (owner.seen & KIND(PERMITTED_SUBCLASSES) && image->access & ACC_FINAL)
        parser_fail(parser, "PermittedSubclasses attribute in final class");
}

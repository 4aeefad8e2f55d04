#include "classfile/attributes.h"

typedef struct AttributeInfo {
    uint8_t length, since;
    char name[sizeof "RuntimeInvisibleParameterAnnotations"];
} AttributeInfo;

#define AS_INFO(kind, name, since) [ATTRIBUTE_##kind] = {sizeof name - 1, since, name},
static const AttributeInfo attribute_info[ATTRIBUTE_KIND_COUNT] = {ATTRIBUTES(AS_INFO)};

static bool names_kind(const ClassImage *image, uint32_t name_index, AttributeKind kind)
{
    const AttributeInfo *info = &attribute_info[kind];
    return image_utf8_length(image, name_index) == info->length &&
           memcmp(image_utf8(image, name_index), info->name, info->length) == 0 &&
           image->major_version >= info->since;
}

AttributeKind attribute_kind(const ClassImage *image, uint32_t name_index)
{
    for (AttributeKind kind = ATTRIBUTE_UNKNOWN + 1; kind < ATTRIBUTE_KIND_COUNT; kind++) {
        if (names_kind(image, name_index, kind))
            return kind;
    }
    return ATTRIBUTE_UNKNOWN;
}

const char *attribute_name(AttributeKind kind)
{
    return attribute_info[kind].name;
}

Attributes class_attributes(const ClassImage *image)
{
    return attributes_at(image, image_at(image, image->attributes));
}

Attributes field_attributes(const ClassImage *image, const FieldInfo *field)
{
    return attributes_at(image, image_at(image, field->attributes));
}

Attributes method_attributes(const ClassImage *image, const MethodInfo *method)
{
    return attributes_at(image, image_at(image, method->attributes));
}

Attributes code_attributes(const ClassImage *image, const MethodInfo *method)
{
    if (method->code_length == 0)
        return (Attributes){.image = image};
    const uint8_t *handlers = image_code(image, method) + method->code_length;
    return attributes_at(image, handlers + 2 + 8 * load_be16(handlers));
}

/* Steps past one attribute and returns its contents. */
static Bytes step(Attributes *attributes)
{
    Bytes contents = {attributes->next + 6, load_be32(attributes->next + 2)};
    attributes->next = contents.data + contents.size;
    attributes->remaining--;
    return contents;
}

Bytes attribute_next(Attributes *attributes, AttributeKind kind)
{
    while (attributes->remaining > 0) {
        uint16_t name_index = load_be16(attributes->next);
        Bytes contents = step(attributes);
        if (names_kind(attributes->image, name_index, kind))
            return contents;
    }
    return (Bytes){0};
}

Bytes attribute_find(Attributes attributes, AttributeKind kind)
{
    return attribute_next(&attributes, kind);
}

static uint16_t find_index(Attributes attributes, AttributeKind kind)
{
    const uint8_t *contents = attribute_find(attributes, kind).data;
    return contents ? load_be16(contents) : 0;
}

static const char *find_text(Attributes attributes, AttributeKind kind)
{
    uint16_t index = find_index(attributes, kind);
    return index ? image_utf8(attributes.image, index) : NULL;
}

static IndexList find_list(Attributes attributes, AttributeKind kind)
{
    const uint8_t *contents = attribute_find(attributes, kind).data;
    return contents ? index_list_from(contents) : (IndexList){0};
}

const char *attribute_signature(Attributes attributes)
{
    return find_text(attributes, ATTRIBUTE_SIGNATURE);
}

const char *image_source_file(const ClassImage *image)
{
    return find_text(class_attributes(image), ATTRIBUTE_SOURCE_FILE);
}

uint16_t image_nest_host(const ClassImage *image)
{
    return find_index(class_attributes(image), ATTRIBUTE_NEST_HOST);
}

IndexList image_nest_members(const ClassImage *image)
{
    return find_list(class_attributes(image), ATTRIBUTE_NEST_MEMBERS);
}

IndexList image_permitted_subclasses(const ClassImage *image)
{
    return find_list(class_attributes(image), ATTRIBUTE_PERMITTED_SUBCLASSES);
}

IndexList image_exceptions(const ClassImage *image, const MethodInfo *method)
{
    return find_list(method_attributes(image, method), ATTRIBUTE_EXCEPTIONS);
}

InnerClasses image_inner_classes(const ClassImage *image)
{
    IndexList rows = find_list(class_attributes(image), ATTRIBUTE_INNER_CLASSES);
    return (InnerClasses){rows.data, rows.count};
}

InnerClass inner_class_at(InnerClasses classes, uint32_t position)
{
    const uint8_t *row = classes.data + 8 * position;
    uint16_t access = load_be16(row + 6) & ACC_INNER_CLASS_FLAGS;
    /* Old compilers left this out of interfaces; the parser insists on it in newer classes. */
    if (access & ACC_INTERFACE)
        access |= ACC_ABSTRACT;
    return (InnerClass){load_be16(row), load_be16(row + 2), load_be16(row + 4), access};
}

EnclosingMethod image_enclosing_method(const ClassImage *image)
{
    const uint8_t *contents =
        attribute_find(class_attributes(image), ATTRIBUTE_ENCLOSING_METHOD).data;
    if (!contents)
        return (EnclosingMethod){0};
    uint16_t method_index = load_be16(contents + 2);
    NameAndType method = method_index ? image_name_and_type(image, method_index) : (NameAndType){0};
    return (EnclosingMethod){load_be16(contents), method.name, method.descriptor};
}

RecordComponent image_record_components(const ClassImage *image)
{
    IndexList list = find_list(class_attributes(image), ATTRIBUTE_RECORD);
    return (RecordComponent){.is_present = list.data != NULL,
                             .count = list.count,
                             .attributes = {.image = image, .next = list.data},
                             .remaining = list.count};
}

bool record_component_next(RecordComponent *component)
{
    if (component->remaining == 0)
        return false;
    component->remaining--;
    while (component->attributes.remaining > 0)
        step(&component->attributes);
    const ClassImage *image = component->attributes.image;
    const uint8_t *row = component->attributes.next;
    component->name = image_utf8(image, load_be16(row));
    component->descriptor = image_utf8(image, load_be16(row + 2));
    component->attributes = attributes_at(image, row + 4);
    return true;
}

MethodParameters image_method_parameters(const ClassImage *image, const MethodInfo *method)
{
    const uint8_t *contents =
        attribute_find(method_attributes(image, method), ATTRIBUTE_METHOD_PARAMETERS).data;
    return contents ? (MethodParameters){contents + 1, contents[0]} : (MethodParameters){0};
}

MethodParameter method_parameter_at(MethodParameters parameters, uint32_t position)
{
    const uint8_t *row = parameters.data + 4 * position;
    return (MethodParameter){load_be16(row), load_be16(row + 2)};
}

/* Rows are in no set order. The first that starts at `bci` wins, or else the last of those that
 * start nearest before it. */
int32_t image_line_number(const ClassImage *image, const MethodInfo *method, uint32_t bci)
{
    int32_t line = -1;
    uint32_t nearest = 0;
    if (bci >= method->code_length)
        return line;
    Attributes tables = code_attributes(image, method);
    for (Bytes table; (table = attribute_next(&tables, ATTRIBUTE_LINE_NUMBER_TABLE)).data;) {
        for (size_t row = 2; row < table.size; row += 4) {
            uint32_t start = load_be16(table.data + row);
            if (start > bci || start < nearest)
                continue;
            nearest = start;
            line = load_be16(table.data + row + 2);
            if (start == bci)
                return line;
        }
    }
    return line;
}

LocalVariable image_local_variables(const ClassImage *image, const MethodInfo *method)
{
    return (LocalVariable){.later_tables = code_attributes(image, method)};
}

bool local_variable_next(LocalVariable *variable)
{
    while (variable->rows.size == 0) {
        Bytes table = attribute_next(&variable->later_tables, ATTRIBUTE_LOCAL_VARIABLE_TABLE);
        if (!table.data)
            return false;
        variable->rows = (Bytes){table.data + 2, table.size - 2};
    }
    const ClassImage *image = variable->later_tables.image;
    const uint8_t *row = variable->rows.data;
    variable->start_bci = load_be16(row);
    variable->length = load_be16(row + 2);
    variable->name = image_utf8(image, load_be16(row + 4));
    variable->descriptor = image_utf8(image, load_be16(row + 6));
    variable->slot = load_be16(row + 8);
    variable->rows.data += LOCAL_VARIABLE_ROW_SIZE;
    variable->rows.size -= LOCAL_VARIABLE_ROW_SIZE;
    return true;
}

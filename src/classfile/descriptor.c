#include "classfile/descriptor.h"

const JavaTypeInfo java_types[TYPE_COUNT] = {
    [TYPE_NONE] = {"?", '?', 0, 0, 0},        [TYPE_BOOLEAN] = {"boolean", 'Z', 1, 0, 1},
    [TYPE_CHAR] = {"char", 'C', 2, 1, 1},     [TYPE_FLOAT] = {"float", 'F', 4, 2, 1},
    [TYPE_DOUBLE] = {"double", 'D', 8, 3, 2}, [TYPE_BYTE] = {"byte", 'B', 1, 0, 1},
    [TYPE_SHORT] = {"short", 'S', 2, 1, 1},   [TYPE_INT] = {"int", 'I', 4, 2, 1},
    [TYPE_LONG] = {"long", 'J', 8, 3, 2},     [TYPE_REFERENCE] = {"object", 'L', 4, 2, 1},
    [TYPE_VOID] = {"void", 'V', 0, 0, 0},
};

const JavaType java_type_by_descriptor[256] = {
    ['Z'] = TYPE_BOOLEAN,   ['C'] = TYPE_CHAR,      ['F'] = TYPE_FLOAT, ['D'] = TYPE_DOUBLE,
    ['B'] = TYPE_BYTE,      ['S'] = TYPE_SHORT,     ['I'] = TYPE_INT,   ['J'] = TYPE_LONG,
    ['L'] = TYPE_REFERENCE, ['['] = TYPE_REFERENCE, ['V'] = TYPE_VOID,
};

static const char *skip_dimensions(const char *descriptor)
{
    while (*descriptor == '[')
        descriptor++;
    return descriptor;
}

const char *descriptor_skip(const char *descriptor)
{
    const char *last = skip_dimensions(descriptor);
    if (*last == 'L')
        last = strchrnul(last, ';');
    return last + (*last != '\0');
}

uint32_t descriptor_parameter_count(const char *method_descriptor)
{
    uint32_t count = 0;
    for (Parameter at = parameters_of(method_descriptor); parameter_next(&at);)
        count++;
    return count;
}

uint32_t descriptor_parameter_slots(const char *method_descriptor)
{
    uint32_t slots = 0;
    for (Parameter at = parameters_of(method_descriptor); parameter_next(&at);)
        slots += type_slots(at.type);
    return slots;
}

const char *descriptor_result(const char *method_descriptor)
{
    /* A class name may hold a parenthesis, so the parameters have to be walked. */
    Parameter at = parameters_of(method_descriptor);
    while (parameter_next(&at))
        continue;
    return at.end + (*at.end == ')');
}

static void append_erased(Text *out, JavaType type)
{
    if (type == TYPE_REFERENCE)
        text_append(out, "Ljava/lang/Object;");
    else
        text_append_char(out, type_descriptor_char(type_on_stack(type)));
}

void descriptor_erase(Text *out, const char *method_descriptor)
{
    text_append_char(out, '(');
    for (Parameter at = parameters_of(method_descriptor); parameter_next(&at);)
        append_erased(out, at.type);
    text_append_char(out, ')');
    append_erased(out, descriptor_result_type(method_descriptor));
}

/* Validation. Each scanner returns the end of what it recognizes, or NULL. */

static bool is_identifier_part(uint8_t byte)
{
    uint8_t lower = byte | 0x20;
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' ||
           byte == '$' || byte >= 0x80;
}

static const char *scan_identifier(const char *start, bool allow_slashes)
{
    const char *at = start;
    while (is_identifier_part((uint8_t)*at) || (allow_slashes && at[0] == '/' && at[1] != '/'))
        at++;
    return at == start || (*start >= '0' && *start <= '9') ? NULL : at;
}

static const char *scan_unqualified_name(const char *start)
{
    static const bool ends_name[256] = {
        ['\0'] = true, ['.'] = true, [';'] = true, ['['] = true, ['/'] = true};
    const char *at = start;
    while (!ends_name[(uint8_t)*at])
        at++;
    return at == start ? NULL : at;
}

static const char *scan_binary_name(const char *at, NameRules rules)
{
    if (rules == NAMES_IDENTIFIERS)
        return scan_identifier(at, true);
    while ((at = scan_unqualified_name(at)) && *at == '/')
        at++;
    return at;
}

static const char *scan_field_type(const char *start, NameRules rules)
{
    const char *at = skip_dimensions(start);
    JavaType type = type_of_descriptor(*at);
    if (at - start > MAX_ARRAY_DIMENSIONS || type == TYPE_NONE || type == TYPE_VOID)
        return NULL;
    if (type != TYPE_REFERENCE)
        return at + 1;
    at = scan_binary_name(at + 1, rules);
    return at && *at == ';' ? at + 1 : NULL;
}

static bool is_end(const char *scanned)
{
    return scanned && *scanned == '\0';
}

bool class_name_is_valid(const char *name, NameRules rules)
{
    return is_end(*name == '[' ? scan_field_type(name, rules) : scan_binary_name(name, rules));
}

bool field_name_is_valid(const char *name, NameRules rules)
{
    return is_end(rules == NAMES_IDENTIFIERS ? scan_identifier(name, false)
                                             : scan_unqualified_name(name));
}

bool method_name_is_valid(const char *name, NameRules rules)
{
    if (*name == '<')
        return strcmp(name, "<init>") == 0 || strcmp(name, "<clinit>") == 0;
    return field_name_is_valid(name, rules) && !strpbrk(name, "<>");
}

bool field_descriptor_is_valid(const char *descriptor, NameRules rules)
{
    return is_end(scan_field_type(descriptor, rules));
}

bool method_descriptor_is_valid(const char *descriptor, NameRules rules)
{
    const char *at = *descriptor == '(' ? descriptor + 1 : NULL;
    while (at && *at != ')')
        at = scan_field_type(at, rules);
    return at && (strcmp(at + 1, "V") == 0 || field_descriptor_is_valid(at + 1, rules));
}

/* Messages */

static void append_dotted(Text *out, const char *name, const char *end)
{
    size_t at = out->length;
    text_append_n(out, name, (size_t)(end - name));
    for (; at < out->length; at++)
        if (out->data[at] == '/')
            out->data[at] = '.';
}

void describe_class_name(Text *out, const char *class_name)
{
    append_dotted(out, class_name, class_name + strlen(class_name));
}

char *class_name_external(const char *class_name)
{
    Text name = {0};
    describe_class_name(&name, class_name);
    return text_take(&name);
}

char *class_name_internalize(char *name)
{
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    return name;
}

void describe_type(Text *out, const char *descriptor)
{
    const char *element = skip_dimensions(descriptor);
    if (*element == 'L')
        append_dotted(out, element + 1, strchrnul(element, ';'));
    else
        text_append(out, type_name(type_of_descriptor(*element)));
    for (; descriptor < element; descriptor++)
        text_append(out, "[]");
}

void describe_parameters(Text *out, const char *method_descriptor)
{
    for (Parameter at = parameters_of(method_descriptor); parameter_next(&at);) {
        if (at.start > method_descriptor + 1)
            text_append(out, ", ");
        describe_type(out, at.start);
    }
}

void describe_method(Text *out, const char *class_name, const char *name, const char *descriptor)
{
    describe_type(out, descriptor_result(descriptor));
    text_append_char(out, ' ');
    if (class_name) {
        describe_class_name(out, class_name);
        text_append_char(out, '.');
    }
    text_printf(out, "%s(", name);
    describe_parameters(out, descriptor);
    text_append_char(out, ')');
}

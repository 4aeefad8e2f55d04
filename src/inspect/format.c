#include "inspect/format.h"

#include "classfile/attributes.h"

/* clang-format off */
#define PART(kind, key)   {.form = FORM_##kind, .name = (key)}
#define U1(key)           PART(U1, key)
#define U2(key)           PART(U2, key)
#define INDEX(key)        PART(CONSTANT, key)
#define ATTRIBUTE_LIST    PART(ATTRIBUTES, "attributes")
#define FLAGS(names)      {.form = FORM_FLAGS, .name = "flags", .flags = (names)}
#define PARTS(...)        ((const Item[]){__VA_ARGS__, {0}})
#define RECORD(key, ...)  {.form = FORM_RECORD, .name = (key), .items = PARTS(__VA_ARGS__)}
#define LIST(key, ...)    {.form = FORM_LIST, .name = (key), .items = PARTS(__VA_ARGS__)}
#define SHORT_LIST(key, ...) {.form = FORM_SHORT_LIST, .name = (key), .items = PARTS(__VA_ARGS__)}
#define ROWS(key, ...)    LIST(key, RECORD(NULL, __VA_ARGS__))
#define INDICES(key)      LIST(key, INDEX(NULL))

#define VISIBILITY {ACC_PUBLIC, "public"}, {ACC_PRIVATE, "private"}, {ACC_PROTECTED, "protected"}
#define ORIGIN     {ACC_SYNTHETIC, "synthetic"}, {ACC_MANDATED, "mandated"}

static const FlagName class_flags[] = {
    VISIBILITY, {ACC_STATIC, "static"}, {ACC_FINAL, "final"}, {ACC_SUPER, "super"},
    {ACC_INTERFACE, "interface"}, {ACC_ABSTRACT, "abstract"}, {ACC_SYNTHETIC, "synthetic"},
    {ACC_ANNOTATION, "annotation"}, {ACC_ENUM, "enum"}, {ACC_MODULE, "module"}, {0},
};
static const FlagName field_flags[] = {
    VISIBILITY, {ACC_STATIC, "static"}, {ACC_FINAL, "final"}, {ACC_VOLATILE, "volatile"},
    {ACC_TRANSIENT, "transient"}, {ACC_SYNTHETIC, "synthetic"}, {ACC_ENUM, "enum"}, {0},
};
static const FlagName method_flags[] = {
    VISIBILITY, {ACC_STATIC, "static"}, {ACC_FINAL, "final"}, {ACC_SYNCHRONIZED, "synchronized"},
    {ACC_BRIDGE, "bridge"}, {ACC_VARARGS, "varargs"}, {ACC_NATIVE, "native"},
    {ACC_ABSTRACT, "abstract"}, {ACC_STRICT, "strict"}, {ACC_SYNTHETIC, "synthetic"}, {0},
};
static const FlagName parameter_flags[] = {{ACC_FINAL, "final"}, ORIGIN, {0}};
static const FlagName module_flags[] = {{0x20, "open"}, ORIGIN, {0}};
static const FlagName requires_flags[] = {{0x20, "transitive"}, {0x40, "static"}, ORIGIN, {0}};
static const FlagName package_flags[] = {ORIGIN, {0}};

#define MEMBERS(key, names) \
    ROWS(key, FLAGS(names), INDEX("name"), INDEX("descriptor"), ATTRIBUTE_LIST)

const Item format_class[] = {
    FLAGS(class_flags), INDEX("name"), INDEX("super_class"), INDICES("interfaces"),
    MEMBERS("fields", field_flags), MEMBERS("methods", method_flags), ATTRIBUTE_LIST, {0},
};

/* JVMS 4.4. The contents of a literal are left to the outline. */
#define MEMBER_REFERENCE PARTS(INDEX("class"), INDEX("name_and_type"))
#define DYNAMIC          PARTS(U2("bootstrap_method"), INDEX("name_and_type"))

static const struct {
    const char *name;
    const Item *parts;
} constants[] = {
    [CONSTANT_UTF8] = {"Utf8", NULL},
    [CONSTANT_INTEGER] = {"Integer", NULL},
    [CONSTANT_FLOAT] = {"Float", NULL},
    [CONSTANT_LONG] = {"Long", NULL},
    [CONSTANT_DOUBLE] = {"Double", NULL},
    [CONSTANT_CLASS] = {"Class", PARTS(INDEX("name"))},
    [CONSTANT_STRING] = {"String", PARTS(INDEX("string"))},
    [CONSTANT_FIELDREF] = {"Fieldref", MEMBER_REFERENCE},
    [CONSTANT_METHODREF] = {"Methodref", MEMBER_REFERENCE},
    [CONSTANT_INTERFACE_METHODREF] = {"InterfaceMethodref", MEMBER_REFERENCE},
    [CONSTANT_NAME_AND_TYPE] = {"NameAndType", PARTS(INDEX("name"), INDEX("descriptor"))},
    [CONSTANT_METHOD_HANDLE] = {"MethodHandle", PARTS(U1("reference_kind"), INDEX("reference"))},
    [CONSTANT_METHOD_TYPE] = {"MethodType", PARTS(INDEX("descriptor"))},
    [CONSTANT_DYNAMIC] = {"Dynamic", DYNAMIC},
    [CONSTANT_INVOKE_DYNAMIC] = {"InvokeDynamic", DYNAMIC},
    [CONSTANT_MODULE] = {"Module", PARTS(INDEX("name"))},
    [CONSTANT_PACKAGE] = {"Package", PARTS(INDEX("name"))},
};

/* JVMS 4.7.16 to 4.7.22 */
#define ANNOTATION_PARTS INDEX("type"), ROWS("elements", INDEX("name"), PART(ELEMENT_VALUE, NULL))
#define ANNOTATION_LIST  ROWS("annotations", ANNOTATION_PARTS)

static const Item annotations[] = {ANNOTATION_LIST, {0}};
static const Item parameter_annotations[] = {
    SHORT_LIST("parameters", RECORD(NULL, ANNOTATION_LIST)), {0},
};
static const Item type_annotations[] = {
    ROWS("annotations", PART(TYPE_TARGET, NULL),
         SHORT_LIST("path", RECORD(NULL, U1("kind"), U1("argument"))), ANNOTATION_PARTS), {0},
};

static const Item constant_element[] = {INDEX("value"), {0}};
static const Item class_element[] = {INDEX("class"), {0}};
static const Item enum_element[] = {INDEX("enum"), INDEX("constant"), {0}};
static const Item annotation_element[] = {RECORD("annotation", ANNOTATION_PARTS), {0}};
static const Item array_element[] = {ROWS("values", PART(ELEMENT_VALUE, NULL)), {0}};

static const struct {
    uint8_t first, last;
    const Item *parts;
} type_targets[] = {
    {0x00, 0x01, PARTS(U1("type_parameter"))},
    {0x10, 0x10, PARTS(U2("supertype"))},
    {0x11, 0x12, PARTS(U1("type_parameter"), U1("bound"))},
    {0x13, 0x15, PARTS({0})},
    {0x16, 0x16, PARTS(U1("parameter"))},
    {0x17, 0x17, PARTS(U2("throws_type"))},
    {0x40, 0x41, PARTS(ROWS("variables", U2("start"), U2("length"), U2("slot")))},
    {0x42, 0x42, PARTS(U2("handler"))},
    {0x43, 0x46, PARTS(U2("offset"))},
    {0x47, 0x4b, PARTS(U2("offset"), U1("type_argument"))},
};

#define VARIABLES(type) \
    PARTS(ROWS("variables", U2("start"), U2("length"), INDEX("name"), INDEX(type), U2("slot")))

static const Item *const attributes[ATTRIBUTE_KIND_COUNT] = {
    [ATTRIBUTE_CODE] = PARTS(
        U2("max_stack"), U2("max_locals"), PART(CODE, "instructions"),
        ROWS("handlers", U2("start"), U2("end"), U2("handler"), INDEX("catch_type")),
        ATTRIBUTE_LIST),
    [ATTRIBUTE_LINE_NUMBER_TABLE] = PARTS(ROWS("lines", U2("start"), U2("line"))),
    [ATTRIBUTE_LOCAL_VARIABLE_TABLE] = VARIABLES("descriptor"),
    [ATTRIBUTE_LOCAL_VARIABLE_TYPE_TABLE] = VARIABLES("signature"),
    [ATTRIBUTE_STACK_MAP_TABLE] = PARTS(ROWS("frames", PART(FRAME, NULL))),
    [ATTRIBUTE_CONSTANT_VALUE] = PARTS(INDEX("value")),
    [ATTRIBUTE_EXCEPTIONS] = PARTS(INDICES("classes")),
    [ATTRIBUTE_SIGNATURE] = PARTS(INDEX("signature")),
    [ATTRIBUTE_SOURCE_FILE] = PARTS(INDEX("file")),
    [ATTRIBUTE_SOURCE_DEBUG_EXTENSION] = PARTS(PART(REST_AS_TEXT, "text")),
    [ATTRIBUTE_INNER_CLASSES] = PARTS(
        ROWS("classes", INDEX("class"), INDEX("outer_class"), INDEX("name"), FLAGS(class_flags))),
    [ATTRIBUTE_ENCLOSING_METHOD] = PARTS(INDEX("class"), INDEX("method")),
    [ATTRIBUTE_SYNTHETIC] = PARTS({0}),
    [ATTRIBUTE_DEPRECATED] = PARTS({0}),
    [ATTRIBUTE_BOOTSTRAP_METHODS] = PARTS(ROWS("methods", INDEX("method"), INDICES("arguments"))),
    [ATTRIBUTE_METHOD_PARAMETERS] = PARTS(
        SHORT_LIST("parameters", RECORD(NULL, INDEX("name"), FLAGS(parameter_flags)))),
    [ATTRIBUTE_NEST_HOST] = PARTS(INDEX("class")),
    [ATTRIBUTE_NEST_MEMBERS] = PARTS(INDICES("classes")),
    [ATTRIBUTE_RECORD] = PARTS(
        ROWS("components", INDEX("name"), INDEX("descriptor"), ATTRIBUTE_LIST)),
    [ATTRIBUTE_PERMITTED_SUBCLASSES] = PARTS(INDICES("classes")),
    [ATTRIBUTE_ANNOTATIONS] = annotations,
    [ATTRIBUTE_PARAMETER_ANNOTATIONS] = parameter_annotations,
    [ATTRIBUTE_TYPE_ANNOTATIONS] = type_annotations,
    [ATTRIBUTE_ANNOTATION_DEFAULT] = PARTS(PART(ELEMENT_VALUE, NULL)),
    [ATTRIBUTE_INVISIBLE_ANNOTATIONS] = annotations,
    [ATTRIBUTE_INVISIBLE_PARAMETER_ANNOTATIONS] = parameter_annotations,
    [ATTRIBUTE_INVISIBLE_TYPE_ANNOTATIONS] = type_annotations,
};

#define PACKAGES(key) ROWS(key, INDEX("package"), FLAGS(package_flags), INDICES("to"))

/* The VM has no use for these. */
static const struct {
    const char *name;
    const Item *parts;
} module_attributes[] = {
    {"Module", PARTS(
        INDEX("name"), FLAGS(module_flags), INDEX("version"),
        ROWS("requires", INDEX("module"), FLAGS(requires_flags), INDEX("version")),
        PACKAGES("exports"), PACKAGES("opens"), INDICES("uses"),
        ROWS("provides", INDEX("service"), INDICES("with")))},
    {"ModulePackages", PARTS(INDICES("packages"))},
    {"ModuleMainClass", PARTS(INDEX("class"))},
    {"ModuleTarget", PARTS(INDEX("platform"))},
};
/* clang-format on */

const Item *format_of_constant(uint8_t tag, const char **name)
{
    *name = tag < COUNT_OF(constants) ? constants[tag].name : NULL;
    return *name ? constants[tag].parts : NULL;
}

const Item *format_of_attribute(const char *name)
{
    for (AttributeKind kind = ATTRIBUTE_UNKNOWN + 1; kind < ATTRIBUTE_KIND_COUNT; kind++)
        if (strcmp(name, attribute_name(kind)) == 0)
            return attributes[kind];
    for (size_t i = 0; i < COUNT_OF(module_attributes); i++)
        if (strcmp(name, module_attributes[i].name) == 0)
            return module_attributes[i].parts;
    return NULL;
}

const Item *format_of_element_value(uint8_t tag)
{
    switch (tag) {
    case 'c':
        return class_element;
    case 'e':
        return enum_element;
    case '@':
        return annotation_element;
    case '[':
        return array_element;
    default:
        return tag && strchr("BCDFIJSZs", tag) ? constant_element : NULL;
    }
}

const Item *format_of_type_target(uint8_t target_type)
{
    for (size_t i = 0; i < COUNT_OF(type_targets); i++)
        if (target_type >= type_targets[i].first && target_type <= type_targets[i].last)
            return type_targets[i].parts;
    return NULL;
}

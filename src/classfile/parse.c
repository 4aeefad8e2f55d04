/* The ClassFile structure (JVMS 4.1), its fields (4.5) and its methods (4.6). */
#include "base/hash.h"
#include "classfile/examine.h"
#include "classfile/parser.h"

#define CLASS_MAGIC 0xcafebabeu
#define LARGEST_FILE GB
#define IN_CLASS_FILE " in class file "

enum { OLDEST_MAJOR = 45, PREVIEW_MINOR = 0xffff, FILE_HEADER_SIZE = 10 };

void parser_abort(Parser *parser, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset(parser->error, kind, format, arguments);
    va_end(arguments);
    longjmp(parser->on_error, 1);
}

void parser_fail(Parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset(parser->error, ERROR_CLASS_FORMAT, format, arguments);
    va_end(arguments);
    parser_abort(parser, ERROR_CLASS_FORMAT, "%s" IN_CLASS_FILE "%s", parser->error->message,
                 parser->class_name);
}

void parser_fail_length(Parser *parser, AttributeKind kind, bool is_short)
{
    if (kind == ATTRIBUTE_BOOTSTRAP_METHODS)
        parser_fail(parser, "%s length on BootstrapMethods", is_short ? "Short" : "Bad");
    parser_fail(parser, "Wrong %s attribute length", attribute_name(kind));
}

void parser_fail_short(Parser *parser)
{
    if (parser->flat_attribute)
        parser_fail_length(parser, parser->flat_attribute, true);
    const ClassImage *image = parser->image;
    if (!image || parser->end == image_at(image, image->file + image->file_size))
        parser->fault = parser->end;
    parser_abort(parser, ERROR_CLASS_FORMAT, "Truncated class file");
}

/* The contents of the pool entry that is being checked, or NULL. */
static const uint8_t *entry_being_checked(const Parser *parser)
{
    uint32_t index = parser->checked_entry;
    return index > 0 && index < parser->image->pool_count ? image_entry(parser->image, index)
                                                          : NULL;
}

void parser_fail_index(Parser *parser, uint16_t index, const char *use)
{
    const uint8_t *entry = entry_being_checked(parser);
    if (entry && load_be16(entry) != index)
        parser->fault = entry + constant_size(image_tag(parser->image, parser->checked_entry)) - 1;
    parser_fail(parser, "Invalid constant pool index %u for %s", index, use);
}

void parser_keys_reset(Parser *parser, size_t count)
{
    KeySet *set = &parser->keys;
    set->shift = (uint32_t)__builtin_clzll(count | 1) - 1;
    size_t size = (size_t)1 << (64 - set->shift);
    VECTOR_RESERVE_IN(&parser->scratch, &set->slots, size);
    set->slots.count = (uint32_t)size;
    memset(set->slots.items, 0, size * sizeof(uint64_t));
}

bool parser_keys_add(Parser *parser, uint64_t key)
{
    KeySet *set = &parser->keys;
    /* The set's address is a seed that the author of a class file cannot know. */
    uint64_t mixed = (key ^ key >> 29 ^ (uintptr_t)set) * 0x9e3779b97f4a7c15u;
    for (size_t at = mixed >> set->shift;; at++) {
        uint64_t *slot = &set->slots.items[at & (set->slots.count - 1)];
        if (*slot == key)
            return false;
        if (*slot == 0) {
            *slot = key;
            return true;
        }
    }
}

static void check_version(Parser *parser, unsigned major, unsigned minor)
{
    const ErrorKind kind = ERROR_UNSUPPORTED_CLASS_VERSION;
    const char *name = parser->class_name;
    unsigned newest = parser->options->newest_major;
    if (major < OLDEST_MAJOR)
        parser_abort(parser, kind,
                     "%s (class file version %u.%u) was compiled with an invalid major version",
                     name, major, minor);
    if (major > newest)
        parser_abort(
            parser, kind,
            "%s has been compiled by a more recent version of the Java Runtime (class file "
            "version %u.%u), this version of the Java Runtime only recognizes class file "
            "versions up to %u.0",
            name, major, minor, newest);
    if (major < MAJOR_VERSION_OF(12) || minor == 0)
        return;
    if (minor != PREVIEW_MINOR)
        parser_abort(
            parser, kind,
            "%s (class file version %u.%u) was compiled with an invalid non-zero minor version",
            name, major, minor);
    if (major != newest)
        parser_abort(parser, kind,
                     "%s (class file version %u.%u) was compiled with preview features that are "
                     "unsupported. This version of the Java Runtime only recognizes preview "
                     "features for class file version %u.%u",
                     name, major, minor, newest, PREVIEW_MINOR);
    if (!parser->options->preview_enabled)
        parser_abort(parser, kind,
                     "Preview features are not enabled for %s (class file version %u.%u). Try "
                     "running with '--enable-preview'",
                     name, major, minor);
}

static void *allocate(Parser *parser, Arena *arena, size_t size)
{
    void *block = arena_try_alloc(arena, size);
    if (!block)
        parser_abort(parser, ERROR_OUT_OF_MEMORY, "No memory for class file %s",
                     parser->class_name);
    return block;
}

/* Reads the file's header, makes the draft and moves the parser to the draft's constant pool. */
static void start_draft(Parser *parser, Bytes file)
{
    if (file.size > LARGEST_FILE)
        parser_fail(parser, "More than %zu bytes", LARGEST_FILE);
    uint32_t magic = parser_u4(parser);
    uint16_t minor = parser_u2(parser);
    uint16_t major = parser_u2(parser);
    if (magic != CLASS_MAGIC) {
        parser->fault = file.data;
        parser_fail(parser, "Incompatible magic value %u", magic);
    }
    check_version(parser, major, minor);
    uint16_t pool_count = parser_u2(parser);
    if (pool_count == 0)
        parser_fail(parser, "Illegal constant pool size 0");

    uint32_t tags = sizeof(ClassImage) + pool_count * sizeof(uint32_t);
    uint32_t copy = tags + pool_count;
    uint32_t size = (uint32_t)align_up(copy + file.size, sizeof(uint32_t));
    uint8_t *draft = allocate(parser, &parser->scratch, size + pool_count);
    parser->image = (ClassImage *)draft;
    *parser->image = (ClassImage){.size = size,
                                  .major_version = major,
                                  .minor_version = minor,
                                  .pool_count = pool_count,
                                  .tags = tags,
                                  .file = copy,
                                  .file_size = (uint32_t)file.size};
    memcpy(draft + copy, file.data, file.size);
    parser->at = draft + copy + FILE_HEADER_SIZE;
    parser->end = draft + copy + file.size;
    parser->legal_as = draft + size;
}

/* The name, and the descriptor unless it is 0, of an interface, field or method. */
typedef struct Identity {
    uint16_t name_index, descriptor_index;
} Identity;

typedef Identity IdentityOf(const Parser *parser, uint32_t position);

static uint64_t text_hash(const ClassImage *image, uint16_t index)
{
    return index ? hash_bytes64(image_utf8(image, index), image_utf8_length(image, index)) : 0;
}

static bool same_text(const ClassImage *image, uint16_t a, uint16_t b)
{
    return a == b || strcmp(image_utf8(image, a), image_utf8(image, b)) == 0;
}

static void check_distinct(Parser *parser, uint32_t count, IdentityOf *identity_of,
                           const char *what)
{
    if (count < 2 || parser->options->trusted)
        return;
    const ClassImage *image = parser->image;
    parser_keys_reset(parser, count);
    for (uint32_t i = 0; i < count; i++) {
        Identity own = identity_of(parser, i);
        uint64_t hash =
            3 * text_hash(image, own.name_index) + text_hash(image, own.descriptor_index);
        if (parser_keys_add(parser, hash | 1))
            continue;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            Identity other = identity_of(parser, earlier);
            if (same_text(image, own.name_index, other.name_index) &&
                same_text(image, own.descriptor_index, other.descriptor_index))
                parser_fail(parser, "Duplicate %s name \"%s\"", what,
                            image_utf8(image, own.name_index));
        }
    }
}

static Identity interface_identity(const Parser *parser, uint32_t position)
{
    uint16_t index = index_list_at(image_interfaces(parser->image), position);
    return (Identity){image_entry_item(parser->image, index, 0), 0};
}

static Identity field_identity(const Parser *parser, uint32_t position)
{
    const FieldInfo *field = &parser->fields[position];
    return (Identity){field->name_index, field->descriptor_index};
}

static Identity method_identity(const Parser *parser, uint32_t position)
{
    const MethodInfo *method = &parser->methods[position];
    return (Identity){method->name_index, method->descriptor_index};
}

static uint16_t expect_plain_class(Parser *parser, uint16_t index, const char *use)
{
    const char *name =
        image_class_name(parser->image, parser_expect(parser, index, CONSTANT_CLASS, use));
    if (*name == '[')
        parser_fail(parser, "Bad %s name %s", use, name);
    return index;
}

static void parse_hierarchy(Parser *parser)
{
    ClassImage *image = parser->image;
    image->this_class = expect_plain_class(parser, parser_u2(parser), "class");
    parser->class_name = image_name(image);

    bool is_root = strcmp(parser->class_name, "java/lang/Object") == 0;
    image->super_class = parser_u2(parser);
    if (image->super_class || !(is_root || image->access & ACC_MODULE))
        expect_plain_class(parser, image->super_class, "superclass");
    if (image->access & ACC_INTERFACE &&
        (is_root || strcmp(image_super_name(image), "java/lang/Object") != 0))
        parser_fail(parser, "Interfaces must have java.lang.Object as superclass");

    image->interfaces = parser_offset(parser);
    image->interface_count = parser_u2(parser);
    for (uint32_t i = 0; i < image->interface_count; i++)
        expect_plain_class(parser, parser_u2(parser), "interface");
    if (is_root && image->interface_count > 0)
        parser_fail(parser, "java.lang.Object cannot implement an interface");
    check_distinct(parser, image->interface_count, interface_identity, "interface");
}

static void parse_field(Parser *parser, FieldInfo *field)
{
    uint16_t flags = parser_u2(parser);
    field->name_index = parser_text(parser, ROLE_FIELD_NAME);
    field->descriptor_index = parser_expect_member_text(parser, parser_u2(parser),
                                                        ROLE_FIELD_DESCRIPTOR, field->name_index);
    field->access = parse_field_flags(parser, flags, image_field_name(parser->image, field));
    field->type = type_of_descriptor(*image_field_descriptor(parser->image, field));
    if (type_size(field->type) == 0)
        parser_fail(parser, "Field \"%s\" has no type", image_field_name(parser->image, field));
    field->attributes = parser_offset(parser);
    parse_field_attributes(parser, field);
}

static void parse_method(Parser *parser, MethodInfo *method)
{
    uint16_t flags = parser_u2(parser);
    method->name_index = parser_text(parser, ROLE_METHOD_NAME);
    method->descriptor_index = parser_expect_member_text(
        parser, parser_u2(parser), ROLE_METHOD_DESCRIPTOR, method->name_index);
    const char *name = image_method_name(parser->image, method);
    const char *descriptor = image_method_descriptor(parser->image, method);
    method->access = parse_method_flags(parser, flags, name);
    parser_check_initializer(parser, name, descriptor);

    uint32_t slots = !(method->access & ACC_STATIC);
    Parameter parameter = parameters_of(descriptor);
    while (parameter_next(&parameter))
        slots += type_slots(parameter.type);
    if (slots > MAX_ARGUMENT_SLOTS)
        parser_fail(parser, "Too many arguments in the signature of method %s", name);
    method->argument_slots = (uint8_t)slots;
    method->result_type = descriptor_result_type(parameter.end);

    method->attributes = parser_offset(parser);
    parse_method_attributes(parser, method);
    bool needs_code = !(method->access & (ACC_NATIVE | ACC_ABSTRACT));
    if (needs_code != (method->code_length > 0))
        parser_fail(parser,
                    needs_code
                        ? "Absent Code attribute in method %s, which is not native or abstract,"
                        : "Code attribute in native or abstract method %s",
                    name);
}

static void parse_members(Parser *parser)
{
    ClassImage *image = parser->image;
    image->field_count = parser_u2(parser);
    parser->fields = ARENA_ARRAY(&parser->scratch, FieldInfo, image->field_count);
    for (uint32_t i = 0; i < image->field_count; i++)
        parse_field(parser, &parser->fields[i]);
    check_distinct(parser, image->field_count, field_identity, "field");

    image->method_count = parser_u2(parser);
    parser->methods = ARENA_ARRAY(&parser->scratch, MethodInfo, image->method_count);
    for (uint32_t i = 0; i < image->method_count; i++)
        parse_method(parser, &parser->methods[i]);
    check_distinct(parser, image->method_count, method_identity, "method");
}

static void parse_class(Parser *parser)
{
    ClassImage *image = parser->image;
    uint16_t flags = parse_pool_entries(parser);
    bool is_module = parser->accepts_modules && flags & ACC_MODULE && parser_is_since(parser, 9);
    if (is_module || !parser->module_tag)
        parse_check_pool(parser);
    image->access = is_module ? ACC_MODULE : parse_class_flags(parser, flags, ACC_CLASS_FLAGS);
    if (parser->module_tag && !is_module)
        parser_fail(parser, "Unknown constant tag %u", parser->module_tag);

    parse_hierarchy(parser);
    parse_members(parser);
    image->attributes = parser_offset(parser);
    parse_class_attributes(parser);
    if (parser->at != parser->end) {
        parser->fault = parser->at;
        parser_fail(parser, "Extra bytes at the end");
    }
}

/* Joins the draft and its tables in one block. */
static const ClassImage *publish(Parser *parser, Arena *arena)
{
    ClassImage *draft = parser->image;
    draft->fields = draft->size;
    draft->methods = draft->fields + draft->field_count * sizeof(FieldInfo);
    draft->bootstraps = draft->methods + draft->method_count * sizeof(MethodInfo);
    draft->size = draft->bootstraps + draft->bootstrap_count * sizeof(uint32_t);

    uint8_t *block = allocate(parser, arena, draft->size);
    memcpy(block, draft, draft->fields);
    memcpy(block + draft->fields, parser->fields, draft->methods - draft->fields);
    memcpy(block + draft->methods, parser->methods, draft->bootstraps - draft->methods);
    if (draft->bootstrap_count > 0)
        memcpy(block + draft->bootstraps, parser->bootstraps, draft->size - draft->bootstraps);
    return (const ClassImage *)block;
}

uint64_t classfile_digest(Bytes file, const ParseOptions *options)
{
    return hash_combine(hash_bytes64(file.data, file.size),
                        2U * options->trusted + options->vm_annotations);
}

static NOINLINE const ClassImage *parse_or_null(Parser *parser, Arena *arena, Bytes file)
{
    if (setjmp(parser->on_error))
        return NULL;
    start_draft(parser, file);
    parse_class(parser);
    parser->image->digest = classfile_digest(file, parser->options);
    return publish(parser, arena);
}

const ClassImage *classfile_parse(Arena *arena, Bytes file, const ParseOptions *options,
                                  Error *error)
{
    Parser parser = {.at = file.data,
                     .end = file.data + file.size,
                     .options = options,
                     .class_name = options->name ? options->name : "<Unknown>",
                     .error = error};
    const ClassImage *image = parse_or_null(&parser, arena, file);
    arena_release(&parser.scratch);
    return image;
}

static uint32_t fault_offset(const Parser *parser, Bytes file)
{
    const uint8_t *start = parser->image ? image_at(parser->image, parser->image->file) : file.data;
    const uint8_t *fault = parser->fault ? parser->fault : entry_being_checked(parser);
    return (uint32_t)(fault ? fault - start : MAX(parser->at - start - 1, 0));
}

Examination classfile_examine(Arena *arena, Bytes file)
{
    enum { MAJOR_OFFSET = 6 };
    Examination found = {0};
    ParseOptions options = {
        .newest_major = file.size >= MAJOR_OFFSET + 2 ? load_be16(file.data + MAJOR_OFFSET) : 0,
        .preview_enabled = true,
    };
    Parser parser = {.at = file.data,
                     .end = file.data + file.size,
                     .options = &options,
                     .class_name = "The class",
                     .accepts_modules = true,
                     .error = &found.error};
    found.pool = found.image = parse_or_null(&parser, arena, file);
    if (!found.image) {
        const ClassImage *draft = parser.image;
        found.fault_offset = fault_offset(&parser, file);
        char *naming = strstr(found.error.message, IN_CLASS_FILE);
        if (naming) {
            const char *rest = naming + strlen(IN_CLASS_FILE);
            rest += strnlen(rest, strlen(parser.class_name));
            memmove(naming, rest, strlen(rest) + 1);
        }
        if (draft && parser.checked_entry == draft->pool_count)
            found.pool = arena_copy(arena, draft, draft->file + draft->file_size);
    }
    arena_release(&parser.scratch);
    return found;
}

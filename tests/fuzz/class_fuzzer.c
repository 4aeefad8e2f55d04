/* A class file is parsed, read through every accessor, and verified. Code that verifies is then
 * decoded without checks, as the VM does. */
#include "fuzzer.h"

#include "base/hash.h"
#include "base/vector.h"
#include "classfile/attributes.h"
#include "classfile/disassemble.h"
#include "verify/null_message.h"
#include "verify/verify.h"

enum { NEWEST_MAJOR = MAJOR_VERSION_OF(25) };

/* Each message takes time in proportion to its method. */
enum { NULL_MESSAGES_PER_METHOD = 6 };

/* ---- A world in which a class's name decides what it is ---- */

static const VerifyClassInfo OBJECT = {"java/lang/Object", NULL, false};
static const VerifyClassInfo THROWABLE = {"java/lang/Throwable", &OBJECT, false};

typedef struct {
    Arena arena;
    VerifyClassInfo current;
    VECTOR(const VerifyClassInfo *) classes;
} World;

static uint64_t hash_of(const char *name)
{
    return hash_bytes64(name, strlen(name));
}

static const VerifyClassInfo *add_class(World *world, const char *name, VerifyClass super,
                                        bool is_interface)
{
    VerifyClassInfo *added = ARENA_NEW(&world->arena, VerifyClassInfo);
    *added = (VerifyClassInfo){arena_strdup(&world->arena, name), super, is_interface};
    VECTOR_PUSH_IN(&world->arena, &world->classes, added);
    return added;
}

/* Most are interfaces, which accept anything, so that real code mostly verifies. */
static VerifyClass load(void *context, const char *name)
{
    World *world = context;
    CHECK(name[0] != '[');
    VECTOR_FOR_EACH(known, &world->classes)
        if (strcmp((*known)->name, name) == 0)
            return *known;
    if (strstr(name, "Exception") || strstr(name, "Error"))
        return add_class(world, name, &THROWABLE, false);
    switch (hash_of(name) % 32) {
    case 0:
        return NULL;
    case 1:
        return add_class(world, name, &world->current, false);
    case 2:
    case 3:
        return add_class(world, name, world->current.super ?: &OBJECT, false);
    default:
        return add_class(world, name, &OBJECT, true);
    }
}

static VerifyClassInfo describe(UNUSED void *context, VerifyClass class)
{
    return *(const VerifyClassInfo *)class;
}

static bool is_protected(UNUSED void *context, UNUSED VerifyClass class, const char *name,
                         const char *descriptor)
{
    return (hash_of(name) ^ hash_of(descriptor)) % 4 == 0;
}

static bool verify(const ClassImage *image)
{
    World world = {.current = {image_name(image), NULL, image->access & ACC_INTERFACE}};
    VECTOR_PUSH_IN(&world.arena, &world.classes, &OBJECT);
    VECTOR_PUSH_IN(&world.arena, &world.classes, &THROWABLE);
    VECTOR_PUSH_IN(&world.arena, &world.classes, &world.current);
    const char *super = image_super_name(image);
    if (super && strcmp(super, OBJECT.name) == 0)
        world.current.super = &OBJECT;
    else if (super)
        world.current.super = add_class(&world, super, &THROWABLE, false);

    Error error = {0};
    VerifyHost host = {&world, &world.current, load, describe, is_protected, image->file_size % 2};
    bool verified = verify_class(image, &host, &error);
    CHECK(verified || error.kind != ERROR_NONE);
    arena_release(&world.arena);
    return verified;
}

/* ---- Reading an image. The accessors assert the tags that they expect. ---- */

static void read_class_names(const ClassImage *image, IndexList list)
{
    for (uint32_t i = 0; i < list.count; i++)
        read_string(image_class_name(image, index_list_at(list, i)));
}

static void read_attributes(Attributes attributes)
{
    read_string(attribute_signature(attributes));
    read_bytes(attribute_find(attributes, ATTRIBUTE_ANNOTATIONS));
}

static void read_pool(const ClassImage *image)
{
    SCOPED_TEXT(text);
    for (uint32_t index = 0; index <= image->pool_count; index++) {
        text.length = 0;
        if (image_tag(image, index) != CONSTANT_UTF8)
            disassemble_constant(&text, image, index);
        if (image_tag(image, index) == CONSTANT_DYNAMIC ||
            image_tag(image, index) == CONSTANT_INVOKE_DYNAMIC)
            CHECK(image_dynamic(image, index).bootstrap_index < image->bootstrap_count);
    }
    for (uint32_t i = 0; i < image->bootstrap_count; i++) {
        BootstrapMethod method = image_bootstrap(image, i);
        CHECK(image_tag(image, method.method_handle_index) == CONSTANT_METHOD_HANDLE);
        for (uint32_t j = 0; j < method.arguments.count; j++)
            CHECK(image_constant_type(image, index_list_at(method.arguments, j)) != TYPE_NONE);
    }
}

static void read_relatives(const ClassImage *image)
{
    read_class_names(image, image_interfaces(image));
    read_class_names(image, image_nest_members(image));
    read_class_names(image, image_permitted_subclasses(image));
    if (image_nest_host(image))
        read_string(image_class_name(image, image_nest_host(image)));
    InnerClasses inners = image_inner_classes(image);
    for (uint32_t i = 0; i < inners.count; i++) {
        InnerClass inner = inner_class_at(inners, i);
        read_string(image_class_name(image, inner.inner_class));
        read_string(inner.outer_class ? image_class_name(image, inner.outer_class) : NULL);
        read_string(inner.name_index ? image_utf8(image, inner.name_index) : NULL);
    }
    EnclosingMethod enclosing = image_enclosing_method(image);
    read_string(enclosing.class_index ? image_class_name(image, enclosing.class_index) : NULL);
    read_string(enclosing.descriptor);
}

static void read_method(const ClassImage *image, const MethodInfo *method)
{
    const char *descriptor = image_method_descriptor(image, method);
    CHECK(method->result_type == descriptor_result_type(descriptor));
    read_string(image_method_name(image, method));
    read_attributes(method_attributes(image, method));
    read_class_names(image, image_exceptions(image, method));
    MethodParameters parameters = image_method_parameters(image, method);
    for (uint32_t i = 0; i < parameters.count; i++)
        read_string(method_parameter_at(parameters, i).name_index ? descriptor : NULL);
    if (method->code_length == 0)
        return;
    CHECK(image_line_number(image, method, method->code_length - 1U) >= -1);
    for (LocalVariable at = image_local_variables(image, method); local_variable_next(&at);)
        read_string(at.descriptor);
    for (uint32_t i = 0; i < image_handler_count(image, method); i++) {
        ExceptionHandler handler = image_handler(image, method, i);
        read_string(handler.catch_type ? image_class_name(image, handler.catch_type) : NULL);
    }
}

static void read_image(const ClassImage *image)
{
    read_pool(image);
    read_relatives(image);
    read_string(image_source_file(image));
    read_attributes(class_attributes(image));
    for (RecordComponent at = image_record_components(image); record_component_next(&at);)
        read_attributes(at.attributes);
    for (uint32_t i = 0; i < image->field_count; i++) {
        const FieldInfo *field = image_field(image, i);
        CHECK(field->type == type_of_descriptor(*image_field_descriptor(image, field)));
        CHECK(!field->constant_value ||
              image_constant_type(image, field->constant_value) == type_on_stack(field->type));
        read_attributes(field_attributes(image, field));
    }
    for (uint32_t i = 0; i < image->method_count; i++)
        read_method(image, image_method(image, i));
}

static void decode_verified(const ClassImage *image, const MethodInfo *method)
{
    const uint8_t *code = image_code(image, method);
    uint32_t bci = 0, messages = 0;
    while (bci < method->code_length) {
        Instruction instruction = bytecode_decode(code, bci);
        CHECK(instruction.length == bytecode_checked_length(code, method->code_length, bci));
        for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
            CHECK((uint32_t)instruction_target(&instruction, i) < method->code_length);
        if (messages < NULL_MESSAGES_PER_METHOD) {
            AUTO_FREE char *message = null_message(image, method, bci);
            messages += message != NULL;
        }
        bci += instruction.length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCRATCH_ARENA(arena);
    Bytes file = {data, size};
    Error error = {0};
    ParseOptions options = {.newest_major = NEWEST_MAJOR, .vm_annotations = true};
    const ClassImage *image = classfile_parse(&arena, file, &options, &error);
    CHECK(image || (error.kind != ERROR_NONE && arena_footprint(&arena) == 0));

    options.trusted = true;
    CHECK(classfile_parse(&arena, file, &options, &error) || !image);
    if (!image)
        return 0;
    CHECK(image_file(&arena, image).size == size);
    read_image(image);
    if (verify(image))
        for (uint32_t i = 0; i < image->method_count; i++)
            decode_verified(image, image_method(image, i));
    return 0;
}

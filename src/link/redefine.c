#include "link/redefine.h"

#include "classfile/attributes.h"
#include "link/initialize.h"
#include "link/state.h"
#include "model/intrinsics.h"
#include "model/upcalls.h"
#include "runtime/known.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *name_at(const ClassImage *image, IndexList list, uint32_t position)
{
    return image_class_name(image, index_list_at(list, position));
}

static const char **sorted_names(Arena *arena, const ClassImage *image, IndexList list)
{
    const char **names = ARENA_ARRAY(arena, const char *, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        names[i] = name_at(image, list, i);
    qsort(names, list.count, sizeof *names, compare_strings);
    return names;
}

static bool same_class_set(const ClassImage *old, const ClassImage *new,
                           IndexList (*list_of)(const ClassImage *))
{
    uint32_t count = list_of(old).count;
    if (list_of(new).count != count)
        return false;
    SCRATCH_ARENA(arena);
    const char **old_names = sorted_names(&arena, old, list_of(old));
    const char **new_names = sorted_names(&arena, new, list_of(new));
    for (uint32_t i = 0; i < count; i++)
        if (!same_text(old_names[i], new_names[i]))
            return false;
    return true;
}

static bool same_supertypes(const ClassImage *old, const ClassImage *new)
{
    if (!same_text(image_super_name(old), image_super_name(new)) ||
        old->interface_count != new->interface_count)
        return false;
    for (uint32_t i = 0; i < old->interface_count; i++)
        if (!same_text(image_interface_name(old, i), image_interface_name(new, i)))
            return false;
    return true;
}

static const char *nest_host_name(const ClassImage *image)
{
    uint16_t index = image_nest_host(image);
    return index ? image_class_name(image, index) : NULL;
}

static bool same_components(const ClassImage *old, const ClassImage *new)
{
    RecordComponent a = image_record_components(old), b = image_record_components(new);
    if (a.is_present != b.is_present || a.count != b.count)
        return false;
    while (record_component_next(&a) && record_component_next(&b))
        if (!same_text(a.name, b.name) || !same_text(a.descriptor, b.descriptor) ||
            !same_text(attribute_signature(a.attributes), attribute_signature(b.attributes)))
            return false;
    return true;
}

static bool same_fields(const ClassImage *old, const ClassImage *new)
{
    if (old->field_count != new->field_count)
        return false;
    for (uint32_t i = 0; i < old->field_count; i++) {
        const FieldInfo *a = image_field(old, i), *b = image_field(new, i);
        if (a->access != b->access ||
            !same_text(image_field_name(old, a), image_field_name(new, b)) ||
            !same_text(image_field_descriptor(old, a), image_field_descriptor(new, b)))
            return false;
    }
    return true;
}

static Method *counterpart(const Class *cls, const ClassImage *image, const MethodInfo *info)
{
    return class_declared_method(cls, image_method_name(image, info),
                                 image_method_descriptor(image, info));
}

static bool has_other_length(const Method *method, const MethodInfo *info)
{
    return info->code_length != method->info->code_length;
}

static RedefineResult compare_methods(const Class *cls, const ClassImage *new)
{
    for (uint32_t i = 0; i < new->method_count; i++) {
        const MethodInfo *info = image_method(new, i);
        const Method *method = counterpart(cls, new, info);
        if (!method)
            return REDEFINE_METHOD_ADDED;
        if ((method->access ^ info->access) & ~ACC_NATIVE)
            return REDEFINE_METHOD_MODIFIERS_CHANGED;
        /* No tier runs the bytecode of Object's constructor. */
        if (method->intrinsic == INTRINSIC_objectInit && has_other_length(method, info))
            return REDEFINE_UNMODIFIABLE;
    }
    return new->method_count == cls->method_count ? REDEFINE_OK : REDEFINE_METHOD_DELETED;
}

/* Only code, constants and attributes that do not affect linking may change. */
static RedefineResult compare(const Class *cls, const ClassImage *new)
{
    const ClassImage *old = cls->image;
    if (!same_text(image_name(old), image_name(new)))
        return REDEFINE_NAME_CHANGED;
    if (!same_supertypes(old, new))
        return REDEFINE_HIERARCHY_CHANGED;
    if (old->access != new->access)
        return REDEFINE_CLASS_MODIFIERS_CHANGED;
    if (!same_text(nest_host_name(old), nest_host_name(new)) ||
        !same_class_set(old, new, image_nest_members) ||
        !same_class_set(old, new, image_permitted_subclasses) || !same_components(old, new))
        return REDEFINE_CLASS_ATTRIBUTE_CHANGED;
    return same_fields(old, new) ? compare_methods(cls, new) : REDEFINE_FIELDS_CHANGED;
}

/* A version's methods are in the order of the class's own. One that an agent has evidently changed
 * is no longer an intrinsic. */
static void create_methods(Class *version, const Class *cls)
{
    const ClassImage *image = version->image;
    version->methods = loader_alloc(cls->loader, cls->method_count * sizeof(Method));
    for (uint32_t i = 0; i < image->method_count; i++) {
        const MethodInfo *info = image_method(image, i);
        const Method *method = counterpart(cls, image, info);
        version->methods[method - cls->methods] = (Method){
            .result_type = method->result_type,
            .argument_slots = method->argument_slots,
            .dispatch_index = method->dispatch_index,
            .access = info->access,
            .flags = method->flags,
            .owner = version,
            .name = method->name,
            .descriptor = method->descriptor,
            .info = info,
            .intrinsic = has_other_length(method, info) ? INTRINSIC_NONE : method->intrinsic,
            .name_hash = method->name_hash,
        };
    }
}

static Class *create_version(Class *cls, const ClassImage *image, Bytes source)
{
    Class *version = loader_alloc(cls->loader, sizeof *version);
    *version = *cls;
    version->identity = meta_pack(cls);
    version->vtable_length = 0;
    version->image = loader_copy(cls->loader, image, image->size);
    version->resolved = loader_alloc(cls->loader, image->pool_count * sizeof *version->resolved);
    version->resolved[image->this_class] = meta_pack(cls);
    version->source = link_keep_source(cls->loader, source);
    create_methods(version, cls);
    return version;
}

RedefineResult redefine_prepare(Thread *self, Class *cls, Bytes file, Bytes source, Class **version)
{
    if (!class_is_modifiable(cls))
        return REDEFINE_UNMODIFIABLE;
    SCRATCH_ARENA(scratch);
    const ClassImage *image =
        link_parse(self, &scratch, &(ClassDefinition){.loader = cls->loader, .bytes = file}, true);
    if (!image)
        return REDEFINE_THREW;
    RedefineResult result = compare(cls, image);
    if (result != REDEFINE_OK)
        return result;
    if (!link_class(self, cls) || !link_verify(self, cls, image))
        return REDEFINE_THREW;
    *version = create_version(cls, image, source);
    return REDEFINE_OK;
}

/* Reflection drops what it has cached of a class, inherited members included, when this changes. */
static void count_redefinition(Class *root)
{
    KNOWN_FIELD(count, "java/lang/Class", "classRedefinedCount");
    for (const Class *cls = root; cls; cls = class_next_below(root, cls))
        KNOWN(int32_t, cls->mirror, count)++;
}

static void commit(Class *version)
{
    Class *cls = class_identity(version);
    version->version = cls->version;
    STORE_RELEASE(&cls->version, meta_pack(version));
    for (uint32_t i = 0; i < cls->method_count; i++) {
        Method *method = &cls->methods[i];
        const Method *latest = &version->methods[i];
        bool stays = (method->access & latest->access & (ACC_NATIVE | ACC_ABSTRACT)) ||
                     method->intrinsic == INTRINSIC_objectInit;
        interp_replace(method, stays ? NULL : latest);
    }
    count_redefinition(cls);
}

void redefine_commit(Thread *self, Class *const *versions, uint32_t count)
{
    safepoint_begin(self);
    for (uint32_t i = 0; i < count; i++)
        commit(versions[i]);
    jit_classes_redefined(versions, count);
    safepoint_end(self);
}

Meta32 link_keep_source(Loader *loader, Bytes source)
{
    if (!source.data)
        return 0;
    Bytes *kept = loader_alloc(loader, sizeof *kept + source.size);
    *kept = (Bytes){memcpy(kept + 1, source.data, source.size), source.size};
    return meta_pack(kept);
}

Bytes redefine_source(Arena *arena, const Class *cls)
{
    const Class *latest = class_latest(cls);
    const Bytes *kept = meta_unpack(latest->source);
    return kept ? *kept : image_file(arena, latest->image);
}

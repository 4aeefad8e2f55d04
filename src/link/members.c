/* A class's fields and methods, the layout of its instances, and its mirror (JVMS 5.4.2). */
#include "gc/allocate.h"
#include "gc/barrier.h"
#include "link/state.h"
#include "model/intrinsics.h"
#include "model/upcalls.h"

typedef struct {
    const char *owner, *name, *descriptor;
} Injection;

/* One that the class declares itself is not added. */
static const Injection injections[] = {
    {"java/lang/Class", "vm.class", "I"},
    {"java/lang/Class", "vm.cells", OBJECT_TYPE},
    {"java/lang/Class", "protectionDomain", OBJECT_TYPE},
    {"java/lang/Class", "signers", OBJECT_TYPE},
    {"java/lang/ClassLoader", "vm.loader", "I"},
    {"java/lang/ClassLoader", "vm.kept", OBJECT_TYPE},
    {"java/lang/Module", "vm.module", "I"},
    {"java/lang/invoke/MemberName", "vm.target", "I"},
    {"java/lang/invoke/ResolvedMethodName", "vm.method", "I"},
    {CONTINUATION_CLASS, "vm.frozen", OBJECT_TYPE},
};

static const struct {
    const char *name;
    Shape shape;
} shapes[] = {
    {"java/lang/Class", SHAPE_MIRROR},
    {"java/lang/ref/SoftReference", SHAPE_SOFT_REFERENCE},
    {"java/lang/ref/WeakReference", SHAPE_WEAK_REFERENCE},
    {"java/lang/ref/FinalReference", SHAPE_FINAL_REFERENCE},
    {"java/lang/ref/PhantomReference", SHAPE_PHANTOM_REFERENCE},
};

static bool is_core_class(const Class *cls)
{
    return cls->loader == vm->boot_loader && starts_with(cls->name, "java/lang/");
}

static Field declared_field(const Class *cls, const FieldInfo *info)
{
    bool trusted = (info->access & ACC_FINAL) &&
                   ((info->access & ACC_STATIC) || (cls->flags & (CLASS_HIDDEN | CLASS_RECORD)));
    return (Field){
        .name = image_field_name(cls->image, info),
        .descriptor = image_field_descriptor(cls->image, info),
        .access = info->access,
        .type = info->type,
        .flags = (trusted ? FIELD_TRUSTED_FINAL : 0) |
                 (info->annotations & ANNOTATION_STABLE ? FIELD_STABLE : 0),
    };
}

static bool is_wanted(const Injection *injection, const Class *cls)
{
    if (strcmp(injection->owner, cls->name) != 0)
        return false;
    for (uint32_t i = 0; i < cls->image->field_count; i++)
        if (strcmp(image_field_name(cls->image, image_field(cls->image, i)), injection->name) == 0)
            return false;
    return true;
}

static void create_fields(Class *cls)
{
    const Injection *injected[COUNT_OF(injections)];
    uint32_t injected_count = 0, declared_count = cls->image->field_count;
    if (cls->loader == vm->boot_loader)
        for (size_t i = 0; i < COUNT_OF(injections); i++)
            if (is_wanted(&injections[i], cls))
                injected[injected_count++] = &injections[i];

    cls->field_count = declared_count + injected_count;
    cls->fields = loader_alloc(cls->loader, cls->field_count * sizeof(Field));
    for (uint32_t i = 0; i < declared_count; i++)
        cls->fields[i] = declared_field(cls, image_field(cls->image, i));
    for (uint32_t i = 0; i < injected_count; i++)
        cls->fields[declared_count + i] = (Field){
            .name = loader_copy_text(cls->loader, injected[i]->name),
            .descriptor = loader_copy_text(cls->loader, injected[i]->descriptor),
            .access = ACC_PRIVATE | ACC_SYNTHETIC,
            .type = type_of_descriptor(injected[i]->descriptor[0]),
            .flags = FIELD_INJECTED,
        };
}

/* An object grows by 8 bytes at a time, and a smaller field halves the smallest gap that fits it.
 * So there is at most one gap of each size, and less than 8 bytes are ever wasted. */
typedef struct {
    uint32_t *size;
    uint32_t *gaps;
} Layout;

static uint32_t place(Layout layout, uint32_t size_log2)
{
    uint32_t log2 = size_log2, offset = *layout.size;
    while (log2 < REF_SHIFT && !layout.gaps[log2])
        log2++;
    if (log2 < REF_SHIFT) {
        offset = layout.gaps[log2];
        layout.gaps[log2] = 0;
    } else {
        *layout.size += OBJECT_ALIGNMENT;
    }
    while (log2-- > size_log2)
        layout.gaps[log2] = offset + (1U << log2);
    return offset;
}

/* Keeps what follows off the cache lines of what came before, for @Contended (JEP 142). */
static void pad(Layout layout)
{
    enum { CACHE_LINE = 64 };
    *layout.size += CACHE_LINE;
    memset(layout.gaps, 0, REF_SHIFT * sizeof *layout.gaps);
}

/* Fields are placed in this order. The contended ones share lines only with each other. */
typedef enum { GROUP_REFERENCES, GROUP_PRIMITIVES, GROUP_CONTENDED, GROUP_COUNT } FieldGroup;

static FieldGroup group_of(const Class *cls, const Field *field)
{
    if (field->type == TYPE_REFERENCE)
        return GROUP_REFERENCES;
    if ((field->access & ACC_STATIC) || (field->flags & FIELD_INJECTED))
        return GROUP_PRIMITIVES;
    const FieldInfo *info = image_field(cls->image, (uint32_t)(field - cls->fields));
    return info->annotations & ANNOTATION_CONTENDED ? GROUP_CONTENDED : GROUP_PRIMITIVES;
}

/* Places the static or the instance fields, and returns how many of them are references. */
static uint32_t lay_out(Class *cls, uint16_t static_flag, Layout layout)
{
    uint32_t counts[GROUP_COUNT] = {0};
    for (FieldGroup group = 0; group < GROUP_COUNT; group++) {
        for (Field *field = cls->fields; field < cls->fields + cls->field_count; field++) {
            if ((field->access & ACC_STATIC) != static_flag || group_of(cls, field) != group)
                continue;
            if (counts[group]++ == 0 && group == GROUP_CONTENDED)
                pad(layout);
            field->offset = place(layout, type_size_log2(field->type));
        }
    }
    if (counts[GROUP_CONTENDED] > 0)
        pad(layout);
    return counts[GROUP_REFERENCES];
}

/* The class's own references make at most two runs: one in a gap, and one at the end. */
static void extend_ref_runs(Class *cls)
{
    uint32_t count = cls->ref_run_count;
    RefRun *runs = loader_alloc(cls->loader, (count + 2) * sizeof *runs);
    if (count)
        memcpy(runs, cls->ref_runs, count * sizeof *runs);
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++) {
        if (field->type != TYPE_REFERENCE || (field->access & ACC_STATIC))
            continue;
        if (count && runs[count - 1].offset + runs[count - 1].count * sizeof(Ref) == field->offset)
            runs[count - 1].count++;
        else
            runs[count++] = (RefRun){field->offset, 1};
    }
    cls->ref_runs = runs;
    cls->ref_run_count = count;
}

static void lay_out_instances(Class *cls)
{
    const Class *super = cls->super;
    cls->instance_size = OBJECT_HEADER_SIZE;
    if (super) {
        cls->instance_size = super->instance_size;
        cls->shape = super->shape;
        cls->ref_runs = super->ref_runs;
        cls->ref_run_count = super->ref_run_count;
        memcpy(cls->gaps, super->gaps, sizeof cls->gaps);
    }
    Layout layout = {&cls->instance_size, cls->gaps};
    bool is_contended = cls->image->annotations & ANNOTATION_CONTENDED;
    if (is_contended)
        pad(layout);
    if (lay_out(cls, 0, layout) > 0)
        extend_ref_runs(cls);
    if (is_contended)
        pad(layout);
    if (is_core_class(cls))
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            if (strcmp(shapes[i].name, cls->name) == 0)
                cls->shape = shapes[i].shape;
}

static uint16_t flags_from(uint16_t annotations)
{
    return (annotations & ANNOTATION_CALLER_SENSITIVE ? METHOD_CALLER_SENSITIVE : 0) |
           (annotations & ANNOTATION_HIDDEN ? METHOD_HIDDEN : 0) |
           (annotations & ANNOTATION_LAMBDA_FORM_COMPILED ? METHOD_LAMBDA_FORM : 0) |
           (annotations & ANNOTATION_FORCE_INLINE ? METHOD_FORCE_INLINE : 0) |
           (annotations & ANNOTATION_DONT_INLINE ? METHOD_DONT_INLINE : 0) |
           (annotations & ANNOTATION_SCOPED ? METHOD_SCOPED : 0) |
           (annotations & ANNOTATION_RESERVED_STACK_ACCESS ? METHOD_RESERVED_STACK : 0);
}

/* JVMS 2.9.3 */
static bool is_polymorphic(const Class *cls, const Method *method)
{
    return (method->access & ACC_NATIVE) && (method->access & ACC_VARARGS) && is_core_class(cls) &&
           (strcmp(cls->name, "java/lang/invoke/MethodHandle") == 0 ||
            strcmp(cls->name, "java/lang/invoke/VarHandle") == 0);
}

static void create_methods(Class *cls)
{
    const ClassImage *image = cls->image;
    cls->method_count = image->method_count;
    cls->methods = loader_alloc(cls->loader, cls->method_count * sizeof(Method));
    for (uint32_t i = 0; i < cls->method_count; i++) {
        const MethodInfo *info = image_method(image, i);
        Method *method = &cls->methods[i];
        *method = (Method){
            .result_type = info->result_type,
            .argument_slots = info->argument_slots,
            .dispatch_index = NO_DISPATCH,
            .access = info->access,
            .flags = flags_from(info->annotations),
            .name = image_method_name(image, info),
            .descriptor = image_method_descriptor(image, info),
            .info = info,
        };
        method->name_hash = member_name_hash(method->name);
        if (cls->flags & CLASS_HIDDEN)
            method->flags |= METHOD_HIDDEN;
        if (is_polymorphic(cls, method))
            method->flags |= METHOD_POLYMORPHIC;
        if (class_is_interface(cls) && !(info->access & (ACC_STATIC | ACC_ABSTRACT)))
            cls->flags |= CLASS_HAS_DEFAULTS;
    }
}

static bool has_finalizer(const Class *cls)
{
    const Method *own = class_declared_method(cls, "finalize", "()V");
    if (!own || (own->access & (ACC_STATIC | ACC_PRIVATE)))
        return cls->super && (cls->super->flags & CLASS_HAS_FINALIZER);
    return own->info->code_length != 1; /* The only whole method of one byte is a return. */
}

void members_create(Class *cls)
{
    create_fields(cls);
    lay_out_instances(cls);
    create_methods(cls);
    class_index_members(cls);
    if (has_finalizer(cls))
        cls->flags |= CLASS_HAS_FINALIZER;
    if (cls->loader == vm->boot_loader)
        intrinsics_mark(cls);
}

bool mirror_create(Thread *self, Class *cls)
{
    LinkState *link = vm->link;
    uint32_t gaps[COUNT_OF(cls->gaps)] = {0};
    cls->mirror_size = vm->offsets.mirror_statics;
    cls->static_ref_count = (uint16_t)lay_out(cls, ACC_STATIC, (Layout){&cls->mirror_size, gaps});

    Ref mirror = gc_new_mirror(self, cls);
    if (ref_is_null(mirror))
        return false;
    cls->mirror = mirror;
    handle_new(self, mirror);
    field_store_ref(mirror, link->mirror_loader, class_loader_object(cls));
    field_store_ref(mirror, link->mirror_module, handle_get(cls->package->module->object));
    jdk_describe_mirror(cls);
    if (!(cls->flags & CLASS_UNLOADABLE)) {
        MUTEX_GUARD(&link->lock);
        VECTOR_PUSH_IN(&link->arena, &link->permanent_mirrors, mirror);
    }
    return true;
}

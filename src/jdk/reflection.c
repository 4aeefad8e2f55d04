/* reflection.c - making the objects of java.lang.reflect. The VM fills their fields itself, and
 * `slot` is the member's index in its class. */
#include "jdk/reflection.h"

#include "classfile/attributes.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define REFLECT(simple_name) "java/lang/reflect/" #simple_name
#define FIELD_OF(simple_name, field)   \
    {                                  \
        REFLECT(simple_name), field, 0 \
    }

/* What Field, Method, Constructor and RecordComponent each declare for themselves. */
typedef struct {
    KnownClass cls;
    KnownField owner, slot, modifiers, name, type, signature, annotations;
    KnownField parameter_types, exception_types, parameter_annotations;
} MemberLayout;

#define MEMBER_LAYOUT(simple_name, type_field)                                                \
    {                                                                                         \
        {REFLECT(simple_name), NULL}, FIELD_OF(simple_name, "clazz"),                         \
            FIELD_OF(simple_name, "slot"), FIELD_OF(simple_name, "modifiers"),                \
            FIELD_OF(simple_name, "name"), FIELD_OF(simple_name, type_field),                 \
            FIELD_OF(simple_name, "signature"), FIELD_OF(simple_name, "annotations"),         \
            FIELD_OF(simple_name, "parameterTypes"), FIELD_OF(simple_name, "exceptionTypes"), \
            FIELD_OF(simple_name, "parameterAnnotations"),                                    \
    }

static MemberLayout field_layout = MEMBER_LAYOUT(Field, "type");
static MemberLayout method_layout = MEMBER_LAYOUT(Method, "returnType");
static MemberLayout constructor_layout = MEMBER_LAYOUT(Constructor, NULL);
static MemberLayout component_layout = MEMBER_LAYOUT(RecordComponent, "type");

/* ---- From objects to members ---- */

static MemberLayout *layout_of_executable(Ref executable)
{
    bool is_method = strcmp(object_class(executable)->name, REFLECT(Method)) == 0;
    return is_method ? &method_layout : &constructor_layout;
}

Method *reflection_to_method(Ref executable)
{
    MemberLayout *layout = layout_of_executable(executable);
    Class *owner = mirror_class(KNOWN(Ref, executable, layout->owner));
    return &owner->methods[KNOWN(int32_t, executable, layout->slot)];
}

Field *reflection_to_field(Ref field)
{
    Class *owner = mirror_class(KNOWN(Ref, field, field_layout.owner));
    return &owner->fields[KNOWN(int32_t, field, field_layout.slot)];
}

Ref reflection_declared_parameter_types(Ref executable)
{
    return KNOWN(Ref, executable, layout_of_executable(executable)->parameter_types);
}

/* ---- Parts ---- */

static MAY_GC Ref parameter_types(Thread *self, Loader *loader, const char *descriptor)
{
    HANDLE_SCOPE(self);
    uint32_t count = descriptor_parameter_count(descriptor);
    Handle types = handle_new(self, object_array_new(self, vm->class_class, count));
    if (exception_pending(self))
        return REF_NULL;

    int32_t index = 0;
    for (Parameter at = parameters_of(descriptor); parameter_next(&at);) {
        Class *type = link_load_type(self, loader, at.start);
        if (!type)
            return REF_NULL;
        array_store_ref(handle_get(types), index++, type->mirror);
    }
    return handle_get(types);
}

/* Redefinition may change any attribute. */
static const Method *declaration_of(const Method *method)
{
    return &class_latest(method->owner)->methods[method - method->owner->methods];
}

static MAY_GC Ref exception_types(Thread *self, const Method *method)
{
    HANDLE_SCOPE(self);
    method = declaration_of(method);
    const Class *owner = method->owner;
    IndexList declared = image_exceptions(owner->image, method->info);
    Handle types = handle_new(self, object_array_new(self, vm->class_class, declared.count));
    if (exception_pending(self))
        return REF_NULL;

    for (uint32_t i = 0; i < declared.count; i++) {
        const char *name = image_class_name(owner->image, index_list_at(declared, i));
        Class *type = link_load(self, owner->loader, name);
        if (!type)
            return REF_NULL;
        array_store_ref(handle_get(types), (int32_t)i, type->mirror);
    }
    return handle_get(types);
}

/* Returns an attribute's contents as a byte[]; null, without throwing, if it is absent. */
static MAY_GC Ref attribute_bytes(Thread *self, Attributes attributes, AttributeKind kind)
{
    Bytes contents = attribute_find(attributes, kind);
    return contents.data ? byte_array_of(self, contents.data, contents.size) : REF_NULL;
}

static Attributes attributes_of_method(const Method *method)
{
    method = declaration_of(method);
    return method_attributes(method->owner->image, method->info);
}

static Attributes attributes_of_field(const Field *field)
{
    const Class *owner = class_latest(field->owner);
    return field_attributes(owner->image,
                            image_field(owner->image, (uint32_t)(field - owner->fields)));
}

/* ---- From members to objects ---- */

/* Stores a value that was just made, unless making it threw. */
static bool set(Thread *self, Handle object, KnownField *field, Ref value)
{
    if (exception_pending(self))
        return false;
    known_set_ref(handle_get(object), field, value);
    return true;
}

/* Returns a handle, in the caller's scope, to an object with what all kinds of member have. */
static MAY_GC Handle new_member(Thread *self, MemberLayout *layout, const Class *owner,
                                Attributes attributes)
{
    Handle member = handle_new(self, known_new(self, &layout->cls));
    const char *signature = attribute_signature(attributes);
    if (set(self, member, &layout->owner, owner->mirror) &&
        (!signature || set(self, member, &layout->signature, string_intern_text(self, signature))))
        set(self, member, &layout->annotations,
            attribute_bytes(self, attributes, ATTRIBUTE_ANNOTATIONS));
    return member;
}

/* The library compares the names of members by identity. */
static MAY_GC bool set_name_and_type(Thread *self, MemberLayout *layout, Handle member,
                                     const Class *owner, NameAndType what)
{
    Class *type = link_load_type(self, owner->loader, what.descriptor);
    return type && set(self, member, &layout->type, type->mirror) &&
           set(self, member, &layout->name, string_intern_text(self, what.name));
}

Ref reflection_from_field(Thread *self, Field *field)
{
    KNOWN_FIELD(trusted_final, REFLECT(Field), "trustedFinal");

    HANDLE_SCOPE(self);
    MemberLayout *layout = &field_layout;
    Handle member = new_member(self, layout, field->owner, attributes_of_field(field));
    if (exception_pending(self) ||
        !set_name_and_type(self, layout, member, field->owner,
                           (NameAndType){field->name, field->descriptor}))
        return REF_NULL;

    Ref object = handle_get(member);
    KNOWN(int32_t, object, layout->slot) = (int32_t)(field - field->owner->fields);
    KNOWN(int32_t, object, layout->modifiers) = field->access & ACC_FIELD_FLAGS;
    KNOWN(bool, object, trusted_final) = field->flags & FIELD_TRUSTED_FINAL;
    return object;
}

/* Sets what a Method has and a Constructor lacks. */
static MAY_GC bool set_method_parts(Thread *self, Handle member, const Method *method)
{
    KNOWN_FIELD(annotation_default, REFLECT(Method), "annotationDefault");

    NameAndType result = {method->name, descriptor_result(method->descriptor)};
    Attributes attributes = attributes_of_method(method);
    return set_name_and_type(self, &method_layout, member, method->owner, result) &&
           set(self, member, &annotation_default,
               attribute_bytes(self, attributes, ATTRIBUTE_ANNOTATION_DEFAULT));
}

Ref reflection_from_method(Thread *self, Method *method)
{
    HANDLE_SCOPE(self);
    Class *owner = method->owner;
    MemberLayout *layout = method_is_constructor(method) ? &constructor_layout : &method_layout;
    Attributes attributes = attributes_of_method(method);
    Handle member = new_member(self, layout, owner, attributes);
    bool complete = !exception_pending(self) &&
                    set(self, member, &layout->parameter_types,
                        parameter_types(self, owner->loader, method->descriptor)) &&
                    (layout == &constructor_layout || set_method_parts(self, member, method)) &&
                    set(self, member, &layout->exception_types, exception_types(self, method)) &&
                    set(self, member, &layout->parameter_annotations,
                        attribute_bytes(self, attributes, ATTRIBUTE_PARAMETER_ANNOTATIONS));
    if (!complete)
        return REF_NULL;

    Ref object = handle_get(member);
    KNOWN(int32_t, object, layout->slot) = (int32_t)(method - owner->methods);
    KNOWN(int32_t, object, layout->modifiers) = method->access & ACC_METHOD_FLAGS;
    return object;
}

/* ---- The members of a class ---- */

static MAY_GC Handle new_array_of(Thread *self, KnownClass *element, uint32_t length)
{
    Class *cls = known_initialized(self, element);
    return handle_new(self, cls ? object_array_new(self, cls, length) : REF_NULL);
}

/* Like `set`, for an element. */
static bool store(Thread *self, Handle array, uint32_t index, Ref value)
{
    if (exception_pending(self))
        return false;
    array_store_ref(handle_get(array), (int32_t)index, value);
    return true;
}

static jobject result_of(Thread *self, Handle object)
{
    return exception_pending(self) ? NULL : jni_local(self, handle_get(object));
}

static bool is_listed(const Class *cls, uint32_t index, const MemberLayout *kind, bool public_only)
{
    uint16_t required = public_only ? ACC_PUBLIC : 0;
    if (kind == &field_layout)
        return (cls->fields[index].access & required) == required;
    const Method *method = &cls->methods[index];
    return (method->access & required) == required &&
           (kind == &method_layout ? method->name[0] != '<' : method_is_constructor(method));
}

/* The members come in the order of the class file. Injected fields are not in it. */
static MAY_GC jobjectArray declared_members(JNIEnv *env, jclass mirror, MemberLayout *kind,
                                            bool public_only)
{
    JNI_ENTER(env);
    Class *cls = jni_class(mirror);
    uint32_t total = 0;
    if (cls->image) {
        if (!link_class(self, cls))
            return NULL;
        total = kind == &field_layout ? cls->image->field_count : cls->image->method_count;
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < total; i++)
        count += is_listed(cls, i, kind, public_only);
    Handle members = new_array_of(self, &kind->cls, count);
    for (uint32_t i = 0, next = 0; i < total && !exception_pending(self); i++) {
        if (!is_listed(cls, i, kind, public_only))
            continue;
        Ref member = kind == &field_layout ? reflection_from_field(self, &cls->fields[i])
                                           : reflection_from_method(self, &cls->methods[i]);
        store(self, members, next++, member);
    }
    return result_of(self, members);
}

JVM_EXPORT jobjectArray JVM_GetClassDeclaredFields(JNIEnv *env, jclass cls, jboolean public_only)
{
    return declared_members(env, cls, &field_layout, public_only);
}

JVM_EXPORT jobjectArray JVM_GetClassDeclaredMethods(JNIEnv *env, jclass cls, jboolean public_only)
{
    return declared_members(env, cls, &method_layout, public_only);
}

JVM_EXPORT jobjectArray JVM_GetClassDeclaredConstructors(JNIEnv *env, jclass cls,
                                                         jboolean public_only)
{
    return declared_members(env, cls, &constructor_layout, public_only);
}

static MAY_GC Ref new_component(Thread *self, Class *record, const RecordComponent *component)
{
    KNOWN_FIELD(accessor_field, REFLECT(RecordComponent), "accessor");
    KNOWN_FIELD(type_annotations, REFLECT(RecordComponent), "typeAnnotations");

    HANDLE_SCOPE(self);
    AUTO_FREE char *descriptor = text_format("()%s", component->descriptor);
    Method *accessor = class_declared_method(record, component->name, descriptor);
    NameAndType what = {component->name, component->descriptor};
    Handle member = new_member(self, &component_layout, record, component->attributes);
    bool complete =
        !exception_pending(self) &&
        set_name_and_type(self, &component_layout, member, record, what) &&
        (!accessor || set(self, member, &accessor_field, reflection_from_method(self, accessor))) &&
        set(self, member, &type_annotations,
            attribute_bytes(self, component->attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
    return complete ? handle_get(member) : REF_NULL;
}

JVM_EXPORT jobjectArray JVM_GetRecordComponents(JNIEnv *env, jclass mirror)
{
    JNI_ENTER(env);
    Class *cls = jni_class(mirror);
    if (!cls->image)
        return NULL;
    RecordComponent at = image_record_components(class_latest(cls)->image);
    if (!at.is_present)
        return NULL;

    Handle components = new_array_of(self, &component_layout.cls, at.count);
    for (uint32_t i = 0; !exception_pending(self) && record_component_next(&at); i++)
        store(self, components, i, new_component(self, cls, &at));
    return result_of(self, components);
}

/* ---- Parameters ---- */

KNOWN_CLASS(parameter_class, REFLECT(Parameter));

static MAY_GC Ref new_parameter(Thread *self, Handle executable, uint32_t index,
                                MethodParameter declared)
{
    KNOWN_FIELD(name_field, REFLECT(Parameter), "name");
    KNOWN_FIELD(modifiers_field, REFLECT(Parameter), "modifiers");
    KNOWN_FIELD(executable_field, REFLECT(Parameter), "executable");
    KNOWN_FIELD(index_field, REFLECT(Parameter), "index");

    HANDLE_SCOPE(self);
    const ClassImage *image =
        declaration_of(reflection_to_method(handle_get(executable)))->owner->image;
    Handle name = HANDLE_NULL;
    if (declared.name_index &&
        reflection_check_constant(self, image, declared.name_index, 1U << CONSTANT_UTF8))
        name = handle_new(self, string_from_text(self, image_utf8(image, declared.name_index)));
    Ref parameter = exception_pending(self) ? REF_NULL : known_new(self, &parameter_class);
    if (ref_is_null(parameter))
        return REF_NULL;

    known_set_ref(parameter, &name_field, handle_get(name));
    known_set_ref(parameter, &executable_field, handle_get(executable));
    KNOWN(int32_t, parameter, modifiers_field) = declared.access;
    KNOWN(int32_t, parameter, index_field) = (int32_t)index;
    return parameter;
}

/* Returns null if the method has no MethodParameters attribute. */
JVM_EXPORT jobjectArray JVM_GetMethodParameters(JNIEnv *env, jobject executable)
{
    JNI_ENTER(env);
    const Method *method = declaration_of(reflection_to_method(jni_ref(executable)));
    MethodParameters declared = image_method_parameters(method->owner->image, method->info);
    if (!declared.data)
        return NULL;

    Handle parameters = new_array_of(self, &parameter_class, declared.count);
    for (uint32_t i = 0; i < declared.count && !exception_pending(self); i++)
        store(self, parameters, i,
              new_parameter(self, jni_handle(executable), i, method_parameter_at(declared, i)));
    return result_of(self, parameters);
}

/* ---- Annotations, which the library parses ---- */

static MAY_GC jbyteArray class_attribute(JNIEnv *env, jclass mirror, AttributeKind kind)
{
    JNI_ENTER(env);
    const ClassImage *image = class_latest(jni_class(mirror))->image;
    return image ? jni_local(self, attribute_bytes(self, class_attributes(image), kind)) : NULL;
}

JVM_EXPORT jbyteArray JVM_GetClassAnnotations(JNIEnv *env, jclass cls)
{
    return class_attribute(env, cls, ATTRIBUTE_ANNOTATIONS);
}

JVM_EXPORT jbyteArray JVM_GetClassTypeAnnotations(JNIEnv *env, jclass cls)
{
    return class_attribute(env, cls, ATTRIBUTE_TYPE_ANNOTATIONS);
}

JVM_EXPORT jbyteArray JVM_GetFieldTypeAnnotations(JNIEnv *env, jobject field)
{
    JNI_ENTER(env);
    Attributes attributes = attributes_of_field(reflection_to_field(jni_ref(field)));
    return jni_local(self, attribute_bytes(self, attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
}

JVM_EXPORT jbyteArray JVM_GetMethodTypeAnnotations(JNIEnv *env, jobject executable)
{
    JNI_ENTER(env);
    Attributes attributes = attributes_of_method(reflection_to_method(jni_ref(executable)));
    return jni_local(self, attribute_bytes(self, attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
}

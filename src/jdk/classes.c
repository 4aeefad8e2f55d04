/* The natives of java.lang.Class that describe a class and its relatives. */
#include "link/classes.h"

#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jni/entry.h"
#include "link/access.h"
#include "link/resolve.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/objects.h"
#include "runtime/strings.h"

#define CLASS "java/lang/Class"
#define REFLECTION "jdk/internal/reflect/Reflection"

KNOWN_FIELD(mirror_name, CLASS, "name");
KNOWN_FIELD(mirror_signers, CLASS, "signers");
KNOWN_FIELD(mirror_modifiers, CLASS, "modifiers");
KNOWN_FIELD(mirror_primitive, CLASS, "primitive");

/* Each question is answered once, by a function of the class, and offered twice: as the JVM_*
 * function that libjava imports, and as a native that the VM binds without going through JNI. */
#define CLASS_QUERY(function, exported, method)                       \
    JVM_EXPORT jobject exported(JNIEnv *env, jclass cls)              \
    {                                                                 \
        JNI_ENTER(env);                                               \
        return jni_local(self, function(self, jni_class(cls)));       \
    }                                                                 \
    VM_NATIVE(function##_native, CLASS, method, NULL)                 \
    {                                                                 \
        return slot_of_ref(function(self, mirror_class(ARG(0).ref))); \
    }

#define CLASS_PROPERTY(Type, function, exported, owner, method) \
    JVM_EXPORT Type exported(JNIEnv *env, jclass cls)           \
    {                                                           \
        JNI_ENTER(env);                                         \
        return function(jni_class(cls));                        \
    }                                                           \
    VM_NATIVE(function##_native, owner, method, NULL)           \
    {                                                           \
        return slot_of_int(function(mirror_class(ARG(0).ref))); \
    }

typedef VECTOR(Class *) ClassList;

static Ref mirror_or_null(const Class *cls)
{
    return cls ? cls->mirror : REF_NULL;
}

static Ref text_or_null(Thread *self, const char *text)
{
    return text ? string_from_text(self, text) : REF_NULL;
}

/* Frees the list. */
static Ref finish_list(Thread *self, ClassList *list)
{
    Ref array =
        exception_pending(self) ? REF_NULL : mirror_array_of(self, list->items, list->count);
    VECTOR_FREE(list);
    return array;
}

/* A class that cannot be resolved is left out, unless it is the VM that failed. */
static Class *resolve_leniently(Thread *self, Class *from, uint16_t index)
{
    Class *cls = resolve_class(self, from, index);
    if (!cls && !exception_pending_is(self, LANG(VirtualMachineError)))
        exception_take(self);
    return cls && cls->image ? cls : NULL;
}

static bool is_hidden(const Class *cls)
{
    return cls->flags & CLASS_HIDDEN;
}

static bool is_record(const Class *cls)
{
    return cls->flags & CLASS_RECORD;
}

static uint16_t access_flags(const Class *cls)
{
    return cls->access;
}

/* The minor version in the high half. A primitive type has the newest. */
static jint file_version(const Class *cls)
{
    const ClassImage *image = class_bottom(cls)->image;
    if (!image)
        return (jint)MAJOR_VERSION_OF(vm->release);
    return (jint)((uint32_t)image->minor_version << 16 | image->major_version);
}

void jdk_describe_mirror(const Class *cls)
{
    if (known_field_exists(&mirror_modifiers))
        KNOWN(uint16_t, cls->mirror, mirror_modifiers) = class_modifiers(cls);
    if (known_field_exists(&mirror_primitive))
        KNOWN(bool, cls->mirror, mirror_primitive) = class_is_primitive(cls);
}

static Ref init_name(Thread *self, Class *cls)
{
    AUTO_FREE char *text = class_external_name(cls);
    Ref name = string_intern_text(self, text);
    known_set_ref(cls->mirror, &mirror_name, name);
    return name;
}

static Ref interfaces(Thread *self, Class *cls)
{
    return mirror_array_of(self, cls->interfaces, cls->interface_count);
}

static Ref signature(Thread *self, Class *cls)
{
    return text_or_null(self,
                        cls->image ? attribute_signature(class_attributes(cls->image)) : NULL);
}

static Ref protection_domain(UNUSED Thread *self, Class *cls)
{
    return class_protection_domain(cls);
}

static Ref signers(Thread *self, Class *cls)
{
    Ref array = KNOWN(Ref, cls->mirror, mirror_signers);
    return ref_is_null(array) ? array : object_clone(self, handle_new(self, array));
}

static bool names(const Class *from, uint16_t index, const Class *cls)
{
    return index && strcmp(image_class_name(from->image, index), image_name(cls->image)) == 0;
}

/* Both classes must list the inner one in their InnerClasses attributes. */
static bool check_nesting(Thread *self, const Class *outer, const Class *inner)
{
    InnerClasses classes = outer->image ? image_inner_classes(outer->image) : (InnerClasses){0};
    for (uint32_t i = 0; i < classes.count; i++) {
        InnerClass entry = inner_class_at(classes, i);
        if (names(outer, entry.inner_class, inner) && names(outer, entry.outer_class, outer))
            return true;
    }
    AUTO_FREE char *outer_name = class_external_name(outer);
    AUTO_FREE char *inner_name = class_external_name(inner);
    exception_throw(self, LANG(IncompatibleClassChangeError),
                    "%s and %s disagree on InnerClasses attribute", outer_name, inner_name);
    return false;
}

static Ref declared_classes(Thread *self, Class *cls)
{
    ClassList list = {0};
    InnerClasses classes = cls->image ? image_inner_classes(cls->image) : (InnerClasses){0};
    for (uint32_t i = 0; i < classes.count && !exception_pending(self); i++) {
        InnerClass entry = inner_class_at(classes, i);
        if (!entry.inner_class || is_hidden(cls) || !names(cls, entry.outer_class, cls))
            continue;
        Class *inner = resolve_class(self, cls, entry.inner_class);
        if (inner && inner->image)
            VECTOR_PUSH(&list, inner);
    }
    return finish_list(self, &list);
}

static Ref declaring_class(Thread *self, Class *cls)
{
    InnerClass entry;
    if (!class_own_inner_entry(cls, &entry) || !entry.outer_class)
        return REF_NULL;
    const Class *outer = resolve_class(self, cls, entry.outer_class);
    return outer && (is_hidden(cls) || check_nesting(self, outer, cls)) ? outer->mirror : REF_NULL;
}

static Ref simple_binary_name(Thread *self, Class *cls)
{
    InnerClass entry;
    if (!class_own_inner_entry(cls, &entry) || !entry.name_index)
        return REF_NULL;
    return string_intern_text(self, image_utf8(cls->image, entry.name_index));
}

/* {class, method name, descriptor}, or null. */
static Ref enclosing_method(Thread *self, Class *cls)
{
    EnclosingMethod method = cls->image ? image_enclosing_method(cls->image) : (EnclosingMethod){0};
    const Class *outer = method.class_index ? resolve_class(self, cls, method.class_index) : NULL;
    if (!outer)
        return REF_NULL;
    Handle array = handle_new(self, array_new(self, vm->object_array_class, 3));
    const char *texts[] = {method.name, method.descriptor};
    for (int32_t i = 0; i < 2 && !exception_pending(self); i++) {
        Ref text = text_or_null(self, texts[i]);
        array_store_ref(handle_get(array), i + 1, text);
    }
    if (exception_pending(self))
        return REF_NULL;
    array_store_ref(handle_get(array), 0, outer->mirror);
    return handle_get(array);
}

static Ref permitted_subclasses(Thread *self, Class *cls)
{
    IndexList permitted = cls->image ? image_permitted_subclasses(cls->image) : (IndexList){0};
    if (!permitted.data)
        return REF_NULL;
    ClassList list = {0};
    for (uint32_t i = 0; i < permitted.count && !exception_pending(self); i++) {
        Class *subclass = resolve_leniently(self, cls, index_list_at(permitted, i));
        if (subclass)
            VECTOR_PUSH(&list, subclass);
    }
    return finish_list(self, &list);
}

static Ref nest_host(Thread *self, Class *cls)
{
    return mirror_or_null(access_nest_host(self, cls));
}

static Ref nest_members(Thread *self, Class *cls)
{
    Class *host = access_nest_host(self, cls);
    if (!host)
        return REF_NULL;
    ClassList list = {0};
    VECTOR_PUSH(&list, host);
    IndexList members = host->image ? image_nest_members(host->image) : (IndexList){0};
    for (uint32_t i = 0; i < members.count && !exception_pending(self); i++) {
        Class *member = resolve_leniently(self, host, index_list_at(members, i));
        if (member && access_nest_host(self, member) == host)
            VECTOR_PUSH(&list, member);
    }
    return finish_list(self, &list);
}

/* clang-format off */
CLASS_PROPERTY(jboolean, class_is_interface, JVM_IsInterface, CLASS, "isInterface")
CLASS_PROPERTY(jboolean, class_is_array, JVM_IsArrayClass, CLASS, "isArray")
CLASS_PROPERTY(jboolean, class_is_primitive, JVM_IsPrimitiveClass, CLASS, "isPrimitive")
CLASS_PROPERTY(jboolean, is_hidden, JVM_IsHiddenClass, CLASS, "isHidden")
CLASS_PROPERTY(jboolean, is_record, JVM_IsRecord, CLASS, "isRecord0")
CLASS_PROPERTY(jint, class_modifiers, JVM_GetClassModifiers, CLASS, "getModifiers")
CLASS_PROPERTY(jint, access_flags, JVM_GetClassAccessFlags, REFLECTION, "getClassAccessFlags")
CLASS_PROPERTY(jint, file_version, JVM_GetClassFileVersion, CLASS, "getClassFileVersion0")

CLASS_QUERY(init_name, JVM_InitClassName, "initClassName")
CLASS_QUERY(interfaces, JVM_GetClassInterfaces, "getInterfaces0")
CLASS_QUERY(signature, JVM_GetClassSignature, "getGenericSignature0")
CLASS_QUERY(protection_domain, JVM_GetProtectionDomain, "getProtectionDomain0")
CLASS_QUERY(signers, JVM_GetClassSigners, "getSigners")
CLASS_QUERY(declared_classes, JVM_GetDeclaredClasses, "getDeclaredClasses0")
CLASS_QUERY(declaring_class, JVM_GetDeclaringClass, "getDeclaringClass0")
CLASS_QUERY(simple_binary_name, JVM_GetSimpleBinaryName, "getSimpleBinaryName0")
CLASS_QUERY(enclosing_method, JVM_GetEnclosingMethodInfo, "getEnclosingMethod0")
CLASS_QUERY(permitted_subclasses, JVM_GetPermittedSubclasses, "getPermittedSubclasses0")
CLASS_QUERY(nest_host, JVM_GetNestHost, "getNestHost0")
CLASS_QUERY(nest_members, JVM_GetNestMembers, "getNestMembers0")
/* clang-format on */

JVM_EXPORT void JVM_SetClassSigners(JNIEnv *env, jclass cls, jobjectArray array)
{
    JNI_ENTER(env);
    if (jni_class(cls)->image)
        known_set_ref(jni_ref(cls), &mirror_signers, jni_ref(array));
}

JVM_EXPORT jboolean JVM_AreNestMates(JNIEnv *env, jclass a, jclass b)
{
    JNI_ENTER(env);
    const Class *host = access_nest_host(self, jni_class(a));
    return host && host == access_nest_host(self, jni_class(b));
}

VM_NATIVE(class_get_superclass, CLASS, "getSuperclass", NULL)
{
    const Class *cls = mirror_class(ARG(0).ref);
    return slot_of_ref(mirror_or_null(class_is_interface(cls) ? NULL : cls->super));
}

VM_NATIVE(class_is_instance, CLASS, "isInstance", NULL)
{
    Ref object = ARG(1).ref;
    return slot_of_int(!ref_is_null(object) &&
                       class_is_subtype(object_class(object), mirror_class(ARG(0).ref)));
}

VM_NATIVE(class_is_assignable_from, CLASS, "isAssignableFrom", NULL)
{
    if (ref_is_null(ARG(1).ref)) {
        exception_throw_bare(self, LANG(NullPointerException));
        return SLOT_ZERO;
    }
    return slot_of_int(class_is_subtype(mirror_class(ARG(1).ref), mirror_class(ARG(0).ref)));
}

/* reflection_constants.c - jdk.internal.reflect.ConstantPool, through which the library parses
 * annotations. Its `constantPoolOop`, which comes back as `pool`, is the class's mirror. */
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jdk/reflection.h"
#include "jni/entry.h"
#include "link/loading.h"
#include "link/resolve.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define CONSTANT_POOL "jdk/internal/reflect/ConstantPool"

#define TAG(name) (1U << CONSTANT_##name)
#define METHOD_TAGS (TAG(METHODREF) | TAG(INTERFACE_METHODREF))
#define MEMBER_TAGS (METHOD_TAGS | TAG(FIELDREF))
#define ANY_TAG UINT32_MAX

/* Declares JVM_ConstantPoolGet<Name>. Its body has `self`, `cls` and an `index` whose tag is one of
 * `tags`. */
#define POOL_ACCESSOR(Result, Name, tags)                                                         \
    static Result get_##Name(Thread *self, Class *cls, uint16_t index);                           \
    JVM_EXPORT Result JVM_ConstantPoolGet##Name(JNIEnv *env, UNUSED jobject wrapper, jclass pool, \
                                                jint index)                                       \
    {                                                                                             \
        JNI_ENTER(env);                                                                           \
        Class *cls = class_latest(jni_class(pool));                                               \
        if (!reflection_check_constant(self, cls->image, index, tags))                            \
            return 0;                                                                             \
        return get_##Name(self, cls, (uint16_t)index);                                            \
    }                                                                                             \
    static Result get_##Name(UNUSED Thread *self, Class *cls, uint16_t index)

bool reflection_check_constant(Thread *self, const ClassImage *image, int32_t index, uint32_t tags)
{
    if (index <= 0 || index >= image->pool_count)
        exception_throw(self, LANG(IllegalArgumentException), "Constant pool index out of bounds");
    else if (!(tags >> image_tag(image, (uint32_t)index) & 1))
        exception_throw(self, LANG(IllegalArgumentException), "Wrong type at constant pool index");
    return !exception_pending(self);
}

JVM_EXPORT jobject JVM_GetClassConstantPool(JNIEnv *env, jclass mirror)
{
    KNOWN_CLASS(wrapper_class, CONSTANT_POOL);
    KNOWN_FIELD(pool, CONSTANT_POOL, "constantPoolOop");

    JNI_ENTER(env);
    if (!jni_class(mirror)->image)
        return NULL;
    Ref wrapper = known_new(self, &wrapper_class);
    if (!ref_is_null(wrapper))
        known_set_ref(wrapper, &pool, jni_ref(mirror));
    return jni_local(self, wrapper);
}

JVM_EXPORT jint JVM_ConstantPoolGetSize(JNIEnv *env, UNUSED jobject wrapper, jclass pool)
{
    JNI_ENTER(env);
    return class_latest(jni_class(pool))->image->pool_count;
}

POOL_ACCESSOR(jbyte, TagAt, ANY_TAG)
{
    return (jbyte)image_tag(cls->image, index);
}

POOL_ACCESSOR(jint, IntAt, TAG(INTEGER))
{
    return image_int(cls->image, index);
}

POOL_ACCESSOR(jlong, LongAt, TAG(LONG))
{
    return image_long(cls->image, index);
}

POOL_ACCESSOR(jfloat, FloatAt, TAG(FLOAT))
{
    return image_float(cls->image, index);
}

POOL_ACCESSOR(jdouble, DoubleAt, TAG(DOUBLE))
{
    return image_double(cls->image, index);
}

POOL_ACCESSOR(jstring, StringAt, TAG(STRING))
{
    return jni_local(self, string_intern_text(self, image_string(cls->image, index)));
}

POOL_ACCESSOR(jstring, UTF8At, TAG(UTF8))
{
    return jni_local(self, string_from_text(self, image_utf8(cls->image, index)));
}

POOL_ACCESSOR(jint, ClassRefIndexAt, MEMBER_TAGS)
{
    return image_entry_item(cls->image, index, 0);
}

POOL_ACCESSOR(jint, NameAndTypeRefIndexAt, MEMBER_TAGS | TAG(INVOKE_DYNAMIC))
{
    return image_entry_item(cls->image, index, 1);
}

POOL_ACCESSOR(jobjectArray, NameAndTypeRefInfoAt, TAG(NAME_AND_TYPE))
{
    NameAndType entry = image_name_and_type(cls->image, index);
    const char *parts[] = {entry.name, entry.descriptor};
    return jni_local(self, string_array_of(self, parts, COUNT_OF(parts), string_from_text));
}

POOL_ACCESSOR(jobjectArray, MemberRefInfoAt, MEMBER_TAGS)
{
    MemberRef entry = image_member_ref(cls->image, index);
    const char *parts[] = {entry.class_name, entry.name, entry.descriptor};
    return jni_local(self, string_array_of(self, parts, COUNT_OF(parts), string_from_text));
}

/* Unless it may `load`, gives NULL without throwing for a class that is not loaded. */
static MAY_GC Class *class_at(Thread *self, Class *cls, uint16_t index, bool load)
{
    if (load)
        return resolve_class(self, cls, index);
    Class *resolved = resolved_class(cls, index);
    return resolved ? resolved : link_find_loaded(cls->loader, image_class_name(cls->image, index));
}

static MAY_GC jobject member_at(Thread *self, Class *cls, uint16_t index, bool load)
{
    MemberRef entry = image_member_ref(cls->image, index);
    Class *owner = class_at(self, cls, entry.class_index, load);
    if (!owner)
        return NULL;

    if (image_tag(cls->image, index) == CONSTANT_FIELDREF) {
        Field *field = resolve_field_in(self, NULL, owner, entry.name, entry.descriptor);
        return field ? jni_local(self, reflection_from_field(self, field)) : NULL;
    }
    for (; owner; owner = owner->super) {
        Method *method = class_declared_method(owner, entry.name, entry.descriptor);
        if (method)
            return jni_local(self, reflection_from_method(self, method));
    }
    exception_throw(self, LANG(RuntimeException), "Unable to look up method in target class");
    return NULL;
}

POOL_ACCESSOR(jclass, ClassAt, TAG(CLASS))
{
    return jni_local_class(self, class_at(self, cls, index, true));
}

POOL_ACCESSOR(jclass, ClassAtIfLoaded, TAG(CLASS))
{
    return jni_local_class(self, class_at(self, cls, index, false));
}

POOL_ACCESSOR(jobject, FieldAt, TAG(FIELDREF))
{
    return member_at(self, cls, index, true);
}

POOL_ACCESSOR(jobject, FieldAtIfLoaded, TAG(FIELDREF))
{
    return member_at(self, cls, index, false);
}

POOL_ACCESSOR(jobject, MethodAt, METHOD_TAGS)
{
    return member_at(self, cls, index, true);
}

POOL_ACCESSOR(jobject, MethodAtIfLoaded, METHOD_TAGS)
{
    return member_at(self, cls, index, false);
}

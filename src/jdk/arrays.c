/* System.arraycopy and java.lang.reflect.Array, with HotSpot's messages. */
#include "jdk/natives.h"
#include "jdk/reflection.h"
#include "jni/entry.h"
#include "link/loading.h"
#include "runtime/array_copy.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

#define ARRAY_STORE LANG(ArrayStoreException)
#define OUT_OF_BOUNDS LANG(ArrayIndexOutOfBoundsException)
#define ILLEGAL_ARGUMENT LANG(IllegalArgumentException)
#define TYPE_MISMATCH "arraycopy: type mismatch: can not copy %s[] into %s[]"

static const char *array_kind(const Class *cls)
{
    return cls->shape == SHAPE_REFERENCE_ARRAY ? "object array" : type_name(cls->element_type);
}

/* One side of a copy that has failed. */
typedef struct {
    const char *role;
    const Class *cls;
    int32_t start;
    int32_t length;
} CopySide;

static CopySide copy_side(const char *role, Ref array, int32_t start)
{
    const Class *cls = object_class(array);
    return (CopySide){role, cls, start, class_is_array(cls) ? array_length(array) : 0};
}

MAY_GC static bool check_is_array(Thread *self, CopySide side)
{
    if (class_is_array(side.cls))
        return true;
    AUTO_FREE char *name = class_external_name(side.cls);
    exception_throw(self, ARRAY_STORE, "arraycopy: %s type %s is not an array", side.role, name);
    return false;
}

MAY_GC static bool check_kinds(Thread *self, CopySide from, CopySide to)
{
    if (from.cls->element_type == to.cls->element_type)
        return true;
    exception_throw(self, ARRAY_STORE, TYPE_MISMATCH, array_kind(from.cls), array_kind(to.cls));
    return false;
}

MAY_GC static bool check_start(Thread *self, CopySide side)
{
    if (side.start < 0)
        exception_throw(self, OUT_OF_BOUNDS, "arraycopy: %s index %d out of bounds for %s[%d]",
                        side.role, side.start, array_kind(side.cls), side.length);
    return side.start >= 0;
}

MAY_GC static bool check_count(Thread *self, int32_t count)
{
    if (count < 0)
        exception_throw(self, OUT_OF_BOUNDS, "arraycopy: length %d is negative", count);
    return count >= 0;
}

MAY_GC static bool check_end(Thread *self, CopySide side, int32_t count)
{
    uint32_t end = (uint32_t)side.start + (uint32_t)count;
    if (end <= (uint32_t)side.length)
        return true;
    exception_throw(self, OUT_OF_BOUNDS, "arraycopy: last %s index %u out of bounds for %s[%d]",
                    side.role, end, array_kind(side.cls), side.length);
    return false;
}

MAY_GC static void throw_element_mismatch(Thread *self, const Class *from, const Class *to)
{
    AUTO_FREE char *from_name = class_external_name(from);
    AUTO_FREE char *to_name = class_external_name(to);
    if (!class_is_subtype(to, from)) {
        exception_throw(self, ARRAY_STORE, TYPE_MISMATCH, from_name, to_name);
        return;
    }
    exception_throw(self, ARRAY_STORE,
                    "arraycopy: element type mismatch: can not cast one of the elements of %s[] "
                    "to the type of the destination array, %s",
                    from_name, to_name);
}

JVM_EXPORT void JVM_ArrayCopy(JNIEnv *env, UNUSED jclass system, jobject source, jint source_start,
                              jobject destination, jint destination_start, jint count)
{
    JNI_ENTER(env);
    if (array_copy(jni_ref(source), source_start, jni_ref(destination), destination_start, count))
        return;
    if (ref_is_null(jni_ref(source)) || ref_is_null(jni_ref(destination))) {
        exception_throw_null_pointer(self);
        return;
    }
    CopySide from = copy_side("source", jni_ref(source), source_start);
    CopySide to = copy_side("destination", jni_ref(destination), destination_start);
    if (check_is_array(self, from) && check_is_array(self, to) && check_kinds(self, from, to) &&
        check_start(self, from) && check_start(self, to) && check_count(self, count) &&
        check_end(self, from, count) && check_end(self, to, count))
        throw_element_mismatch(self, from.cls->element, to.cls->element);
}

/* ---- java.lang.reflect.Array ---- */

/* Returns the class of an argument that must be an array, or NULL after throwing. */
MAY_GC static const Class *array_argument(Thread *self, jobject array, bool must_be_primitive)
{
    if (ref_is_null(jni_ref(array))) {
        exception_throw_null_pointer(self);
        return NULL;
    }
    const Class *cls = object_class(jni_ref(array));
    if (!class_is_array(cls))
        exception_throw(self, ILLEGAL_ARGUMENT, "Argument is not an array");
    else if (must_be_primitive && cls->shape != SHAPE_PRIMITIVE_ARRAY)
        exception_throw(self, ILLEGAL_ARGUMENT, "Argument is not an array of primitive type");
    else
        return cls;
    return NULL;
}

MAY_GC static char *element_at(Thread *self, jobject array, jint index)
{
    Ref ref = jni_ref(array);
    if (array_has_range(ref, index, 1))
        return array_element_address(ref, index, object_class(ref)->element_log2);
    exception_throw_bare(self, OUT_OF_BOUNDS);
    return NULL;
}

MAY_GC static bool widen(Thread *self, Slot *value, JavaType from, JavaType to)
{
    if (from != TYPE_REFERENCE && reflection_widen(value, from, to))
        return true;
    exception_throw(self, ILLEGAL_ARGUMENT, "argument type mismatch");
    return false;
}

JVM_EXPORT jint JVM_GetArrayLength(JNIEnv *env, jobject array)
{
    JNI_ENTER(env);
    return array_argument(self, array, false) ? array_length(jni_ref(array)) : 0;
}

JVM_EXPORT jobject JVM_GetArrayElement(JNIEnv *env, jobject array, jint index)
{
    JNI_ENTER(env);
    const Class *cls = array_argument(self, array, false);
    const char *element = cls ? element_at(self, array, index) : NULL;
    if (!element)
        return NULL;
    JavaType type = cls->element_type;
    Slot value = value_load(element, type);
    return jni_local(self, type == TYPE_REFERENCE ? value.ref : value_box(self, type, value));
}

/* `type` is numbered as JavaType is. */
JVM_EXPORT jvalue JVM_GetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jint type)
{
    JNI_ENTER(env);
    jvalue result = {.j = 0};
    const Class *cls = array_argument(self, array, true);
    const char *element = cls ? element_at(self, array, index) : NULL;
    if (!element)
        return result;
    Slot value = value_load(element, cls->element_type);
    if (widen(self, &value, cls->element_type, (JavaType)type))
        value_store(&result, (JavaType)type, value);
    return result;
}

MAY_GC static void set_primitive(Thread *self, jobject array, jint index, Slot value, JavaType type)
{
    JavaType wanted = object_class(jni_ref(array))->element_type;
    char *element = element_at(self, array, index);
    if (element && widen(self, &value, type, wanted))
        value_store(element, wanted, value);
}

MAY_GC static void set_reference(Thread *self, jobject array, jint index, Ref value)
{
    char *element = element_at(self, array, index);
    if (!element)
        return;
    const Class *bound = object_class(jni_ref(array))->element;
    if (ref_is_null(value) || class_is_subtype(object_class(value), bound))
        barrier_store((Ref *)element, value);
    else
        exception_throw(self, ILLEGAL_ARGUMENT, "array element type mismatch");
}

JVM_EXPORT void JVM_SetArrayElement(JNIEnv *env, jobject array, jint index, jobject value)
{
    JNI_ENTER(env);
    const Class *cls = array_argument(self, array, false);
    if (!cls)
        return;
    if (cls->shape == SHAPE_REFERENCE_ARRAY) {
        set_reference(self, array, index, jni_ref(value));
    } else if (ref_is_null(jni_ref(value))) {
        exception_throw_bare(self, ILLEGAL_ARGUMENT);
    } else {
        Slot unboxed = SLOT_ZERO;
        JavaType type = value_unbox(jni_ref(value), &unboxed);
        set_primitive(self, array, index, unboxed, type);
    }
}

JVM_EXPORT void JVM_SetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jvalue value,
                                             unsigned char type)
{
    JNI_ENTER(env);
    if (array_argument(self, array, true))
        set_primitive(self, array, index, value_load(&value, type), type);
}

/* Returns the class that has `dimensions` more than `element`, or NULL after throwing. */
MAY_GC static Class *add_dimensions(Thread *self, Class *element, int32_t dimensions)
{
    if (element == vm->primitive_classes[TYPE_VOID] ||
        strspn(element->name, "[") + (size_t)dimensions > MAX_ARRAY_DIMENSIONS) {
        exception_throw_bare(self, ILLEGAL_ARGUMENT);
        return NULL;
    }
    for (; element && dimensions; dimensions--)
        element = link_array_class(self, element);
    return element;
}

MAY_GC static Ref new_array(Thread *self, Class *element, const int32_t *lengths, int32_t count)
{
    if (!element) {
        exception_throw_null_pointer(self);
        return REF_NULL;
    }
    const Class *cls = add_dimensions(self, element, count);
    return cls ? array_new_multi(self, cls, lengths, (uint32_t)count) : REF_NULL;
}

JVM_EXPORT jobject JVM_NewArray(JNIEnv *env, jclass element, jint length)
{
    JNI_ENTER(env);
    return jni_local(self, new_array(self, jni_class(element), &length, 1));
}

JVM_EXPORT jobject JVM_NewMultiArray(JNIEnv *env, jclass element, jintArray dimensions)
{
    JNI_ENTER(env);
    if (!array_argument(self, dimensions, true))
        return NULL;
    int32_t lengths[MAX_ARRAY_DIMENSIONS], count = array_length(jni_ref(dimensions));
    if (count == 0 || count > MAX_ARRAY_DIMENSIONS) {
        exception_throw(self, ILLEGAL_ARGUMENT, "Wrong number of dimensions");
        return NULL;
    }
    memcpy(lengths, ARRAY_DATA(int32_t, jni_ref(dimensions)), (size_t)count * sizeof *lengths);
    return jni_local(self, new_array(self, jni_class(element), lengths, count));
}

/* arrays.c - arrays from native code. Elements are handed out as a copy, except that a critical
 * section works in place if the collector can pin the array. */
#include "gc/barrier.h"
#include "gc/heap.h"
#include "jni/table.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "runtime/exceptions.h"
#include "runtime/objects.h"

static jsize GetArrayLength(JNIEnv *env, jarray array)
{
    JNI_ENTER(env);
    return array_length(jni_ref(array));
}

/* ---- Arrays of references ---- */

static jobjectArray NewObjectArray(JNIEnv *env, jsize length, jclass element, jobject initial)
{
    JNI_ENTER(env);
    Class *element_class = jni_class(element);
    if (!class_ensure_initialized(self, element_class))
        return NULL;
    const Class *cls = link_array_class(self, element_class);
    Ref array = cls ? array_new(self, cls, length) : REF_NULL;
    Ref value = jni_ref(initial);
    if (!ref_is_null(array) && !ref_is_null(value)) {
        for (jsize i = 0; i < length; i++)
            array_store_ref(array, i, value);
    }
    return jni_local(self, array);
}

MAY_GC static bool check_index(Thread *self, Ref array, jsize index)
{
    if (jni_region_fits(index, 1, array_length(array)))
        return true;
    exception_throw_index(self, index, array_length(array));
    return false;
}

static jobject GetObjectArrayElement(JNIEnv *env, jobjectArray array, jsize index)
{
    JNI_ENTER(env);
    if (!check_index(self, jni_ref(array), index))
        return NULL;
    return jni_local(self, ARRAY_DATA(Ref, jni_ref(array))[index]);
}

MAY_GC static COLD void throw_mismatch(Thread *self, const Class *value, const Class *array,
                                       jsize index)
{
    AUTO_FREE char *value_name = class_external_name(value);
    SCOPED_TEXT(type);
    describe_type(&type, array->name);
    const char *name = text_string(&type), *brackets = strchr(name, '[');
    exception_throw(self, LANG(ArrayStoreException), "type mismatch: can not store %s to %.*s[%d%s",
                    value_name, (int)(brackets - name), name, index, brackets + 1);
}

static void SetObjectArrayElement(JNIEnv *env, jobjectArray array, jsize index, jobject element)
{
    JNI_ENTER(env);
    Ref target = jni_ref(array), value = jni_ref(element);
    if (!check_index(self, target, index))
        return;
    if (ref_is_null(value) || class_is_subtype(object_class(value), object_class(target)->element))
        array_store_ref(target, index, value);
    else
        throw_mismatch(self, object_class(value), object_class(target), index);
}

/* ---- Arrays of primitives ---- */

static size_t bytes_in(Ref array, jsize count)
{
    return (size_t)count << object_class(array)->element_log2;
}

static jarray new_array(JNIEnv *env, JavaType type, jsize length)
{
    JNI_ENTER(env);
    return jni_local(self, array_new(self, vm->primitive_array_classes[type], length));
}

/* Returns the region's address, or throws. */
MAY_GC static char *region_of(Thread *self, Ref array, jsize start, jsize count)
{
    int32_t length = array_length(array);
    if (jni_region_fits(start, count, length))
        return ARRAY_DATA(char, array) + bytes_in(array, start);
    if (count < 0)
        exception_throw(self, LANG(ArrayIndexOutOfBoundsException), "Length %d is negative", count);
    else
        exception_throw(self, LANG(ArrayIndexOutOfBoundsException),
                        "Array region %d..%lld out of bounds for length %d", start,
                        (long long)start + count, length);
    return NULL;
}

static void get_region(JNIEnv *env, jarray array, jsize start, jsize count, void *buffer)
{
    JNI_ENTER(env);
    const char *region = region_of(self, jni_ref(array), start, count);
    if (region && count > 0)
        memcpy(buffer, region, bytes_in(jni_ref(array), count));
}

static void set_region(JNIEnv *env, jarray array, jsize start, jsize count, const void *buffer)
{
    JNI_ENTER(env);
    char *region = region_of(self, jni_ref(array), start, count);
    if (region && count > 0)
        memcpy(region, buffer, bytes_in(jni_ref(array), count));
}

static void *get_elements(JNIEnv *env, jarray handle, jboolean *is_copy, bool critical)
{
    JNI_ENTER(env);
    Ref array = jni_ref(handle);
    bool pinned = critical && heap_pin(array);
    if (is_copy)
        *is_copy = !pinned;
    if (pinned)
        return ARRAY_DATA(char, array);

    size_t size = bytes_in(array, array_length(array));
    void *copy = malloc(MAX(size, 1));
    if (!copy) {
        exception_throw_out_of_memory(self, "no native memory for a copy of an array");
        return NULL;
    }
    return memcpy(copy, ARRAY_DATA(char, array), size);
}

static void release_elements(JNIEnv *env, jarray handle, void *elements, jint mode)
{
    JNI_ENTER(env);
    Ref array = jni_ref(handle);
    if (elements == ARRAY_DATA(char, array)) {
        heap_unpin(array);
        return;
    }
    if (mode != JNI_ABORT)
        memcpy(ARRAY_DATA(char, array), elements, bytes_in(array, array_length(array)));
    if (mode != JNI_COMMIT)
        free(elements);
}

static void *GetPrimitiveArrayCritical(JNIEnv *env, jarray array, jboolean *is_copy)
{
    return get_elements(env, array, is_copy, true);
}

/* As in HotSpot, JNI_COMMIT ends the section too. */
static void ReleasePrimitiveArrayCritical(JNIEnv *env, jarray array, void *elements, jint mode)
{
    release_elements(env, array, elements, mode == JNI_COMMIT ? 0 : mode);
}

#define DEFINE_ARRAY_FUNCTIONS(Name, type, java_type, member)                                      \
    static jarray New##Name##Array(JNIEnv *env, jsize length)                                      \
    {                                                                                              \
        return new_array(env, java_type, length);                                                  \
    }                                                                                              \
    static type *Get##Name##ArrayElements(JNIEnv *env, jarray array, jboolean *is_copy)            \
    {                                                                                              \
        return get_elements(env, array, is_copy, false);                                           \
    }                                                                                              \
    static void Release##Name##ArrayElements(JNIEnv *env, jarray array, type *elements, jint mode) \
    {                                                                                              \
        release_elements(env, array, elements, mode);                                              \
    }                                                                                              \
    static void Get##Name##ArrayRegion(JNIEnv *env, jarray array, jsize start, jsize count,        \
                                       type *buffer)                                               \
    {                                                                                              \
        get_region(env, array, start, count, buffer);                                              \
    }                                                                                              \
    static void Set##Name##ArrayRegion(JNIEnv *env, jarray array, jsize start, jsize count,        \
                                       const type *buffer)                                         \
    {                                                                                              \
        set_region(env, array, start, count, buffer);                                              \
    }

JNI_PRIMITIVES(DEFINE_ARRAY_FUNCTIONS)

#define INSTALL_ARRAY_FUNCTIONS(Name, ...)                              \
    table->New##Name##Array = New##Name##Array;                         \
    table->Get##Name##ArrayElements = Get##Name##ArrayElements;         \
    table->Release##Name##ArrayElements = Release##Name##ArrayElements; \
    table->Get##Name##ArrayRegion = Get##Name##ArrayRegion;             \
    table->Set##Name##ArrayRegion = Set##Name##ArrayRegion;

void jni_install_arrays(JniTable *table)
{
    table->GetArrayLength = GetArrayLength;
    table->NewObjectArray = NewObjectArray;
    table->GetObjectArrayElement = GetObjectArrayElement;
    table->SetObjectArrayElement = SetObjectArrayElement;
    table->GetPrimitiveArrayCritical = GetPrimitiveArrayCritical;
    table->ReleasePrimitiveArrayCritical = ReleasePrimitiveArrayCritical;
    JNI_PRIMITIVES(INSTALL_ARRAY_FUNCTIONS)
}

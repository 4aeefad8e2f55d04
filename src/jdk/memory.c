/* What Runtime asks about the heap, and the natives of Object and String that reach into it. */
#include "base/os.h"
#include "gc/heap.h"
#include "gc/statistics.h"
#include "jdk/natives.h"
#include "jni/entry.h"
#include "runtime/objects.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

JVM_EXPORT jlong JVM_TotalMemory(void)
{
    return (jlong)heap_committed();
}

JVM_EXPORT jlong JVM_FreeMemory(void)
{
    size_t used = heap_used(), committed = heap_committed();
    return (jlong)(committed - MIN(used, committed));
}

JVM_EXPORT jlong JVM_MaxMemory(void)
{
    return (jlong)heap_maximum();
}

JVM_EXPORT void JVM_GC(void)
{
    if (options.ignore_explicit_gc)
        return;
    JNI_ENTER((JNIEnv *)thread_current());
    heap_collect(self);
}

/* Milliseconds since the last full collection; before the first, since the clock's origin. */
JVM_EXPORT jlong JVM_MaxObjectInspectionAge(void)
{
    return (clock_monotonic_ns() - heap_collection_totals(COLLECTION_FULL).last_end) / NS_PER_MS;
}

JVM_EXPORT jint JVM_IHashCode(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    return ref_is_null(jni_ref(object)) ? 0 : object_identity_hash(self, jni_ref(object));
}

JVM_EXPORT jobject JVM_Clone(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    return jni_local(self, object_clone(self, jni_handle(object)));
}

JVM_EXPORT jstring JVM_InternString(JNIEnv *env, jstring string)
{
    JNI_ENTER(env);
    return ref_is_null(jni_ref(string)) ? NULL : jni_local(self, string_intern(jni_ref(string)));
}

VM_NATIVE(native_hash_code, "java/lang/Object", "hashCode", "()I")
{
    return slot_of_int(object_identity_hash(self, ARG(0).ref));
}

VM_NATIVE(native_clone, "java/lang/Object", "clone", "()Ljava/lang/Object;")
{
    return slot_of_ref(object_clone(self, ARG_HANDLE(0)));
}

VM_NATIVE(native_get_class, "java/lang/Object", "getClass", "()Ljava/lang/Class;")
{
    return slot_of_ref(object_class(ARG(0).ref)->mirror);
}

VM_NATIVE(native_intern, "java/lang/String", "intern", "()Ljava/lang/String;")
{
    return slot_of_ref(string_intern(ARG(0).ref));
}

/* buffers.c - java.nio's direct buffers from native code. */
#include "jni/table.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"

KNOWN_METHOD(buffer_of_int, "java/nio/DirectByteBuffer", "<init>", "(JI)V");
KNOWN_METHOD(buffer_of_long, "java/nio/DirectByteBuffer", "<init>", "(JJ)V");
KNOWN_CLASS(direct_buffer, "sun/nio/ch/DirectBuffer");
KNOWN_FIELD(buffer_address, "java/nio/Buffer", "address");
KNOWN_FIELD(buffer_capacity, "java/nio/Buffer", "capacity");

static jobject NewDirectByteBuffer(JNIEnv *env, void *address, jlong capacity)
{
    JNI_ENTER(env);
    if (capacity < 0 || capacity > INT32_MAX) {
        exception_throw(self, LANG(IllegalArgumentException),
                        "JNI NewDirectByteBuffer passed capacity %lld", (long long)capacity);
        return NULL;
    }
    int64_t start = (int64_t)(uintptr_t)address;
    Method *constructor = known_method_probe(self, &buffer_of_int);
    if (constructor || exception_pending(self))
        return jni_local(self, call_new(self, constructor, start, (int)capacity));
    return jni_local(self, call_new(self, known_method(self, &buffer_of_long), start, capacity));
}

MAY_GC static bool is_direct(Thread *self, jobject buffer)
{
    const Class *direct = known_class(self, &direct_buffer);
    Ref object = jni_ref(buffer);
    return direct && !ref_is_null(object) && class_is_subtype(object_class(object), direct);
}

static void *GetDirectBufferAddress(JNIEnv *env, jobject buffer)
{
    JNI_ENTER(env);
    return is_direct(self, buffer) ? KNOWN(void *, jni_ref(buffer), buffer_address) : NULL;
}

static jlong GetDirectBufferCapacity(JNIEnv *env, jobject buffer)
{
    JNI_ENTER(env);
    return is_direct(self, buffer) ? KNOWN(int32_t, jni_ref(buffer), buffer_capacity) : -1;
}

void jni_install_buffers(JniTable *table)
{
    table->NewDirectByteBuffer = NewDirectByteBuffer;
    table->GetDirectBufferAddress = GetDirectBufferAddress;
    table->GetDirectBufferCapacity = GetDirectBufferCapacity;
}

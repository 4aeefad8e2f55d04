/* buffers.c - java.nio's direct buffers from native code. */
#include "jni/table.h"
#include "model/upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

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
    return jni_local(self, jdk_new_direct_buffer(self, address, (int32_t)capacity));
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

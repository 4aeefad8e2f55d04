/* system.c - clocks, processors and halting, and the formatted output that libraries borrow. */
#include <jni.h>

#include "base/os.h"
#include "jdk/boot.h"
#include "jdk/natives.h"
#include "model/cache_upcalls.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

JVM_EXPORT jlong JVM_CurrentTimeMillis(UNUSED JNIEnv *env, UNUSED jclass system)
{
    return clock_realtime_ns() / NS_PER_MS;
}

JVM_EXPORT jlong JVM_NanoTime(UNUSED JNIEnv *env, UNUSED jclass system)
{
    return clock_monotonic_ns();
}

/* The nanoseconds since second `offset` of the epoch, or -1 if that is 2^32 seconds away or more.
 */
JVM_EXPORT jlong JVM_GetNanoTimeAdjustment(UNUSED JNIEnv *env, UNUSED jclass cls, jlong offset)
{
    const int64_t limit = (int64_t)1 << 32;
    int64_t now = clock_realtime_ns();
    int64_t seconds = now / NS_PER_SECOND - offset;
    if (seconds >= limit || seconds <= -limit)
        return -1;
    return seconds * NS_PER_SECOND + now % NS_PER_SECOND;
}

JVM_EXPORT jint JVM_ActiveProcessorCount(void)
{
    return (jint)options.cpu_count;
}

VM_NATIVE(current_time_millis, "java/lang/System", "currentTimeMillis", "()J")
{
    return slot_of_long(JVM_CurrentTimeMillis(NULL, NULL));
}

VM_NATIVE(nano_time, "java/lang/System", "nanoTime", "()J")
{
    return slot_of_long(JVM_NanoTime(NULL, NULL));
}

VM_NATIVE(nano_time_adjustment, "jdk/internal/misc/VM", "getNanoTimeAdjustment", "(J)J")
{
    return slot_of_long(JVM_GetNanoTimeAdjustment(NULL, NULL, ARG(0).j));
}

VM_NATIVE(available_processors, "java/lang/Runtime", "availableProcessors", "()I")
{
    return slot_of_int(JVM_ActiveProcessorCount());
}

JVM_EXPORT jboolean JVM_SupportsCX8(void)
{
    return __atomic_always_lock_free(sizeof(int64_t), NULL);
}

JVM_EXPORT jboolean JVM_IsUseContainerSupport(void)
{
    return options.container_support;
}

JVM_EXPORT jboolean JVM_IsContainerized(void)
{
    return options.container_support;
}

JVM_EXPORT jboolean JVM_IsPreviewEnabled(void)
{
    return options.preview;
}

JVM_EXPORT jboolean JVM_IsStaticallyLinked(void)
{
    return JNI_FALSE;
}

/* The VM's own logs are buffered, and belong before whatever the shutdown hooks print. */
JVM_EXPORT void JVM_BeforeHalt(void)
{
    fflush(stdout);
}

JVM_EXPORT void JVM_Halt(jint status)
{
    Thread *self = thread_current();
    thread_leave_safe(self);
    cache_exit(self);
    thread_enter_safe(self);
    jdk_halt(status);
}

/* Unlike vsnprintf, returns -1 if the text does not fit. */
JVM_EXPORT PRINTF_LIKE(3, 0) int jio_vsnprintf(char *buffer, size_t size, const char *format,
                                               va_list arguments)
{
    if ((ptrdiff_t)size <= 0)
        return -1;
    int length = vsnprintf(buffer, size, format, arguments);
    return length >= 0 && (size_t)length < size ? length : -1;
}

JVM_EXPORT PRINTF_LIKE(3, 4) int jio_snprintf(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

JVM_EXPORT PRINTF_LIKE(2, 0) int jio_vfprintf(FILE *file, const char *format, va_list arguments)
{
    return vfprintf(file, format, arguments);
}

JVM_EXPORT PRINTF_LIKE(2, 3) int jio_fprintf(FILE *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}

/* threads_natives.c - the native methods of Thread, and those of Object and Unsafe that block. */
#include <sched.h>

#include "base/os.h"
#include "jdk/natives.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"
#include "runtime/thread_control.h"

/* ---- Object ---- */

VM_NATIVE(object_wait, LANG(Object), "wait", "(J)V")
{
    monitor_wait(self, ARG(0).ref, ARG(1).j);
    return SLOT_ZERO;
}

VM_NATIVE_ALIAS(object_wait, LANG(Object), "wait0", "(J)V");

VM_NATIVE(object_notify, LANG(Object), "notify", "()V")
{
    monitor_notify(self, ARG(0).ref, false);
    return SLOT_ZERO;
}

VM_NATIVE(object_notify_all, LANG(Object), "notifyAll", "()V")
{
    monitor_notify(self, ARG(0).ref, true);
    return SLOT_ZERO;
}

JVM_EXPORT void JVM_MonitorWait(JNIEnv *env, jobject object, jlong milliseconds)
{
    JNI_ENTER(env);
    monitor_wait(self, jni_ref(object), milliseconds);
}

JVM_EXPORT void JVM_MonitorNotify(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    monitor_notify(self, jni_ref(object), false);
}

JVM_EXPORT void JVM_MonitorNotifyAll(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    monitor_notify(self, jni_ref(object), true);
}

/* ---- Unsafe ---- */

/* The time is in milliseconds since the epoch if absolute; else nanoseconds, and zero for ever. */
VM_NATIVE(unsafe_park, "jdk/internal/misc/Unsafe", "park", "(ZJ)V")
{
    bool absolute = ARG(1).i;
    int64_t time = ARG(2).j;
    int64_t now = absolute ? clock_realtime_ns() / NS_PER_MS : 0;
    if (!absolute && time == 0)
        thread_park(self, NO_DEADLINE);
    else if (time <= now)
        thread_park(self, 0);
    else
        thread_park(self, deadline_after(time - now, absolute ? NS_PER_MS : 1));
    return SLOT_ZERO;
}

VM_NATIVE(unsafe_unpark, "jdk/internal/misc/Unsafe", "unpark", "(Ljava/lang/Object;)V")
{
    Thread *thread = ref_is_null(ARG(1).ref) ? NULL : jdk_thread_of(ARG(1).ref);
    if (thread)
        thread_unpark(thread);
    return SLOT_ZERO;
}

/* ---- Thread. libjava registers the exported functions, but the hottest are bound here. ---- */

JVM_EXPORT jobject JVM_CurrentThread(JNIEnv *env, UNUSED jclass cls)
{
    JNI_ENTER(env);
    return jni_local(self, self->current);
}

JVM_SUPERSEDED(JVM_CurrentCarrierThread)

MAY_GC static bool holds_lock(Thread *self, Ref object)
{
    if (!ref_is_null(object))
        return monitor_is_held(self, object);
    exception_throw_null_pointer(self);
    return false;
}

VM_NATIVE(thread_holds_lock, LANG(Thread), "holdsLock", "(Ljava/lang/Object;)Z")
{
    return slot_of_int(holds_lock(self, ARG(0).ref));
}

JVM_EXPORT jboolean JVM_HoldsLock(JNIEnv *env, UNUSED jclass cls, jobject object)
{
    JNI_ENTER(env);
    return holds_lock(self, jni_ref(object));
}

JVM_EXPORT void JVM_StartThread(JNIEnv *env, jobject thread)
{
    JNI_ENTER(env);
    jdk_thread_start(self, jni_ref(thread));
}

JVM_EXPORT void JVM_Yield(UNUSED JNIEnv *env, UNUSED jclass cls)
{
    sched_yield();
}

MAY_GC static void sleep_for(Thread *self, int64_t time, int64_t ns_per_unit)
{
    if (time < 0) {
        exception_throw(self, LANG(IllegalArgumentException), "timeout value is negative");
        return;
    }
    if (time == 0) {
        thread_enter_safe(self);
        sched_yield();
        thread_leave_safe(self);
    }
    thread_sleep(self, time ? deadline_after(time, ns_per_unit) : 0);
}

/* JVM_Sleep has taken either unit, so only the method's name tells which. */
VM_NATIVE(sleep_milliseconds, LANG(Thread), "sleep", "(J)V")
{
    sleep_for(self, ARG(0).j, NS_PER_MS);
    return SLOT_ZERO;
}

VM_NATIVE(sleep_nanoseconds, LANG(Thread), "sleep0", "(J)V")
{
    sleep_for(self, ARG(0).j, 1);
    return SLOT_ZERO;
}

VM_NATIVE_ALIAS(sleep_nanoseconds, LANG(Thread), "sleepNanos0", "(J)V");
JVM_SUPERSEDED(JVM_Sleep)
JVM_SUPERSEDED(JVM_SleepNanos)

JVM_EXPORT void JVM_Interrupt(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    Thread *thread = jdk_thread_of(jni_ref(object));
    if (thread)
        thread_interrupt(thread);
}

/* Like HotSpot by default, this leaves scheduling to the system. */
JVM_EXPORT void JVM_SetThreadPriority(UNUSED JNIEnv *env, UNUSED jobject thread,
                                      UNUSED jint priority)
{
}

JVM_EXPORT void JVM_SetNativeThreadName(JNIEnv *env, jobject thread, jstring name)
{
    JNI_ENTER(env);
    if (ref_equals(jni_ref(thread), self->object)) {
        AUTO_FREE char *text = string_to_text(jni_ref(name));
        thread_set_os_name(text);
    }
}

JVM_EXPORT jobjectArray JVM_GetAllThreads(JNIEnv *env, UNUSED jclass cls)
{
    JNI_ENTER(env);
    return jni_local(self, jdk_all_threads(self));
}

/* ---- Orders, which later releases refuse. They do nothing to a thread that is not alive. ---- */

JVM_EXPORT void JVM_StopThread(JNIEnv *env, jobject object, jobject throwable)
{
    JNI_ENTER(env);
    if (ref_equals(jni_ref(object), self->object)) {
        self->exception = jni_ref(throwable);
        return;
    }
    safepoint_begin(self);
    Thread *thread = jdk_thread_of(jni_ref(object));
    if (thread)
        thread_order_stop(thread, jni_ref(throwable));
    safepoint_end(self);
}

/* A thread that a safepoint finds inside the VM goes on to its next poll. */
MAY_GC static void await_suspension(Thread *self, jobject object, const Thread *thread)
{
    enum { LOOK_AGAIN_NS = 100 * 1000 };
    do
        thread_block(self, thread_ticket(self), deadline_after(1, LOOK_AGAIN_NS));
    while (jdk_thread_of(jni_ref(object)) == thread && thread->suspended &&
           (LOAD_ACQUIRE(&thread->state) == THREAD_RUNNING || safepoint_holds_threads()));
}

JVM_EXPORT void JVM_SuspendThread(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    safepoint_begin(self);
    Thread *thread = jdk_thread_of(jni_ref(object));
    if (thread)
        thread_order_suspension(thread);
    safepoint_end(self);
    if (thread && thread != self)
        await_suspension(self, object, thread);
}

JVM_EXPORT void JVM_ResumeThread(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    safepoint_begin(self);
    Thread *thread = jdk_thread_of(jni_ref(object));
    if (thread)
        thread_resume(thread);
    safepoint_end(self);
}

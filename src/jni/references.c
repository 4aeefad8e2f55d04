/* references.c - local, global and weak references, and operations on any object. */
#include "jni/frames.h"
#include "jni/table.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/objects.h"

/* HotSpot's limit on what may be asked for. Frames grow without one. */
enum { MAX_LOCAL_CAPACITY = 1 << 16 };

/* The functions that change the handle area itself do without JNI_ENTER's handle scope. */

static jint EnsureLocalCapacity(UNUSED JNIEnv *env, jint capacity)
{
    return capacity >= 0 && capacity <= MAX_LOCAL_CAPACITY ? JNI_OK : JNI_ERR;
}

static jint PushLocalFrame(JNIEnv *env, jint capacity)
{
    if (EnsureLocalCapacity(env, capacity) != JNI_OK)
        return JNI_ERR;
    jni_frame_open(jni_thread(env), xmalloc(sizeof(JniFrame)), true);
    return JNI_OK;
}

bool jni_frame_pop(Thread *self)
{
    JniFrame *frame = self->jni_frame;
    if (!frame || !frame->pushed)
        return false;
    jni_frame_close(self, frame);
    free(frame);
    return true;
}

static jobject PopLocalFrame(JNIEnv *env, jobject result)
{
    Thread *self = jni_thread(env);
    thread_leave_safe(self);
    Ref object = jni_ref(result);
    jni_frame_pop(self);
    result = ref_is_null(object) ? NULL : jni_object(handle_new(self, object));
    thread_enter_safe(self);
    return result;
}

/* Reuses the deleted slots at the top, so that a loop which deletes what it makes stays small. A
 * null below the innermost frame, or under a call from the VM itself, may be the VM's own. */
static void reclaim_deleted(Thread *self)
{
    const JniFrame *frame = self->jni_frame;
    if (!frame || frame->entry != self->jni_result)
        return;
    const Ref *floor =
        frame->mark.block == self->handle_block ? frame->mark.top : handle_block_start(self);
    while (self->handle_top > floor && ref_is_null(self->handle_top[-1]))
        self->handle_top--;
}

static void DeleteLocalRef(JNIEnv *env, jobject local)
{
    if (!local)
        return;
    Thread *self = jni_thread(env);
    thread_leave_safe(self);
    Ref *slot = jni_handle(local).slot;
    *slot = REF_NULL;
    if (!self->jni_frame && slot + 1 == self->handle_top)
        self->handle_top--;
    reclaim_deleted(self);
    thread_enter_safe(self);
}

static jobject NewLocalRef(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    return jni_local(self, jni_ref(object));
}

static jobject add_to_table(JNIEnv *env, HandleTable table, jobject object)
{
    JNI_ENTER(env);
    Ref ref = jni_ref(object);
    return ref_is_null(ref) ? NULL : jni_object(handle_table_add(table, ref));
}

static void remove_from_table(JNIEnv *env, HandleTable table, jobject object)
{
    JNI_ENTER(env);
    handle_table_remove(table, jni_handle(object));
}

static jobject NewGlobalRef(JNIEnv *env, jobject object)
{
    return add_to_table(env, HANDLES_GLOBAL, object);
}

static void DeleteGlobalRef(JNIEnv *env, jobject global)
{
    remove_from_table(env, HANDLES_GLOBAL, global);
}

static jweak NewWeakGlobalRef(JNIEnv *env, jobject object)
{
    return add_to_table(env, HANDLES_WEAK, object);
}

static void DeleteWeakGlobalRef(JNIEnv *env, jweak weak)
{
    remove_from_table(env, HANDLES_WEAK, weak);
}

static jobjectRefType GetObjectRefType(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    if (!object)
        return JNIInvalidRefType;
    if (handle_table_contains(HANDLES_GLOBAL, jni_handle(object)))
        return JNIGlobalRefType;
    if (handle_table_contains(HANDLES_WEAK, jni_handle(object)))
        return JNIWeakGlobalRefType;
    return JNILocalRefType;
}

static jboolean IsSameObject(JNIEnv *env, jobject first, jobject second)
{
    JNI_ENTER(env);
    return ref_equals(jni_ref(first), jni_ref(second));
}

static jobject AllocObject(JNIEnv *env, jclass cls)
{
    JNI_ENTER(env);
    return jni_local(self, object_allocate(self, jni_class(cls)));
}

static jclass GetObjectClass(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    return jni_local_class(self, object_class(jni_ref(object)));
}

static jboolean IsInstanceOf(JNIEnv *env, jobject object, jclass cls)
{
    JNI_ENTER(env);
    Ref ref = jni_ref(object);
    return ref_is_null(ref) || class_is_subtype(object_class(ref), jni_class(cls));
}

static jint MonitorEnter(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    if (ref_is_null(jni_ref(object))) {
        exception_throw_null_pointer(self);
        return JNI_ERR;
    }
    monitor_enter(self, jni_ref(object));
    return JNI_OK;
}

static jint MonitorExit(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    if (ref_is_null(jni_ref(object)))
        exception_throw_null_pointer(self);
    else if (!monitor_exit(self, jni_ref(object)))
        exception_throw(self, LANG(IllegalMonitorStateException), "current thread is not owner");
    else
        return JNI_OK;
    return JNI_ERR;
}

void jni_install_references(JniTable *table)
{
    table->EnsureLocalCapacity = EnsureLocalCapacity;
    table->PushLocalFrame = PushLocalFrame;
    table->PopLocalFrame = PopLocalFrame;
    table->DeleteLocalRef = DeleteLocalRef;
    table->NewLocalRef = NewLocalRef;
    table->NewGlobalRef = NewGlobalRef;
    table->DeleteGlobalRef = DeleteGlobalRef;
    table->NewWeakGlobalRef = NewWeakGlobalRef;
    table->DeleteWeakGlobalRef = DeleteWeakGlobalRef;
    table->GetObjectRefType = GetObjectRefType;
    table->IsSameObject = IsSameObject;
    table->AllocObject = AllocObject;
    table->GetObjectClass = GetObjectClass;
    table->IsInstanceOf = IsInstanceOf;
    table->MonitorEnter = MonitorEnter;
    table->MonitorExit = MonitorExit;
}

/* java.lang.ref: handing the collector's pending list to the library's reference handler. */
#include "gc/heap.h"
#include "jdk/natives.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "runtime/call.h"

static Mutex pending_lock;
static Condition pending_changed;

void jdk_references_pending(UNUSED Thread *self)
{
    threads_start_deferred();
    MUTEX_GUARD(&pending_lock);
    condition_broadcast(&pending_changed);
}

MAY_GC void jdk_register_finalizer(Thread *self, Handle object)
{
    KNOWN_METHOD(register_method, "java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");
    if (!options.ignore_finalizers)
        call_java(self, known_method(self, &register_method), object);
}

/* With --finalization=disabled nothing is ever registered, so the library need not know, and one
 * snapshot serves both. */
JVM_EXPORT jboolean JVM_IsFinalizationEnabled(UNUSED JNIEnv *env)
{
    return JNI_TRUE;
}

/* It feeds only HotSpot's flight recorder. */
JVM_EXPORT void JVM_ReportFinalizationComplete(UNUSED JNIEnv *env, UNUSED jobject finalizee)
{
}

/* The thread stays SAFE, as asking about the list does not touch the heap. */
JVM_EXPORT void JVM_WaitForReferencePendingList(UNUSED JNIEnv *env)
{
    MUTEX_GUARD(&pending_lock);
    while (!heap_has_pending_references())
        condition_wait(&pending_changed, &pending_lock);
}

/* Whoever asks is about to wait for the handler, which a snapshot may have left unstarted. */
JVM_EXPORT jboolean JVM_HasReferencePendingList(JNIEnv *env)
{
    JNI_ENTER(env);
    bool has_pending = heap_has_pending_references();
    if (has_pending)
        jdk_references_pending(self);
    return has_pending;
}

JVM_EXPORT jobject JVM_GetAndClearReferencePendingList(JNIEnv *env)
{
    JNI_ENTER(env);
    return jni_local(self, heap_take_pending_references());
}

static Ref *referent_of(Ref reference)
{
    return &OBJECT_FIELD(Ref, reference, vm->offsets.reference_referent);
}

JVM_EXPORT jboolean JVM_ReferenceRefersTo(JNIEnv *env, jobject reference, jobject object)
{
    JNI_ENTER(env);
    return ref_equals(*referent_of(jni_ref(reference)), jni_ref(object));
}

JVM_EXPORT jboolean JVM_PhantomReferenceRefersTo(JNIEnv *env, jobject reference, jobject object)
{
    return JVM_ReferenceRefersTo(env, reference, object);
}

JVM_EXPORT void JVM_ReferenceClear(JNIEnv *env, jobject reference)
{
    JNI_ENTER(env);
    *referent_of(jni_ref(reference)) = REF_NULL;
}

VM_NATIVE(reference_clear, "java/lang/ref/Reference", "clear0", "()V")
{
    *referent_of(ARG(0).ref) = REF_NULL;
    return SLOT_ZERO;
}

VM_NATIVE_ALIAS(reference_clear, "java/lang/ref/PhantomReference", "clear0", "()V");

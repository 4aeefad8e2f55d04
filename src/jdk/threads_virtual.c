/* threads_virtual.c - virtual threads and scoped values. The library is told that there are no
 * continuations, so it gives each virtual thread an OS thread. */
#include "jdk/natives.h"
#include "jni/entry.h"
#include "runtime/exceptions.h"

JVM_EXPORT jboolean JVM_IsContinuationsSupported(void)
{
    return JNI_FALSE;
}

/* The library reaches these only through continuations. */
JVM_SUPERSEDED(JVM_CreateThreadSnapshot)
JVM_SUPERSEDED(JVM_RegisterContinuationMethods)
JVM_SUPERSEDED(JVM_SetCurrentThread)
JVM_SUPERSEDED(JVM_SetStackWalkContinuation)
JVM_SUPERSEDED(JVM_TakeVirtualThreadListToUnblock)
JVM_SUPERSEDED(JVM_VirtualThreadDisableSuspend)
JVM_SUPERSEDED(JVM_VirtualThreadEnd)
JVM_SUPERSEDED(JVM_VirtualThreadHideFrames)
JVM_SUPERSEDED(JVM_VirtualThreadMount)
JVM_SUPERSEDED(JVM_VirtualThreadPinnedEvent)
JVM_SUPERSEDED(JVM_VirtualThreadStart)
JVM_SUPERSEDED(JVM_VirtualThreadUnmount)

/* ---- Scoped values ---- */

VM_NATIVE(scoped_value_cache, LANG(Thread), "scopedValueCache", NULL)
{
    return slot_of_ref(self->scoped_value_cache);
}

VM_NATIVE(set_scoped_value_cache, LANG(Thread), "setScopedValueCache", NULL)
{
    self->scoped_value_cache = ARG(0).ref;
    return SLOT_ZERO;
}

JVM_SUPERSEDED(JVM_ScopedValueCache)
JVM_SUPERSEDED(JVM_SetScopedValueCache)

/* The library searches the stack only for bindings that the VM has cleared, and it clears none. */
JVM_EXPORT jobject JVM_FindScopedValueBindings(UNUSED JNIEnv *env, UNUSED jclass cls)
{
    return NULL;
}

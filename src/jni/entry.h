/* entry.h - entering the VM from native code: for JNI functions and the exported JVM_* ones.
 *
 *     EXPORT jobject JVM_Example(JNIEnv *env, jclass cls)
 *     {
 *         JNI_ENTER(env);
 *         Ref name = string_from_text(self, jni_class(cls)->name);
 *         return jni_local(self, name);
 *     }
 *
 * JNI_ENTER declares `self`, makes it RUNNING and opens a handle scope. On every return the handles
 * made since are freed and the thread is SAFE again. Only the one local reference made by jni_local
 * survives, whichever helper or inner HANDLE_SCOPE made it.
 */
#pragma once

#include <jni.h>

#include "model/vm.h"
#include "runtime/safepoint.h"

typedef struct {
    HandleMark mark; /* just above the result's slot */
    Ref *outer_result;
} JniEntry;

MAY_GC static inline JniEntry jni_entry_open(Thread *self)
{
    thread_leave_safe(self);
    Ref *outer_result = self->jni_result;
    self->jni_result = handle_new(self, REF_NULL).slot;
    return (JniEntry){handle_mark(self), outer_result};
}

static inline void jni_entry_close(const JniEntry *entry)
{
    Thread *self = entry->mark.thread;
    handle_rewind(&entry->mark);
    if (ref_is_null(*self->jni_result))
        self->handle_top--;
    self->jni_result = entry->outer_result;
    thread_enter_safe(self);
}

#define JNI_ENTER(env)              \
    Thread *self = jni_thread(env); \
    UNUSED __attribute__((cleanup(jni_entry_close))) JniEntry jni_entry = jni_entry_open(self)

static inline Thread *jni_thread(JNIEnv *env)
{
    return (Thread *)env;
}

extern const struct JNINativeInterface_ *const jni_function_table
    __attribute__((visibility("hidden")));

/* For calling native code, which must be done SAFE. */
static inline JNIEnv *jni_env(Thread *self)
{
    self->jni_functions = jni_function_table;
    return (JNIEnv *)self;
}

/* The result of the function that entered last. A second call replaces the first one's object. */
static inline jobject jni_local(Thread *self, Ref ref)
{
    *self->jni_result = ref;
    return ref_is_null(ref) ? NULL : (jobject)self->jni_result;
}

/* A NULL class gives NULL. */
static inline jclass jni_local_class(Thread *self, const Class *cls)
{
    return jni_local(self, cls ? cls->mirror : REF_NULL);
}

static inline Handle jni_handle(jobject object)
{
    return (Handle){(Ref *)object};
}

static inline Ref jni_ref(jobject object)
{
    return handle_get(jni_handle(object));
}

/* A handle as an argument for native code, good for as long as the handle is. */
static inline jobject jni_object(Handle handle)
{
    return ref_is_null(handle_get(handle)) ? NULL : (jobject)handle.slot;
}

/* NULL gives NULL. */
static inline Class *jni_class(jclass cls)
{
    Ref mirror = jni_ref(cls);
    return ref_is_null(mirror) ? NULL : mirror_class(mirror);
}

static inline Method *jni_method(jmethodID id)
{
    return (Method *)id;
}

static inline Field *jni_field(jfieldID id)
{
    return (Field *)id;
}

/* exceptions.c - throwing and catching from native code. */
#include "runtime/exceptions.h"

#include "jni/table.h"

static jint Throw(JNIEnv *env, jthrowable exception)
{
    JNI_ENTER(env);
    self->exception = jni_ref(exception);
    return exception_pending(self) ? JNI_OK : JNI_ERR;
}

static jint ThrowNew(JNIEnv *env, jclass cls, const char *message)
{
    JNI_ENTER(env);
    Class *thrown = jni_class(cls);
    exception_throw_new(self, thrown, message);
    return object_class(self->exception) == thrown ? JNI_OK : JNI_ERR;
}

/* A collection may move the exception meanwhile, but never makes it null. */
static jboolean ExceptionCheck(JNIEnv *env)
{
    return LOAD_RELAXED(&jni_thread(env)->exception.bits) != 0;
}

static jthrowable ExceptionOccurred(JNIEnv *env)
{
    if (!ExceptionCheck(env))
        return NULL;
    JNI_ENTER(env);
    return jni_local(self, self->exception);
}

static void ExceptionDescribe(JNIEnv *env)
{
    JNI_ENTER(env);
    exception_describe(self);
}

static void ExceptionClear(JNIEnv *env)
{
    JNI_ENTER(env);
    exception_take(self);
}

static void FatalError(UNUSED JNIEnv *env, const char *message)
{
    fatal("in a native method: %s", message);
}

void jni_install_exceptions(JniTable *table)
{
    table->Throw = Throw;
    table->ThrowNew = ThrowNew;
    table->ExceptionCheck = ExceptionCheck;
    table->ExceptionOccurred = ExceptionOccurred;
    table->ExceptionDescribe = ExceptionDescribe;
    table->ExceptionClear = ExceptionClear;
    table->FatalError = FatalError;
}

/* absent_features.c - what the class library is told about features that only HotSpot has: its
 * class-data archives and vector intrinsics. */
#include <jni.h>

#include "jdk/natives.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

/* ---- Class-data sharing. The library then builds everything itself. ---- */

JVM_EXPORT jboolean JVM_IsCDSDumpingEnabled(UNUSED JNIEnv *env)
{
    return JNI_FALSE;
}

JVM_EXPORT jboolean JVM_IsDumpingClassList(UNUSED JNIEnv *env)
{
    return JNI_FALSE;
}

JVM_EXPORT jboolean JVM_IsSharingEnabled(UNUSED JNIEnv *env)
{
    return JNI_FALSE;
}

/* One bit for each of the questions above. */
JVM_EXPORT jint JVM_GetCDSConfigStatus(void)
{
    return 0;
}

JVM_EXPORT jlong JVM_GetRandomSeedForDumping(void)
{
    return 0;
}

JVM_EXPORT void JVM_InitializeFromArchive(UNUSED JNIEnv *env, UNUSED jclass cls)
{
}

/* The library calls these only if one of the answers above was yes, or for jcmd. */
#define NEEDS_AN_ARCHIVE(function)           \
    JVM_EXPORT jobject function(JNIEnv *env) \
    {                                        \
        return refuse_archive(env);          \
    }

static jobject refuse_archive(JNIEnv *env)
{
    jclass exception = (*env)->FindClass(env, LANG(UnsupportedOperationException));
    if (exception)
        (*env)->ThrowNew(env, exception, "Ibrik does not use HotSpot's class-data archives");
    return NULL;
}

NEEDS_AN_ARCHIVE(JVM_DefineArchivedModules)
NEEDS_AN_ARCHIVE(JVM_DumpClassListToFile)
NEEDS_AN_ARCHIVE(JVM_DumpDynamicArchive)
NEEDS_AN_ARCHIVE(JVM_LogLambdaFormInvoker)
NEEDS_AN_ARCHIVE(JVM_LookupLambdaProxyClassFromArchive)
NEEDS_AN_ARCHIVE(JVM_NeedsClassInitBarrierForCDS)
NEEDS_AN_ARCHIVE(JVM_RegisterLambdaProxyClassForArchiving)

/* ---- The Vector API, which then runs as plain Java. ---- */

#define VECTOR_SUPPORT "jdk/internal/vm/vector/VectorSupport"

VM_NATIVE(max_lane_count, VECTOR_SUPPORT, "getMaxLaneCount", NULL)
{
    return slot_of_int(-1);
}

VM_NATIVE(cpu_features, VECTOR_SUPPORT, "getCPUFeatures", NULL)
{
    return slot_of_ref(string_from_text(self, ""));
}

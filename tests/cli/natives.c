/* The native methods of Natives.java. */
#include <jni.h>
#include <stdio.h>

JNIEXPORT jint Java_Natives_recurse(JNIEnv *env, jclass cls, jint depth)
{
    volatile jint kept = depth;
    return depth < 0 ? 0 : Java_Natives_recurse(env, cls, depth + 1) + kept;
}

JNIEXPORT jbyte Java_Natives_checked(JNIEnv *env, jclass cls, jint value)
{
    (void)cls;
    if (value % 1000 == 0)
        (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "round");
    return (jbyte)value;
}

JNIEXPORT jdouble Java_Natives_mix(JNIEnv *env, jobject self, jbyte a, jlong b, jintArray c,
                                   jfloat d, jchar e, jdouble f, jstring g, jlong h, jboolean i)
{
    jint first;
    (*env)->GetIntArrayRegion(env, c, 0, 1, &first);
    jsize length = g ? (*env)->GetStringLength(env, g) : -1;
    return (self != NULL) + a + 2.0 * b + 3.0 * first + 5.0 * d + e + 7 * f + length + 11.0 * h + i;
}

/* By index, since the jni.h of release 17 has neither function. */
JNIEXPORT jlong Java_Natives_utfLengthIfVirtual(JNIEnv *env, jclass cls, jobject thread,
                                                jstring text)
{
    (void)cls;
    void *const *table = (void *const *)*env;
    jboolean (*is_virtual)(JNIEnv *, jobject) = table[234];
    jlong (*utf_length)(JNIEnv *, jstring) = table[235];
    return is_virtual(env, thread) ? utf_length(env, text) : -1;
}

JNIEXPORT jint Java_Natives_lengthOfUnconstructed(JNIEnv *env, jclass cls, jclass string_class)
{
    (void)cls;
    jstring string = (*env)->AllocObject(env, string_class);
    if ((*env)->GetStringUTFChars(env, string, NULL) || (*env)->GetStringChars(env, string, NULL))
        return -1;
    return (*env)->GetStringLength(env, string) + (*env)->GetStringUTFLength(env, string);
}

JNIEXPORT void Java_Natives_store(JNIEnv *env, jclass cls, jobjectArray array, jobject value)
{
    (void)cls;
    (*env)->SetObjectArrayElement(env, array, 1, value);
}

/* Only the first call looks the method up. */
JNIEXPORT void Java_Natives_greet(JNIEnv *env, jclass cls, jclass greeter)
{
    (void)cls;
    static jmethodID greet;
    if (!greet)
        greet = (*env)->GetStaticMethodID(env, greeter, "greet", "()V");
    (*env)->CallStaticVoidMethod(env, greeter, greet);
}

static jint answer(JNIEnv *env, jclass cls)
{
    (void)env;
    (void)cls;
    return 42;
}

JNIEXPORT void Java_Natives_registerAll(JNIEnv *env, jclass cls, jclass owner, jint count)
{
    (void)cls;
    for (jint i = 0; i < count && !(*env)->ExceptionCheck(env); i++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", i);
        (*env)->RegisterNatives(env, owner, &(JNINativeMethod){name, "()I", (void *)answer}, 1);
    }
}

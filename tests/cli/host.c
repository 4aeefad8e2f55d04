/* A program that embeds the VM in the library it is given, and prints what each step returns. */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static JavaVM *java;
static jclass guest;

static void call(JNIEnv *env, const char *name)
{
    (*env)->CallStaticVoidMethod(env, guest, (*env)->GetStaticMethodID(env, guest, name, "()V"));
    printf("%s threw: %d\n", name, (*env)->ExceptionCheck(env));
    (*env)->ExceptionClear(env);
}

static void *visit(void *name)
{
    JNIEnv *env;
    printf("before attaching: %d\n", (*java)->GetEnv(java, (void **)&env, JNI_VERSION_10));
    JavaVMAttachArgs arguments = {JNI_VERSION_10, name, NULL};
    printf("attach: %d\n", (*java)->AttachCurrentThread(java, (void **)&env, &arguments));
    call(env, "describe");
    call(env, "recurse");
    printf("detach: %d\n", (*java)->DetachCurrentThread(java));
    return NULL;
}

static jint twice(JNIEnv *env, jclass cls, jint n)
{
    (void)env, (void)cls;
    return 2 * n;
}

static void on_exit_hook(jint status)
{
    printf("exit hook: %d\n", status);
}

static void come_too_late(void)
{
    void *env;
    printf("late env: %d\n", (*java)->GetEnv(java, &env, JNI_VERSION_10));
    printf("late attach: %d\n", (*java)->AttachCurrentThread(java, &env, NULL));
    printf("late detach: %d\n", (*java)->DetachCurrentThread(java));
    printf("late destroy: %d\n", (*java)->DestroyJavaVM(java));
}

/* host LIBRARY [METHOD]: the method is called last. */
int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    void *library = dlopen(argv[1], RTLD_NOW);
    __typeof__(JNI_CreateJavaVM) *create = dlsym(library, "JNI_CreateJavaVM");
    __typeof__(JNI_GetCreatedJavaVMs) *created = dlsym(library, "JNI_GetCreatedJavaVMs");

    JavaVMOption options[] = {
        {"-Djava.class.path=.", NULL},
        {"-Xmx32m", NULL},
        {"-Xnonsense", NULL},
        {"exit", on_exit_hook},
    };
    JavaVMInitArgs arguments = {JNI_VERSION_10, sizeof options / sizeof *options, options,
                                JNI_TRUE};
    JNIEnv *env, *other_env;
    JavaVM *other;
    jsize count;
    printf("create: %d\n", create(&java, (void **)&env, &arguments));
    created(&other, 1, &count);
    printf("created: %d %d\n", count, other == java);
    printf("create again: %d\n", create(&other, (void **)&other_env, &arguments));

    atexit(come_too_late);
    guest = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "Guest"));
    (*env)->RegisterNatives(env, guest, &(JNINativeMethod){"twice", "(I)I", twice}, 1);
    call(env, "describe");
    call(env, "recurse");
    call(env, "churn");

    pthread_t visitor;
    pthread_create(&visitor, NULL, visit, "visitor");
    pthread_join(visitor, NULL);
    call(env, argc > 2 ? argv[2] : "addHook");
    printf("destroy: %d\n", (*java)->DestroyJavaVM(java));
    created(&other, 1, &count);
    printf("created: %d\n", count);
    return 0;
}

/* Runs Java inside a C program, through JNI's invocation interface. Its arguments are VM options.
 *
 *     home=$(ibrik home)
 *     cc embed.c -I"$home/include" -I"$home/include/linux" \
 *         -L"$home/lib/server" -Wl,-rpath,"$home/lib/server" -ljvm -o embed
 *     ./embed -Xmx64m
 */
#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns zero with an exception pending. */
static int print_property(JNIEnv *env, const char *name)
{
    jclass system = (*env)->FindClass(env, "java/lang/System");
    if (!system)
        return 0;
    jmethodID get = (*env)->GetStaticMethodID(env, system, "getProperty",
                                              "(Ljava/lang/String;)Ljava/lang/String;");
    jstring key = get ? (*env)->NewStringUTF(env, name) : NULL;
    jstring value = key ? (*env)->CallStaticObjectMethod(env, system, get, key) : NULL;
    const char *text = value ? (*env)->GetStringUTFChars(env, value, NULL) : NULL;
    if (!text)
        return 0;
    printf("%s = %s\n", name, text);
    (*env)->ReleaseStringUTFChars(env, value, text);
    return 1;
}

int main(int argc, char **argv)
{
    JavaVMOption options[argc];
    for (int i = 1; i < argc; i++)
        options[i - 1] = (JavaVMOption){.optionString = argv[i]};
    JavaVMInitArgs arguments = {JNI_VERSION_10, argc - 1, options, JNI_FALSE};

    JavaVM *java;
    JNIEnv *env;
    if (JNI_CreateJavaVM(&java, (void **)&env, &arguments) != JNI_OK)
        return EXIT_FAILURE;
    int printed = print_property(env, "java.vm.name");
    if (!printed)
        (*env)->ExceptionDescribe(env);
    (*java)->DestroyJavaVM(java);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

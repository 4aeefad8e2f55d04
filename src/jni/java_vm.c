/* java_vm.c - the invocation interface (JNI chapter 5), and putting the function table together. */
#include "jni/java_vm.h"

#include "jni/bindings.h"
#include "jni/frames.h"
#include "jni/jvmti.h"
#include "jni/table.h"
#include "model/upcalls.h"
#include "runtime/threads.h"

/* From JNI 9 on, a version is the release that introduced it, shifted. */
enum { VERSION_SHIFT = 16 };
static const uint8_t numbered_versions[] = {9, 10, 19, 20, 21, 24};

static JniHooks hooks;
static bool is_destroyed;

/* The thread that has ended the VM goes on to run the process's exit handlers, as a stranger. */
static __thread bool has_ended_vm;

static union {
    JniTable named;
    void *numbered[JNI_TABLE_LENGTH];
} functions;
const struct JNINativeInterface_ *const jni_function_table = &functions.named;

static jint GetVersion(UNUSED JNIEnv *env)
{
    size_t i = COUNT_OF(numbered_versions) - 1;
    while (numbered_versions[i] > vm->release)
        i--;
    return numbered_versions[i] << VERSION_SHIFT;
}

bool jni_supports_version(jint version)
{
    for (size_t i = 0; i < COUNT_OF(numbered_versions); i++) {
        if (version == numbered_versions[i] << VERSION_SHIFT)
            return numbered_versions[i] <= vm->release;
    }
    return version == JNI_VERSION_1_1 || version == JNI_VERSION_1_2 || version == JNI_VERSION_1_4 ||
           version == JNI_VERSION_1_6 || version == JNI_VERSION_1_8;
}

void jni_leave_for_good(void)
{
    has_ended_vm = true;
}

static jint GetEnv(UNUSED JavaVM *java_vm, void **env, jint version)
{
    if ((*env = jvmti_new_environment(version)))
        return JNI_OK;
    Thread *self = has_ended_vm ? NULL : thread_current();
    jint status = !self ? JNI_EDETACHED : jni_supports_version(version) ? JNI_OK : JNI_EVERSION;
    *env = status == JNI_OK ? jni_env(self) : NULL;
    return status;
}

static jint attach(void **env, const JavaVMAttachArgs *arguments, bool daemon)
{
    if (has_ended_vm || LOAD_ACQUIRE(&is_destroyed))
        return JNI_ERR;
    Thread *self = thread_current();
    if (!self) {
        if (!(self = thread_attach()))
            return JNI_ENOMEM;
        bool described = arguments && jni_supports_version(arguments->version);
        if (!hooks.thread_attach(self, described ? arguments->name : NULL,
                                 jni_handle(described ? arguments->group : NULL), daemon)) {
            thread_detach(self);
            return JNI_ERR;
        }
        thread_enter_safe(self);
    }
    *env = jni_env(self);
    return JNI_OK;
}

static jint AttachCurrentThread(UNUSED JavaVM *java_vm, void **env, void *arguments)
{
    return attach(env, arguments, false);
}

static jint AttachCurrentThreadAsDaemon(UNUSED JavaVM *java_vm, void **env, void *arguments)
{
    return attach(env, arguments, true);
}

static jint DetachCurrentThread(UNUSED JavaVM *java_vm)
{
    Thread *self = thread_current();
    if (has_ended_vm || (!self && LOAD_ACQUIRE(&is_destroyed)))
        return JNI_ERR;
    if (!self)
        return JNI_OK;
    if (self->anchor.fp)
        return JNI_ERR;
    thread_leave_safe(self);
    while (jni_frame_pop(self))
        continue;
    hooks.thread_exit(self);
    thread_detach(self);
    return JNI_OK;
}

static jint DestroyJavaVM(UNUSED JavaVM *java_vm)
{
    void *env;
    jint status = attach(&env, &(JavaVMAttachArgs){JNI_VERSION_1_2, "DestroyJavaVM", NULL}, false);
    if (status != JNI_OK)
        return status;
    JNI_ENTER(env);
    if (self->anchor.fp)
        return JNI_ERR;
    hooks.destroy(self);
    STORE_RELEASE(&is_destroyed, true);
    jni_leave_for_good();
    return JNI_OK;
}

JavaVM *jni_java_vm(void)
{
    static const struct JNIInvokeInterface_ invocation = {
        .DestroyJavaVM = DestroyJavaVM,
        .AttachCurrentThread = AttachCurrentThread,
        .DetachCurrentThread = DetachCurrentThread,
        .GetEnv = GetEnv,
        .AttachCurrentThreadAsDaemon = AttachCurrentThreadAsDaemon,
    };
    static JavaVM java_vm = &invocation;
    return &java_vm;
}

static jint GetJavaVM(UNUSED JNIEnv *env, JavaVM **java_vm)
{
    *java_vm = jni_java_vm();
    return JNI_OK;
}

static jboolean IsVirtualThread(JNIEnv *env, jobject thread)
{
    JNI_ENTER(env);
    const Class *virtual = link_loaded_boot_class("java/lang/BaseVirtualThread");
    Ref object = jni_ref(thread);
    return virtual && !ref_is_null(object) && class_is_subtype(object_class(object), virtual);
}

void jni_initialize(const JniHooks *supplied)
{
    hooks = *supplied;
    bindings_initialize();

    functions.named.GetVersion = GetVersion;
    functions.named.GetJavaVM = GetJavaVM;
    functions.numbered[JNI_IS_VIRTUAL_THREAD] = IsVirtualThread;
    jni_install_arrays(&functions.named);
    jni_install_bindings(&functions.named);
    jni_install_buffers(&functions.named);
    jni_install_calls(&functions.named);
    jni_install_classes(&functions.named);
    jni_install_exceptions(&functions.named);
    jni_install_fields(&functions.named);
    jni_install_references(&functions.named);
    jni_install_strings(&functions.named);
}

/* jvmti.c - tool environments, their capabilities and their events. */
#include "jni/jvmti.h"

#include "base/lock.h"
#include "link/boot_path.h"
#include "runtime/threads.h"

static Mutex lock;
static Tool *tools;
static jvmtiPhase phase = JVMTI_PHASE_ONLOAD;

static const jvmtiCapabilities potential = {
    .can_redefine_classes = 1,
    .can_redefine_any_class = 1,
    .can_retransform_classes = 1,
    .can_retransform_any_class = 1,
    .can_generate_all_class_hook_events = 1,
    .can_maintain_original_method_order = 1,
    .can_set_native_method_prefix = 1,
};

Tool *jvmti_tools(void)
{
    return LOAD_ACQUIRE(&tools);
}

bool jvmti_is_live(void)
{
    return LOAD_RELAXED(&phase) == JVMTI_PHASE_LIVE;
}

static jvmtiError not_available(void)
{
    return JVMTI_ERROR_NOT_AVAILABLE;
}

static jvmtiError Allocate(UNUSED jvmtiEnv *env, jlong size, unsigned char **memory)
{
    if (size < 0)
        return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    *memory = size ? malloc((size_t)size) : NULL;
    return size && !*memory ? JVMTI_ERROR_OUT_OF_MEMORY : JVMTI_ERROR_NONE;
}

static jvmtiError Deallocate(UNUSED jvmtiEnv *env, unsigned char *memory)
{
    free(memory);
    return JVMTI_ERROR_NONE;
}

static jvmtiError GetPhase(UNUSED jvmtiEnv *env, jvmtiPhase *result)
{
    *result = LOAD_RELAXED(&phase);
    return JVMTI_ERROR_NONE;
}

static jvmtiError GetVersionNumber(UNUSED jvmtiEnv *env, jint *version)
{
    *version = JVMTI_VERSION;
    return JVMTI_ERROR_NONE;
}

static jvmtiError DisposeEnvironment(jvmtiEnv *env)
{
    STORE_RELAXED(&((Tool *)env)->enabled_events, 0);
    return JVMTI_ERROR_NONE;
}

static jvmtiError SetEnvironmentLocalStorage(jvmtiEnv *env, const void *data)
{
    ((Tool *)env)->storage = data;
    return JVMTI_ERROR_NONE;
}

static jvmtiError GetEnvironmentLocalStorage(jvmtiEnv *env, void **data)
{
    *data = (void *)((Tool *)env)->storage;
    return JVMTI_ERROR_NONE;
}

/* These two serve only the calling thread, which is given as NULL. */
static jvmtiError SetThreadLocalStorage(jvmtiEnv *env, jthread thread, const void *data)
{
    if (thread)
        return JVMTI_ERROR_NOT_AVAILABLE;
    return pthread_setspecific(((Tool *)env)->thread_storage, data) == 0
               ? JVMTI_ERROR_NONE
               : JVMTI_ERROR_OUT_OF_MEMORY;
}

static jvmtiError GetThreadLocalStorage(jvmtiEnv *env, jthread thread, void **data)
{
    *data = pthread_getspecific(((Tool *)env)->thread_storage);
    return thread ? JVMTI_ERROR_NOT_AVAILABLE : JVMTI_ERROR_NONE;
}

static jvmtiError GetPotentialCapabilities(UNUSED jvmtiEnv *env, jvmtiCapabilities *result)
{
    *result = potential;
    return JVMTI_ERROR_NONE;
}

static jvmtiError GetCapabilities(jvmtiEnv *env, jvmtiCapabilities *result)
{
    *result = ((Tool *)env)->capabilities;
    return JVMTI_ERROR_NONE;
}

static jvmtiError AddCapabilities(jvmtiEnv *env, const jvmtiCapabilities *capabilities)
{
    const uint8_t *wanted = (const uint8_t *)capabilities;
    for (size_t i = 0; i < sizeof potential; i++)
        if (wanted[i] & ~((const uint8_t *)&potential)[i])
            return JVMTI_ERROR_NOT_AVAILABLE;
    for (size_t i = 0; i < sizeof potential; i++)
        ((uint8_t *)&((Tool *)env)->capabilities)[i] |= wanted[i];
    return JVMTI_ERROR_NONE;
}

static jvmtiError RelinquishCapabilities(jvmtiEnv *env, const jvmtiCapabilities *capabilities)
{
    for (size_t i = 0; i < sizeof potential; i++)
        ((uint8_t *)&((Tool *)env)->capabilities)[i] &=
            (uint8_t) ~((const uint8_t *)capabilities)[i];
    return JVMTI_ERROR_NONE;
}

static jvmtiError SetEventCallbacks(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, jint size)
{
    if (size < 0)
        return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    jvmtiEventCallbacks copy = {0};
    if (callbacks)
        memcpy(&copy, callbacks, MIN((size_t)size, sizeof copy));
    ((Tool *)env)->callbacks = copy;
    return JVMTI_ERROR_NONE;
}

static jvmtiError SetEventNotificationMode(jvmtiEnv *env, jvmtiEventMode mode, jvmtiEvent event,
                                           jthread thread, ...)
{
    if (thread || (event != JVMTI_EVENT_VM_START && event != JVMTI_EVENT_VM_INIT &&
                   event != JVMTI_EVENT_VM_DEATH && event != JVMTI_EVENT_CLASS_FILE_LOAD_HOOK))
        return JVMTI_ERROR_NOT_AVAILABLE;
    MUTEX_GUARD(&lock);
    Tool *tool = (Tool *)env;
    uint64_t bit = UINT64_C(1) << (event - JVMTI_MIN_EVENT_TYPE_VAL);
    uint64_t others = tool->enabled_events & ~bit;
    STORE_RELEASE(&tool->enabled_events, mode == JVMTI_ENABLE ? others | bit : others);
    if (event == JVMTI_EVENT_CLASS_FILE_LOAD_HOOK)
        jvmti_hook_class_files();
    return JVMTI_ERROR_NONE;
}

/* The old prefixes are not freed, since a thread that is binding a method may be reading them. */
static jvmtiError SetNativeMethodPrefixes(jvmtiEnv *env, jint count, char **prefixes)
{
    Tool *tool = (Tool *)env;
    if (!tool->capabilities.can_set_native_method_prefix)
        return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
    if (count < 0)
        return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    char **copies = xcalloc((size_t)count + 1, sizeof *copies);
    for (jint i = 0; i < count; i++)
        copies[i] = xstrdup(prefixes[i]);
    STORE_RELEASE(&tool->native_prefixes, copies);
    return JVMTI_ERROR_NONE;
}

static jvmtiError SetNativeMethodPrefix(jvmtiEnv *env, const char *prefix)
{
    return SetNativeMethodPrefixes(env, prefix != NULL, (char **)&prefix);
}

static jvmtiError AddToBootstrapClassLoaderSearch(UNUSED jvmtiEnv *env, const char *path)
{
    boot_path_append(path);
    return JVMTI_ERROR_NONE;
}

static const struct jvmtiInterface_1_ *function_table(void)
{
    /* A later release's table is longer. */
    enum { SLOTS = 200 };
    static union {
        struct jvmtiInterface_1_ named;
        jvmtiError (*slots[SLOTS])(void);
    } table;
    if (table.slots[0])
        return &table.named;
    for (size_t i = 0; i < SLOTS; i++)
        table.slots[i] = not_available;

    struct jvmtiInterface_1_ *named = &table.named;
    named->Allocate = Allocate;
    named->Deallocate = Deallocate;
    named->GetPhase = GetPhase;
    named->GetVersionNumber = GetVersionNumber;
    named->DisposeEnvironment = DisposeEnvironment;
    named->SetEnvironmentLocalStorage = SetEnvironmentLocalStorage;
    named->GetEnvironmentLocalStorage = GetEnvironmentLocalStorage;
    named->SetThreadLocalStorage = SetThreadLocalStorage;
    named->GetThreadLocalStorage = GetThreadLocalStorage;
    named->GetPotentialCapabilities = GetPotentialCapabilities;
    named->GetCapabilities = GetCapabilities;
    named->AddCapabilities = AddCapabilities;
    named->RelinquishCapabilities = RelinquishCapabilities;
    named->SetEventCallbacks = SetEventCallbacks;
    named->SetEventNotificationMode = SetEventNotificationMode;
    named->SetNativeMethodPrefixes = SetNativeMethodPrefixes;
    named->SetNativeMethodPrefix = SetNativeMethodPrefix;
    named->AddToBootstrapClassLoaderSearch = AddToBootstrapClassLoaderSearch;
    jvmti_install_classes(named);
    return named;
}

jvmtiEnv *jvmti_new_environment(jint version)
{
    pthread_key_t thread_storage;
    if ((version & JVMTI_VERSION_MASK_INTERFACE_TYPE) != JVMTI_VERSION_INTERFACE_JVMTI ||
        pthread_key_create(&thread_storage, NULL) != 0)
        return NULL;
    MUTEX_GUARD(&lock);
    Tool *tool = xcalloc(1, sizeof *tool);
    tool->functions = function_table();
    tool->thread_storage = thread_storage;
    Tool **end = &tools;
    while (*end)
        end = &(*end)->next;
    STORE_RELEASE(end, tool);
    return (jvmtiEnv *)tool;
}

void jvmti_post_start(Thread *self)
{
    STORE_RELAXED(&phase, JVMTI_PHASE_LIVE);
    HANDLE_SCOPE(self);
    jthread thread = jni_object(handle_new(self, self->object));
    JNIEnv *env = jni_env(self);
    thread_enter_safe(self);
    for (Tool *tool = jvmti_tools(); tool; tool = tool->next)
        if (tool_listens_to(tool, JVMTI_EVENT_VM_START) && tool->callbacks.VMStart)
            tool->callbacks.VMStart((jvmtiEnv *)tool, env);
    for (Tool *tool = jvmti_tools(); tool; tool = tool->next)
        if (tool_listens_to(tool, JVMTI_EVENT_VM_INIT) && tool->callbacks.VMInit)
            tool->callbacks.VMInit((jvmtiEnv *)tool, env, thread);
    thread_leave_safe(self);
}

void jvmti_post_death(void)
{
    for (Tool *tool = jvmti_tools(); tool && jvmti_is_live(); tool = tool->next)
        if (tool_listens_to(tool, JVMTI_EVENT_VM_DEATH) && tool->callbacks.VMDeath)
            tool->callbacks.VMDeath((jvmtiEnv *)tool, jni_env(thread_current()));
    STORE_RELAXED(&phase, JVMTI_PHASE_DEAD);
}

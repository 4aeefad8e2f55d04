#include "jdk/libraries.h"

#include <dlfcn.h>

#include "jdk/boot.h"
#include "jdk/native_lookup.h"
#include "jdk/natives.h"
#include "jni/java_vm.h"
#include "jni/mangle.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/threads.h"

/* Guards the list and `handles`. It is never held while a library's code runs. */
static Mutex lock;
static VECTOR(void *) handles;

void *libraries_java(void)
{
    static void *libjava;
    void *handle = LOAD_ACQUIRE(&libjava);
    if (!handle) {
        AUTO_FREE char *path = text_format("%s/lib/libjava.so", options.java_home);
        handle = dlopen(path, RTLD_LAZY);
        STORE_RELEASE(&libjava, handle);
    }
    return handle;
}

static void *libjava_function(const char *symbol)
{
    void *libjava = libraries_java();
    return libjava ? dlsym(libjava, symbol) : NULL;
}

/* The lock is held. */
static void **handle_slot(const Library *library)
{
    while (handles.count <= library->number)
        VECTOR_PUSH(&handles, NULL);
    return &handles.items[library->number];
}

/* The lock is held. NULL finds the end of the list. */
static Library **link_to(const Library *library)
{
    Library **link = &vm->jdk->libraries;
    while (*link != library)
        link = &(*link)->next;
    return link;
}

static size_t library_size(const char *path)
{
    return sizeof(Library) + strlen(path) + 1;
}

static Library *library_record(const char *path, void *handle)
{
    Library *library = meta_alloc(library_size(path));
    memcpy(library->path, path, strlen(path) + 1);

    MUTEX_GUARD(&lock);
    library->number = vm->jdk->libraries_loaded++;
    *handle_slot(library) = handle;
    *link_to(NULL) = library;
    return library;
}

static void *library_handle(const Library *library)
{
    mutex_lock(&lock);
    void *handle = *handle_slot(library);
    mutex_unlock(&lock);
    if (handle)
        return handle;

    handle = dlopen(library->path, RTLD_LAZY);
    MUTEX_GUARD(&lock);
    return *handle_slot(library) = handle;
}

JVM_EXPORT void *JVM_LoadLibrary(const char *path, jboolean throw_on_failure)
{
    void *handle = dlopen(path, RTLD_LAZY);
    if (handle)
        return library_record(path, handle);
    if (throw_on_failure) {
        const char *reason = dlerror();
        AUTO_FREE char *message = text_format("%s: %s", path, reason ? reason : "cannot be loaded");
        JNI_ENTER(jni_env(thread_current()));
        exception_throw(self, LANG(UnsatisfiedLinkError), "%s", message);
    }
    return NULL;
}

JVM_EXPORT void JVM_UnloadLibrary(Library *library)
{
    mutex_lock(&lock);
    void *handle = *handle_slot(library);
    *link_to(library) = library->next;
    mutex_unlock(&lock);

    meta_free(library, library_size(library->path));
    if (handle)
        dlclose(handle);
}

/* The JDK's libraries also pass handles of their own making. */
JVM_EXPORT void *JVM_FindLibraryEntry(void *library, const char *symbol)
{
    if (!metaspace_contains(library))
        return dlsym(library, symbol);
    void *handle = library_handle(library);
    return handle ? dlsym(handle, symbol) : NULL;
}

/* ---- After a snapshot ---- */

/* The snapshot's libraries other than libjava, which are made ready when one is first needed. */
static struct {
    Mutex lock;
    Thread *waker;
    bool exist;
    VECTOR(const Library *) libraries;
    VECTOR(Method *) initializers;
} dormant;

MAY_GC static bool run_on_load(Thread *self, const Library *library)
{
    HANDLE_SCOPE(self);
    jni_env(self);
    thread_enter_safe(self);
    void *handle = library_handle(library);
    jint (*on_load)(JavaVM *, void *) = handle ? dlsym(handle, "JNI_OnLoad") : NULL;
    if (on_load)
        on_load(jni_java_vm(), NULL);
    thread_leave_safe(self);
    if (!handle)
        exception_throw(self, LANG(UnsatisfiedLinkError), "%s: %s", library->path, dlerror());
    return !exception_pending(self);
}

MAY_GC static bool replay_dormant(Thread *self)
{
    VECTOR_FOR_EACH(library, &dormant.libraries) {
        if (!run_on_load(self, *library))
            return false;
    }
    VECTOR_FOR_EACH(initializer, &dormant.initializers) {
        call_java(self, *initializer);
        if (exception_pending(self))
            return false;
    }
    return true;
}

/* Binding an initializer comes back here. Every other thread waits until they have all run. */
MAY_GC static bool wake_dormant(Thread *self)
{
    if (!LOAD_ACQUIRE(&dormant.exist) || LOAD_RELAXED(&dormant.waker) == self)
        return true;
    thread_enter_safe(self);
    MUTEX_GUARD(&dormant.lock);
    thread_leave_safe(self);
    STORE_RELAXED(&dormant.waker, self);
    if (dormant.exist && replay_dormant(self))
        STORE_RELEASE(&dormant.exist, false);
    STORE_RELAXED(&dormant.waker, NULL);
    return !dormant.exist;
}

static bool is_in_libjava(const Method *method)
{
    SCOPED_TEXT(symbol);
    mangle_short_name(&symbol, method->owner->name, method->name);
    return libjava_function(text_string(&symbol));
}

bool libraries_resume(Thread *self)
{
    for (const Library *library = vm->jdk->libraries; library; library = library->next)
        VECTOR_PUSH(&dormant.libraries, library);
    Method *initializer;
    for (uint32_t i = 0; !exception_pending(self) && (initializer = jni_logged_initializer(i));
         i++) {
        if (is_in_libjava(initializer))
            call_java(self, initializer);
        else
            VECTOR_PUSH(&dormant.initializers, initializer);
    }
    dormant.exist = dormant.libraries.count > 0;
    return !exception_pending(self);
}

/* ---- Finding functions ---- */

void *jdk_find_jni_function(Thread *self, Method *method, const char *symbol)
{
    if (method->owner->loader == vm->boot_loader) {
        thread_enter_safe(self); /* dlsym waits for any dlopen, which may be calling Java. */
        void *function = libjava_function(symbol);
        thread_leave_safe(self);
        if (function || !vm->jdk->has_system)
            return function;
        if (!wake_dormant(self))
            return NULL;
    }
    return native_lookup_in_loader(self, method, symbol);
}

static bool is_ascii(const char *text)
{
    for (; *text; text++) {
        if (*text & 0x80)
            return false;
    }
    return true;
}

Ref string_from_platform(Thread *self, const char *text)
{
    if (is_ascii(text))
        return string_from_text(self, text);

    HANDLE_SCOPE(self);
    JNIEnv *env = jni_env(self);
    thread_enter_safe(self);
    jstring (*decode)(JNIEnv *, const char *) = libjava_function("JNU_NewStringPlatform");
    CHECK(decode);
    jstring string = decode(env, text);
    thread_leave_safe(self);
    return jni_ref(string);
}

JVM_EXPORT jboolean JVM_IsSupportedJNIVersion(jint version)
{
    return jni_supports_version(version);
}

/* Paths need no translation on Linux. */
JVM_EXPORT char *JVM_NativePath(char *path)
{
    return path;
}

/* libzip's locks, which it takes in native code. */

JVM_EXPORT Mutex *JVM_RawMonitorCreate(void)
{
    return calloc(1, sizeof(Mutex));
}

JVM_EXPORT void JVM_RawMonitorDestroy(Mutex *mutex)
{
    free(mutex);
}

JVM_EXPORT jint JVM_RawMonitorEnter(Mutex *mutex)
{
    mutex_lock(mutex);
    return JNI_OK;
}

JVM_EXPORT void JVM_RawMonitorExit(Mutex *mutex)
{
    mutex_unlock(mutex);
}

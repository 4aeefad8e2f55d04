/* invocation.c - JNI's invocation interface, and the order in which the VM starts. */
#include <dlfcn.h>
#include <libgen.h>
#include <sys/resource.h>

#include "base/jdk_release.h"
#include "base/os.h"
#include "cache/commands.h"
#include "cache/log.h"
#include "cache/snapshot.h"
#include "gc/heap.h"
#include "jdk/agents.h"
#include "jdk/boot.h"
#include "jdk/libraries.h"
#include "jdk/management_flags.h"
#include "jdk/snapshot_library.h"
#include "jdk/threads.h"
#include "jni/java_vm.h"
#include "jni/jvmti.h"
#include "link/classes.h"
#include "link/loading.h"
#include "model/cache_upcalls.h"
#include "runtime/exceptions.h"
#include "trace/recording.h"
#include "vm/options.h"

_Static_assert(sizeof(Vm) <= METASPACE_ROOT_SIZE, "the VM's state is the metaspace's root");

/* A VM that has failed to start, or has been destroyed, cannot be made again. */
enum { VM_ABSENT, VM_STARTING, VM_RUNNING, VM_DESTROYED };
static uint32_t life;

/* Like java, says so on standard output and exits: a half-made VM cannot be undone. */
static _Noreturn PRINTF_LIKE(1, 2) void fail_to_start(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = text_vformat(format, arguments);
    va_end(arguments);
    printf("Error occurred during initialization of VM\n%s\n", reason);
    jdk_halt(EXIT_FAILURE);
}

/* Without an exception, the class library has already said what went wrong. */
static _Noreturn void fail_to_boot(Thread *self)
{
    if (exception_pending(self)) {
        puts("Error occurred during initialization of VM");
        fflush(stdout);
        exception_describe(self);
    }
    thread_enter_safe(self);
    jdk_halt(EXIT_FAILURE);
}

/* NULL unless the VM was loaded as HOME/lib/server/libjvm.so, as it is from `ibrik home`. */
static const char *find_enclosing_home(void)
{
    static const char place[] = "/lib/server/libjvm.so";
    Dl_info self;
    const char *end = dladdr(&life, &self) ? strstr(self.dli_fname, place) : NULL;
    if (!end)
        return NULL;
    AUTO_FREE char *home = text_format("%.*s", (int)(end - self.dli_fname), self.dli_fname);
    return file_real_path(home);
}

/* The JDK whose launcher library is running; for a program that embeds the VM, the one that it was
 * loaded from, or else the one that the environment names. */
static const char *find_java_home(void)
{
    Dl_info launcher;
    void *function = dlsym(RTLD_DEFAULT, "JLI_Launch");
    if (function && dladdr(function, &launcher)) {
        AUTO_FREE char *library = xstrdup(launcher.dli_fname);
        return file_real_path(dirname(dirname(library)));
    }
    const char *home = find_enclosing_home();
    if (home)
        return home;
    home = getenv("IBRIK_JDK");
    if (!home || !home[0])
        home = getenv("JAVA_HOME");
    return home ? file_real_path(home) : NULL;
}

static void destroy(Thread *self)
{
    jdk_shut_down(self);
    cache_exit(self);
    STORE_RELEASE(&life, VM_DESTROYED);
}

/* What every process does once the metaspace holds `vm`, new or restored. */
static Thread *start_process(void)
{
    static const JniHooks hooks = {
        .thread_attach = jdk_thread_attach,
        .thread_exit = jdk_thread_exit,
        .destroy = destroy,
    };
    if (!libraries_java())
        fail_to_start("Unable to load native library: %s", dlerror());
    if (!heap_initialize())
        fail_to_start("Could not reserve enough space for %zuKB object heap",
                      options.heap_maximum / KB);
    runtime_initialize();
    jni_initialize(&hooks);
    Thread *self = thread_attach();
    if (!self)
        fail_to_start("Could not reserve enough space for the main thread's stack");
    return self;
}

static uint32_t find_release(void)
{
    char version[JDK_VERSION_SIZE];
    if (!jdk_read_version(options.java_home, version))
        fail_to_start("%s is not a JDK: it has no release file with a version", options.java_home);
    uint32_t release = jdk_supported_release(version);
    if (!release)
        fail_to_start("JDK %s in %s is not supported: Ibrik runs on release " SUPPORTED_RELEASES,
                      version, options.java_home);
    return release;
}

/* Everything whose result a boot snapshot can stand in for. */
static Thread *boot_cold(void)
{
    vm->release = find_release();
    Thread *self = start_process();
    HANDLE_SCOPE(self);
    if (!link_bootstrap(self) || !jdk_boot(self))
        fail_to_boot(self);
    return self;
}

static COLD void log_restored(Class *cls, UNUSED void *context)
{
    if (cls->image)
        link_log_class(cls, "snapshot");
}

static Thread *resume(void)
{
    Thread *self = start_process();
    Error error;
    if (!snapshot_restore_heap(&error))
        fail_to_start("%s", error.message);
    if (options.log_class_loading)
        link_for_each_class(log_restored, NULL);
    if (!jdk_snapshot_resume(self))
        fail_to_boot(self);
    return self;
}

static Thread *start(void)
{
    Error reason;
    if (options.share == SHARE_OFF) {
        error_set(&reason, ERROR_INVALID_ARGUMENT, "-Xshare:off was given");
    } else if (snapshot_restore_metaspace(boot_cold, &reason)) {
        if (options.share == SHARE_DUMP)
            jdk_halt(EXIT_SUCCESS);
        return resume();
    } else if (options.share != SHARE_AUTO) {
        fail_to_start("Unable to use the boot snapshot: %s", reason.message);
    }
    cache_log("booting cold: %s", reason.message);
    return boot_cold();
}

/* Servers count on HotSpot doing this. */
static void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* What the options ask of the running VM, before its creator has it. */
static void start_extras(Thread *self)
{
    SCOPED_TEXT(flags);
    if (options.print_given_flags)
        management_list_given_flags(&flags);
    if (options.print_all_flags)
        management_list_all_flags(&flags);
    if (flags.length)
        dprintf(STDOUT_FILENO, "%s", flags.data);
    jvmti_post_start(self);
    if (options.management_agent && !agents_start_management(self))
        fail_to_boot(self);
}

/* Version 1.1 has another structure. */
static bool describes_arguments(jint version)
{
    return version >= JNI_VERSION_1_2;
}

EXPORT jint JNI_CreateJavaVM(JavaVM **java_vm, void **env, void *init_arguments)
{
    const JavaVMInitArgs *arguments = init_arguments;
    if (!describes_arguments(arguments->version))
        return JNI_EVERSION;
    if (!CAS(&life, VM_ABSENT, VM_STARTING))
        return LOAD_ACQUIRE(&life) == VM_DESTROYED ? JNI_ERR : JNI_EEXIST;

    const char *java_home = find_java_home();
    if (!java_home)
        fail_to_start("Cannot find a JDK: set IBRIK_JDK or JAVA_HOME to one");
    Error error = {0};
    if (!options_parse(arguments, java_home, &error)) {
        fprintf(stderr, "%s\n", error.message);
        STORE_RELEASE(&life, VM_ABSENT);
        return JNI_EINVAL;
    }
    if (!options.keep_file_limit)
        raise_file_limit();
    if (options.cache_command)
        exit(cache_run_command(options.cache_command));

    metaspace_reserve();
    vm = metaspace_root();
    if (!agents_load(&error) || !trace_start(&error))
        fail_to_start("%s", error.message);
    Thread *self = start();

    STORE_RELEASE(&life, VM_RUNNING);
    *java_vm = jni_java_vm();
    *env = jni_env(self);
    start_extras(self);
    thread_enter_safe(self);
    return JNI_OK;
}

EXPORT jint JNI_GetCreatedJavaVMs(JavaVM **java_vms, jsize capacity, jsize *count)
{
    bool exists = LOAD_ACQUIRE(&life) == VM_RUNNING;
    if (exists && capacity > 0)
        java_vms[0] = jni_java_vm();
    if (count)
        *count = exists;
    return JNI_OK;
}

EXPORT jint JNI_GetDefaultJavaVMInitArgs(void *init_arguments)
{
    return describes_arguments(((JavaVMInitArgs *)init_arguments)->version) ? JNI_OK : JNI_ERR;
}

#include "jdk/boot.h"

#include "base/os.h"
#include "jdk/threads.h"
#include "jni/java_vm.h"
#include "jni/jvmti.h"
#include "link/initialize.h"
#include "link/loading.h"
#include "model/events.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"

#define UNSAFE_CONSTANTS "jdk/internal/misc/UnsafeConstants"
#define CLASS_LOADERS "jdk/internal/loader/ClassLoaders"

static MAY_GC Class *initialize(Thread *self, const char *name)
{
    Class *cls = link_boot_class(self, name);
    return cls && class_ensure_initialized(self, cls) ? cls : NULL;
}

/* The class's initializer zeroes these, so they are set after it and before Unsafe reads them. */
static MAY_GC bool set_unsafe_constants(Thread *self)
{
    KNOWN_FIELD(address_size, UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
    KNOWN_FIELD(page_size, UNSAFE_CONSTANTS, "PAGE_SIZE");
    KNOWN_FIELD(big_endian, UNSAFE_CONSTANTS, "BIG_ENDIAN");
    KNOWN_FIELD(unaligned_access, UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");

    Class *constants = initialize(self, UNSAFE_CONSTANTS);
    if (!constants)
        return false;
    KNOWN(int32_t, constants->mirror, address_size) = sizeof(void *);
    KNOWN(int32_t, constants->mirror, page_size) = OS_PAGE_SIZE;
    KNOWN(bool, constants->mirror, big_endian) = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    KNOWN(bool, constants->mirror, unaligned_access) = true;
    return true;
}

/* The order is the one that the library's circular initializers are written for. */
static MAY_GC bool start_core(Thread *self)
{
    return initialize(self, LANG(String)) && initialize(self, LANG(System)) &&
           initialize(self, LANG(Class)) && set_unsafe_constants(self) && jdk_threads_boot(self) &&
           initialize(self, LANG(Module)) && initialize(self, "java/lang/reflect/Method") &&
           initialize(self, "java/lang/ref/Finalizer");
}

/* Properties, encodings, the standard streams and signals. */
static MAY_GC bool start_system(Thread *self)
{
    KNOWN_METHOD(phase_1, LANG(System), "initPhase1", "()V");
    call_java(self, known_method(self, &phase_1));
    if (exception_pending(self))
        return false;
    vm->jdk->has_system = true;
    /* The reference handler would do it, but that may start only once the heap is full. */
    return exceptions_prepare(self) && initialize(self, "jdk/internal/ref/Cleaner");
}

static MAY_GC bool start_method_handles(Thread *self)
{
    return initialize(self, "java/lang/invoke/MethodHandle") &&
           initialize(self, "java/lang/invoke/MemberName") &&
           initialize(self, "java/lang/invoke/MethodHandleNatives");
}

static MAY_GC Loader *keep_loader(Thread *self, KnownMethod *getter)
{
    Ref object = call_java(self, known_method(self, getter)).ref;
    if (exception_pending(self))
        return NULL;
    Loader *loader = loader_of(object);
    loader_make_permanent(loader);
    return loader;
}

/* The boot layer, and with it the platform and application loaders. */
static MAY_GC bool start_modules(Thread *self)
{
    KNOWN_METHOD(phase_2, LANG(System), "initPhase2", "(ZZ)I");
    KNOWN_METHOD(platform, CLASS_LOADERS, "platformClassLoader", "()Ljava/lang/ClassLoader;");
    KNOWN_METHOD(application, CLASS_LOADERS, "appClassLoader", "()Ljava/lang/ClassLoader;");

    int32_t status = call_java(self, known_method(self, &phase_2), false, false).i;
    if (status != 0 || exception_pending(self))
        return false;
    vm->jdk->platform_loader = keep_loader(self, &platform);
    return vm->jdk->platform_loader && keep_loader(self, &application);
}

/* The security manager and the system class loader, either of which may be the user's. */
static MAY_GC bool start_application_support(Thread *self)
{
    KNOWN_METHOD(phase_3, LANG(System), "initPhase3", "()V");
    call_java(self, known_method(self, &phase_3));
    return !exception_pending(self);
}

bool jdk_boot(Thread *self)
{
    vm->jdk = meta_alloc(sizeof *vm->jdk);
    vm->booted = start_core(self) && start_system(self) && start_method_handles(self) &&
                 start_modules(self) && start_application_support(self);
    return vm->booted;
}

void jdk_shut_down(Thread *self)
{
    KNOWN_METHOD(shutdown, LANG(Shutdown), "shutdown", "()V");
    jdk_threads_await_non_daemons(self);
    exception_take(self);
    call_java(self, known_method(self, &shutdown));
    exception_take(self);
    thread_enter_safe(self);
    jvmti_post_death();
    trace_finish();
    thread_leave_safe(self);
}

void jdk_halt(int status)
{
    jvmti_post_death();
    trace_finish();
    jni_leave_for_good();
    if (options.exit_hook)
        options.exit_hook(status);
    exit(status);
}

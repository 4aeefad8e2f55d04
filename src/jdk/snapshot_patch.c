/* snapshot_patch.c - the state of the class library that belongs to one run.
 *
 * Wherever it can, a run sets that state by calling the library's own code for it again. The static
 * finals among it are set before any compiler could have read them.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os.h"
#include "jdk/libraries.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jdk/properties.h"
#include "jdk/snapshot_library.h"
#include "jdk/threads.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define SYSTEM LANG(System)
#define MISC_VM "jdk/internal/misc/VM"
#define CLASS_PATH "jdk/internal/loader/URLClassPath"
#define FILE_DESCRIPTOR "java/io/FileDescriptor"
#define NIO_FILE_SYSTEM "sun/nio/fs/UnixFileSystem"
#define NIO_PROVIDER "sun/nio/fs/UnixFileSystemProvider"
#define MODULE_BOOTSTRAP "jdk/internal/module/ModuleBootstrap"

KNOWN_FIELD(system_properties, SYSTEM, "props");
KNOWN_FIELD(saved_properties, MISC_VM, "savedProps");
KNOWN_FIELD(application_loader, "jdk/internal/loader/ClassLoaders", "APP_LOADER");
KNOWN_FIELD(loader_class_path, "jdk/internal/loader/BuiltinClassLoader", "ucp");
KNOWN_METHOD(new_class_path, CLASS_PATH, "<init>", "(" STRING_TYPE "Z)V");
KNOWN_FIELD(io_directory, "java/io/UnixFileSystem", "userDir");
KNOWN_FIELD(nio_provider, "sun/nio/fs/DefaultFileSystemProvider", "INSTANCE");
KNOWN_FIELD(nio_file_system, NIO_PROVIDER, "theFileSystem");
KNOWN_FIELD(nio_directory, NIO_FILE_SYSTEM, "defaultDirectory");

/* Their static initializers copy patched properties, set all their static references, and do
 * nothing that cannot be done twice. */
static const char *const initialized_again[] = {
    "jdk/internal/util/StaticProperty",
    "jdk/internal/loader/NativeLibraries$LibraryPaths",
};

/* NULL unless it is initialized; only the training needs some of the classes here. */
static const Class *initialized_class(const char *name)
{
    const Class *cls = link_loaded_boot_class(name);
    return cls && class_is_initialized(cls) ? cls : NULL;
}

/* Where a static field is. */
static Ref owner_of(const KnownField *field)
{
    return link_loaded_boot_class(field->owner)->mirror;
}

#define STATIC(type, field) KNOWN(type, owner_of(&(field)), field)

/* A mirror never moves, so its field serves as a handle. */
#define STATIC_HANDLE(field) ((Handle){&STATIC(Ref, field)})

static void set_static(KnownField *field, Ref value)
{
    known_set_ref(owner_of(field), field, value);
}

static Ref io_file_system(void)
{
    KNOWN_FIELD(older, "java/io/File", "fs");
    KNOWN_FIELD(newer, "java/io/File", "FS");
    return known_field_exists(&older) ? STATIC(Ref, older) : STATIC(Ref, newer);
}

/* Null if there is none yet. */
static Ref default_file_system(void)
{
    if (!initialized_class(nio_provider.owner))
        return REF_NULL;
    return KNOWN(Ref, STATIC(Ref, nio_provider), nio_file_system);
}

static void clear_static_references(const Class *cls)
{
    for (const Field *field = cls->fields; field < cls->fields + cls->field_count; field++) {
        if ((field->access & ACC_STATIC) && field->type == TYPE_REFERENCE)
            field_store_ref(cls->mirror, field->offset, REF_NULL);
    }
}

void jdk_snapshot_clear(void)
{
    set_static(&system_properties, REF_NULL);
    set_static(&saved_properties, REF_NULL);
    known_set_ref(STATIC(Ref, application_loader), &loader_class_path, REF_NULL);
    known_set_ref(io_file_system(), &io_directory, REF_NULL);
    if (!ref_is_null(default_file_system()))
        known_set_ref(default_file_system(), &nio_directory, REF_NULL);
    for (size_t i = 0; i < COUNT_OF(initialized_again); i++) {
        const Class *cls = initialized_class(initialized_again[i]);
        if (cls)
            clear_static_references(cls);
    }
}

/* ---- The machine and the process ---- */

static void patch_numbers(void)
{
    KNOWN_FIELD(cpu_count, "java/util/concurrent/ConcurrentHashMap", "NCPU");
    KNOWN_FIELD(salt, "java/util/ImmutableCollections", "SALT32L");
    KNOWN_FIELD(reverse, "java/util/ImmutableCollections", "REVERSE");

    STATIC(int32_t, cpu_count) = (int32_t)options.cpu_count;
    int64_t now = clock_monotonic_ns();
    uint32_t random = hash_bytes(&now, sizeof now);
    STATIC(int64_t, salt) = random;
    STATIC(bool, reverse) = (random & 1) == 0;
}

static void patch_append_modes(void)
{
    KNOWN_FIELD(append, FILE_DESCRIPTOR, "append");
    static KnownField streams[] = {
        {FILE_DESCRIPTOR, "in", 0}, {FILE_DESCRIPTOR, "out", 0}, {FILE_DESCRIPTOR, "err", 0}};
    for (int file = 0; file < (int)COUNT_OF(streams); file++)
        KNOWN(bool, STATIC(Ref, streams[file]), append) = fcntl(file, F_GETFL) & O_APPEND;
}

/* ---- Properties ---- */

Ref jdk_snapshot_property(Thread *self, const char *name)
{
    KNOWN_METHOD(get, SYSTEM, "getProperty", "(" STRING_TYPE ")" STRING_TYPE);
    HANDLE_SCOPE(self);
    Handle key = handle_new(self, string_intern_text(self, name));
    return exception_pending(self) ? REF_NULL : call_java(self, known_method(self, &get), key).ref;
}

/* As the start of System.initPhase1. */
MAY_GC static bool collect_properties(Thread *self)
{
    KNOWN_METHOD(collect, "jdk/internal/util/SystemProps", "initProperties", "()Ljava/util/Map;");
    KNOWN_METHOD(add_version, LANG(VersionProps), "init", "(Ljava/util/Map;)V");
    KNOWN_METHOD(save, MISC_VM, "saveProperties", "(Ljava/util/Map;)V");
    KNOWN_METHOD(publish, SYSTEM, "createProperties", "(Ljava/util/Map;)Ljava/util/Properties;");
    KNOWN_FIELD(boot_phase, MISC_VM, "initLevel");

    Handle map = handle_new(self, call_java(self, known_method(self, &collect)).ref);
    if (exception_pending(self))
        return false;
    call_java(self, known_method(self, &add_version), map);
    if (exception_pending(self))
        return false;
    int32_t phase = EXCHANGE(&STATIC(int32_t, boot_phase), 0);
    call_java(self, known_method(self, &save), map);
    STATIC(int32_t, boot_phase) = phase;
    if (exception_pending(self))
        return false;
    set_static(&system_properties, call_java(self, known_method(self, &publish), map).ref);
    return !exception_pending(self);
}

MAY_GC static bool remove_boot_properties(Thread *self)
{
    KNOWN_METHOD(clear, SYSTEM, "clearProperty", "(" STRING_TYPE ")" STRING_TYPE);
    VECTOR_FOR_EACH(name, &vm->snapshot->removed) {
        Handle key = handle_new(self, string_from_text(self, *name));
        if (!exception_pending(self))
            call_java(self, known_method(self, &clear), key);
        if (exception_pending(self))
            return false;
    }
    return true;
}

/* ---- What is made from properties ---- */

/* Bound here so that a run which uses no java.nio.file need not load libnio. */
VM_NATIVE(current_directory, "sun/nio/fs/UnixNativeDispatcher", "getcwd", "()[B")
{
    KNOWN_METHOD(new_failure, "sun/nio/fs/UnixException", "<init>", "(I)V");
    char path[PATH_MAX + 1];
    if (!getcwd(path, sizeof path)) {
        int code = errno;
        Ref failure = call_new(self, known_method(self, &new_failure), code);
        if (!exception_pending(self))
            self->exception = failure;
        return SLOT_ZERO;
    }
    return slot_of_ref(byte_array_of(self, path, strlen(path)));
}

MAY_GC static bool patch_working_directory(Thread *self)
{
    KNOWN_METHOD(construct, NIO_FILE_SYSTEM, "<init>", "(L" NIO_PROVIDER ";" STRING_TYPE ")V");
    Handle directory = handle_new(self, jdk_snapshot_property(self, "user.dir"));
    if (exception_pending(self))
        return false;
    known_set_ref(io_file_system(), &io_directory, handle_get(directory));
    Handle file_system = handle_new(self, default_file_system());
    if (ref_is_null(handle_get(file_system)))
        return true;
    call_java(self, known_method(self, &construct), file_system, STATIC_HANDLE(nio_provider),
              directory);
    return !exception_pending(self);
}

MAY_GC static bool run_initializers(Thread *self)
{
    for (size_t i = 0; i < COUNT_OF(initialized_again) && !exception_pending(self); i++) {
        const Class *cls = initialized_class(initialized_again[i]);
        if (cls)
            call_java(self, class_declared_method(cls, "<clinit>", "()V"));
    }
    return !exception_pending(self);
}

/* An empty class path means the working directory, unless the main class is in a module. */
MAY_GC static bool patch_class_path(Thread *self)
{
    Handle text = handle_new(self, jdk_snapshot_property(self, "java.class.path"));
    if (exception_pending(self))
        return false;
    if (string_length(handle_get(text)) == 0 && properties_option("jdk.module.main"))
        text = HANDLE_NULL;
    Ref class_path = call_new(self, known_method(self, &new_class_path), text, false);
    known_set_ref(STATIC(Ref, application_loader), &loader_class_path, class_path);
    return !exception_pending(self);
}

/* The boot loader's Java side finds resources there. */
MAY_GC static bool patch_boot_class_path(Thread *self)
{
    KNOWN_FIELD(boot_loader, "jdk/internal/loader/ClassLoaders", "BOOT_LOADER");
    Handle text = handle_new(self, string_from_platform(self, options.boot_append));
    if (exception_pending(self))
        return false;
    Ref class_path = call_new(self, known_method(self, &new_class_path), text, true);
    known_set_ref(STATIC(Ref, boot_loader), &loader_class_path, class_path);
    return !exception_pending(self);
}

typedef struct {
    const char *encoding; /* the property, which a terminal sets */
    KnownField descriptor, stream;
} StandardStream;

MAY_GC static bool patch_stream(Thread *self, StandardStream *standard)
{
    KNOWN_METHOD(new_output, "java/io/FileOutputStream", "<init>", "(L" FILE_DESCRIPTOR ";)V");
    KNOWN_METHOD(new_stream, SYSTEM, "newPrintStream",
                 "(Ljava/io/FileOutputStream;" STRING_TYPE ")Ljava/io/PrintStream;");

    Handle encoding = handle_new(self, jdk_snapshot_property(self, standard->encoding));
    if (ref_is_null(handle_get(encoding)))
        return !exception_pending(self);
    Handle descriptor = STATIC_HANDLE(standard->descriptor);
    Handle output = handle_new(self, call_new(self, known_method(self, &new_output), descriptor));
    if (exception_pending(self))
        return false;
    Ref stream = call_java(self, known_method(self, &new_stream), output, encoding).ref;
    if (exception_pending(self))
        return false;
    set_static(&standard->stream, stream);
    return true;
}

/* In release 17 a terminal has its own encoding; later, every stream has that one. */
MAY_GC static bool patch_streams(Thread *self)
{
    KNOWN_FIELD(initial_error, SYSTEM, "initialErrStream");
    static StandardStream output = {
        "sun.stdout.encoding", {FILE_DESCRIPTOR, "out", 0}, {SYSTEM, "out", 0}};
    static StandardStream error = {
        "sun.stderr.encoding", {FILE_DESCRIPTOR, "err", 0}, {SYSTEM, "err", 0}};

    if (vm->release > 17)
        return true;
    if (!patch_stream(self, &output) || !patch_stream(self, &error))
        return false;
    set_static(&initial_error, STATIC(Ref, error.stream));
    return true;
}

static bool has_module_options(void)
{
    return properties_option("jdk.module.addreads.0") ||
           properties_option("jdk.module.addexports.0") ||
           properties_option("jdk.module.addopens.0");
}

/* As the end of System.initPhase2, which reports a failure itself. */
MAY_GC static bool patch_modules(Thread *self)
{
    KNOWN_FIELD(boot_layer, SYSTEM, "bootLayer");
    KNOWN_METHOD(report, SYSTEM, "logInitException", "(ZZ" STRING_TYPE "Ljava/lang/Throwable;)V");
    static KnownMethod steps[] = {{MODULE_BOOTSTRAP, "addExtraReads", NULL, NULL},
                                  {MODULE_BOOTSTRAP, "addExtraExportsAndOpens", NULL, NULL}};

    for (size_t i = 0; i < COUNT_OF(steps) && !exception_pending(self); i++)
        call_java(self, known_method(self, &steps[i]), STATIC_HANDLE(boot_layer));
    if (!exception_pending(self))
        return true;

    Handle cause = handle_new(self, exception_take(self));
    Handle message = handle_new(
        self, string_from_text(self, "Error occurred during initialization of boot layer"));
    if (!exception_pending(self))
        call_java(self, known_method(self, &report), false, false, message, cause);
    return false;
}

bool jdk_snapshot_resume(Thread *self)
{
    HANDLE_SCOPE(self);
    jdk_threads_restore(self);
    patch_numbers();
    patch_append_modes();
    if (!collect_properties(self) || !libraries_resume(self) || !remove_boot_properties(self) ||
        !patch_working_directory(self) || !run_initializers(self) || !patch_class_path(self) ||
        (options.boot_append && !patch_boot_class_path(self)) || !patch_streams(self) ||
        (has_module_options() && !patch_modules(self)))
        return false;
    signals_restore();
    return true;
}

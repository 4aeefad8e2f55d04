/* snapshot_freeze.c - training the class library, and making sure that it is fit to be saved.
 *
 * The training (snapshot_training/) is launched as an application is, from a directory and from a
 * jar, but by a stand-in for the application loader. That is unloaded afterwards, which leaves only
 * the library: loaded, initialized and quickened along the paths that most programs take.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "base/hash.h"
#include "jdk/libraries.h"
#include "jdk/object_arrays.h"
#include "jdk/snapshot_library.h"
#include "jdk/threads.h"
#include "link/classes.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

#define CLASS_PATH "jdk/internal/loader/URLClassPath"
#define LAUNCHER "sun/launcher/LauncherHelper"
#define CLEANER "jdk/internal/ref/CleanerImpl"

enum { LAUNCH_CLASS = 1, LAUNCH_JAR = 2 }; /* LauncherHelper's modes */

KNOWN_METHOD(common_cleaner, "jdk/internal/ref/CleanerFactory", "cleaner",
             "()Ljava/lang/ref/Cleaner;");

/* Initializing one of these captures something of the run that is not patched. */
static const char *const unsaveable_classes[] = {
    "java/io/Console",
    "java/io/File$TempDirectory",
    "java/lang/ProcessEnvironment",
    "java/lang/ProcessHandleImpl",
    "java/lang/management/ManagementFactory",
    "java/net/InetAddress",
    "java/nio/file/FileSystems$DefaultFileSystemHolder",
    "java/nio/file/TempFileHelper",
    "java/security/Security",
    "java/util/Arrays$LegacyMergeSort",
    "java/util/Random",
    "java/util/SplittableRandom",
    "java/util/TimeZone",
    "java/util/concurrent/ForkJoinPool",
    "java/util/concurrent/atomic/Striped64",
    "jdk/internal/jimage/ImageReaderFactory",
    "sun/nio/ch/IOUtil",
    "sun/util/locale/provider/LocaleProviderAdapter",
};

/* ---- Training ---- */

/* The build puts the training beside libjvm.so. */
static char *training_path(const char *name)
{
    Dl_info library;
    CHECK(dladdr((void *)training_path, &library));
    AUTO_FREE char *path = xstrdup(library.dli_fname);
    return text_format("%s/%s", dirname(path), name);
}

MAY_GC static Ref new_application_loader(Thread *self, Handle class_path)
{
    KNOWN_METHOD(platform, "jdk/internal/loader/ClassLoaders", "platformClassLoader",
                 "()Ljava/lang/ClassLoader;");
    KNOWN_METHOD(construct, "jdk/internal/loader/ClassLoaders$AppClassLoader", "<init>",
                 "(Ljdk/internal/loader/BuiltinClassLoader;L" CLASS_PATH ";)V");
    Handle parent = handle_new(self, call_java(self, known_method(self, &platform)).ref);
    return call_new(self, known_method(self, &construct), parent, class_path);
}

/* As libjli does. */
MAY_GC static bool run_main_class(Thread *self, int mode, const char *what)
{
    KNOWN_METHOD(decode, LAUNCHER, "makePlatformString", "(Z[B)" STRING_TYPE);
    KNOWN_METHOD(load_main, LAUNCHER, "checkAndLoadMain", "(ZI" STRING_TYPE ")Ljava/lang/Class;");
    KNOWN_FIELD(main_class, LAUNCHER, "appClass");
    KNOWN_FIELD(message_stream, LAUNCHER, "ostream");

    Handle bytes = handle_new(self, byte_array_of(self, what, strlen(what)));
    if (exception_pending(self))
        return false;
    Handle name = handle_new(self, call_java(self, known_method(self, &decode), true, bytes).ref);
    if (exception_pending(self))
        return false;
    Ref mirror = call_java(self, known_method(self, &load_main), true, mode, name).ref;
    if (exception_pending(self))
        return false;
    Method *main = class_declared_method(mirror_class(mirror), "main", "([" STRING_TYPE ")V");
    call_java(self, main, HANDLE_NULL);

    Ref launcher = load_main.method->owner->mirror;
    known_set_ref(launcher, &main_class, REF_NULL);
    known_set_ref(launcher, &message_stream, REF_NULL);
    return !exception_pending(self);
}

MAY_GC static bool run_with_own_loader(Thread *self, const char *path, int mode, const char *what)
{
    KNOWN_METHOD(new_class_path, CLASS_PATH, "<init>", "(" STRING_TYPE "Z)V");
    KNOWN_METHOD(close_class_path, CLASS_PATH, "closeLoaders", "()Ljava/util/List;");
    KNOWN_FIELD(system_loader, LANG(ClassLoader), "scl");

    HANDLE_SCOPE(self);
    Handle text = handle_new(self, string_from_platform(self, path));
    if (exception_pending(self))
        return false;
    Handle class_path =
        handle_new(self, call_new(self, known_method(self, &new_class_path), text, false));
    Ref stand_in = exception_pending(self) ? REF_NULL : new_application_loader(self, class_path);
    if (exception_pending(self))
        return false;

    Ref loaders = link_loaded_boot_class(system_loader.owner)->mirror;
    Handle real = handle_new(self, KNOWN(Ref, loaders, system_loader));
    known_set_ref(loaders, &system_loader, stand_in);
    if (!run_main_class(self, mode, what))
        return false;
    known_set_ref(loaders, &system_loader, handle_get(real));
    call_java(self, known_method(self, &close_class_path), class_path);
    return !exception_pending(self);
}

MAY_GC static int64_t *thread_id_counter(Thread *self)
{
    KNOWN_FIELD(field, LANG(Thread), "threadSeqNumber");
    KNOWN_METHOD(address, LANG(Thread), "getNextThreadIdOffset", "()J");
    if (known_field_exists(&field))
        return &KNOWN(int64_t, object_class(self->object)->mirror, field);
    return call_java(self, known_method(self, &address)).pointer;
}

/* On a Thread object of its own, whose end releases the native buffers in its thread-locals. Its id
 * is given back. */
MAY_GC static bool launch(Thread *self, const char *path, int mode, const char *what)
{
    int64_t *counter = thread_id_counter(self);
    int64_t count_before = *counter;
    if (!jdk_thread_attach(self, "training", HANDLE_NULL, false) ||
        !run_with_own_loader(self, path, mode, what))
        return false;
    jdk_thread_exit(self);
    *counter = count_before;
    jdk_threads_restore(self);
    jdk_threads_reset_peak();
    return true;
}

/* An application may bring its own handler for a protocol that the training has used. */
MAY_GC static bool forget_url_handlers(Thread *self)
{
    KNOWN_FIELD(handlers, "java/net/URL", "handlers");
    KNOWN_METHOD(clear, "java/util/Hashtable", "clear", "()V");
    Ref url_class = link_loaded_boot_class(handlers.owner)->mirror;
    call_java(self, known_method(self, &clear), (Handle){&KNOWN(Ref, url_class, handlers)});
    return !exception_pending(self);
}

static void silence_output(void)
{
    int nowhere = open("/dev/null", O_WRONLY);
    CHECK(nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0);
}

MAY_GC static bool train(Thread *self)
{
    KNOWN_CLASS(shutdown, LANG(Shutdown));
    /* The first makes a thread, which must keep its id. */
    if (!known_method(self, &common_cleaner) || !known_initialized(self, &shutdown))
        return false;

    silence_output();
    AUTO_FREE char *directory = training_path("training");
    AUTO_FREE char *jar = training_path("training.jar");
    if (!launch(self, jar, LAUNCH_JAR, jar) || !launch(self, directory, LAUNCH_CLASS, "Greeting"))
        return false;

    /* Resuming is the first thing that every run does. */
    jdk_snapshot_clear();
    return jdk_snapshot_resume(self) && launch(self, jar, LAUNCH_CLASS, "Training") &&
           jdk_snapshot_rehearse_locales(self) && forget_url_handlers(self);
}

/* ---- Tidying ---- */

/* Does the work of the common cleaner's thread, which has not started. */
MAY_GC static bool run_cleaners(Thread *self)
{
    KNOWN_METHOD(poll, "java/lang/ref/ReferenceQueue", "poll", "()Ljava/lang/ref/Reference;");
    KNOWN_METHOD(clean, "jdk/internal/ref/PhantomCleanable", "clean", "()V");
    KNOWN_FIELD(cleaner_state, "java/lang/ref/Cleaner", "impl");
    KNOWN_FIELD(cleaner_queue, CLEANER, "queue");

    HANDLE_SCOPE(self);
    Ref cleaner = call_java(self, known_method(self, &common_cleaner)).ref;
    if (exception_pending(self))
        return false;
    Handle queue = handle_new(self, KNOWN(Ref, KNOWN(Ref, cleaner, cleaner_state), cleaner_queue));
    while (!exception_pending(self)) {
        Handle due = handle_new(self, call_java(self, known_method(self, &poll), queue).ref);
        if (ref_is_null(handle_get(due)))
            break;
        call_java(self, known_method(self, &clean), due);
    }
    return !exception_pending(self);
}

/* A cleaner that is still due would free, in another process, what this one allocated. */
MAY_GC static bool release_garbage(Thread *self)
{
    KNOWN_METHOD(enqueue, "java/lang/ref/Reference", "processPendingReferences", "()V");
    for (heap_collect(self); heap_has_pending_references(); heap_collect(self)) {
        call_java(self, known_method(self, &enqueue));
        if (exception_pending(self) || !run_cleaners(self))
            return false;
    }
    return true;
}

/* ---- The names of properties ---- */

MAY_GC static bool record_removed_properties(Thread *self)
{
    SnapshotState *state = vm->snapshot;
    VECTOR_FOR_EACH(option, &options.properties) {
        Ref value = jdk_snapshot_property(self, option->key);
        if (exception_pending(self))
            return false;
        if (ref_is_null(value))
            VECTOR_PUSH_IN(&state->arena, &state->removed,
                           arena_strdup(&state->arena, option->key));
    }
    return true;
}

/* The library's property names are literals with a dot in them, and a literal is interned when code
 * first uses it. */
static void record_if_property(UNUSED RefVisitor *visitor, Ref *interned)
{
    AUTO_FREE char *text = string_to_text(*interned);
    if (strchr(text, '.') && !strpbrk(text, " /"))
        VECTOR_PUSH_IN(&vm->snapshot->arena, &vm->snapshot->read, hash_text(text));
}

/* Only after a full collection. */
static void record_read_properties(void)
{
    strings_visit_weak(&(RefVisitor){record_if_property}, true);
}

/* ---- Checks, which only a change to the training or to the library can fail ---- */

static bool initialized_only_saveable(void)
{
    for (size_t i = 0; i < COUNT_OF(unsaveable_classes); i++) {
        const Class *cls = link_loaded_boot_class(unsaveable_classes[i]);
        if (cls && cls->state > CLASS_LINKED) {
            fprintf(stderr, "%s has been initialized\n", cls->name);
            return false;
        }
    }
    return true;
}

static bool loaded_only_library(void)
{
    for (const Loader *loader = vm->boot_loader; loader; loader = loader->next) {
        if (loader->first_class && loader->host->kind == LOADER_APPLICATION) {
            fprintf(stderr, "%s is still loaded\n", loader->first_class->name);
            return false;
        }
    }
    return true;
}

static bool holds_no_placeholder(const HeapRange *ranges, size_t count)
{
    const char *text = &SNAPSHOT_PLACEHOLDER[1];
    for (size_t i = 0; i < count; i++) {
        if (memmem(heap_base + ranges[i].offset, ranges[i].size, text, strlen(text))) {
            fputs("the library has kept a copy of a property that is patched\n", stderr);
            return false;
        }
    }
    return true;
}

size_t jdk_snapshot_freeze(Thread *self, bool trained, HeapRange ranges[HEAP_RANGES_MAX])
{
    threads_hold_deferred(true);
    vm->snapshot = meta_alloc(sizeof *vm->snapshot);
    arena_init_meta(&vm->snapshot->arena);
    heap_collect(self);
    record_read_properties();
    vm->snapshot->read_by_boot = vm->snapshot->read.count;
    if (!record_removed_properties(self) || (trained && !train(self)) || !release_garbage(self)) {
        exception_describe(self);
        return 0;
    }
    if (!jdk_snapshot_forgot_rehearsal(self))
        return 0;
    jdk_snapshot_clear();
    size_t count = heap_freeze(self, ranges);
    link_forget_unloaded();
    record_read_properties();
    bool is_fit =
        initialized_only_saveable() && loaded_only_library() && holds_no_placeholder(ranges, count);
    return is_fit ? count : 0;
}

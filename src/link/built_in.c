/* The short way through the platform and application loaders.
 *
 * Their loadClass takes thousands of bytecodes to reach an answer that is often plain: a class of
 * one of the boot loader's modules, or one more class of a package that the loader has begun. The
 * first class of each package, its *exemplar*, goes through Java, which defines the Package, checks
 * sealing and makes the protection domain. A later one is defined here just like it, if it comes
 * from the same place: the module image, or the same jar of an unchanged class path.
 *
 * Agents may watch the loaders' code, so with an agent everything goes through Java.
 */
#include <sys/stat.h>

#include "base/hash.h"
#include "base/os.h"
#include "link/classes.h"
#include "link/modules.h"
#include "link/state.h"
#include "model/cache_upcalls.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

#define CLASS_PATH "jdk/internal/loader/URLClassPath"
#define JAR_LOADER CLASS_PATH "$JarLoader"
#define ZIP_FILE "java/util/zip/ZipFile"
#define JAR_FILE "java/util/jar/JarFile"

/* A file's times are this coarse, so a change soon after another may leave no trace. */
#define TIME_GRAIN_NS ((int64_t)20 * NS_PER_MS)

typedef struct {
    const Class *cls;
    uint64_t path; /* a hash of the class path as far as its jar; zero if that can tell nothing */
} Exemplar;

static struct {
    Mutex lock;
    Table exemplars;        /* package name -> Exemplar */
    VECTOR(uint64_t) paths; /* Exemplar.path for each entry of the class path examined so far */
    int64_t start_ns;       /* on the real-time clock, from before any jar was opened */
    bool has_failed;
} short_way;

__attribute__((constructor)) static void note_start(void)
{
    short_way.start_ns = clock_realtime_ns();
}

static bool is_available(void)
{
    return vm->booted && !LOAD_RELAXED(&short_way.has_failed) && options.agents.count == 0 &&
           options.patches.count == 0 && !options.log_class_loading && !link_has_transformer();
}

static bool is_in_module_image(const Module *module)
{
    return module->location && starts_with(module->location, "jrt:/");
}

/* ---- The class path ---- */

static char *url_file(Ref url)
{
    KNOWN_FIELD(file, "java/net/URL", "file");
    return string_to_text(KNOWN(Ref, url, file));
}

/* Its path may lead to another file by now. */
static int descriptor_of(Ref jar)
{
    KNOWN_FIELD(number, "java/io/FileDescriptor", "fd");
    static KnownField steps[] = {{ZIP_FILE, "res", 0},
                                 {ZIP_FILE "$CleanableResource", "zsrc", 0},
                                 {ZIP_FILE "$Source", "zfile", 0},
                                 {"java/io/RandomAccessFile", "fd", 0}};
    Ref at = jar;
    for (size_t i = 0; i < COUNT_OF(steps) && !ref_is_null(at); i++)
        at = known_field_exists(&steps[i]) ? KNOWN(Ref, at, steps[i]) : REF_NULL;
    return ref_is_null(at) ? -1 : KNOWN(int32_t, at, number);
}

/* The loader has been reading the jar since some time after the VM started, so it must not have
 * changed since then. */
static uint64_t hash_unchanged_jar(Ref jar)
{
    struct stat status;
    if (fstat(descriptor_of(jar), &status) != 0)
        return 0;
    int64_t changed = timespec_ns(status.st_ctim);
    int64_t grain = status.st_ctim.tv_nsec ? TIME_GRAIN_NS : 100 * TIME_GRAIN_NS;
    if (changed + grain > short_way.start_ns)
        return 0;
    const int64_t facts[] = {(int64_t)status.st_dev, (int64_t)status.st_ino, status.st_size,
                             status.st_mtim.tv_sec,  status.st_mtim.tv_nsec, changed};
    return hash_bytes64(facts, sizeof facts);
}

/* Which entries of a multi-release jar count. */
static uint64_t hash_release(Ref jar)
{
    KNOWN_FIELD(version, JAR_FILE, "versionFeature");
    KNOWN_FIELD(enabled, JAR_FILE, "MULTI_RELEASE_ENABLED");
    Ref statics = link_find_loaded(vm->boot_loader, JAR_FILE)->mirror;
    return KNOWN(bool, statics, enabled) ? (uint64_t)KNOWN(int32_t, jar, version) : 0;
}

/* Gives the file of an entry that is an ordinary open jar, in memory that the caller frees. */
static char *jar_of_entry(Ref entry, Ref *jar)
{
    KNOWN_FIELD(jar_url, JAR_LOADER, "csu");
    KNOWN_FIELD(jar_file, JAR_LOADER, "jar");
    KNOWN_FIELD(jar_index, JAR_LOADER, "index");
    KNOWN_FIELD(url_protocol, "java/net/URL", "protocol");
    if (ref_is_null(entry) || strcmp(object_class(entry)->name, JAR_LOADER) != 0 ||
        (known_field_exists(&jar_index) && !ref_is_null(KNOWN(Ref, entry, jar_index))))
        return NULL;
    *jar = KNOWN(Ref, entry, jar_file);
    Ref url = KNOWN(Ref, entry, jar_url);
    AUTO_FREE char *protocol = string_to_text(KNOWN(Ref, url, url_protocol));
    return !ref_is_null(*jar) && strcmp(protocol, "file") == 0 ? url_file(url) : NULL;
}

/* Entries are only ever appended, and those before a class's own were opened to find it. */
static uint64_t hash_path_to(const Loader *loader, const char *wanted)
{
    KNOWN_FIELD(class_path, "jdk/internal/loader/BuiltinClassLoader", "ucp");
    KNOWN_FIELD(opened, CLASS_PATH, "loaders");
    KNOWN_FIELD(elements, "java/util/ArrayList", "elementData");
    Ref path = KNOWN(Ref, handle_get(loader->object), class_path);
    if (ref_is_null(path))
        return 0;
    Ref entries = KNOWN(Ref, KNOWN(Ref, path, opened), elements);
    uint64_t hash = 1;
    for (uint32_t i = 0; hash && i < (uint32_t)array_length(entries); i++) {
        Ref jar;
        AUTO_FREE char *file = jar_of_entry(ARRAY_DATA(Ref, entries)[i], &jar);
        if (!file)
            break;
        if (i == short_way.paths.count) {
            uint64_t own = hash_unchanged_jar(jar);
            VECTOR_PUSH(&short_way.paths, own ? hash_combine(hash + hash_release(jar), own) : 0);
        }
        hash = short_way.paths.items[i];
        if (strcmp(file, wanted) == 0)
            return hash;
    }
    return 0;
}

/* Whether signatures hold depends on the date and on settings, so Java checks signed classes. */
static uint64_t hash_path_of(const Class *cls)
{
    KNOWN_FIELD(domain_source, "java/security/ProtectionDomain", "codesource");
    KNOWN_FIELD(source_url, "java/security/CodeSource", "location");
    KNOWN_FIELD(source_signers, "java/security/CodeSource", "signers");
    Ref domain = class_protection_domain(cls);
    Ref source = ref_is_null(domain) ? REF_NULL : KNOWN(Ref, domain, domain_source);
    if (options.share == SHARE_OFF || ref_is_null(source) ||
        ref_is_null(KNOWN(Ref, source, source_url)) ||
        !ref_is_null(KNOWN(Ref, source, source_signers)))
        return 0;
    AUTO_FREE char *file = url_file(KNOWN(Ref, source, source_url));
    return hash_path_to(cls->loader, file);
}

static uint64_t origin_of(const Exemplar *exemplar, const char *name)
{
    return hash_combine(exemplar->path, hash_bytes64(name, strlen(name)));
}

/* ---- Exemplars ---- */

static const Exemplar *adopt_exemplar(const Class *cls)
{
    MUTEX_GUARD(&short_way.lock);
    Exemplar *exemplar = table_get(&short_way.exemplars, cls->package->name);
    if (!exemplar) {
        exemplar = loader_alloc(cls->loader, sizeof *exemplar);
        *exemplar = (Exemplar){cls, cls->package->module->name ? 0 : hash_path_of(cls)};
        table_put(&short_way.exemplars, cls->package->name, exemplar);
    }
    return exemplar;
}

static const Exemplar *find_exemplar(const Loader *loader, const char *name)
{
    MUTEX_GUARD(&short_way.lock);
    const Exemplar *exemplar = table_get_n(&short_way.exemplars, name, package_name_length(name));
    return exemplar && exemplar->cls->loader == loader ? exemplar : NULL;
}

void built_in_learn(const Class *cls)
{
    if (!is_available())
        return;
    const Exemplar *exemplar = adopt_exemplar(cls);
    if (exemplar->path && exemplar->cls->loader == cls->loader &&
        ref_equals(class_protection_domain(cls), class_protection_domain(exemplar->cls)))
        cache_note_origin(origin_of(exemplar, cls->name), cls->image->digest);
}

/* ---- Loading ---- */

/* Holds the lock that loadClass would, so that no thread there defines the class too. */
MAY_GC static Class *define_locked(Thread *self, const Module *module, ClassDefinition *definition)
{
    KNOWN_METHOD(lock_for, LANG(ClassLoader), "getClassLoadingLock",
                 "(Ljava/lang/String;)Ljava/lang/Object;");
    AUTO_FREE char *external = class_name_external(definition->name);
    Handle name = handle_new(self, string_from_text(self, external));
    if (exception_pending(self))
        return NULL;
    Method *method = known_method(self, &lock_for);
    Handle lock = handle_new(self, call_java(self, method, definition->loader->object, name).ref);
    if (!exception_pending(self))
        monitor_enter(self, handle_get(lock));
    if (exception_pending(self))
        return NULL;
    Class *cls = definition->saved ? link_define_found(self, definition)
                                   : link_search_module(self, module, definition);
    return monitor_exit(self, handle_get(lock)) ? cls : NULL;
}

MAY_GC static Class *define_like_exemplar(Thread *self, Loader *loader, const char *name)
{
    const Exemplar *exemplar = find_exemplar(loader, name);
    if (!exemplar)
        return NULL;
    const Module *module = exemplar->cls->package->module;
    ClassDefinition definition = {
        .loader = loader,
        .name = name,
        .saved = exemplar->path ? cache_find_origin(origin_of(exemplar, name)) : NULL,
        .protection_domain = handle_new(self, class_protection_domain(exemplar->cls)),
    };
    return definition.saved || is_in_module_image(module) ? define_locked(self, module, &definition)
                                                          : NULL;
}

MAY_GC static Class *delegate_to_boot(Thread *self, Loader *loader, const char *name)
{
    Class *cls = link_try_boot_class(self, name);
    return cls ? link_record(self, loader, cls) : NULL;
}

Class *built_in_load(Thread *self, Loader *loader, const char *name)
{
    if (!is_available() || !class_name_is_valid(name, NAMES_UNQUALIFIED))
        return NULL;
    const Package *package = package_find(vm->boot_loader, name, package_name_length(name));
    Class *cls = package && is_in_module_image(package->module)
                     ? delegate_to_boot(self, loader, name)
                     : define_like_exemplar(self, loader, name);
    if (exception_pending(self)) {
        /* Java fails again, with its own frames in the trace. Trying both ways at each level of a
         * hierarchy would take exponential time. */
        exception_take(self);
        STORE_RELAXED(&short_way.has_failed, true);
    }
    return cls;
}

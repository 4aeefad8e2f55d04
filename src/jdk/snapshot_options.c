/* snapshot_options.c - which options a snapshot is keyed by, patched for, or unfit for. */
#include <gnu/libc-version.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/os.h"
#include "jdk/properties.h"
#include "jdk/snapshot_library.h"
#include "link/loading.h"

#define MAKER_HEAP_SIZE (256 * MB)

/* A heap smaller than this has no room to spare for what the training left. */
#define SMALLEST_HEAP (8 * MB)

typedef enum {
    UNLISTED,
    PATCHED,
    KEYED,
    UNFIT,
} Treatment;

/* A name that ends in * is a prefix. The first row that matches counts. */
static const struct {
    char name[48];
    uint8_t treatment;
} treatments[] = {
    {"java.class.path", PATCHED},
    {"sun.java.command", PATCHED},
    {"sun.java.launcher", PATCHED},
    {"sun.java.launcher.pid", PATCHED},
    {"user.dir", PATCHED},
    {"user.home", PATCHED},
    {"user.name", PATCHED},
    {"java.io.tmpdir", PATCHED},
    {"java.library.path", PATCHED},
    {"jdk.serialFilter*", PATCHED},
    {"sun.nio.MaxDirectMemorySize", PATCHED},
    {"java.protocol.handler.pkgs", PATCHED},
    {"java.locale.providers", PATCHED},
    {"http.*", PATCHED},
    {"https.*", PATCHED},
    {"ftp.*", PATCHED},
    {"jdk.module.addexports.*", PATCHED},
    {"jdk.module.addopens.*", PATCHED},
    {"jdk.module.addreads.*", PATCHED},

    {"file.encoding", KEYED},
    {"sun.jnu.encoding", KEYED},
    {"stdin.encoding", KEYED},
    {"stdout.encoding", KEYED},
    {"stderr.encoding", KEYED},
    {"sun.stdout.encoding", KEYED},
    {"sun.stderr.encoding", KEYED},
    {"user.language*", KEYED},
    {"user.country*", KEYED},
    {"user.region", KEYED},
    {"user.script*", KEYED},
    {"user.variant*", KEYED},
    {"sun.io.useCanonCaches", KEYED},
    {"java.lang.Integer.IntegerCache.high", KEYED},
    {"jdk.net.URLClassPath.disableClassPathURLCheck", KEYED},
    {"jdk.util.zip.disableZip64ExtraFieldValidation", KEYED},
    {"sun.java.launcher.mode", KEYED},
    {"jdk.module.main", KEYED},
    {"jdk.module.addmods.*", KEYED},
    {"jdk.module.limitmods", KEYED},
    {"jdk.module.enable.native.access.*", KEYED},
    {"jdk.module.illegal.native.access", KEYED},

    /* The library computes these names, so they are not among the snapshot's. */
    {"jdk.module.*", UNFIT},
};

static bool matches(const char *pattern, const char *name)
{
    for (; *pattern && *pattern == *name; pattern++)
        name++;
    return *pattern == '*' || *pattern == *name;
}

static Treatment treatment_of(const Property *property)
{
    /* Other values install a manager, or name a class. */
    if (strcmp(property->key, "java.security.manager") == 0)
        return matches("allow", property->value) || matches("disallow", property->value) ? KEYED
                                                                                         : UNFIT;
    for (size_t i = 0; i < COUNT_OF(treatments); i++) {
        if (matches(treatments[i].name, property->key))
            return treatments[i].treatment;
    }
    return UNLISTED;
}

static bool is_keyed(const Property *property)
{
    return treatment_of(property) == KEYED;
}

bool jdk_snapshot_is_trained(void)
{
    return options.agents.count == 0;
}

/* A snapshot holds only the boot loader's classes, from these packages. */
static bool may_name_boot_class(const AssertionRule *rule)
{
    return matches("java*", rule->name) || matches("jdk*", rule->name) ||
           matches("sun*", rule->name);
}

static bool refuse(const Property *property, Error *error)
{
    return error_set(error, ERROR_INVALID_ARGUMENT, "the boot depends on the property %s",
                     property->key);
}

/* ---- The key ---- */

/* With its terminator, so that no two sequences of texts read alike. */
static void add_text(Text *key, const char *text)
{
    text_append_n(key, text, strlen(text) + 1);
}

/* The library derives its locale and encodings from these alone, after the same first call. */
static void add_locale(Text *key)
{
    setlocale(LC_ALL, "");
    add_text(key, setlocale(LC_CTYPE, NULL));
    add_text(key, setlocale(LC_MESSAGES, NULL));
    add_text(key, nl_langinfo(CODESET));
}

/* The library objects to these only at a certain step of a cold boot, or later. */
static bool is_bad_directory(const Property *property)
{
    struct stat status;
    if (strcmp(property->key, "java.io.tmpdir") == 0)
        return stat(property->value, &status) != 0 || !S_ISDIR(status.st_mode);
    return strcmp(property->key, "user.dir") == 0 && property->value[0] != '/';
}

static bool add_properties(Text *key, Error *error)
{
    VECTOR_FOR_EACH(property, &options.properties) {
        if (treatment_of(property) == UNFIT || is_bad_directory(property))
            return refuse(property, error);
        if (is_keyed(property)) {
            add_text(key, property->key);
            add_text(key, property->value);
        }
    }
    return true;
}

static void add_flags(Text *key)
{
    const char flags[] = {options.assert_system, options.verify == VERIFY_ALL,
                          options.preview,       options.reduce_signals,
                          options.compile_early, jdk_snapshot_is_trained()};
    text_append_n(key, flags, sizeof flags);
    VECTOR_FOR_EACH(rule, &options.assertion_rules) {
        if (may_name_boot_class(rule)) {
            text_append_n(key, (const char[]){rule->is_package, rule->enabled}, 2);
            add_text(key, rule->name);
        }
    }
}

bool jdk_snapshot_key(Text *key, Error *error)
{
    if (options.heap_maximum < SMALLEST_HEAP)
        return error_set(error, ERROR_INVALID_ARGUMENT, "the heap is too small");
    add_text(key, options.java_home);
    add_flags(key);
    add_locale(key);
    add_text(key, gnu_get_libc_version()); /* libnio reports which functions it has */
    return add_properties(key, error);
}

/* ---- The rest ---- */

typedef enum { READ_BY_BOOT, READ_BY_TRAINING, UNREAD } Reader;

static Reader first_reader(const char *property)
{
    uint32_t hash = hash_text(property);
    for (uint32_t i = 0; i < vm->snapshot->read.count; i++) {
        if (vm->snapshot->read.items[i] == hash)
            return i < vm->snapshot->read_by_boot ? READ_BY_BOOT : READ_BY_TRAINING;
    }
    return UNREAD;
}

/* Only one in a class directory. Opening a jar initializes most of what the training has. */
static bool map_main_class(MappedFile *file)
{
    const char *command = properties_option("sun.java.command");
    const char *path = properties_option("java.class.path");
    if (!command || !path)
        return false;
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(command, " "), command);
    class_name_internalize(name);
    for (const char *end;; path = end + 1) {
        end = strchrnul(path, ':');
        if (end - path >= 4 && matches(".jar*", end - 4))
            return false;
        AUTO_FREE char *candidate =
            text_format("%.*s%s/%s.class", (int)(end - path), path, end == path ? "." : "", name);
        Error ignored;
        if (file_map(file, candidate, &ignored))
            return true;
        if (!*end)
            return false;
    }
}

/* After a cold boot, the library would read such a property only once main had set it. */
static bool may_set_trained_property(Bytes file, Error *error)
{
    static const char setter[] = "setPropert";
    if (file.size == 0 || !memmem(file.data, file.size, setter, strlen(setter)))
        return false;
    SCRATCH_ARENA(arena);
    const ClassImage *image = classfile_parse(
        &arena, file,
        &(ParseOptions){.newest_major = MAJOR_VERSION_OF(vm->release), .preview_enabled = true},
        error);
    for (uint32_t index = 1; image && index < image->pool_count; index++) {
        if (image_tag(image, index) != CONSTANT_STRING)
            continue;
        const char *text = image_string(image, index);
        if (first_reader(text) == READ_BY_TRAINING &&
            treatment_of(&(Property){text, ""}) != PATCHED)
            return !error_set(error, ERROR_INVALID_ARGUMENT,
                              "the main class may set the property %s", text);
    }
    return false;
}

bool jdk_snapshot_suits_options(Error *error)
{
    VECTOR_FOR_EACH(property, &options.properties) {
        if (treatment_of(property) == UNLISTED && first_reader(property->key) != UNREAD)
            return refuse(property, error);
    }
    MappedFile main_class;
    if (options.share != SHARE_AUTO || !map_main_class(&main_class))
        return true;
    bool suits = !may_set_trained_property(main_class.bytes, error);
    file_unmap(&main_class);
    return suits;
}

Options jdk_snapshot_neutral_options(void)
{
    static const char *const placeholders[] = {
        "user.dir",          "user.home",  "user.name",    "java.class.path",
        "java.library.path", "os.version", "java.vm.info",
    };
    Options neutral = {
        .java_home = options.java_home,
        .heap_maximum = MAKER_HEAP_SIZE,
        .stack_size = MB,
        .cpu_count = 1,
        .verify = options.verify == VERIFY_ALL ? VERIFY_ALL : VERIFY_REMOTE,
        .preview = options.preview,
        .assert_system = options.assert_system,
        .reduce_signals = options.reduce_signals,
        .share = SHARE_OFF,
        .interpret_only = true,
    };
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        VECTOR_PUSH(&neutral.properties, (Property){placeholders[i], SNAPSHOT_PLACEHOLDER});
    VECTOR_FOR_EACH(property, &options.properties) {
        if (is_keyed(property))
            VECTOR_PUSH(&neutral.properties, *property);
    }
    VECTOR_FOR_EACH(rule, &options.assertion_rules) {
        if (may_name_boot_class(rule))
            VECTOR_PUSH(&neutral.assertion_rules, *rule);
    }
    return neutral;
}

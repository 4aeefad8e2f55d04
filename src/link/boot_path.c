#include "link/boot_path.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include "base/os.h"
#include "link/jimage.h"
#include "model/vm.h"
#include "runtime/safepoint.h"

typedef struct {
    const char *module; /* the one that it patches, or NULL on the appended path */
    const char *path;
    bool is_examined, is_directory;
    void *jar;
} PathEntry;

static Mutex lock; /* taken only while SAFE */
static VECTOR(PathEntry) entries;
static bool entries_are_listed;

/* The JDK's own reader of jars. */
static struct {
    void *(*open)(const char *path, char **message);
    void *(*find)(void *jar, const char *name, int32_t *size, int32_t *name_length);
    uint8_t (*read)(void *jar, void *entry, uint8_t *data, char *name);
} zip;

static void list_path(const char *module, const char *path)
{
    char *rest = xstrdup(path);
    for (char *part; (part = strsep(&rest, ":"));)
        VECTOR_PUSH(&entries, (PathEntry){.module = module, .path = part});
}

static void list_entries(void)
{
    VECTOR_FOR_EACH(patch, &options.patches) {
        char *path = xstrdup(*patch);
        const char *module = strsep(&path, "=");
        list_path(module, path ? path : "");
    }
    if (options.boot_append)
        list_path(NULL, options.boot_append);
    entries_are_listed = true;
}

/* The old text is not freed, since other threads read it without the lock. */
void boot_path_append(const char *path)
{
    MUTEX_GUARD(&lock);
    const char *before = options.boot_append;
    options.boot_append = text_format("%s%s%s", before ? before : "", before ? ":" : "", path);
    if (entries_are_listed)
        list_path(NULL, path);
}

static bool load_zip_library(Error *error)
{
    if (zip.open && zip.find && zip.read)
        return true;
    AUTO_FREE char *path = text_format("%s/lib/libzip.so", options.java_home);
    AUTO_FREE char *real_path = file_real_path(path);
    void *library = dlopen(real_path ? real_path : path, RTLD_LAZY);
    if (library) {
        zip.open = dlsym(library, "ZIP_Open");
        zip.find = dlsym(library, "ZIP_FindEntry");
        zip.read = dlsym(library, "ZIP_ReadEntry");
    }
    return (zip.open && zip.find && zip.read) ||
           error_set(error, ERROR_IO, "cannot read jars without %s: %s", path, dlerror());
}

/* An entry that is missing or is no jar stays empty, as on a class path. */
static bool examine(PathEntry *entry, Error *error)
{
    struct stat status;
    if (stat(entry->path, &status) == 0) {
        char *message = NULL;
        entry->is_directory = S_ISDIR(status.st_mode);
        if (S_ISREG(status.st_mode)) {
            if (!load_zip_library(error))
                return false;
            entry->jar = zip.open(entry->path, &message);
        }
    }
    entry->is_examined = true;
    return true;
}

static bool read_from_directory(const char *directory, Arena *arena, const char *file, Bytes *bytes)
{
    AUTO_FREE char *path = text_format("%s/%s", directory, file);
    MappedFile mapped;
    Error ignored;
    if (!file_map(&mapped, path, &ignored))
        return false;
    *bytes = (Bytes){arena_copy(arena, mapped.bytes.data, mapped.bytes.size), mapped.bytes.size};
    file_unmap(&mapped);
    return true;
}

static bool read_from_jar(void *jar, Arena *arena, const char *file, Bytes *bytes)
{
    int32_t size, name_length;
    void *entry = zip.find(jar, file, &size, &name_length);
    if (!entry || size < 0)
        return false;
    uint8_t *data = arena_alloc(arena, (size_t)size);
    *bytes = (Bytes){data, (size_t)size};
    return zip.read(jar, entry, data, arena_alloc(arena, (size_t)name_length + 1));
}

static const char *search_entries(Arena *arena, const char *module, const char *name, Bytes *bytes,
                                  Error *error)
{
    MUTEX_GUARD(&lock);
    if (!entries_are_listed)
        list_entries();
    AUTO_FREE char *file = text_format("%s.class", name);
    VECTOR_FOR_EACH(entry, &entries) {
        if (module && entry->module ? strcmp(module, entry->module) != 0 : module != entry->module)
            continue;
        if (!entry->is_examined && !examine(entry, error))
            return NULL;
        if (entry->is_directory ? read_from_directory(entry->path, arena, file, bytes)
                                : entry->jar && read_from_jar(entry->jar, arena, file, bytes))
            return entry->path;
    }
    return NULL;
}

const char *boot_path_read(Thread *self, Arena *arena, const Module *module, const char *name,
                           Bytes *bytes, Error *error)
{
    error->kind = ERROR_NONE;
    if (module->name ? options.patches.count > 0 : options.boot_append != NULL) {
        thread_enter_safe(self);
        const char *source = search_entries(arena, module->name, name, bytes, error);
        thread_leave_safe(self);
        if (source || error->kind != ERROR_NONE)
            return source;
    }
    if (!module->name || !jimage_read_class(arena, module->name, name, bytes, error))
        return NULL;
    return module->location ? module->location : module->name;
}

#include "cache/application.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os.h"
#include "cache/directory.h"
#include "cache/file.h"
#include "cache/installation.h"
#include "cache/log.h"
#include "model/cache_upcalls.h"
#include "model/vm.h"

static Mutex savers_lock;
static VECTOR(CacheSaver) savers;

/* Zero for a layer that this run does without. */
static uint64_t layer_ids[CACHE_LAYER_COUNT];

/* ---- Identities ---- */

static const char *property(const char *key)
{
    const char *value = "";
    VECTOR_FOR_EACH(candidate, &options.properties) {
        if (strcmp(candidate->key, key) == 0)
            value = candidate->value;
    }
    return value;
}

/* Directories are left out, so that an application is the same wherever it is put or run. */
static void add_file_names(Text *key, const char *path, size_t length)
{
    const char *name = path;
    for (const char *at = path; at <= path + length; at++) {
        if (at == path + length || *at == ':')
            text_printf(key, "%.*s:", (int)(at - name), name);
        if (*at == ':' || *at == '/')
            name = at + 1;
    }
}

static void add_application(Text *key)
{
    const char *command = property("sun.java.command"), *classes = property("java.class.path");
    const char *modules = property("jdk.module.path");
    add_file_names(key, command, strcspn(command, " "));
    add_file_names(key, classes, strlen(classes));
    add_file_names(key, modules, strlen(modules));
}

static void identify_layers(void)
{
    SCOPED_TEXT(key);
    Error ignored;
    if (options.share == SHARE_OFF || !cache_identify_installation(&key, &ignored))
        return;
    text_append_n(&key, (const char[]){(char)options.verify, options.preview}, 2);
    layer_ids[CACHE_JDK] = hash_bytes64(key.data, key.length) | 1;
    add_application(&key);
    if (cache_saved_layer() == CACHE_APPLICATION)
        layer_ids[CACHE_APPLICATION] = hash_bytes64(key.data, key.length) | 1;
}

/* Names the section's file and opens its directory. Returns -1 if the layer is not in use. */
static int locate(CacheLayer layer, const char *section, char name[CACHE_NAME_SIZE])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_layers);
    snprintf(name, CACHE_NAME_SIZE, CACHE_PREFIX "%s-%016" PRIx64 "-%s",
             layer == CACHE_JDK ? "jdk" : "app", layer_ids[layer], section);
    Error ignored;
    return layer_ids[layer] ? cache_directory_open(&ignored) : -1;
}

CacheLayer cache_saved_layer(void)
{
    return options.prepare == PREPARE_JDK ? CACHE_JDK : CACHE_APPLICATION;
}

/* ---- Sections ---- */

int cache_section_open(CacheLayer layer, const char *name, size_t *size)
{
    char file_name[CACHE_NAME_SIZE];
    int directory = locate(layer, name, file_name);
    if (directory < 0)
        return -1;
    Error error;
    int file = cache_open_current(directory, file_name, size, &error);
    close(directory);
    if (file >= 0)
        cache_log("using %s", file_name);
    else if (error.kind != ERROR_NONE)
        cache_log("rejected %s: %s", file_name, error.message);
    return file;
}

Bytes cache_section_map(CacheLayer layer, const char *name)
{
    size_t size;
    int file = cache_section_open(layer, name, &size);
    if (file < 0)
        return (Bytes){0};
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return data == MAP_FAILED ? (Bytes){0} : (Bytes){data, size};
}

void cache_section_save(const char *name, const Bytes *parts, size_t count)
{
    char file_name[CACHE_NAME_SIZE];
    int directory = locate(cache_saved_layer(), name, file_name);
    if (directory < 0)
        return;
    int64_t start = clock_monotonic_ns();
    Error error;
    if (cache_file_save(directory, file_name, parts, count, &error))
        cache_log("saved %s in %" PRId64 " ms", file_name,
                  (clock_monotonic_ns() - start) / NS_PER_MS);
    else
        cache_log("cannot save %s: %s", file_name, error.message);
    close(directory);
}

/* ---- Exit ---- */

void cache_at_exit(CacheSaver saver)
{
    MUTEX_GUARD(&savers_lock);
    VECTOR_PUSH(&savers, saver);
}

static CacheSaver take_saver(void)
{
    MUTEX_GUARD(&savers_lock);
    return savers.count > 0 ? VECTOR_POP(&savers) : NULL;
}

void cache_exit(Thread *self)
{
    for (CacheSaver saver; options.share != SHARE_OFF && (saver = take_saver());)
        saver(self);
}

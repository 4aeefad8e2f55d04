#include "cache/snapshot.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os.h"
#include "cache/directory.h"
#include "cache/file.h"
#include "cache/installation.h"
#include "cache/log.h"
#include "cache/snapshot_file.h"
#include "jdk/snapshot_library.h"

/* Between the two steps of restoring. */
static struct {
    int file;
    SnapshotLayout layout;
} restoring;

static bool choose_name(char name[CACHE_NAME_SIZE], Error *error)
{
    SCOPED_TEXT(key);
    if (!cache_identify_installation(&key, error) || !jdk_snapshot_key(&key, error))
        return false;
    snprintf(name, CACHE_NAME_SIZE, CACHE_PREFIX "boot-%016" PRIx64,
             hash_bytes64(key.data, key.length));
    return true;
}

static int open_or_make(int directory, const char *name, ColdBoot boot, Error *error)
{
    size_t size;
    int file = cache_open_current(directory, name, &size, error);
    if (file >= 0)
        return file;
    if (error->kind != ERROR_NONE)
        cache_log("rejected %s: %s", name, error->message);

    int64_t start = clock_monotonic_ns();
    Error reason;
    if (!snapshot_make(directory, name, boot, &reason)) {
        error_set(error, ERROR_IO, "cannot make %s: %s", name, reason.message);
        return -1;
    }
    cache_log("made %s in %" PRId64 " ms", name, (clock_monotonic_ns() - start) / NS_PER_MS);
    file = cache_file_open(directory, name, &size, &reason);
    if (file < 0)
        error_set(error, ERROR_IO, "cannot read %s back", name);
    return file;
}

static bool map_metaspace(const char *name, Error *error)
{
    if (!snapshot_file_map_metaspace(restoring.file, &restoring.layout))
        return error_set(error, ERROR_IO, "cannot map %s: %s", name, strerror(errno));
    if (jdk_snapshot_suits_options(error))
        return true;
    snapshot_file_unmap_metaspace(&restoring.layout);
    return false;
}

bool snapshot_restore_metaspace(ColdBoot boot, Error *error)
{
    if ((uintptr_t)metaspace_base() != METASPACE_FIXED_BASE)
        return error_set(error, ERROR_IO, "the metaspace's usual address is taken");
    char name[CACHE_NAME_SIZE];
    int directory = choose_name(name, error) ? cache_directory_open(error) : -1;
    if (directory < 0)
        return false;
    restoring.file = open_or_make(directory, name, boot, error);
    close(directory);
    if (restoring.file < 0)
        return false;
    if (!map_metaspace(name, error)) {
        close(restoring.file);
        return false;
    }
    cache_log("using %s", name);
    return true;
}

bool snapshot_restore_heap(Error *error)
{
    bool mapped = snapshot_file_map_heap(restoring.file, &restoring.layout) ||
                  error_set(error, ERROR_IO, "Cannot map the snapshot's heap: %s", strerror(errno));
    close(restoring.file);
    return mapped;
}

void snapshot_release_pages(void)
{
    if (vm->snapshot)
        snapshot_release_images(&restoring.layout.images);
}

#include "cache/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

#define DRAFT_PREFIX CACHE_PREFIX "draft-"

/* No draft takes nearly this long, so the process that began an older one was killed. */
enum { DRAFT_LIFE_SECONDS = 10 * 60 };

/* The XDG specification has a relative path ignored. */
char *cache_directory_path(void)
{
    const char *own = secure_getenv("IBRIK_CACHE_DIR");
    if (own && own[0])
        return xstrdup(own);
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    if (caches && caches[0] == '/')
        return text_format("%s/ibrik", caches);
    const char *home = secure_getenv("HOME");
    return home && home[0] == '/' ? text_format("%s/.cache/ibrik", home) : NULL;
}

/* Makes nothing in another user's directory, as root under sudo would, except in one like /tmp. */
static void make_directories(char *path)
{
    struct stat parent;
    if (stat(path[0] == '/' ? "/" : ".", &parent) != 0)
        return;
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        if (parent.st_uid == geteuid() || (parent.st_mode & (S_IWGRP | S_IWOTH)))
            mkdir(path, S_IRWXU);
        bool exists = stat(path, &parent) == 0;
        *end = separator;
        if (!exists)
            return;
    }
}

bool cache_is_trusted(const struct stat *status)
{
    return (status->st_uid == geteuid() || status->st_uid == 0) &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

int cache_directory_open(Error *error)
{
    enum { FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };
    AUTO_FREE char *path = cache_directory_path();
    if (!path) {
        error_set(error, ERROR_IO, "none of IBRIK_CACHE_DIR, XDG_CACHE_HOME and HOME is set");
        return -1;
    }
    int directory = open(path, FLAGS);
    if (directory < 0 && errno == ENOENT) {
        make_directories(path);
        directory = open(path, FLAGS);
    }
    if (directory < 0) {
        error_set(error, ERROR_IO, "cannot open %s: %s", path, strerror(errno));
        return -1;
    }
    struct stat status;
    if (fstat(directory, &status) == 0 && cache_is_trusted(&status))
        return directory;
    close(directory);
    error_set(error, ERROR_IO, "another user could write to %s", path);
    return -1;
}

/* ---- Drafts ---- */

bool cache_draft_open(CacheDraft *draft, int directory, Error *error)
{
    /* Containers that share the directory have the same process ids. */
    snprintf(draft->name, sizeof draft->name, DRAFT_PREFIX "%d-%" PRIx64, (int)getpid(),
             (uint64_t)clock_realtime_ns());
    draft->directory = directory;
    draft->file =
        openat(directory, draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return draft->file >= 0 ||
           error_set(error, ERROR_IO, "cannot write to the directory: %s", strerror(errno));
}

void cache_draft_discard(CacheDraft *draft)
{
    unlinkat(draft->directory, draft->name, 0);
    close(draft->file);
}

bool cache_draft_publish(CacheDraft *draft, const char *name, Error *error)
{
    if (renameat(draft->directory, draft->name, draft->directory, name) == 0) {
        close(draft->file);
        return true;
    }
    error_set(error, ERROR_IO, "cannot create %s: %s", name, strerror(errno));
    cache_draft_discard(draft);
    return false;
}

/* ---- Trimming ---- */

static int most_recent_first(const void *a, const void *b)
{
    time_t first = ((const CacheEntry *)a)->last_use, second = ((const CacheEntry *)b)->last_use;
    return ORDER_OF(second, first);
}

/* The kernel keeps access times to within a day, so using a file needs no write. */
CacheEntries cache_directory_list(Arena *arena, int directory)
{
    CacheEntries entries = {0};
    struct dirent **found;
    int count = scandirat(directory, ".", &found, NULL, NULL);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *file = found[i];
        struct stat status;
        if (starts_with(file->d_name, CACHE_PREFIX) &&
            fstatat(directory, file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            VECTOR_PUSH_IN(arena, &entries,
                           (CacheEntry){arena_strdup(arena, file->d_name),
                                        align_up((size_t)MAX(status.st_size, 1), OS_PAGE_SIZE),
                                        MAX(status.st_atime, status.st_mtime)});
    }
    if (count >= 0)
        free((void *)found);
    VECTOR_SORT(&entries, most_recent_first);
    return entries;
}

void cache_directory_trim(int directory, size_t limit)
{
    SCRATCH_ARENA(arena);
    CacheEntries entries = cache_directory_list(&arena, directory);
    time_t now = time(NULL);
    size_t total = 0;
    VECTOR_FOR_EACH(entry, &entries) {
        bool is_abandoned =
            starts_with(entry->name, DRAFT_PREFIX) && now - entry->last_use > DRAFT_LIFE_SECONDS;
        if (is_abandoned || (total += entry->size) > limit)
            unlinkat(directory, entry->name, 0);
    }
}

bool cache_directory_make_room(int directory, size_t size, Error *error)
{
    cache_directory_trim(directory, CACHE_SIZE_LIMIT - MIN(size, CACHE_SIZE_LIMIT));
    struct statvfs disk;
    struct rlimit limit;
    bool is_full = fstatvfs(directory, &disk) == 0 && disk.f_blocks > 0 &&
                   (uint64_t)disk.f_bavail * disk.f_frsize < size;
    return (!is_full && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size) ||
           error_set(error, ERROR_IO, "there is no room for it");
}

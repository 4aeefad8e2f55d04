/* directory.h - the cache's directory, as a bounded store of immutable files.
 *
 * Invariants
 *   1. Only a directory and files that no other unprivileged user could have written are used.
 *   2. The cache's own names start with CACHE_PREFIX. Nothing else in the directory is touched.
 *   3. A file gets its name only when it is whole, and never changes afterwards. So any number of
 *      processes share the directory without locks, and any file may be deleted at any time.
 *
 * Every failure is an Error for the log: the VM runs as well without the cache.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/vector.h"

#define CACHE_PREFIX "ibrik-"
#define CACHE_SIZE_LIMIT GB

enum { CACHE_NAME_SIZE = 64 };

/* IBRIK_CACHE_DIR or the default, which the caller frees; NULL if there is neither. */
char *cache_directory_path(void);

/* Opens the directory, making it if need be. Returns a descriptor, or -1. */
int cache_directory_open(Error *error);

/* Whether only this user and root can change the file. */
bool cache_is_trusted(const struct stat *status);

/* A file that is being written, under a temporary name. */
typedef struct {
    int directory;
    int file;
    char name[CACHE_NAME_SIZE];
} CacheDraft;

MUST_USE bool cache_draft_open(CacheDraft *draft, int directory, Error *error);

/* Each closes the draft. The first replaces any file of that name, or discards on failure. */
bool cache_draft_publish(CacheDraft *draft, const char *name, Error *error);
void cache_draft_discard(CacheDraft *draft);

typedef struct {
    const char *name;
    size_t size; /* in whole pages */
    time_t last_use;
} CacheEntry;

typedef VECTOR(CacheEntry) CacheEntries;

/* The cache's own files, the most recently used first. */
CacheEntries cache_directory_list(Arena *arena, int directory);

/* Removes abandoned drafts, and then the least recently used files until the rest fit in `limit`
 * bytes. */
void cache_directory_trim(int directory, size_t limit);

/* Trims the directory for a new file of `size` bytes. Fails if the disk could not spare them. */
MUST_USE bool cache_directory_make_room(int directory, size_t size, Error *error);

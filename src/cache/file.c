#include "cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/hash.h"
#include "cache/directory.h"
#include "cache/log.h"

#define CHUNK_SIZE (64 * KB)

/* The cache never takes the last of a disk. */
#define DISK_RESERVE (16 * MB)

/* Whatever has the name, opening it does not block. */
enum { READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW };

typedef struct {
    uint64_t device, inode, size;
    struct timespec modified, changed;
    char boot_id[40];
} Seal;

/* A write past the process's limit would raise SIGXFSZ. */
static bool may_grow(int file, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        (rlim_t)lseek(file, 0, SEEK_CUR) + size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

/* The kernel caches a write in folios as large as it is, and maps a whole folio for one byte. */
bool cache_file_append(int file, const void *data, size_t size)
{
    if (!may_grow(file, size))
        return false;
    for (const char *at = data, *end = at + size; at < end;) {
        ssize_t written = write(file, at, MIN((size_t)(end - at), CHUNK_SIZE));
        if (written < 0 && errno != EINTR)
            return false;
        at += MAX(written, 0);
    }
    return true;
}

/* ---- Digests ---- */

/* A digest is chained through the file's chunks: each is hashed with the digest so far. */
typedef struct {
    uint64_t digest;
    uint8_t data[CHUNK_SIZE];
} Chunk;

static Chunk *chunk_new(const char *name)
{
    Chunk *chunk = xmalloc(sizeof *chunk);
    chunk->digest = hash_bytes64(name, strlen(name));
    return chunk;
}

static void chunk_digest(Chunk *chunk, size_t length)
{
    chunk->digest = hash_bytes64(chunk, sizeof chunk->digest + length);
}

/* Reads a chunk at a time, so that the file does not count towards the process's memory. */
static bool compute_digest(int file, const char *name, size_t size, uint64_t *digest)
{
    AUTO_FREE Chunk *chunk = chunk_new(name);
    for (size_t at = 0; at < size; at += CHUNK_SIZE) {
        size_t length = MIN(size - at, CHUNK_SIZE);
        if (pread(file, chunk->data, length, (off_t)at) != (ssize_t)length)
            return false;
        chunk_digest(chunk, length);
    }
    *digest = chunk->digest;
    return true;
}

static bool flush_chunk(int file, Chunk *chunk, size_t length)
{
    chunk_digest(chunk, length);
    return cache_file_append(file, chunk->data, length);
}

static bool write_with_digest(int file, const char *name, const Bytes *parts, size_t count)
{
    AUTO_FREE Chunk *chunk = chunk_new(name);
    size_t length = 0;
    for (const Bytes *part = parts; part < parts + count; part++) {
        for (size_t at = 0; at < part->size;) {
            size_t step = MIN(part->size - at, CHUNK_SIZE - length);
            memcpy(chunk->data + length, part->data + at, step);
            at += step;
            length = (length + step) % CHUNK_SIZE;
            if (length == 0 && !flush_chunk(file, chunk, CHUNK_SIZE))
                return false;
        }
    }
    return (length == 0 || flush_chunk(file, chunk, length)) &&
           cache_file_append(file, &chunk->digest, sizeof chunk->digest);
}

bool cache_file_finish(int file, const char *name)
{
    uint64_t digest;
    off_t size = lseek(file, 0, SEEK_END);
    return size >= 0 && compute_digest(file, name, (size_t)size, &digest) &&
           cache_file_append(file, &digest, sizeof digest);
}

static bool has_its_digest(int file, const char *name, size_t size)
{
    uint64_t stated, actual;
    if (size < sizeof stated)
        return false;
    size -= sizeof stated;
    return pread(file, &stated, sizeof stated, (off_t)size) == sizeof stated &&
           compute_digest(file, name, size, &actual) && stated == actual;
}

/* ---- Seals ---- */

/* Returns how many bytes the start of the file gave. */
static ssize_t read_start(int directory, const char *name, void *buffer, size_t size)
{
    int file = openat(directory, name, READ_FLAGS);
    if (file < 0)
        return -1;
    ssize_t length = read(file, buffer, size);
    close(file);
    return length;
}

/* Fails where there is no /proc, and then every reader checks the digest. */
static bool make_seal(Seal *seal, const struct stat *status)
{
    *seal = (Seal){.device = status->st_dev,
                   .inode = status->st_ino,
                   .size = (uint64_t)status->st_size,
                   .modified = status->st_mtim,
                   .changed = status->st_ctim};
    return read_start(AT_FDCWD, "/proc/sys/kernel/random/boot_id", seal->boot_id,
                      sizeof seal->boot_id) > 0;
}

static bool is_sealed(int directory, const char *seal_name, const Seal *expected)
{
    uint8_t found[sizeof *expected];
    return read_start(directory, seal_name, found, sizeof found) == sizeof found &&
           memcmp(found, (const void *)expected, sizeof found) == 0;
}

/* A failure only leaves the next reader more to do. */
static void leave_seal(int directory, const char *seal_name, const Seal *seal)
{
    CacheDraft draft;
    Error ignored;
    if (!cache_draft_open(&draft, directory, &ignored))
        return;
    if (cache_file_append(draft.file, seal, sizeof *seal))
        cache_draft_publish(&draft, seal_name, &ignored);
    else
        cache_draft_discard(&draft);
}

static bool check(int directory, const char *name, int file, size_t *size, Error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(error, ERROR_IO, "it is not a regular file");
    if (!cache_is_trusted(&status))
        return error_set(error, ERROR_IO, "another user could write to it");
    *size = (size_t)status.st_size - sizeof(uint64_t);

    char seal_name[CACHE_NAME_SIZE + sizeof ".seal"];
    stpcpy(stpcpy(seal_name, name), ".seal");
    Seal seal;
    bool can_seal = make_seal(&seal, &status);
    if (can_seal && is_sealed(directory, seal_name, &seal))
        return true;
    if (!has_its_digest(file, name, (size_t)status.st_size))
        return error_set(error, ERROR_IO, "it is damaged");
    cache_log("checked the contents of %s", name);
    if (can_seal)
        leave_seal(directory, seal_name, &seal);
    return true;
}

int cache_file_open(int directory, const char *name, size_t *size, Error *error)
{
    error->kind = ERROR_NONE;
    int file = openat(directory, name, READ_FLAGS);
    if (file < 0) {
        if (errno != ENOENT)
            error_set(error, ERROR_IO, "%s", strerror(errno));
        return -1;
    }
    if (check(directory, name, file, size, error))
        return file;
    close(file);
    return -1;
}

bool cache_file_save(int directory, const char *name, const Bytes *parts, size_t count,
                     Error *error)
{
    size_t size = DISK_RESERVE;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    CacheDraft draft;
    if (!cache_directory_make_room(directory, size, error) ||
        !cache_draft_open(&draft, directory, error))
        return false;
    if (write_with_digest(draft.file, name, parts, count))
        return cache_draft_publish(&draft, name, error);
    error_set(error, ERROR_IO, "%s", strerror(errno));
    cache_draft_discard(&draft);
    return false;
}

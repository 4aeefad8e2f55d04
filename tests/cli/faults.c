/* Preloaded into the VM, fails the FAULT_AT-th call that it makes on a file of the cache, and every
 * later one too if FAULT_LASTS is set. Creates the file FAULT_REPORT when it does. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* A digest is read in hundreds of like chunks, of which the first two stand for all. */
enum { FILES = 1024, LAST_COUNTED_OFFSET = 64 * 1024 };

static bool is_watched[FILES];

static bool is_of_cache(const char *name)
{
    return strncmp(name, "ibrik-", strlen("ibrik-")) == 0;
}

static bool fails(void)
{
    static int calls;
    int call = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    long first = strtol(getenv("FAULT_AT"), NULL, 10);
    if (call < first || (call > first && !getenv("FAULT_LASTS")))
        return false;
    REAL(close)(creat(getenv("FAULT_REPORT"), S_IRUSR | S_IWUSR));
    errno = EIO;
    return true;
}

static bool fails_on(int file)
{
    return file >= 0 && file < FILES && is_watched[file] && fails();
}

int openat(int directory, const char *name, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    if (is_of_cache(name) && fails())
        return -1;
    int file = REAL(openat)(directory, name, flags, mode);
    if (file >= 0 && file < FILES)
        is_watched[file] = is_of_cache(name);
    return file;
}

int close(int file)
{
    if (file >= 0 && file < FILES)
        is_watched[file] = false;
    return REAL(close)(file);
}

int renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    return is_of_cache(to) && fails() ? -1 : REAL(renameat)(from_directory, from, to_directory, to);
}

ssize_t read(int file, void *buffer, size_t size)
{
    return fails_on(file) ? -1 : REAL(read)(file, buffer, size);
}

ssize_t pread(int file, void *buffer, size_t size, off_t offset)
{
    bool counts = offset <= LAST_COUNTED_OFFSET || size < LAST_COUNTED_OFFSET;
    return counts && fails_on(file) ? -1 : REAL(pread)(file, buffer, size, offset);
}

ssize_t write(int file, const void *data, size_t size)
{
    return fails_on(file) ? -1 : REAL(write)(file, data, size);
}

/* Only of sections: a snapshot's heap that cannot be mapped is a lack of memory, and fatal. */
void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    if (!(flags & MAP_FIXED) && fails_on(file))
        return MAP_FAILED;
    return REAL(mmap)(address, size, protection, flags, file, offset);
}

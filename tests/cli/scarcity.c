/* Preloaded into the VM, fails the FAULT_AT-th request of the kind FAULT_KIND that libjvm.so makes,
 * and every later one too if FAULT_LASTS is set. Creates the file FAULT_REPORT when it does.
 *
 * What the C library allocates on the VM's behalf, as in strdup or fopen, fails at that call. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#define FAILS(kind) fails(kind, __builtin_return_address(0))

/* dlsym may allocate, so the allocator is reached by its other names. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static bool is_in_vm(void *address)
{
    Dl_info found;
    return dladdr(address, &found) && strstr(found.dli_fname, "/libjvm.so");
}

static bool fails(const char *kind, void *caller)
{
    static int calls;
    if (strcmp(kind, getenv("FAULT_KIND")) != 0 || !is_in_vm(caller))
        return false;
    int call = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    long first = strtol(getenv("FAULT_AT"), NULL, 10);
    if (call < first || (call > first && !getenv("FAULT_LASTS")))
        return false;
    close(creat(getenv("FAULT_REPORT"), S_IRUSR | S_IWUSR));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return FAILS("malloc") ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return FAILS("malloc") ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return FAILS("malloc") ? NULL : __libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return FAILS("malloc") ? NULL : REAL(aligned_alloc)(alignment, size);
}

char *strdup(const char *text)
{
    return FAILS("malloc") ? NULL : REAL(strdup)(text);
}

int vasprintf(char **text, const char *format, va_list arguments)
{
    return FAILS("malloc") ? -1 : REAL(vasprintf)(text, format, arguments);
}

char *realpath(const char *path, char *buffer)
{
    return !buffer && FAILS("malloc") ? NULL : REAL(realpath)(path, buffer);
}

FILE *fopen(const char *path, const char *mode)
{
    return FAILS("malloc") ? NULL : REAL(fopen)(path, mode);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return FAILS("mmap") ? MAP_FAILED : REAL(mmap)(address, size, protection, flags, file, offset);
}

int mprotect(void *address, size_t size, int protection)
{
    return FAILS("mmap") ? -1 : REAL(mprotect)(address, size, protection);
}

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    return FAILS("thread") ? EAGAIN : REAL(pthread_create)(id, attributes, start, argument);
}

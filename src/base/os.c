#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAZY_ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

enum { KERNEL_KILOBYTES_PER_THREAD = 28 };

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

int64_t clock_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_realtime_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_process_ns(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t clock_thread_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

bool os_start_thread(void *(*body)(void *), void *argument, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t id;
    int error = pthread_create(&id, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

int os_cpu_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    int online = (int)sysconf(_SC_NPROCESSORS_ONLN);
    return MAX(online, 1);
}

uint64_t os_physical_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static size_t number_after(const char *text, const char *label)
{
    const char *line = text ? strstr(text, label) : NULL;
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

size_t os_resident_memory(void)
{
    AUTO_FREE char *status = file_read_text("/proc/self/status");
    size_t kilobytes = number_after(status, "\nRssAnon:") + number_after(status, "\nRssShmem:") +
                       number_after(status, "\nVmPTE:") +
                       number_after(status, "\nThreads:") * KERNEL_KILOBYTES_PER_THREAD;
    return kilobytes * KB;
}

void *pages_reserve(void *address, size_t size)
{
    /* The address is only a hint, which the kernel follows when the range is free. */
    void *mapped = mmap(address, size, PROT_NONE, LAZY_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (address && mapped != address) {
        pages_release(mapped, size);
        return NULL;
    }
    return mapped;
}

bool pages_commit(void *address, size_t size)
{
    return mprotect(address, size, PROT_READ | PROT_WRITE) == 0;
}

void pages_discard(void *address, size_t size)
{
    /* MADV_DONTNEED would bring back the contents of a privately mapped file. */
    if (mmap(address, size, PROT_READ | PROT_WRITE, LAZY_ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        memset(address, 0, size);
}

void pages_release(void *address, size_t size)
{
    munmap(address, size);
}

/* Returns 0 or an errno value. */
static int read_descriptor(int descriptor, size_t limit, Text *contents)
{
    char buffer[OS_PAGE_SIZE];
    for (;;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer));
        if (size <= 0)
            return size < 0 ? errno : 0;
        text_append_n(contents, buffer, (size_t)size);
        if (contents->length > limit)
            return EFBIG;
    }
}

bool file_read_all(const char *path, size_t limit, Text *contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    int failure = read_descriptor(descriptor, limit, contents);
    close(descriptor);
    errno = failure;
    return failure == 0;
}

char *file_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real && errno == ENOMEM)
        exit_out_of_memory("cannot resolve %s", path);
    return real;
}

char *file_read_text(const char *path)
{
    SCOPED_TEXT(contents);
    return file_read_all(path, SIZE_MAX, &contents) ? text_take(&contents) : NULL;
}

/* Returns 0 or an errno value. */
static int map_descriptor(MappedFile *file, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
    size_t size = (size_t)status.st_size;
    const void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : "";
    if (data == MAP_FAILED)
        return errno;
    file->bytes = (Bytes){data, size};
    return 0;
}

bool file_map(MappedFile *file, const char *path, Error *error)
{
    *file = (MappedFile){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int failure = descriptor < 0 ? errno : map_descriptor(file, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return failure == 0 || error_set(error, ERROR_IO, "%s: %s", path, strerror(failure));
}

void file_unmap(MappedFile *file)
{
    if (file->bytes.size > 0)
        munmap((void *)file->bytes.data, file->bytes.size);
    *file = (MappedFile){0};
}

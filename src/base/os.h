/* os.h - clocks, threads, memory, the machine's size and files. Any thread may call these. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define OS_PAGE_SIZE ((size_t)4096)

int64_t clock_monotonic_ns(void);
int64_t clock_realtime_ns(void);

/* The processor time of all threads, and of this one. */
int64_t clock_process_ns(void);
int64_t clock_thread_ns(void);

/* Starts a detached thread. False if the system has no room for it. */
MUST_USE bool os_start_thread(void *(*body)(void *), void *argument, size_t stack_size);

/* How many processors this process may run on. */
int os_cpu_count(void);
uint64_t os_physical_memory(void);

/* The memory charged to this process that no file backs, or zero if the system does not say. */
size_t os_resident_memory(void);

/* Reserves inaccessible address space at exactly `address`, or anywhere if that is NULL. Returns
 * NULL when the range is taken. All addresses and sizes here are multiples of the page size. */
MUST_USE void *pages_reserve(void *address, size_t size);

/* Makes reserved pages readable and writable. They take memory only once touched. */
MUST_USE bool pages_commit(void *address, size_t size);

/* Gives the memory of committed pages back to the system. They stay accessible and read as zero,
 * even where a file had been mapped. */
void pages_discard(void *address, size_t size);

/* Gives back the address space too. */
void pages_release(void *address, size_t size);

/* Reads to its end a file that need not know its size, such as a pipe or one in /proc. On failure
 * errno says why: EFBIG if there are more than `limit` bytes. */
MUST_USE bool file_read_all(const char *path, size_t limit, Text *contents);

/* Likewise, as a string that the caller frees, or NULL. */
MUST_USE char *file_read_text(const char *path);

/* The absolute path without links, which the caller frees. NULL if the file is out of reach. */
MUST_USE char *file_real_path(const char *path);

/* A whole file, mapped read-only. */
typedef struct MappedFile {
    Bytes bytes;
} MappedFile;

MUST_USE bool file_map(MappedFile *file, const char *path, Error *error);
void file_unmap(MappedFile *file);

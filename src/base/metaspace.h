/* metaspace.h - the one region, below 2 GB, that holds all of the VM's metadata.
 *
 * Invariants
 *   1. A metadata pointer fits in 32 bits, and NULL packs to 0.
 *   2. The allocator's whole state lies at the start of the region, and nothing in the region holds
 *      a malloc pointer, a function pointer or a file descriptor. So its first metaspace_used()
 *      bytes, mapped back over a fresh reservation at the same address, are a working metaspace.
 *
 * Threads  Any thread, once metaspace_reserve has returned.
 */
#pragma once

#include "base/base.h"

#define METASPACE_FIXED_BASE ((uintptr_t)0x40000000)
#define METASPACE_FULL_SIZE ((size_t)0x3f000000)
#define METASPACE_ROOT_SIZE (16 * KB)

typedef struct MetaspaceRange {
    uint8_t *base;
    size_t size;
} MetaspaceRange;

extern MetaspaceRange metaspace_range;

/* Reserves the region, touching none of it, and returns whether it is at METASPACE_FIXED_BASE.
 * Calling it again only repeats the answer. */
bool metaspace_reserve(void);

static inline void *metaspace_base(void)
{
    return metaspace_range.base;
}

static inline bool metaspace_contains(const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)metaspace_range.base < metaspace_range.size;
}

/* The length of the prefix that has ever been handed out, the bookkeeping included. */
size_t metaspace_used(void);

/* What this process has allocated and not freed, which leaves out a snapshot's. */
size_t metaspace_in_use(void);

/* Gives up all free blocks and the rest of the last page, so that what is allocated from now on
 * lies together and shares no page with what came before. */
void metaspace_seal(void);

/* METASPACE_ROOT_SIZE bytes at the region's start, at first zero, for the VM's persistent state. */
static inline void *metaspace_root(void)
{
    return metaspace_range.base;
}

typedef uint32_t Meta32;

static inline Meta32 meta_pack(const void *pointer)
{
    ASSERT(!pointer || metaspace_contains(pointer));
    return (Meta32)(uintptr_t)pointer;
}

static inline void *meta_unpack(Meta32 packed)
{
    return (void *)(uintptr_t)packed;
}

/* Returns a zeroed, 16-aligned block. When the region is full, meta_try_alloc returns NULL and
 * meta_alloc ends the process. */
MUST_USE void *meta_alloc(size_t size);
MUST_USE void *meta_try_alloc(size_t size);

/* Frees a block (or NULL), given the size it was asked for with. */
void meta_free(void *block, size_t size);

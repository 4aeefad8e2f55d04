/* cache.h - the memory that holds machine code, at heap_base + CODE_CACHE_FROM_HEAP.
 *
 * Invariants
 *   1. No address is both writable and executable: the same pages are mapped a second time for
 *      writing. A child process inherits neither mapping.
 *   2. Nothing is mapped until the first block is asked for.
 *
 * Threads  The caller locks, except for code_cache_find, which is also safe in a signal handler.
 */
#pragma once

#include "jit/compilation.h"

enum { CODE_BLOCK_MAX = 2 << 20 };

static inline uint8_t *code_cache_base(void)
{
    return (uint8_t *)heap_base + CODE_CACHE_FROM_HEAP;
}

/* The same bytes, for writing. */
uint8_t *code_cache_writable(void);

/* Copies the code to a 64-aligned block, and returns its offset, or zero if there is no room. */
uint32_t code_cache_add(CompiledMethod *owner, Bytes code);
void code_cache_remove(uint32_t offset, uint32_t size);

/* The owner of the block that holds `pc`, or NULL. That block must not be being removed. */
CompiledMethod *code_cache_find(uintptr_t pc);

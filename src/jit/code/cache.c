#include "jit/code/cache.h"

#include <sys/mman.h>

#include "base/os.h"
#include "jit/machine.h"
#include "model/frame.h"

enum {
    GRANULE = 64,
    GRANULE_COUNT = CODE_CACHE_SIZE / GRANULE,
    /* A page that is mapped twice counts twice as resident, so the alias is emptied this often. */
    ALIAS_BUDGET = 128 << 10,
};

typedef struct {
    uint32_t offset, size;
} Hole;

static struct {
    uint8_t *writable;
    /* For each granule of a block, how many are left up to its end, where the owner is written. */
    uint16_t *granules_left;
    VECTOR(Hole) holes; /* by offset; no two touch */
    size_t written;     /* since the alias was emptied */
    size_t used;
    bool unavailable;
} cache;

static bool map_twice(void)
{
    uint8_t *writable = mmap(NULL, CODE_CACHE_SIZE, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (writable == MAP_FAILED)
        return false;
    /* From an old size of zero, mremap makes a second mapping; no file descriptor is needed. */
    if (madvise(writable, CODE_CACHE_SIZE, MADV_DONTFORK) != 0 ||
        mremap(writable, 0, CODE_CACHE_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, code_cache_base()) ==
            MAP_FAILED ||
        mprotect(code_cache_base(), CODE_CACHE_SIZE, PROT_READ | PROT_EXEC) != 0) {
        munmap(writable, CODE_CACHE_SIZE);
        return false;
    }
    cache.writable = writable;
    return true;
}

static bool set_up(void)
{
    size_t map_size = GRANULE_COUNT * sizeof *cache.granules_left;
    uint16_t *map = pages_reserve(NULL, map_size);
    if (!map)
        return false;
    if (!pages_commit(map, map_size) || !map_twice()) {
        pages_release(map, map_size);
        return false;
    }
    machine_write_preamble(cache.writable);
    VECTOR_PUSH(&cache.holes,
                (Hole){MACHINE_PREAMBLE_SIZE, CODE_CACHE_SIZE - MACHINE_PREAMBLE_SIZE});
    STORE_RELEASE(&cache.granules_left, map);
    return true;
}

uint8_t *code_cache_writable(void)
{
    return cache.writable;
}

static uint32_t block_size(size_t code_size)
{
    return (uint32_t)align_up(code_size + sizeof(CompiledMethod *), GRANULE);
}

static void remove_hole(Hole *hole)
{
    Hole *end = cache.holes.items + cache.holes.count--;
    memmove(hole, hole + 1, (size_t)(end - hole - 1) * sizeof *hole);
}

static uint32_t take_first_fit(uint32_t size)
{
    VECTOR_FOR_EACH(hole, &cache.holes) {
        if (hole->size < size)
            continue;
        uint32_t offset = hole->offset;
        *hole = (Hole){offset + size, hole->size - size};
        if (!hole->size)
            remove_hole(hole);
        return offset;
    }
    return 0;
}

uint32_t code_cache_add(CompiledMethod *owner, Bytes code)
{
    ASSERT(code.size <= CODE_BLOCK_MAX);
    if (!cache.writable && !cache.unavailable)
        cache.unavailable = !set_up();
    uint32_t size = block_size(code.size), offset = take_first_fit(size);
    if (!offset)
        return 0;

    if (cache.written > ALIAS_BUDGET) {
        madvise(cache.writable, CODE_CACHE_SIZE, MADV_DONTNEED);
        cache.written = 0;
    }
    cache.written += size;
    FETCH_ADD(&cache.used, size);
    memcpy(cache.writable + offset, code.data, code.size);
    ((CompiledMethod **)(cache.writable + offset + size))[-1] = owner;
    for (uint32_t i = 0; i < size / GRANULE; i++)
        cache.granules_left[offset / GRANULE + i] = (uint16_t)(size / GRANULE - i);
    return offset;
}

static void join_with_next(uint32_t index)
{
    Hole *hole = &cache.holes.items[index];
    if (index + 1 < cache.holes.count && hole->offset + hole->size == hole[1].offset) {
        hole->size += hole[1].size;
        remove_hole(hole + 1);
    }
}

void code_cache_remove(uint32_t offset, uint32_t code_size)
{
    Hole freed = {offset, block_size(code_size)};
    memset(&cache.granules_left[offset / GRANULE], 0, freed.size / GRANULE * sizeof(uint16_t));

    FETCH_ADD(&cache.used, -(size_t)freed.size);
    VECTOR_PUSH(&cache.holes, freed);
    uint32_t index = cache.holes.count - 1;
    for (; index > 0 && cache.holes.items[index - 1].offset > offset; index--)
        cache.holes.items[index] = cache.holes.items[index - 1];
    cache.holes.items[index] = freed;
    join_with_next(index);
    if (index > 0)
        join_with_next(index - 1);
}

size_t jit_code_size(void)
{
    return LOAD_RELAXED(&cache.used);
}

CompiledMethod *code_cache_find(uintptr_t pc)
{
    const uint16_t *map = LOAD_ACQUIRE(&cache.granules_left);
    if (!map || !pc_is_in_code_cache(pc))
        return NULL;
    size_t granule = (pc - (uintptr_t)code_cache_base()) / GRANULE;
    if (!map[granule])
        return NULL;
    return ((CompiledMethod **)(code_cache_base() + (granule + map[granule]) * GRANULE))[-1];
}

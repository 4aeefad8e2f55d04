#include "base/vector.h"

enum { FIRST_CAPACITY = 4 };

void *vector_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    CHECK(needed <= UINT32_MAX);
    size_t old_capacity = *capacity;
    size_t doubled = old_capacity ? MIN(2 * old_capacity, UINT32_MAX) : FIRST_CAPACITY;
    *capacity = (uint32_t)MAX(doubled, needed);
    if (!arena)
        return xrealloc(items, *capacity * item_size);
    void *grown = arena_alloc(arena, *capacity * item_size);
    return items ? memcpy(grown, items, old_capacity * item_size) : grown;
}

#include "jit/pointer_map.h"

enum { FIRST_CAPACITY = 32 };

static PointerEntry *probe(const PointerMap *map, const void *key)
{
    for (uint32_t i = hash_word((uintptr_t)key);; i++) {
        PointerEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

PointerEntry *pointer_map_find(const PointerMap *map, const void *key)
{
    if (map->count == 0)
        return NULL;
    PointerEntry *entry = probe(map, key);
    return entry->key ? entry : NULL;
}

static void grow(Arena *arena, PointerMap *map)
{
    PointerMap old = *map;
    map->capacity = MAX(FIRST_CAPACITY, 2 * old.capacity);
    map->entries = ARENA_ARRAY(arena, PointerEntry, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *probe(map, old.entries[i].key) = old.entries[i];
}

PointerEntry *pointer_map_enter(Arena *arena, PointerMap *map, const void *key)
{
    if (2 * map->count >= map->capacity)
        grow(arena, map);
    PointerEntry *entry = probe(map, key);
    map->count += !entry->key;
    entry->key = key;
    return entry;
}

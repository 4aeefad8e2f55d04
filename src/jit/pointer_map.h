/* pointer_map.h - a map from addresses to words, in an arena. Zero-initialized it is empty. */
#pragma once

#include "base/arena.h"

typedef struct {
    const void *key;
    union {
        uintptr_t number;
        void *pointer;
    };
} PointerEntry;

typedef struct {
    PointerEntry *entries;
    uint32_t count, capacity;
} PointerMap;

/* Returns NULL if the key is absent. */
PointerEntry *pointer_map_find(const PointerMap *map, const void *key);

/* Adds the key, with a value of zero, if it is absent. The entry moves when another is added. */
PointerEntry *pointer_map_enter(Arena *arena, PointerMap *map, const void *key);

static inline uint32_t hash_word(uint64_t word)
{
    return (uint32_t)(word * 0x9e3779b97f4a7c15 >> 32);
}

/* hash.h - hashing by XXH3. There is no seed, so a hash may be kept in a file. */
#pragma once

#include "base/base.h"

uint64_t hash_bytes64(const void *data, size_t size);

static inline uint32_t hash_bytes(const void *data, size_t size)
{
    return (uint32_t)hash_bytes64(data, size);
}

static inline uint32_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

/* A hash of the pair. Order matters. */
static inline uint64_t hash_combine(uint64_t first, uint64_t second)
{
    const uint64_t pair[] = {first, second};
    return hash_bytes64(pair, sizeof pair);
}

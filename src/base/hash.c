#include "base/hash.h"

#include <xxhash.h>

uint64_t hash_bytes64(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

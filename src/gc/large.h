/* large.h - objects of LARGE_OBJECT_SIZE or more. Each has pages of its own and does not move.
 *
 * They are born young, so a young collection frees a short-lived buffer. The pages of the dead stay
 * resident until the next collection, since clearing a page costs far less than faulting it in.
 */
#pragma once

#include "gc/spaces.h"

/* The number of young collections after which a large object is old. */
enum { LARGE_OLD_AGE = 2 };

/* Precedes the object, and aligns an array's elements to a cache line. */
typedef struct {
    size_t size; /* of its pages */
    uint8_t age;
    bool reached; /* by the collection in progress */
    char padding[64 - ARRAY_DATA_OFFSET - sizeof(size_t) - 2];
} LargeBlock;

typedef VECTOR(LargeBlock *) LargeBlocks;
typedef VECTOR(Area) Areas;

/* All of them, the oldest first; and the old objects that can hold references. */
extern LargeBlocks large_blocks __attribute__((visibility("hidden")));
extern Areas large_old_holders __attribute__((visibility("hidden")));

static inline Area large_area(void)
{
    return (Area){heap.large_floor, heap.nursery};
}

static inline bool is_large(const char *object)
{
    return area_contains(large_area(), object);
}

static inline LargeBlock *large_block_of(const char *object)
{
    return (LargeBlock *)object - 1;
}

static inline char *large_object_in(LargeBlock *block)
{
    return (char *)(block + 1);
}

/* Returns NULL if there is no address space, and otherwise says whether the memory is zero already.
 * The caller holds heap.lock. */
char *large_allocate(size_t size, bool *is_zero);

/* Frees the objects that the collection could have reached and did not, and ages the others. At
 * most `keep` bytes of freed pages stay resident. */
void large_sweep(CollectionKind kind, size_t keep);

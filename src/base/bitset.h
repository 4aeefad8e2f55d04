/* bitset.h - sets of small integers, of a size fixed when they are made.
 *
 * A BitSet is a view of its words and is passed by value. Two sets that meet have the same size.
 */
#pragma once

#include "base/arena.h"

typedef struct BitSet {
    uint64_t *words;
    uint32_t size; /* In bits. */
} BitSet;

static inline size_t bitset_word_count(size_t size)
{
    return (size + 63) / 64;
}

/* Returns an empty set that can hold 0 to `size` - 1. */
static inline BitSet bitset_new(Arena *arena, uint32_t size)
{
    return (BitSet){ARENA_ARRAY(arena, uint64_t, bitset_word_count(size)), size};
}

static inline bool bitset_test(BitSet set, uint32_t bit)
{
    ASSERT(bit < set.size);
    return set.words[bit / 64] >> (bit % 64) & 1;
}

static inline void bitset_set(BitSet set, uint32_t bit)
{
    ASSERT(bit < set.size);
    set.words[bit / 64] |= (uint64_t)1 << (bit % 64);
}

static inline void bitset_clear(BitSet set, uint32_t bit)
{
    ASSERT(bit < set.size);
    set.words[bit / 64] &= ~((uint64_t)1 << (bit % 64));
}

void bitset_clear_all(BitSet set);
void bitset_copy(BitSet to, BitSet from);

/* These change `set` and return whether that made a difference. */
bool bitset_union(BitSet set, BitSet other);
bool bitset_intersect(BitSet set, BitSet other);

/* Returns the least member that is at least `from`, or the set's size. */
uint32_t bitset_next(BitSet set, uint32_t from);

#define BITSET_FOR_EACH(bit, set) \
    for (uint32_t bit = bitset_next(set, 0); bit < (set).size; bit = bitset_next(set, bit + 1))

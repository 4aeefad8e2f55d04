#include "base/bitset.h"

static size_t byte_size(BitSet set)
{
    return bitset_word_count(set.size) * sizeof *set.words;
}

void bitset_clear_all(BitSet set)
{
    memset(set.words, 0, byte_size(set));
}

void bitset_copy(BitSet to, BitSet from)
{
    ASSERT(to.size == from.size);
    memmove(to.words, from.words, byte_size(to));
}

typedef enum Operation { UNION, INTERSECT } Operation;

static ALWAYS_INLINE bool combine(BitSet set, BitSet other, Operation operation)
{
    ASSERT(set.size == other.size);
    uint64_t changed = 0;
    for (size_t i = 0; i < bitset_word_count(set.size); i++) {
        uint64_t a = set.words[i], b = other.words[i];
        set.words[i] = operation == UNION ? a | b : a & b;
        changed |= a ^ set.words[i];
    }
    return changed != 0;
}

bool bitset_union(BitSet set, BitSet other)
{
    return combine(set, other, UNION);
}

bool bitset_intersect(BitSet set, BitSet other)
{
    return combine(set, other, INTERSECT);
}

uint32_t bitset_next(BitSet set, uint32_t from)
{
    for (; from < set.size; from = (from | 63) + 1) {
        uint64_t rest = set.words[from / 64] >> (from % 64);
        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return set.size;
}

/* The leaves of DualPivotQuicksort: a quicksort that splits a vector at a time, and sorts short
 * ranges by a bitonic network in registers.
 *
 * The library sets NaN and -0.0 aside before it comes here, so equal values have equal bits and
 * every correct sort gives the library's result. No address depends on two reads of one element
 * agreeing, so a thread that changes the array meanwhile spoils only the order.
 */
#include "arch/x64/leaves_support.h"
#include "gc/allocate.h"
#include "model/vm.h"

#define INLINE_AVX2 USING(WITH_AVX2) static ALWAYS_INLINE

enum {
    WORDS = 8,            /* ints in a vector; a wide element takes two */
    BATCH = 4,            /* vectors that a split reads from one end at a time */
    SHORT = 2 * BATCH,    /* vectors that the network takes */
    MAX_SORTED = 1 << 16, /* elements between two safepoints: the library splits longer ranges */
};

/* Positions and sizes are in words. Elements are compared by their keys, which are signed integers
 * in the same order. Each function is specialized by inlining for both values of `is_wide`. */
typedef struct {
    bool is_wide, is_float;
} Elements;

static ALWAYS_INLINE size_t words_in(Elements e)
{
    return e.is_wide ? 2 : 1;
}

static ALWAYS_INLINE int64_t key_at(Elements e, const int32_t *at)
{
    int64_t bits = e.is_wide ? (int64_t) * (const Unaligned64 *)at : *at;
    return e.is_float && bits < 0 ? bits ^ (e.is_wide ? INT64_MAX : INT32_MAX) : bits;
}

static ALWAYS_INLINE void swap(Elements e, int32_t *a, int32_t *b)
{
    uint64_t held;
    memcpy(&held, a, words_in(e) * sizeof *a);
    memmove(a, b, words_in(e) * sizeof *a);
    memcpy(b, &held, words_in(e) * sizeof *a);
}

/* ---- Vectors ---- */

#define WORD_NUMBERS _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)

INLINE_AVX2 __m256i load(const int32_t *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

INLINE_AVX2 __m256i spread(Elements e, int64_t key)
{
    return e.is_wide ? _mm256_set1_epi64x(key) : _mm256_set1_epi32((int32_t)key);
}

INLINE_AVX2 __m256i greater(Elements e, __m256i a, __m256i b)
{
    return e.is_wide ? _mm256_cmpgt_epi64(a, b) : _mm256_cmpgt_epi32(a, b);
}

INLINE_AVX2 __m256i greatest_key(Elements e)
{
    return spread(e, e.is_wide ? INT64_MAX : INT32_MAX);
}

/* Its own inverse. */
INLINE_AVX2 __m256i keys_of(Elements e, __m256i values)
{
    __m256i flipped = greatest_key(e) & _mm256_set1_epi32(-e.is_float);
    return values ^ (greater(e, _mm256_setzero_si256(), values) & flipped);
}

/* ---- Short ranges (Batcher's bitonic sort) ---- */

INLINE_AVX2 void order(Elements e, __m256i *low, __m256i *high)
{
    __m256i a = *low, b = *high;
    __m256i exchanged = (a ^ b) & greater(e, a, b);
    *low = e.is_wide ? _mm256_xor_si256(a, exchanged) : _mm256_min_epi32(a, b);
    *high = e.is_wide ? _mm256_xor_si256(b, exchanged) : _mm256_max_epi32(a, b);
}

/* Each word takes the place whose number differs from its own in those bits. */
INLINE_AVX2 __m256i crossed(__m256i vector, size_t bits)
{
    typedef int32_t Words __attribute__((vector_size(sizeof(__m256i))));
    return _mm256_permutevar8x32_epi32(vector, (__m256i)((Words)WORD_NUMBERS ^ (int32_t)bits));
}

/* Orders each pair of elements whose positions differ in `bits`, of which `top` is the highest. */
INLINE_AVX2 void order_pairs(Elements e, __m256i *vectors, size_t count, size_t bits, size_t top)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        if (i & top / WORDS)
            continue;
        __m256i *partner = &vectors[i ^ bits / WORDS], low = vectors[i];
        __m256i high = bits % WORDS ? crossed(*partner, bits % WORDS) : *partner;
        order(e, &low, &high);
        *partner = high;
        vectors[i] = top == 1   ? _mm256_blend_epi32(low, high, 0xaa)
                     : top == 2 ? _mm256_blend_epi32(low, high, 0xcc)
                     : top == 4 ? _mm256_blend_epi32(low, high, 0xf0)
                                : low;
    }
}

/* The vectors' spare lanes hold the greatest key. A merge leaves the lanes of its upper vectors in
 * reverse, which keeps each of them bitonic. */
INLINE_AVX2 void sort_by_network(Elements e, int32_t *words, size_t size, size_t count)
{
    __m256i vectors[SHORT], present[SHORT];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        int32_t rest = (int32_t)size - (int32_t)(i * WORDS);
        present[i] = _mm256_cmpgt_epi32(_mm256_set1_epi32(rest), WORD_NUMBERS);
        __m256i keys = keys_of(e, _mm256_maskload_epi32(words + i * WORDS, present[i]));
        vectors[i] = _mm256_blendv_epi8(greatest_key(e), keys, present[i]);
    }
#pragma GCC unroll 6
    for (int level = e.is_wide; level < __builtin_ctzl(count * WORDS); level++) {
        order_pairs(e, vectors, count, (2UL << level) - words_in(e), 1UL << level);
#pragma GCC unroll 5
        for (int bit = level - 1; bit >= e.is_wide; bit--)
            order_pairs(e, vectors, count, 1UL << bit, 1UL << bit);
    }
    int32_t sorted[SHORT * WORDS];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        _mm256_storeu_si256((__m256i *)sorted + i, keys_of(e, vectors[i]));
    memcpy(words, sorted, size * sizeof *words);
}

INLINE_AVX2 void sort_short(Elements e, int32_t *words, size_t size)
{
    if (size > SHORT / 2 * WORDS)
        sort_by_network(e, words, size, SHORT);
    else if (size > SHORT / 4 * WORDS)
        sort_by_network(e, words, size, SHORT / 2);
    else
        sort_by_network(e, words, size, SHORT / 4);
}

/* ---- Splitting ---- */

/* For each set of words, four bits for each place: the word that goes there if the set is moved to
 * the top. Both parts keep their order. */
#define SET_BELOW(set, word) __builtin_popcount((set) & ((1 << (word)) - 1))
#define PLACE(set, word)                                                        \
    ((set) >> (word)&1 ? WORDS - __builtin_popcount(set) + SET_BELOW(set, word) \
                       : (word)-SET_BELOW(set, word))
#define MOVE(set, word) ((uint32_t)(word) << 4 * PLACE(set, word))
#define MOVES_1(s) \
    MOVE(s, 1) | MOVE(s, 2) | MOVE(s, 3) | MOVE(s, 4) | MOVE(s, 5) | MOVE(s, 6) | MOVE(s, 7)
#define MOVES_4(s) MOVES_1(s), MOVES_1((s) + 1), MOVES_1((s) + 2), MOVES_1((s) + 3)
#define MOVES_16(s) MOVES_4(s), MOVES_4((s) + 4), MOVES_4((s) + 8), MOVES_4((s) + 12)
#define MOVES_64(s) MOVES_16(s), MOVES_16((s) + 16), MOVES_16((s) + 32), MOVES_16((s) + 48)
static const uint32_t moves[1 << WORDS] = {MOVES_64(0), MOVES_64(64), MOVES_64(128), MOVES_64(192)};

/* The room between the two parts so far. */
typedef struct {
    int32_t *low, *high;
} Gap;

/* Deals the first `size` words of the vector. It is stored whole at both ends of the gap, so those
 * have room for it, and are apart or just the same. */
INLINE_AVX2 void deal(Elements e, Gap *gap, __m256i values, size_t size, __m256i pivot)
{
    uint32_t above = (uint32_t)_mm256_movemask_ps((__m256)greater(e, keys_of(e, values), pivot));
    above &= (1U << size) - 1;
    __m256i places = _mm256_srlv_epi32(_mm256_set1_epi32((int32_t)moves[above]),
                                       _mm256_slli_epi32(WORD_NUMBERS, 2));
    values = _mm256_permutevar8x32_epi32(values, places);
    _mm256_storeu_si256((__m256i *)gap->low, values);
    _mm256_storeu_si256((__m256i *)gap->high - 1, values);
    gap->low += size - (size_t)__builtin_popcount(above);
    gap->high -= __builtin_popcount(above);
}

/* Moves the keys above the pivot to the end, and returns the size of the rest. A batch is held back
 * from each end to make room, and each next one is read from the end that has less. */
INLINE_AVX2 size_t split_long(Elements e, int32_t *words, size_t size, int64_t pivot_key)
{
    __m256i pivot = spread(e, pivot_key), odd = load(words), held[SHORT + BATCH];
    size_t held_count = SHORT + size / WORDS % BATCH;
    const int32_t *front = words + size % WORDS, *back = words + size - BATCH * WORDS;
#pragma GCC unroll 4
    for (size_t i = 0; i < BATCH; i++)
        held[i] = load(back + i * WORDS);
#pragma GCC unroll 8
    for (size_t i = 0; i < SHORT - 1; i++)
        held[BATCH + i] = load(front + i * WORDS);
    front += (held_count - BATCH) * WORDS;

    Gap gap = {words, words + size};
    while (front < back) {
        bool from_front = front - gap.low <= gap.high - back;
        const int32_t *next = from_front ? front : back - BATCH * WORDS;
        front += from_front * BATCH * WORDS;
        back -= !from_front * BATCH * WORDS;
        __m256i batch[BATCH];
#pragma GCC unroll 4
        for (size_t i = 0; i < BATCH; i++)
            batch[i] = load(next + i * WORDS);
#pragma GCC unroll 4
        for (size_t i = 0; i < BATCH; i++)
            deal(e, &gap, batch[i], WORDS, pivot);
    }
    deal(e, &gap, odd, size % WORDS, pivot);
    for (size_t i = 0; i < held_count; i++)
        deal(e, &gap, held[i], WORDS, pivot);
    return (size_t)(gap.low - words);
}

/* ---- Sorting ---- */

static ALWAYS_INLINE int64_t median(int64_t a, int64_t b, int64_t c)
{
    int64_t less = MIN(a, b), more = MAX(a, b);
    int64_t capped = MIN(more, c);
    return MAX(less, capped);
}

static ALWAYS_INLINE int64_t likely_median(Elements e, const int32_t *words, size_t size)
{
    size_t step = size / words_in(e) / 9 * words_in(e);
    int64_t medians[3];
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++, words += step)
        medians[i] =
            median(key_at(e, words), key_at(e, words + 3 * step), key_at(e, words + 6 * step));
    return median(medians[0], medians[1], medians[2]);
}

typedef struct {
    int32_t *words;
    size_t size;
    int64_t least, most; /* bounds of its keys */
    int samplings;       /* how many more pivots may be sampled */
} Range;

/* Once samples have done badly, the range of keys is halved instead, which bounds the depth by
 * their width. The shorter part goes first, so few wait. */
INLINE_AVX2 void quicksort(Elements e, int32_t *words, size_t size)
{
    enum { SIZE_BITS = 32 };
    int64_t most = e.is_wide ? INT64_MAX : INT32_MAX;
    Range waiting[SIZE_BITS], *top = waiting;
    *top++ = (Range){words, size, ~most, most, 2 * (SIZE_BITS - __builtin_clz((uint32_t)size | 1))};
    while (top > waiting) {
        Range r = *--top;
        while (r.size > SHORT * WORDS && r.least < r.most) {
            int64_t pivot = r.samplings > 0 ? likely_median(e, r.words, r.size)
                                            : (r.least & r.most) + ((r.least ^ r.most) >> 1);
            pivot = median(r.least, pivot, r.most - 1);
            size_t cut = split_long(e, r.words, r.size, pivot);
            Range low = {r.words, cut, r.least, pivot, r.samplings - 1};
            Range high = {r.words + cut, r.size - cut, pivot + 1, r.most, r.samplings - 1};
            *top++ = low.size < high.size ? high : low;
            r = low.size < high.size ? low : high;
        }
        if (r.least < r.most && r.size > words_in(e))
            sort_short(e, r.words, r.size);
    }
}

/* What is in order already, or in reverse, takes one pass, as it does in the library. */
static ALWAYS_INLINE bool sort_if_monotonic(Elements e, int32_t *words, size_t size)
{
    size_t step = words_in(e);
    if (size <= step)
        return true;
    int32_t *last = words + size - step;
    bool falls = key_at(e, words) > key_at(e, last);
    for (const int32_t *at = words; at < last; at += step) {
        if (falls ? key_at(e, at) < key_at(e, at + step) : key_at(e, at) > key_at(e, at + step))
            return false;
    }
    for (; falls && words < last; words += step, last -= step)
        swap(e, words, last);
    return true;
}

INLINE_AVX2 void sort_as(Elements e, int32_t *words, size_t size)
{
    if (!sort_if_monotonic(e, words, size))
        quicksort(e, words, size);
}

USING(WITH_AVX2) static void sort(Elements e, int32_t *words, size_t size)
{
    if (e.is_wide)
        sort_as((Elements){true, e.is_float}, words, size);
    else
        sort_as((Elements){false, e.is_float}, words, size);
}

/* As split_long, for any size. */
USING(WITH_AVX2) static size_t split(Elements e, int32_t *words, size_t size, int64_t pivot)
{
    if (size > SHORT * WORDS)
        return e.is_wide ? split_long((Elements){true, e.is_float}, words, size, pivot)
                         : split_long((Elements){false, e.is_float}, words, size, pivot);
    sort(e, words, size);
    while (size > 0 && key_at(e, words + size - words_in(e)) > pivot)
        size -= words_in(e);
    return size;
}

/* ---- The library's methods ---- */

/* False unless the array holds ints, longs, floats or doubles, and has that range. */
static bool find_elements(Ref array, int32_t low, int32_t high, Elements *e)
{
    if (!cpu_has(HAS_AVX2) || ref_is_null(array) || !class_is_array(object_class(array)))
        return false;
    JavaType type = object_class(array)->element_type;
    *e = (Elements){type_slots(type) == 2, type == TYPE_FLOAT || type == TYPE_DOUBLE};
    return (e->is_wide || e->is_float || type == TYPE_INT) &&
           array_has_range(array, low, (int64_t)high - low);
}

static int32_t *element_at(Elements e, Ref array, int32_t index)
{
    return ARRAY_DATA(int32_t, array) + (size_t)index * words_in(e);
}

/* The arguments are a parallel task or null, the array, a depth, and the range. */
static LeafResult sort_range(const Slot *arguments)
{
    Ref array = ARG(1).ref;
    int32_t low = ARG(3).i, high = ARG(4).i;
    Elements e;
    if (!find_elements(array, low, high, &e) || high - low > MAX_SORTED)
        return DECLINED;
    sort(e, element_at(e, array, low), (size_t)(high - low) * words_in(e));
    return give_void();
}

#define SORT_LEAF(id)                 \
    LEAF(id)                          \
    {                                 \
        return sort_range(arguments); \
    }

SORT_LEAF(sortInts)
SORT_LEAF(sortLongs)
SORT_LEAF(sortFloats)
SORT_LEAF(sortDoubles)

/* Makes three parts: below the first key, up to the second, and above it. Returns the middle one.
 */
static Gap split_in_three(Elements e, int32_t *words, size_t size, int64_t first, int64_t second)
{
    size_t not_above = split(e, words, size, second);
    bool has_below = first > (e.is_wide ? INT64_MIN : INT32_MIN);
    return (Gap){words + (has_below ? split(e, words, not_above, first - 1) : 0),
                 words + not_above};
}

/* Two pivots end up on either side of the middle part. Returns where they are. */
static Gap split_by_pivots(Elements e, int32_t *first, int32_t *last, int32_t *low, int32_t *high)
{
    size_t step = words_in(e);
    swap(e, first, low);
    swap(e, last, high);
    Gap middle = split_in_three(e, first + step, (size_t)(last - first) - step, key_at(e, first),
                                key_at(e, last));
    middle.low -= step;
    swap(e, first, middle.low);
    swap(e, last, middle.high);
    return middle;
}

/* One pass or two, so it holds up a safepoint about as long as copying the range does. The result
 * is the places of two pivots, or the range of all that equal one. */
LEAF(sortPartition)
{
    Ref array = ARG(1).ref;
    int32_t low = ARG(4).i, high = ARG(5).i, first = ARG(6).i, second = ARG(7).i;
    Elements e;
    if (!find_elements(array, low, high, &e) || first < low || second < first || second >= high)
        return DECLINED;
    Ref result = gc_try_new_array(self, vm->primitive_array_classes[TYPE_INT], 2);
    if (ref_is_null(result))
        return DECLINED;
    int32_t *words = element_at(e, array, low), *pivot = element_at(e, array, first);
    int64_t key = key_at(e, pivot);
    Gap middle = first == second
                     ? split_in_three(e, words, (size_t)(high - low) * words_in(e), key, key)
                     : split_by_pivots(e, words, element_at(e, array, high - 1), pivot,
                                       element_at(e, array, second));
    ARRAY_DATA(int32_t, result)[0] = low + (int32_t)((middle.low - words) >> e.is_wide);
    ARRAY_DATA(int32_t, result)[1] = low + (int32_t)((middle.high - words) >> e.is_wide);
    return give_ref(result);
}

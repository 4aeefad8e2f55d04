/* The leaves that search, compare and convert the characters of strings, 32 bytes at a time. */
#include "arch/x64/leaves_support.h"

#define VECTORIZED USING(WITH_AVX2) static ALWAYS_INLINE

/* The logarithm of a character's size. */
typedef enum { LATIN1, UTF16 } Coder;

typedef struct {
    uint8_t *data; /* NULL if the array does not have that range */
    size_t length;
    Coder coder;
} Chars;

/* The coder of the array's own elements tells a char[] from a byte[], which may hold either. */
static ALWAYS_INLINE Chars text_among(Coder elements, Ref array, int64_t start, int64_t length,
                                      Coder coder)
{
    int64_t width = 1 << (coder - elements);
    bool is_inside = array_has_range(array, start * width, length * width);
    return (Chars){is_inside ? ARRAY_DATA(uint8_t, array) + (start << coder) : NULL, (size_t)length,
                   coder};
}

static ALWAYS_INLINE Chars text_in(Ref bytes, int64_t start, int64_t length, Coder coder)
{
    return text_among(LATIN1, bytes, start, length, coder);
}

static ALWAYS_INLINE Chars whole_text(Ref bytes, Coder coder)
{
    if (ref_is_null(bytes))
        return (Chars){.coder = coder};
    return (Chars){ARRAY_DATA(uint8_t, bytes), (size_t)array_length(bytes) >> coder, coder};
}

static ALWAYS_INLINE Chars text_after(Chars text, size_t count)
{
    return (Chars){text.data + (count << text.coder), text.length - count, text.coder};
}

static ALWAYS_INLINE uint16_t char_at(Chars text, size_t index)
{
    return text.coder == LATIN1 ? text.data[index] : ((const uint16_t *)text.data)[index];
}

/* ---- Scanning ---- */

/* Reading past the end is harmless within a page, and no page is smaller than this. */
enum { SMALLEST_PAGE = 4096 };

USING(WITH_AVX2) static NOINLINE __m256i load_short(const uint8_t *at, size_t size)
{
    __m256i bytes = {0};
    memcpy(&bytes, at, size);
    return bytes;
}

/* A vector of the characters from `index` on, as wide as `lanes`. If `is_last`, the text may end
 * within it, and the lanes past the end hold anything. */
VECTORIZED __m256i load(Chars text, size_t index, Coder lanes, bool is_last)
{
    Chars rest = text_after(text, index);
    bool may_fault = is_last && (uintptr_t)rest.data % SMALLEST_PAGE > SMALLEST_PAGE - DOUBLE_PIECE;
    if (text.coder < lanes && !may_fault)
        return _mm256_cvtepu8_epi16(piece_at(rest.data, 0));
    __m256i bytes = UNLIKELY(may_fault)
                        ? load_short(rest.data, MIN(rest.length << rest.coder, DOUBLE_PIECE))
                        : _mm256_loadu_si256((const __m256i *)rest.data);
    return text.coder < lanes ? _mm256_cvtepu8_epi16(_mm256_castsi256_si128(bytes)) : bytes;
}

VECTORIZED __m256i equal_lanes(__m256i a, __m256i b, Coder lanes)
{
    return lanes == LATIN1 ? _mm256_cmpeq_epi8(a, b) : _mm256_cmpeq_epi16(a, b);
}

VECTORIZED __m256i repeated(uint16_t character, Coder lanes)
{
    return lanes == LATIN1 ? _mm256_set1_epi8((char)character)
                           : _mm256_set1_epi16((short)character);
}

/* What is looked for: in `a`, a negative byte or the character `x`; `x` in `a` with `y` at the same
 * index in `b`; or an index at which they differ. */
typedef struct {
    enum { NEGATIVE, CHARACTER, PAIR, DIFFERENCE } kind;
    Chars a, b;
    uint16_t x, y;
} Query;

static ALWAYS_INLINE Coder lanes_of(Query query)
{
    return MAX(query.a.coder, query.b.coder);
}

/* The lanes that answer the query have their top bit set. */
VECTORIZED __m256i probe(Query query, size_t index, bool is_last)
{
    Coder lanes = lanes_of(query);
    __m256i a = load(query.a, index, lanes, is_last);
    if (query.kind == NEGATIVE)
        return a;
    if (query.kind == CHARACTER)
        return equal_lanes(a, repeated(query.x, lanes), lanes);
    __m256i b = load(query.b, index, lanes, is_last);
    if (query.kind == DIFFERENCE)
        return ~equal_lanes(a, b, lanes);
    return equal_lanes(a, repeated(query.x, lanes), lanes) &
           equal_lanes(b, repeated(query.y, lanes), lanes);
}

/* Returns the first index from `index` on that answers the query, or else `end`. */
VECTORIZED size_t scan(Query query, size_t index, size_t end)
{
    size_t step = DOUBLE_PIECE >> lanes_of(query);
    for (; end - index >= 4 * step; index += 4 * step) {
        if (_mm256_movemask_epi8(probe(query, index, false) | probe(query, index + step, false) |
                                 probe(query, index + 2 * step, false) |
                                 probe(query, index + 3 * step, false)))
            break;
    }
    for (; index < end; index += step) {
        uint32_t found = (uint32_t)_mm256_movemask_epi8(probe(query, index, true));
        if (found)
            return MIN(index + (_tzcnt_u32(found) >> lanes_of(query)), end);
    }
    return end;
}

VECTORIZED size_t common_prefix(Chars a, Chars b)
{
    return scan((Query){.kind = DIFFERENCE, .a = a, .b = b}, 0, MIN(a.length, b.length));
}

/* The body is apart, so that none of its instructions can come before the test for them. */
#define TEXT_LEAF(id, result)                                                \
    USING(WITH_AVX2) static LeafResult with_avx2_##id(const Slot *arguments) \
    {                                                                        \
        return result;                                                       \
    }                                                                        \
    LEAF(id)                                                                 \
    {                                                                        \
        return cpu_has(HAS_AVX2) ? with_avx2_##id(arguments) : DECLINED;     \
    }

/* ---- Comparison ---- */

VECTORIZED LeafResult compare(const Slot *arguments, Coder left, Coder right)
{
    Chars a = whole_text(ARG(0).ref, left), b = whole_text(ARG(1).ref, right);
    if (!a.data || !b.data)
        return DECLINED;
    size_t index = common_prefix(a, b);
    return give_int(index < MIN(a.length, b.length) ? char_at(a, index) - char_at(b, index)
                                                    : (int32_t)a.length - (int32_t)b.length);
}

TEXT_LEAF(latin1CompareTo, compare(arguments, LATIN1, LATIN1))
TEXT_LEAF(latin1CompareToUtf16, compare(arguments, LATIN1, UTF16))
TEXT_LEAF(utf16CompareTo, compare(arguments, UTF16, UTF16))

/* ---- Search ---- */

/* The arguments are an array, a character, a start and an end. */
VECTORIZED LeafResult find_character(const Slot *arguments, Coder coder)
{
    Chars text = text_in(ARG(0).ref, 0, ARG(3).i, coder);
    int32_t character = ARG(1).i, from = ARG(2).i;
    if (!text.data || from < 0 || (uint32_t)character >> (8 << coder))
        return DECLINED;
    Query query = {.kind = CHARACTER, .a = text, .x = (uint16_t)character};
    size_t index = scan(query, MIN((size_t)from, text.length), text.length);
    return give_int(index < text.length ? (int32_t)index : -1);
}

TEXT_LEAF(latin1IndexOfChar, find_character(arguments, LATIN1))
TEXT_LEAF(utf16IndexOfChar, find_character(arguments, UTF16))

/* The arguments are two arrays, each with a length, and a start. The pattern is compared only where
 * its first and last characters both match. */
VECTORIZED LeafResult find_pattern(const Slot *arguments, Coder coder, Coder pattern_coder)
{
    Chars text = text_in(ARG(0).ref, 0, ARG(1).i, coder);
    Chars pattern = text_in(ARG(2).ref, 0, ARG(3).i, pattern_coder);
    if (!text.data || !pattern.data || !pattern.length || ARG(4).i < 0)
        return DECLINED;
    if (pattern.length > text.length)
        return give_int(-1);
    size_t last = pattern.length - 1, end = text.length - last;
    Query query = {PAIR, text, text_after(text, last), char_at(pattern, 0), char_at(pattern, last)};
    for (size_t index = MIN((size_t)ARG(4).i, end); (index = scan(query, index, end)) < end;
         index++) {
        if (last <= 1 || common_prefix(text_after(text, index), pattern) == pattern.length)
            return give_int((int32_t)index);
    }
    return give_int(-1);
}

TEXT_LEAF(latin1IndexOf, find_pattern(arguments, LATIN1, LATIN1))
TEXT_LEAF(utf16IndexOf, find_pattern(arguments, UTF16, UTF16))
TEXT_LEAF(utf16IndexOfLatin1, find_pattern(arguments, UTF16, LATIN1))

/* The arguments are an array, a start and a count. */
VECTORIZED LeafResult count_positives(const Slot *arguments)
{
    Chars text = {bytes_in(ARG(0).ref, ARG(1).i, ARG(2).i), (size_t)ARG(2).i, LATIN1};
    if (!text.data)
        return DECLINED;
    return give_int((int32_t)scan((Query){.kind = NEGATIVE, .a = text}, 0, text.length));
}

TEXT_LEAF(countPositives, count_positives(arguments))

LEAF(hasNegatives)
{
    LeafResult count = leaf_countPositives(self, arguments);
    return count.done ? give_int(count.value.i != ARG(2).i) : DECLINED;
}

/* ---- Conversion. The arguments are two arrays, each with a start, and a count. A step is as many
 * characters as a piece has bytes, and the last may overlap the one before. ---- */

VECTORIZED void widen_few(Chars from, uint16_t *to)
{
    enum { HALF = PIECE / 2 };
    if (from.length < HALF) {
        for (size_t i = 0; i < from.length; i++)
            to[i] = char_at(from, i);
        return;
    }
    size_t last = from.length - HALF;
    _mm_storeu_si128((__m128i *)to, _mm_cvtepu8_epi16(_mm_loadu_si64(from.data)));
    _mm_storeu_si128((__m128i *)(to + last), _mm_cvtepu8_epi16(_mm_loadu_si64(from.data + last)));
}

VECTORIZED LeafResult widen(const Slot *arguments, Coder elements)
{
    Chars from = text_in(ARG(0).ref, ARG(1).i, ARG(4).i, LATIN1);
    uint16_t *to = (uint16_t *)text_among(elements, ARG(2).ref, ARG(3).i, ARG(4).i, UTF16).data;
    if (!from.data || !to)
        return DECLINED;
    if (from.length < PIECE) {
        widen_few(from, to);
        return give_void();
    }
    size_t last = from.length - PIECE;
#pragma GCC unroll 2
    for (size_t i = 0; i < last; i += PIECE)
        _mm256_storeu_si256((__m256i *)(to + i), load(from, i, UTF16, false));
    _mm256_storeu_si256((__m256i *)(to + last), load(from, last, UTF16, false));
    return give_void();
}

TEXT_LEAF(inflateToChars, widen(arguments, UTF16))
TEXT_LEAF(inflateToBytes, widen(arguments, LATIN1))

VECTORIZED bool narrow_step(Chars from, uint8_t *to, size_t index, uint16_t greatest)
{
    __m256i units = load(from, index, UTF16, false);
    if (!_mm256_testz_si256(units, repeated((uint16_t)~greatest, UTF16)))
        return false;
    _mm_storeu_si128((__m128i *)(to + index), _mm_packus_epi16(_mm256_castsi256_si128(units),
                                                               _mm256_extracti128_si256(units, 1)));
    return true;
}

/* Gives how many characters came before the first one above `greatest`. */
VECTORIZED LeafResult narrow(const Slot *arguments, Coder elements, uint16_t greatest)
{
    Chars from = text_among(elements, ARG(0).ref, ARG(1).i, ARG(4).i, UTF16);
    uint8_t *to = bytes_in(ARG(2).ref, ARG(3).i, ARG(4).i);
    if (!from.data || !to)
        return DECLINED;
    size_t i = 0;
    if (from.length >= PIECE) {
        size_t last = from.length - PIECE;
        while (i < last && narrow_step(from, to, i, greatest))
            i += PIECE;
        if (i >= last && narrow_step(from, to, last, greatest))
            i = from.length;
    }
    for (uint16_t unit; i < from.length && (unit = char_at(from, i)) <= greatest; i++)
        to[i] = (uint8_t)unit;
    return give_int((int32_t)i);
}

TEXT_LEAF(encodeAscii, narrow(arguments, UTF16, INT8_MAX))
TEXT_LEAF(encodeLatin1Chars, narrow(arguments, UTF16, UINT8_MAX))
TEXT_LEAF(encodeLatin1Bytes, narrow(arguments, LATIN1, UINT8_MAX))

/* Releases differ in what they return for a character above 255, so that is left to the library,
 * which writes the same prefix again. */
VECTORIZED LeafResult compress(const Slot *arguments, Coder elements)
{
    LeafResult count = narrow(arguments, elements, UINT8_MAX);
    return count.value.i == ARG(4).i ? count : DECLINED;
}

TEXT_LEAF(compressChars, compress(arguments, UTF16))
TEXT_LEAF(compressBytes, compress(arguments, LATIN1))

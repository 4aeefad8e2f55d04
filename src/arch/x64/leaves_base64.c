/* The leaves of Base64 (RFC 4648), by the method of Mula and Lemire, "Base64 encoding and decoding
 * at almost the speed of a memory copy". Three bytes are a group, which is coded as four. */
#include "arch/x64/leaves_support.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum { GROUPS_PER_STEP = QUAD_PIECE / 4, IN_ALPHABET = 0x80, ASCII_COUNT = 128 };

typedef struct {
    char digits[QUAD_PIECE];
    uint8_t values[ASCII_COUNT]; /* marked IN_ALPHABET */
} Alphabet;

#define VALUE(character, value) [character] = IN_ALPHABET | (value)
#define VALUES_2(first, value) VALUE(first, value), VALUE((first) + 1, (value) + 1)
#define VALUES_4(first, value) VALUES_2(first, value), VALUES_2((first) + 2, (value) + 2)
#define VALUES_8(first, value) VALUES_4(first, value), VALUES_4((first) + 4, (value) + 4)
#define VALUES_10(first, value) VALUES_8(first, value), VALUES_2((first) + 8, (value) + 8)
#define VALUES_26(first, value)                                 \
    VALUES_8(first, value), VALUES_8((first) + 8, (value) + 8), \
        VALUES_10((first) + 16, (value) + 16)
#define LETTER_AND_DIGIT_VALUES VALUES_26('A', 0), VALUES_26('a', 26), VALUES_10('0', 52)

/* By whether it is for URLs. */
static const Alphabet alphabets[2] = {
    {LETTERS_AND_DIGITS "+/", {LETTER_AND_DIGIT_VALUES, VALUE('+', 62), VALUE('/', 63)}},
    {LETTERS_AND_DIGITS "-_", {LETTER_AND_DIGIT_VALUES, VALUE('-', 62), VALUE('_', 63)}},
};

typedef uint32_t Ints16 __attribute__((vector_size(QUAD_PIECE)));

USING(WITH_AVX512) static inline __mmask64 first_bytes(size_t count)
{
    return _bzhi_u64(UINT64_MAX, (uint32_t)count);
}

USING(WITH_AVX512)
static void encode(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
{
    /* Each group's bytes a, b and c are spread as b, a, c, b, where its fields lie whole. */
    const Ints16 numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __m512i spread = (__m512i)(numbers * 0x03030303 + 0x01020001);
    const __m512i field_starts = _mm512_set1_epi64(0x3036242a1016040a);
    const __m512i digits = _mm512_loadu_si512(alphabet->digits);
    for (size_t count; groups > 0; groups -= count, in += 3 * count, out += 4 * count) {
        count = MIN(groups, GROUPS_PER_STEP);
        __m512i bytes = _mm512_maskz_loadu_epi8(first_bytes(3 * count), in);
        __m512i fields =
            _mm512_multishift_epi64_epi8(field_starts, _mm512_permutexvar_epi8(spread, bytes));
        _mm512_mask_storeu_epi8(out, first_bytes(4 * count),
                                _mm512_permutexvar_epi8(fields, digits));
    }
}

/* Returns how many groups came before the first that has a byte outside the alphabet. */
USING(WITH_AVX512)
static size_t decode(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
{
    const __m512i gather = (__m512i)(Ints16){
        0x06000102, 0x090a0405, 0x0c0d0e08, 0x16101112, 0x191a1415, 0x1c1d1e18,
        0x26202122, 0x292a2425, 0x2c2d2e28, 0x36303132, 0x393a3435, 0x3c3d3e38,
    };
    const __m512i flag = _mm512_set1_epi8((char)IN_ALPHABET);
    const __m512i lower = _mm512_loadu_si512(alphabet->values) ^ flag;
    const __m512i upper = _mm512_loadu_si512(alphabet->values + QUAD_PIECE) ^ flag;
    for (size_t done = 0;; done += GROUPS_PER_STEP) {
        /* What is not loaded is zero, which is outside the alphabet. */
        __m512i digits = _mm512_maskz_loadu_epi8(
            first_bytes(4 * MIN(groups - done, GROUPS_PER_STEP)), in + 4 * done);
        __m512i values = _mm512_permutex2var_epi8(lower, digits, upper);
        uint64_t invalid = _mm512_movepi8_mask(values | digits);
        __m512i pairs = _mm512_maddubs_epi16(values, _mm512_set1_epi16(0x0140));
        __m512i triples = _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x00011000));
        size_t count = _tzcnt_u64(invalid) / 4;
        _mm512_mask_storeu_epi8(out + 3 * done, first_bytes(3 * count),
                                _mm512_permutexvar_epi8(gather, triples));
        if (invalid)
            return done + count;
    }
}

/* The arguments are the coder, an array, a start and an end, an array, a start, and whether the
 * alphabet is for URLs. Coding within one array is left to the library. */
LEAF(base64Encode)
{
    int64_t size = (int64_t)ARG(3).i - ARG(2).i;
    const uint8_t *in = bytes_in(ARG(1).ref, ARG(2).i, size);
    uint8_t *out = bytes_in(ARG(4).ref, ARG(5).i, size / 3 * 4);
    if (!cpu_has(HAS_AVX512) || !in || !out || size % 3 || ref_equals(ARG(1).ref, ARG(4).ref))
        return DECLINED;
    encode(&alphabets[ARG(6).i != 0], in, out, (size_t)size / 3);
    return give_void();
}

/* The library goes on from wherever this stops, so it is free to stop where the output ends. */
LEAF(base64Decode)
{
    int64_t size = (int64_t)ARG(3).i - ARG(2).i;
    const uint8_t *in = bytes_in(ARG(1).ref, ARG(2).i, size);
    uint8_t *out = bytes_in(ARG(4).ref, ARG(5).i, 0);
    if (!cpu_has(HAS_AVX512) || !in || !out || ref_equals(ARG(1).ref, ARG(4).ref))
        return DECLINED;
    size_t groups = (size_t)MIN(size / 4, (array_length(ARG(4).ref) - ARG(5).i) / 3);
    return give_int((int32_t)(3 * decode(&alphabets[ARG(6).i != 0], in, out, groups)));
}

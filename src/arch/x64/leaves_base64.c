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

/* ---- With AVX-512, whose masks serve the last step too ---- */

typedef uint32_t Ints16 __attribute__((vector_size(QUAD_PIECE)));

USING(WITH_AVX512) static inline __mmask64 first_bytes(size_t count)
{
    return _bzhi_u64(UINT64_MAX, (uint32_t)count);
}

USING(WITH_AVX512)
static void encode_widely(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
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
static size_t decode_widely(const Alphabet *alphabet, const uint8_t *in, uint8_t *out,
                            size_t groups)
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

/* ---- With AVX2. These return how many groups they have done. ---- */

/* Each half of a vector has four groups; loading them reads into two more. */
enum { HALF_STEP = PIECE / 4, NARROW_STEP = 2 * HALF_STEP, NARROW_REACH = NARROW_STEP + 2 };

typedef int8_t Bytes32 __attribute__((vector_size(DOUBLE_PIECE)));
typedef uint32_t Ints8 __attribute__((vector_size(DOUBLE_PIECE)));

/* The first value of each kind of digit, after the capitals. */
enum { LOWER_CASE = 26, DIGITS = 52, FIRST_SIGN = 62, SECOND_SIGN = 63 };

USING(WITH_AVX2)
static size_t encode_steps(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
{
    const __m256i spread = (__m256i)((Ints8){0, 1, 2, 3, 0, 1, 2, 3} * 0x03030303 + 0x00000102);
    const int8_t to_first = (int8_t)(alphabet->digits[FIRST_SIGN] - FIRST_SIGN),
                 to_second = (int8_t)(alphabet->digits[SECOND_SIGN] - SECOND_SIGN);
    size_t done = 0;
    for (; groups - done >= NARROW_REACH; done += NARROW_STEP) {
        __m256i bytes =
            _mm256_set_m128i(piece_at(in + 3 * (done + HALF_STEP), 0), piece_at(in + 3 * done, 0));
        Ints8 bits = (Ints8)_mm256_shuffle_epi8(bytes, spread);
        Bytes32 values = (Bytes32)((bits >> 18 & 0x3f) | (bits >> 4 & 0x3f00) |
                                   (bits << 10 & 0x3f0000) | (bits << 24 & 0x3f000000));
        Bytes32 to_digit = ((values < LOWER_CASE) & 'A') |
                           ((values >= LOWER_CASE) & (values < DIGITS) & ('a' - LOWER_CASE)) |
                           ((values >= DIGITS) & (values < FIRST_SIGN) & ('0' - DIGITS)) |
                           ((values == FIRST_SIGN) & to_first) |
                           ((values == SECOND_SIGN) & to_second);
        _mm256_storeu_si256((__m256i *)(out + 4 * done), (__m256i)(values + to_digit));
    }
    return done;
}

USING(WITH_AVX2)
static size_t decode_steps(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
{
    const __m256i gather = (__m256i)(Ints8){0x06000102, 0x090a0405, 0x0c0d0e08, 0,
                                            0x06000102, 0x090a0405, 0x0c0d0e08, 0};
    const __m256i close_gap = (__m256i)(Ints8){0, 1, 2, 4, 5, 6};
    const int8_t first_sign = (int8_t)alphabet->digits[FIRST_SIGN],
                 second_sign = (int8_t)alphabet->digits[SECOND_SIGN];
    size_t done = 0;
    for (; groups - done >= NARROW_STEP; done += NARROW_STEP) {
        Bytes32 digits = (Bytes32)_mm256_loadu_si256((const __m256i *)(in + 4 * done));
        Bytes32 upper = (digits >= 'A') & (digits <= 'Z'),
                lower = (digits >= 'a') & (digits <= 'z');
        Bytes32 decimal = (digits >= '0') & (digits <= '9');
        Bytes32 first = digits == first_sign, second = digits == second_sign;
        if (~_mm256_movemask_epi8((__m256i)(upper | lower | decimal | first | second)))
            break;
        Bytes32 values = (upper & (digits - 'A')) | (lower & (digits - ('a' - LOWER_CASE))) |
                         (decimal & (digits - ('0' - DIGITS))) | (first & FIRST_SIGN) |
                         (second & SECOND_SIGN);
        __m256i pairs = _mm256_maddubs_epi16((__m256i)values, _mm256_set1_epi16(0x0140));
        __m256i triples = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00011000));
        __m256i bytes =
            _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(triples, gather), close_gap);
        memcpy(out + 3 * done, &bytes, 3 * NARROW_STEP);
    }
    return done;
}

/* ---- With whatever there is ---- */

static void encode(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
{
    if (cpu_has(HAS_AVX512)) {
        encode_widely(alphabet, in, out, groups);
        return;
    }
    size_t done = cpu_has(HAS_AVX2) ? encode_steps(alphabet, in, out, groups) : 0;
    for (; done < groups; done++) {
        int32_t bits = in[3 * done] << 16 | in[3 * done + 1] << 8 | in[3 * done + 2];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            out[4 * done + i] = (uint8_t)alphabet->digits[bits >> (18 - 6 * i) & 0x3f];
    }
}

static size_t decode(const Alphabet *alphabet, const uint8_t *in, uint8_t *out, size_t groups)
{
    if (cpu_has(HAS_AVX512))
        return decode_widely(alphabet, in, out, groups);
    size_t done = cpu_has(HAS_AVX2) ? decode_steps(alphabet, in, out, groups) : 0;
    for (; done < groups; done++) {
        uint32_t bits = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            uint8_t digit = in[4 * done + i];
            if (digit >= ASCII_COUNT || !alphabet->values[digit])
                return done;
            bits = bits << 6 | (alphabet->values[digit] ^ IN_ALPHABET);
        }
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++)
            out[3 * done + i] = (uint8_t)(bits >> (16 - 8 * i));
    }
    return done;
}

/* The arguments are the coder, an array, a start and an end, an array, a start, and whether the
 * alphabet is for URLs. Coding within one array is left to the library. */
LEAF(base64Encode)
{
    int64_t size = (int64_t)ARG(3).i - ARG(2).i;
    const uint8_t *in = bytes_in(ARG(1).ref, ARG(2).i, size);
    uint8_t *out = bytes_in(ARG(4).ref, ARG(5).i, size / 3 * 4);
    if (!in || !out || size % 3 || ref_equals(ARG(1).ref, ARG(4).ref))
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
    if (!in || !out || ref_equals(ARG(1).ref, ARG(4).ref))
        return DECLINED;
    size_t groups = (size_t)MIN(size / 4, (array_length(ARG(4).ref) - ARG(5).i) / 3);
    return give_int((int32_t)(3 * decode(&alphabets[ARG(6).i != 0], in, out, groups)));
}

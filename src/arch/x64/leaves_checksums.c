/* The leaves of Adler32, CRC32 and CRC32C (Gopal and others, "Fast CRC computation using
 * PCLMULQDQ").
 *
 * Long data is folded into one piece that has the same remainder. A remainder here is the register
 * itself, which the checksum is the complement of. */
#include <zlib.h>

#include "arch/x64/leaves_support.h"

/* The powers of x, modulo the polynomial, that move both halves of a piece on by so many pieces. */
typedef struct {
    __m128i by_1, by_4, by_16;
} Powers;

static const Powers crc32_powers = {
    {0x1751997d0, 0xccaa009e},
    {0x154442bd4, 0x1c6e41596},
    {0x11542778a, 0x1322d1430},
};

static const Powers crc32c_powers = {
    {0xf20c0dfe, 0x14cd00bd6},
    {0x740eef02, 0x9e4addf8},
    {0xdcb17aa4, 0xb9e02b86},
};

USING(WITH_AES) static inline __m128i fold(__m128i sum, __m128i powers, __m128i next)
{
    return _mm_clmulepi64_si128(sum, powers, 0x00) ^ _mm_clmulepi64_si128(sum, powers, 0x11) ^ next;
}

USING(WITH_AVX512) static inline __m512i fold_quad(__m512i sum, __m128i powers, __m512i next)
{
    __m512i all = _mm512_broadcast_i32x4(powers);
    return _mm512_clmulepi64_epi128(sum, all, 0x00) ^ _mm512_clmulepi64_epi128(sum, all, 0x11) ^
           next;
}

/* Folds into the four sums, which stand for the first four pieces. Returns how many they now stand
 * for. */
USING(WITH_AVX512)
static size_t fold_widely(const Powers *powers, __m128i *sums, const __m512i *data, size_t count)
{
    __m512i quads[4] = {_mm512_loadu_si512(sums), _mm512_loadu_si512(data + 1),
                        _mm512_loadu_si512(data + 2), _mm512_loadu_si512(data + 3)};
    size_t done = 4;
    for (; done + 4 <= count / 4; done += 4) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            quads[i] = fold_quad(quads[i], powers->by_16, _mm512_loadu_si512(data + done + i));
    }
    for (size_t i = 1; i < 4; i++)
        quads[0] = fold_quad(quads[0], powers->by_4, quads[i]);
    _mm512_storeu_si512(sums, quads[0]);
    return 4 * done;
}

static inline __m128i first_piece(uint32_t remainder, const void *data)
{
    return piece_at(data, 0) ^ _mm_cvtsi32_si128((int32_t)remainder);
}

/* `sum` stands for the first piece. */
USING(WITH_AES)
static __m128i fold_pieces(const Powers *powers, __m128i sum, const void *data, size_t count)
{
    size_t done = 1;
    if (count >= 8) {
        __m128i sums[4] = {sum, piece_at(data, 1), piece_at(data, 2), piece_at(data, 3)};
        done = count >= 32 && cpu_has(HAS_AVX512) ? fold_widely(powers, sums, data, count) : 4;
        for (; done + 4 <= count; done += 4) {
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                sums[i] = fold(sums[i], powers->by_4, piece_at(data, done + i));
        }
        sum = sums[0];
        for (size_t i = 1; i < 4; i++)
            sum = fold(sum, powers->by_1, sums[i]);
    }
    for (; done < count; done++)
        sum = fold(sum, powers->by_1, piece_at(data, done));
    return sum;
}

/* ---- CRC-32 ---- */

/* The remainder of the first word, if that follows nothing, by Barrett's reduction. It is the third
 * int of the result. */
USING(WITH_AES) static inline __m128i crc32_reduced(__m128i word)
{
    const __m128i reciprocal_and_polynomial = {(int64_t)UINT64_C(0xb4e5b025f7011641), 0x1db710641};
    __m128i quotient = _mm_clmulepi64_si128(word, reciprocal_and_polynomial, 0x00);
    return _mm_clmulepi64_si128(quotient, reciprocal_and_polynomial, 0x10);
}

USING(WITH_AES) static inline uint32_t crc32_of_word(uint64_t word)
{
    return (uint32_t)_mm_extract_epi32(crc32_reduced(_mm_cvtsi64_si128((int64_t)word)), 2);
}

USING(WITH_AES) static uint32_t crc32_by_words(uint32_t remainder, const uint8_t *data, size_t size)
{
    for (; size >= 8; size -= 8, data += 8)
        remainder = crc32_of_word(*(const Unaligned64 *)data ^ remainder);
    if (!size)
        return remainder;
    uint64_t rest = remainder;
    for (size_t i = 0; i < size; i++)
        rest ^= (uint64_t)data[i] << 8 * i;
    return crc32_of_word(rest << (64 - 8 * size)) ^ (uint32_t)(rest >> 8 * size);
}

/* The piece that stands for `sum` and then the last `count` bytes before `end`. */
USING(WITH_AES) static inline __m128i crc32_fold_rest(__m128i sum, const uint8_t *end, size_t count)
{
    const __m128i numbers = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    __m128i to_top = _mm_add_epi8(numbers, _mm_set1_epi8((char)(count - PIECE)));
    __m128i kept = _mm_shuffle_epi8(sum, to_top ^ _mm_set1_epi8(INT8_MIN));
    __m128i last = _mm_blendv_epi8(piece_at(end - PIECE, 0), kept, to_top);
    return fold(_mm_shuffle_epi8(sum, to_top), crc32_powers.by_1, last);
}

USING(WITH_AES)
static ALWAYS_INLINE uint32_t crc32_by_pieces(uint32_t remainder, const uint8_t *data, size_t size)
{
    __m128i sum = first_piece(remainder, data);
    if (size >= 2 * PIECE)
        sum = fold_pieces(&crc32_powers, sum, data, size / PIECE);
    if (size % PIECE)
        sum = crc32_fold_rest(sum, data + size, size % PIECE);
    sum = _mm_clmulepi64_si128(sum, crc32_powers.by_1, 0x10) ^ _mm_srli_si128(sum, PIECE / 2);
    return (uint32_t)_mm_extract_epi32(crc32_reduced(sum) ^ sum, 2);
}

USING(WITH_AES) static LeafResult give_folded_crc32(Slot checksum, const uint8_t *data, size_t size)
{
    uint32_t remainder = ~(uint32_t)checksum.i;
    return give_int((int32_t) ~(size < PIECE ? crc32_by_words(remainder, data, size)
                                             : crc32_by_pieces(remainder, data, size)));
}

static ALWAYS_INLINE LeafResult give_crc32(Slot checksum, const uint8_t *data, size_t size)
{
    return cpu_has(HAS_AES) ? give_folded_crc32(checksum, data, size)
                            : give_int((int32_t)crc32_z((uint32_t)checksum.i, data, size));
}

LEAF(crc32Byte)
{
    uint32_t remainder = ~(uint32_t)ARG(0).i;
    return give_int(
        (int32_t) ~(get_crc_table()[(uint8_t)(remainder ^ ARG(1).bits)] ^ remainder >> 8));
}

LEAF(crc32Bytes)
{
    const uint8_t *data = bytes_in(ARG(1).ref, ARG(2).i, ARG(3).i);
    return data ? give_crc32(ARG(0), data, (size_t)ARG(3).i) : DECLINED;
}

RAW_LEAF(crc32Direct, true)
{
    const uint8_t *data = (const uint8_t *)ARG(1).pointer + ARG(3).i;
    return ARG(4).i >= 0 ? give_crc32(ARG(0), data, (size_t)ARG(4).i) : DECLINED;
}

/* ---- CRC-32C, which has an instruction of its own ---- */

static uint32_t crc32c_by_words(uint32_t remainder, const uint8_t *data, size_t size)
{
    for (; size >= 8; size -= 8, data += 8)
        remainder = (uint32_t)_mm_crc32_u64(remainder, *(const Unaligned64 *)data);
    if (size >= 4)
        remainder = _mm_crc32_u32(remainder, *(const Unaligned32 *)data);
    for (size_t i = size & 4; i < size; i++)
        remainder = _mm_crc32_u8(remainder, data[i]);
    return remainder;
}

static LeafResult give_crc32c(Slot earlier, const uint8_t *data, size_t size)
{
    uint32_t remainder = (uint32_t)earlier.i;
    size_t folded = size >= 16 * PIECE && cpu_has(HAS_AES) ? size - size % PIECE : 0;
    if (folded) {
        __m128i sum =
            fold_pieces(&crc32c_powers, first_piece(remainder, data), data, folded / PIECE);
        remainder = crc32c_by_words(0, (const uint8_t *)&sum, PIECE);
    }
    return give_int((int32_t)crc32c_by_words(remainder, data + folded, size - folded));
}

LEAF(crc32cBytes)
{
    int64_t size = (int64_t)ARG(3).i - ARG(2).i;
    const uint8_t *data = bytes_in(ARG(1).ref, ARG(2).i, size);
    return data ? give_crc32c(ARG(0), data, (size_t)size) : DECLINED;
}

RAW_LEAF(crc32cDirect, true)
{
    int64_t size = (int64_t)ARG(4).i - ARG(3).i;
    const uint8_t *data = (const uint8_t *)ARG(1).pointer + ARG(3).i;
    return size >= 0 ? give_crc32c(ARG(0), data, (size_t)size) : DECLINED;
}

/* ---- Adler-32 (RFC 1950): a sum of the bytes, and a sum of that sum's values ---- */

enum { ADLER_MODULUS = 65521, ADLER_RUN = 4096 /* bytes that overflow no lane */ };

USING(WITH_AVX2) static inline uint64_t sum_of_ints(__m256i ints)
{
    uint32_t lanes[DOUBLE_PIECE / sizeof(uint32_t)];
    memcpy(lanes, &ints, sizeof lanes);
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        sum += lanes[i];
    return sum;
}

/* The size is a multiple of a vector's. */
USING(WITH_AVX2) static uint32_t adler32_of_run(uint32_t adler, const uint8_t *data, size_t size)
{
    const __m256i weights = {0x191a1b1c1d1e1f20, 0x1112131415161718, 0x090a0b0c0d0e0f10,
                             0x0102030405060708};
    __m256i zero = _mm256_setzero_si256(), bytes = zero, earlier = zero, weighted = zero;
    for (size_t at = 0; at < size; at += DOUBLE_PIECE) {
        __m256i next = _mm256_loadu_si256((const __m256i *)(data + at));
        earlier = _mm256_add_epi32(earlier, bytes);
        bytes = _mm256_add_epi32(bytes, _mm256_sad_epu8(next, zero));
        weighted = _mm256_add_epi32(
            weighted, _mm256_madd_epi16(_mm256_maddubs_epi16(next, weights), _mm256_set1_epi16(1)));
    }
    uint64_t low = (uint16_t)adler;
    uint64_t high =
        (adler >> 16) + low * size + DOUBLE_PIECE * sum_of_ints(earlier) + sum_of_ints(weighted);
    return (uint32_t)(high % ADLER_MODULUS << 16 | (low + sum_of_ints(bytes)) % ADLER_MODULUS);
}

static LeafResult give_adler32(Slot checksum, const uint8_t *data, size_t size)
{
    uint32_t adler = (uint32_t)checksum.i;
    while (size >= DOUBLE_PIECE && cpu_has(HAS_AVX2)) {
        size_t run = MIN(size - size % DOUBLE_PIECE, (size_t)ADLER_RUN);
        adler = adler32_of_run(adler, data, run);
        data += run;
        size -= run;
    }
    return give_int((int32_t)adler32_z(adler, data, size));
}

LEAF(adler32Bytes)
{
    const uint8_t *data = bytes_in(ARG(1).ref, ARG(2).i, ARG(3).i);
    return data ? give_adler32(ARG(0), data, (size_t)ARG(3).i) : DECLINED;
}

RAW_LEAF(adler32Direct, true)
{
    const uint8_t *data = (const uint8_t *)ARG(1).pointer + ARG(3).i;
    return data && ARG(4).i >= 0 ? give_adler32(ARG(0), data, (size_t)ARG(4).i) : DECLINED;
}

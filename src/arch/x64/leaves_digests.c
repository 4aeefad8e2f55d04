/* The leaves of checksums and digests for which x86-64 has instructions. Each declines on a
 * processor without them. */
#include "runtime/array_copy.h"
#include "runtime/leaves_list.h"

#include <immintrin.h>
#include <sys/platform/x86.h>
#include <zlib.h>

#define USING(extensions) __attribute__((target(extensions)))

enum { PIECE = sizeof(__m128i), BLOCK = 4 * PIECE };

static __m128i piece_at(const void *at, size_t index)
{
    return _mm_loadu_si128((const __m128i *)at + index);
}

/* ---- CRC-32 (Gopal and others, "Fast CRC computation using PCLMULQDQ") ---- */

USING("pclmul") static inline __m128i fold(__m128i sum, __m128i powers, __m128i next)
{
    return _mm_clmulepi64_si128(sum, powers, 0x00) ^ _mm_clmulepi64_si128(sum, powers, 0x11) ^ next;
}

/* Folds the data into one piece that has the same checksum, and has zlib finish. */
USING("pclmul") static uint32_t crc32_by_folding(uint32_t crc, const uint8_t *data, size_t size)
{
    const __m128i across_block = {0x154442bd4, 0x1c6e41596},
                  across_piece = {0x1751997d0, 0xccaa009e};
    const uint8_t *end = data + size;
    __m128i a = piece_at(data, 0) ^ _mm_cvtsi32_si128((int32_t)~crc), b = piece_at(data, 1);
    __m128i c = piece_at(data, 2), d = piece_at(data, 3);
    for (data += BLOCK; end - data >= BLOCK; data += BLOCK) {
        a = fold(a, across_block, piece_at(data, 0));
        b = fold(b, across_block, piece_at(data, 1));
        c = fold(c, across_block, piece_at(data, 2));
        d = fold(d, across_block, piece_at(data, 3));
    }
    a = fold(fold(fold(a, across_piece, b), across_piece, c), across_piece, d);
    for (; end - data >= PIECE; data += PIECE)
        a = fold(a, across_piece, piece_at(data, 0));
    return (uint32_t)crc32_z(crc32_z(UINT32_MAX, (const uint8_t *)&a, PIECE), data,
                             (size_t)(end - data));
}

static LeafResult give_crc32(Slot crc, const uint8_t *data, size_t size)
{
    if (size >= BLOCK && CPU_FEATURE_ACTIVE(PCLMULQDQ))
        return give_int((int32_t)crc32_by_folding((uint32_t)crc.i, data, size));
    return give_int((int32_t)crc32_z((uint32_t)crc.i, data, size));
}

LEAF(crc32Byte)
{
    return give_crc32(ARG(0), &(uint8_t){(uint8_t)ARG(1).i}, 1);
}

LEAF(crc32Bytes)
{
    if (!array_has_range(ARG(1).ref, ARG(2).i, ARG(3).i))
        return DECLINED;
    return give_crc32(ARG(0), ARRAY_DATA(uint8_t, ARG(1).ref) + ARG(2).i, (size_t)ARG(3).i);
}

USING("sse4.2") LEAF(crc32cBytes)
{
    int32_t start = ARG(2).i, end = ARG(3).i;
    if (!CPU_FEATURE_ACTIVE(SSE4_2) || !array_has_range(ARG(1).ref, start, (int64_t)end - start))
        return DECLINED;
    const uint8_t *data = ARRAY_DATA(uint8_t, ARG(1).ref);
    uint64_t crc = (uint32_t)ARG(0).i;
    for (; end - start >= 8; start += 8)
        crc = _mm_crc32_u64(crc, *(const Unaligned64 *)(data + start));
    for (; start < end; start++)
        crc = _mm_crc32_u8((uint32_t)crc, data[start]);
    return give_int((int32_t)crc);
}

/* ---- SHA-1 and SHA-256 (FIPS 180-4) ---- */

/* The arguments are the digest, an array and the offset of a block in it. Returns the digest's
 * state, or NULL if the leaf must decline. `offset` remembers where the digest keeps it. */
static __m128i *digest_state(const Slot *arguments, uint32_t *offset, int32_t word_count)
{
    if (!CPU_FEATURE_ACTIVE(SHA) || !array_has_range(ARG(1).ref, ARG(2).i, BLOCK))
        return NULL;
    for (const Class *cls = object_class(ARG(0).ref); !LOAD_RELAXED(offset); cls = cls->super) {
        if (!cls)
            return NULL;
        const Field *field = class_declared_field(cls, "state", "[I");
        if (field)
            STORE_RELAXED(offset, field->offset);
    }
    Ref state = OBJECT_FIELD(Ref, ARG(0).ref, LOAD_RELAXED(offset));
    return array_has_range(state, 0, word_count) ? ARRAY_DATA(__m128i, state) : NULL;
}

USING("sha,sse4.1") static inline __m128i sha1_rounds(__m128i abcd, __m128i input, int stage)
{
    return stage == 0   ? _mm_sha1rnds4_epu32(abcd, input, 0)
           : stage == 1 ? _mm_sha1rnds4_epu32(abcd, input, 1)
           : stage == 2 ? _mm_sha1rnds4_epu32(abcd, input, 2)
                        : _mm_sha1rnds4_epu32(abcd, input, 3);
}

USING("sha,sse4.1") LEAF(sha1Compress)
{
    enum { REVERSED = 0x1b };
    static uint32_t state_offset;
    __m128i *state = digest_state(arguments, &state_offset, 5);
    if (!state)
        return DECLINED;
    const uint8_t *block = ARRAY_DATA(uint8_t, ARG(1).ref) + ARG(2).i;
    const __m128i byte_order = {0x08090a0b0c0d0e0f, 0x0001020304050607};
    int32_t *e = (int32_t *)state + 4;
    __m128i first = _mm_shuffle_epi32(piece_at(state, 0), REVERSED), abcd = first, earlier = first;
    __m128i first_e = _mm_set_epi32(*e, 0, 0, 0), w[4];
#pragma GCC unroll 20
    for (int i = 0; i < 20; i++) {
        w[i % 4] =
            i < 4
                ? _mm_shuffle_epi8(piece_at(block, (size_t)i), byte_order)
                : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(w[i % 4], w[(i + 1) % 4]) ^ w[(i + 2) % 4],
                                     w[(i + 3) % 4]);
        __m128i input = i ? _mm_sha1nexte_epu32(earlier, w[i % 4]) : _mm_add_epi32(first_e, w[0]);
        earlier = abcd;
        abcd = sha1_rounds(abcd, input, i / 5);
    }
    _mm_storeu_si128(state, _mm_shuffle_epi32(_mm_add_epi32(abcd, first), REVERSED));
    *e = _mm_extract_epi32(_mm_sha1nexte_epu32(earlier, first_e), 3);
    return give_void();
}

static const uint32_t sha256_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

USING("sha,sse4.1") LEAF(sha256Compress)
{
    enum { PAIRS_SWAPPED = 0xb1, UPPER_HALF = 0x0e };
    static uint32_t state_offset;
    __m128i *state = digest_state(arguments, &state_offset, 8);
    if (!state)
        return DECLINED;
    const uint8_t *block = ARRAY_DATA(uint8_t, ARG(1).ref) + ARG(2).i;
    const __m128i byte_order = {0x0405060700010203, 0x0c0d0e0f08090a0b};
    __m128i badc = _mm_shuffle_epi32(piece_at(state, 0), PAIRS_SWAPPED);
    __m128i fehg = _mm_shuffle_epi32(piece_at(state, 1), PAIRS_SWAPPED);
    __m128i feba = _mm_unpacklo_epi64(fehg, badc), hgdc = _mm_unpackhi_epi64(fehg, badc), w[4];
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        if (i < 4) {
            w[i] = _mm_shuffle_epi8(piece_at(block, i), byte_order);
        } else {
            __m128i sum = _mm_add_epi32(_mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]),
                                        _mm_alignr_epi8(w[(i + 3) % 4], w[(i + 2) % 4], 4));
            w[i % 4] = _mm_sha256msg2_epu32(sum, w[(i + 3) % 4]);
        }
        __m128i input = _mm_add_epi32(w[i % 4], piece_at(sha256_constants, i));
        hgdc = _mm_sha256rnds2_epu32(hgdc, feba, input);
        feba = _mm_sha256rnds2_epu32(feba, hgdc, _mm_shuffle_epi32(input, UPPER_HALF));
    }
    badc = _mm_add_epi32(badc, _mm_unpackhi_epi64(feba, hgdc));
    fehg = _mm_add_epi32(fehg, _mm_unpacklo_epi64(feba, hgdc));
    _mm_storeu_si128(state, _mm_shuffle_epi32(badc, PAIRS_SWAPPED));
    _mm_storeu_si128(state + 1, _mm_shuffle_epi32(fehg, PAIRS_SWAPPED));
    return give_void();
}

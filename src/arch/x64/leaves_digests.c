/* The leaves of message digests: MD5 (RFC 1321), SHA-1, SHA-256 and SHA-512 (FIPS 180-4). */
#include "arch/x64/leaves_support.h"

#define PROVIDER "sun/security/provider/"

enum { BLOCK = 64, LONG_BLOCK = 128 };

/* ---- MD5 ---- */

static const uint32_t md5_constants[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

/* Each step waits for `b`, so all that can be is summed before it is needed. */
static void md5_compress(void *state, const uint8_t *block, size_t count)
{
    static const uint8_t rotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_words[4] = {0, 1, 5, 0}, word_strides[4] = {1, 5, 3, 7};
    for (uint32_t *words = state; count > 0; count--, block += BLOCK) {
        uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
#pragma GCC unroll 64
        for (size_t i = 0; i < 64; i++) {
            size_t round = i / 16, word = (first_words[round] + word_strides[round] * i) % 16;
            uint32_t sum = a + md5_constants[i] + ((const Unaligned32 *)block)[word] +
                           (round == 1 ? c & ~d : 0);
            uint32_t mixed = round == 3 ? ~d : c ^ d;
            __asm__("" : "+r"(sum), "+r"(mixed)); /* Keeps the C compiler from reassociating. */
            sum += round == 0   ? d ^ (b & mixed)
                   : round == 1 ? b & d
                   : round == 2 ? b ^ mixed
                                : c ^ (b | mixed);
            a = d, d = c, c = b;
            b += sum << rotations[round][i % 4] | sum >> (32 - rotations[round][i % 4]);
        }
        words[0] += a, words[1] += b, words[2] += c, words[3] += d;
    }
}

/* ---- SHA-1 ---- */

USING(WITH_SHA) static inline __m128i sha1_rounds(__m128i abcd, __m128i input, int stage)
{
    return stage == 0   ? _mm_sha1rnds4_epu32(abcd, input, 0)
           : stage == 1 ? _mm_sha1rnds4_epu32(abcd, input, 1)
           : stage == 2 ? _mm_sha1rnds4_epu32(abcd, input, 2)
                        : _mm_sha1rnds4_epu32(abcd, input, 3);
}

USING(WITH_SHA) static void sha1_compress(void *state, const uint8_t *block, size_t count)
{
    enum { REVERSED = 0x1b };
    int32_t *last_word = (int32_t *)state + 4;
    __m128i abcd = _mm_shuffle_epi32(piece_at(state, 0), REVERSED),
            e = _mm_set_epi32(*last_word, 0, 0, 0);
    for (; count > 0; count--, block += BLOCK) {
        __m128i first = abcd, earlier = abcd, w[4];
#pragma GCC unroll 20
        for (int i = 0; i < 20; i++) {
            w[i % 4] = i < 4 ? piece_reversed(piece_at(block, (size_t)i))
                             : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(w[i % 4], w[(i + 1) % 4]) ^
                                                      w[(i + 2) % 4],
                                                  w[(i + 3) % 4]);
            __m128i input = i ? _mm_sha1nexte_epu32(earlier, w[i % 4]) : _mm_add_epi32(e, w[0]);
            earlier = abcd;
            abcd = sha1_rounds(abcd, input, i / 5);
        }
        abcd = _mm_add_epi32(abcd, first);
        e = _mm_sha1nexte_epu32(earlier, e);
    }
    _mm_storeu_si128(state, _mm_shuffle_epi32(abcd, REVERSED));
    *last_word = _mm_extract_epi32(e, 3);
}

/* ---- SHA-256 ---- */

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

USING(WITH_SHA) static void sha256_compress(void *state, const uint8_t *block, size_t count)
{
    enum { PAIRS_SWAPPED = 0xb1, UPPER_HALF = 0x0e };
    __m128i badc = _mm_shuffle_epi32(piece_at(state, 0), PAIRS_SWAPPED);
    __m128i fehg = _mm_shuffle_epi32(piece_at(state, 1), PAIRS_SWAPPED);
    __m128i feba = _mm_unpacklo_epi64(fehg, badc), hgdc = _mm_unpackhi_epi64(fehg, badc);
    for (; count > 0; count--, block += BLOCK) {
        __m128i first_feba = feba, first_hgdc = hgdc, w[4];
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            if (i < 4) {
                w[i] = piece_ints_swapped(piece_at(block, i));
            } else {
                __m128i sum = _mm_add_epi32(_mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]),
                                            _mm_alignr_epi8(w[(i + 3) % 4], w[(i + 2) % 4], 4));
                w[i % 4] = _mm_sha256msg2_epu32(sum, w[(i + 3) % 4]);
            }
            __m128i input = _mm_add_epi32(w[i % 4], piece_at(sha256_constants, i));
            hgdc = _mm_sha256rnds2_epu32(hgdc, feba, input);
            feba = _mm_sha256rnds2_epu32(feba, hgdc, _mm_shuffle_epi32(input, UPPER_HALF));
        }
        feba = _mm_add_epi32(feba, first_feba);
        hgdc = _mm_add_epi32(hgdc, first_hgdc);
    }
    _mm_storeu_si128(state, _mm_shuffle_epi32(_mm_unpackhi_epi64(feba, hgdc), PAIRS_SWAPPED));
    _mm_storeu_si128((__m128i *)state + 1,
                     _mm_shuffle_epi32(_mm_unpacklo_epi64(feba, hgdc), PAIRS_SWAPPED));
}

/* ---- SHA-512 ---- */

static const uint64_t sha512_constants[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
};

typedef uint64_t Longs2 __attribute__((vector_size(PIECE)));

#define ROTATED(x, n) ((x) >> (n) | (x) << (64 - (n)))

/* The pair of words that follows the last eight pairs, the oldest of which is w[i % 8]. */
USING(WITH_AVX2) static ALWAYS_INLINE Longs2 sha512_next_words(const Longs2 *w, size_t i)
{
    Longs2 early = {w[i % 8][1], w[(i + 1) % 8][0]}, late = w[(i + 7) % 8];
    Longs2 middle = {w[(i + 4) % 8][1], w[(i + 5) % 8][0]};
    return w[i % 8] + middle + (ROTATED(early, 1) ^ ROTATED(early, 8) ^ early >> 7) +
           (ROTATED(late, 19) ^ ROTATED(late, 61) ^ late >> 6);
}

/* The variables a to h stay in place, and their names move on by one at each round. */
USING(WITH_AVX2) static ALWAYS_INLINE void sha512_round(uint64_t *v, size_t round, uint64_t input)
{
    enum { A, B, C, D, E, F, G, H };
#define V(name) v[((name)-round) % 8]
    uint64_t sum = V(H) + input + (V(G) ^ (V(E) & (V(F) ^ V(G)))) +
                   (ROTATED(V(E), 14) ^ ROTATED(V(E), 18) ^ ROTATED(V(E), 41));
    V(D) += sum;
    V(H) = sum + (V(B) ^ ((V(A) ^ V(B)) & (V(B) ^ V(C)))) +
           (ROTATED(V(A), 28) ^ ROTATED(V(A), 34) ^ ROTATED(V(A), 39));
#undef V
}

/* The vector unit prepares the words of each 16 rounds during the 16 before. */
USING(WITH_AVX2) static void sha512_compress(void *state, const uint8_t *block, size_t count)
{
    for (uint64_t *words = state; count > 0; count--, block += LONG_BLOCK) {
        uint64_t v[8];
        Longs2 w[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            Longs2 reversed = (Longs2)piece_reversed(piece_at(block, i));
            w[i] = (Longs2){reversed[1], reversed[0]};
            v[i] = words[i];
        }
        for (size_t done = 0; done < 80; done += 16) {
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++) {
                volatile Longs2 inputs = w[i] + (Longs2)piece_at(sha512_constants + done, i);
                if (done < 64)
                    w[i] = sha512_next_words(w, i);
                sha512_round(v, 2 * i, inputs[0]);
                sha512_round(v, 2 * i + 1, inputs[1]);
            }
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            words[i] += v[i];
    }
}

/* ---- The leaves, whose arguments are a digest, an array and the offset of a block ---- */

typedef struct {
    LibraryField state;
    int32_t state_length, block_size;
    Extensions needs;
    void (*compress)(void *state, const uint8_t *block, size_t count);
} Algorithm;

enum { MD5, SHA1, SHA256, SHA512, ALGORITHM_COUNT };

static Algorithm algorithms[ALGORITHM_COUNT] = {
    [MD5] = {{PROVIDER "MD5", "state", "[I", 0}, 4, BLOCK, 0, md5_compress},
    [SHA1] = {{PROVIDER "SHA", "state", "[I", 0}, 5, BLOCK, HAS_SHA, sha1_compress},
    [SHA256] = {{PROVIDER "SHA2", "state", "[I", 0}, 8, BLOCK, HAS_SHA, sha256_compress},
    [SHA512] = {{PROVIDER "SHA5", "state", "[J", 0}, 8, LONG_BLOCK, HAS_AVX2, sha512_compress},
};

/* Gives the offset after the blocks. */
static LeafResult compress(Algorithm *algorithm, const Slot *arguments, int64_t count)
{
    int64_t size = count * algorithm->block_size;
    const uint8_t *blocks = bytes_in(ARG(1).ref, ARG(2).i, size);
    void *state = library_field_elements(&algorithm->state, ARG(0).ref, algorithm->state_length);
    if (!blocks || !state || (algorithm->needs && !cpu_has(algorithm->needs)))
        return DECLINED;
    algorithm->compress(state, blocks, (size_t)count);
    return give_int((int32_t)(ARG(2).i + size));
}

#define BLOCK_LEAF(id, algorithm)                              \
    LEAF(id)                                                   \
    {                                                          \
        return compress(&algorithms[algorithm], arguments, 1); \
    }

BLOCK_LEAF(md5Compress, MD5)
BLOCK_LEAF(sha1Compress, SHA1)
BLOCK_LEAF(sha256Compress, SHA256)
BLOCK_LEAF(sha512Compress, SHA512)

/* The last argument is the greatest offset at which a block may start. */
LEAF(compressBlocks)
{
    const Class *cls = object_class(ARG(0).ref);
    int64_t span = (int64_t)ARG(3).i - ARG(2).i;
    for (Algorithm *each = algorithms; span >= 0 && each < algorithms + ALGORITHM_COUNT; each++) {
        if (strcmp(cls->name, each->state.owner) == 0 ||
            strcmp(cls->super->name, each->state.owner) == 0)
            return compress(each, arguments, span / each->block_size + 1);
    }
    return DECLINED;
}

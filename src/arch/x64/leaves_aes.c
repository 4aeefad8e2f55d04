/* The leaves of AES (FIPS 197), of its modes CBC and CTR, and of GCM's hash (SP 800-38D). */
#include "arch/x64/leaves_support.h"

#define PROVIDER "com/sun/crypto/provider/"

enum { FEWEST_ROUNDS = 10, MOST_ROUNDS = 14, WAYS = 4, WIDE_STEP = 4 * WAYS };

typedef struct {
    __m128i keys[MOST_ROUNDS + 1]; /* in the order of their use */
    int32_t rounds;
} Schedule;

typedef enum { ENCRYPT, DECRYPT } Direction;

/* The library keeps big-endian words, and for decryption has the last key first. */
static ALWAYS_INLINE bool read_schedule(Schedule *schedule, Ref cipher, Direction direction)
{
    static LibraryField words_field = {PROVIDER "AESCrypt", "K", "[I", 0};
    if (!cpu_has(HAS_AES) || ref_is_null(cipher))
        return false;
    Ref words = library_field_ref(&words_field, cipher);
    int32_t rounds = schedule->rounds = ref_is_null(words) ? 0 : array_length(words) / 4 - 1;
    if (rounds < FEWEST_ROUNDS || rounds > MOST_ROUNDS)
        return false;
    for (int32_t i = 0; i <= rounds; i++) {
        int32_t index = direction == ENCRYPT ? i : i < rounds ? i + 1 : 0;
        schedule->keys[i] = piece_ints_swapped(piece_at(ARRAY_DATA(void, words), (size_t)index));
    }
    return true;
}

/* The modes serve DES and others too, which have no such method as AES's. */
static bool read_mode_schedule(Schedule *schedule, Ref mode, Direction direction)
{
    static LibraryField cipher_field = {PROVIDER "FeedbackCipher", "embeddedCipher",
                                        "L" PROVIDER "SymmetricCipher;", 0};
    Ref cipher = library_field_ref(&cipher_field, mode);
    return !ref_is_null(cipher) && strcmp(object_class(cipher)->name, PROVIDER "AESCrypt") == 0 &&
           read_schedule(schedule, cipher, direction);
}

/* The blocks go through each round together, which hides the instruction's latency. */
USING(WITH_AES)
static ALWAYS_INLINE void transform(const Schedule *schedule, Direction direction, __m128i *blocks,
                                    size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        blocks[i] ^= schedule->keys[0];
    for (int32_t round = 1; round < schedule->rounds; round++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            blocks[i] = direction == ENCRYPT ? _mm_aesenc_si128(blocks[i], schedule->keys[round])
                                             : _mm_aesdec_si128(blocks[i], schedule->keys[round]);
    }
    __m128i last = schedule->keys[schedule->rounds];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        blocks[i] = direction == ENCRYPT ? _mm_aesenclast_si128(blocks[i], last)
                                         : _mm_aesdeclast_si128(blocks[i], last);
}

USING(WITH_AES)
static ALWAYS_INLINE LeafResult transform_block(const Slot *arguments, Direction direction)
{
    Schedule schedule;
    const uint8_t *in = bytes_in(ARG(1).ref, ARG(2).i, PIECE);
    uint8_t *out = bytes_in(ARG(3).ref, ARG(4).i, PIECE);
    if (!in || !out || !read_schedule(&schedule, ARG(0).ref, direction))
        return DECLINED;
    __m128i block = piece_at(in, 0);
    transform(&schedule, direction, &block, 1);
    _mm_storeu_si128((__m128i *)out, block);
    return give_void();
}

USING(WITH_AES) LEAF(aesEncryptBlock)
{
    return transform_block(arguments, ENCRYPT);
}

USING(WITH_AES) LEAF(aesDecryptBlock)
{
    return transform_block(arguments, DECRYPT);
}

/* ---- Modes. The arguments are the mode, an array, an offset and a size, an array and an offset.
 */

typedef struct {
    const uint8_t *in;
    uint8_t *out;
    size_t size;
} Stream;

/* Output that would overtake the input is left to the library. */
static bool open_stream(Stream *stream, const Slot *arguments)
{
    *stream = (Stream){bytes_in(ARG(1).ref, ARG(2).i, ARG(3).i),
                       bytes_in(ARG(4).ref, ARG(5).i, ARG(3).i), (size_t)ARG(3).i};
    return stream->in && stream->out &&
           (stream->out <= stream->in || stream->out >= stream->in + stream->size);
}

static ALWAYS_INLINE void advance(Stream *stream, size_t size)
{
    *stream = (Stream){stream->in + size, stream->out + size, stream->size - size};
}

static ALWAYS_INLINE void put_block(Stream *stream, __m128i block)
{
    _mm_storeu_si128((__m128i *)stream->out, block);
    advance(stream, PIECE);
}

/* Returns the block that the next is chained to, or NULL if the leaf must decline. */
static __m128i *open_chain(Stream *stream, Schedule *schedule, const Slot *arguments,
                           Direction direction)
{
    static LibraryField chain_field = {PROVIDER "CipherBlockChaining", "r", "[B", 0};
    bool is_usual = open_stream(stream, arguments) && stream->size % PIECE == 0 &&
                    read_mode_schedule(schedule, ARG(0).ref, direction);
    return is_usual ? library_field_elements(&chain_field, ARG(0).ref, PIECE) : NULL;
}

USING(WITH_AES) LEAF(cbcEncrypt)
{
    Stream stream;
    Schedule schedule;
    __m128i *chain = open_chain(&stream, &schedule, arguments, ENCRYPT);
    if (!chain)
        return DECLINED;
    __m128i block = piece_at(chain, 0);
    while (stream.size) {
        block ^= piece_at(stream.in, 0);
        transform(&schedule, ENCRYPT, &block, 1);
        put_block(&stream, block);
    }
    _mm_storeu_si128(chain, block);
    return give(ARG(3));
}

USING(WITH_AES)
static ALWAYS_INLINE void unchain(Stream *stream, const Schedule *schedule, __m128i *chain,
                                  size_t count)
{
    __m128i blocks[WAYS];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        blocks[i] = piece_at(stream->in, i);
    transform(schedule, DECRYPT, blocks, count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        __m128i plain = blocks[i] ^ piece_at(chain, 0);
        _mm_storeu_si128(chain, piece_at(stream->in, 0));
        put_block(stream, plain);
    }
}

USING(WITH_AES) LEAF(cbcDecrypt)
{
    Stream stream;
    Schedule schedule;
    __m128i *chain = open_chain(&stream, &schedule, arguments, DECRYPT);
    if (!chain)
        return DECLINED;
    while (stream.size >= WAYS * PIECE)
        unchain(&stream, &schedule, chain, WAYS);
    while (stream.size)
        unchain(&stream, &schedule, chain, 1);
    return give(ARG(3));
}

/* The counter is a number here, whose lower half does not wrap. */
USING(WITH_AES)
static ALWAYS_INLINE void next_pads(const Schedule *schedule, __m128i *counter, __m128i *pads,
                                    size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, *counter += (__m128i){1, 0})
        pads[i] = piece_reversed(*counter);
    transform(schedule, ENCRYPT, pads, count);
}

USING(WITH_AVX512) static inline __m512i quad_reversed(__m512i pieces)
{
    __m128i ascending = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    return _mm512_shuffle_epi8(pieces, _mm512_broadcast_i32x4(piece_reversed(ascending)));
}

USING(WITH_AVX512)
static __m128i count_widely(Stream *whole, const Schedule *schedule, __m128i counter)
{
    Stream stream = *whole;
    __m512i counters = _mm512_broadcast_i32x4(counter) + (__m512i){0, 0, 1, 0, 2, 0, 3, 0};
    while (stream.size >= WIDE_STEP * PIECE) {
        __m512i pads[WAYS], key = _mm512_broadcast_i32x4(schedule->keys[0]);
#pragma GCC unroll 4
        for (size_t i = 0; i < WAYS; i++, counters += (__m512i){4, 0, 4, 0, 4, 0, 4, 0})
            pads[i] = quad_reversed(counters) ^ key;
        for (int32_t round = 1; round < schedule->rounds; round++) {
            key = _mm512_broadcast_i32x4(schedule->keys[round]);
#pragma GCC unroll 4
            for (size_t i = 0; i < WAYS; i++)
                pads[i] = _mm512_aesenc_epi128(pads[i], key);
        }
        key = _mm512_broadcast_i32x4(schedule->keys[schedule->rounds]);
#pragma GCC unroll 4
        for (size_t i = 0; i < WAYS; i++, advance(&stream, QUAD_PIECE))
            _mm512_storeu_si512(stream.out, _mm512_aesenclast_epi128(pads[i], key) ^
                                                _mm512_loadu_si512(stream.in));
    }
    *whole = stream;
    return _mm512_castsi512_si128(counters);
}

static void use_up_pad(Stream *stream, const uint8_t *pad, int32_t *used)
{
    for (; stream->size && *used < PIECE; advance(stream, 1))
        *stream->out = *stream->in ^ pad[(*used)++];
}

USING(WITH_AES) LEAF(ctrCrypt)
{
    static LibraryField counter_field = {PROVIDER "CounterMode", "counter", "[B", 0},
                        pad_field = {PROVIDER "CounterMode", "encryptedCounter", "[B", 0},
                        used_field = {PROVIDER "CounterMode", "used", "I", 0};
    __m128i *stored_counter = library_field_elements(&counter_field, ARG(0).ref, PIECE);
    uint8_t *pad = library_field_elements(&pad_field, ARG(0).ref, PIECE);
    int32_t *stored_used = library_field_in(&used_field, ARG(0).ref);
    Stream stream;
    Schedule schedule;
    if (!stored_counter || !pad || !stored_used || !open_stream(&stream, arguments) ||
        !read_mode_schedule(&schedule, ARG(0).ref, ENCRYPT))
        return DECLINED;
    __m128i counter = piece_reversed(piece_at(stored_counter, 0)), pads[WAYS];
    int32_t used = LOAD_RELAXED(stored_used);
    if (used < 0 || ~(uint64_t)counter[0] <= stream.size / PIECE)
        return DECLINED;

    use_up_pad(&stream, pad, &used);
    if (stream.size >= WIDE_STEP * PIECE && cpu_has(HAS_AVX512))
        counter = count_widely(&stream, &schedule, counter);
    while (stream.size >= WAYS * PIECE) {
        next_pads(&schedule, &counter, pads, WAYS);
#pragma GCC unroll 4
        for (size_t i = 0; i < WAYS; i++)
            put_block(&stream, pads[i] ^ piece_at(stream.in, 0));
    }
    while (stream.size >= PIECE) {
        next_pads(&schedule, &counter, pads, 1);
        put_block(&stream, pads[0] ^ piece_at(stream.in, 0));
    }
    if (stream.size) {
        next_pads(&schedule, &counter, pads, 1);
        _mm_storeu_si128((__m128i *)pad, pads[0]);
        used = 0;
        use_up_pad(&stream, pad, &used);
    }
    *stored_used = used;
    _mm_storeu_si128(stored_counter, piece_reversed(counter));
    return give(ARG(3));
}

/* ---- GHASH, computed as POLYVAL on reversed blocks (RFC 8452, appendix A) ---- */

#define POLYNOMIAL ((__m128i){1, (int64_t)UINT64_C(0xc200000000000000)})

typedef struct {
    __m128i low, middle, high;
} Product;

static inline __m128i halves_swapped(__m128i piece)
{
    return (__m128i){piece[1], piece[0]};
}

USING(WITH_AES) static ALWAYS_INLINE void add_product(Product *sum, __m128i a, __m128i b)
{
    sum->low ^= _mm_clmulepi64_si128(a, b, 0x00);
    sum->middle ^= _mm_clmulepi64_si128(a, b, 0x01) ^ _mm_clmulepi64_si128(a, b, 0x10);
    sum->high ^= _mm_clmulepi64_si128(a, b, 0x11);
}

USING(WITH_AES) static ALWAYS_INLINE __m128i reduce(Product product)
{
    __m128i middle = product.middle ^ halves_swapped(product.low) ^
                     _mm_clmulepi64_si128(product.low, POLYNOMIAL, 0x10);
    return product.high ^ halves_swapped(middle) ^ _mm_clmulepi64_si128(middle, POLYNOMIAL, 0x10);
}

USING(WITH_AES) static inline __m128i multiply(__m128i a, __m128i b)
{
    Product product = {0};
    add_product(&product, a, b);
    return reduce(product);
}

/* Given the key as the last, fills in its powers from the highest down. */
USING(WITH_AES) static void raise_key(__m128i *powers, size_t count)
{
    for (size_t n = 2; n <= count; n++)
        powers[count - n] = multiply(powers[count - n / 2], powers[count - (n + 1) / 2]);
}

USING(WITH_AVX512) static inline __m128i sum_of_quad(__m512i quad)
{
    __m256i pair = _mm512_castsi512_si256(quad) ^ _mm512_extracti64x4_epi64(quad, 1);
    return _mm256_castsi256_si128(pair) ^ _mm256_extracti128_si256(pair, 1);
}

enum { WIDE_HASH_STEP = 32 };

/* The hash so far is multiplied apart, so that the blocks' products need not wait for it. */
USING(WITH_AVX512)
static __m128i hash_widely(__m128i hash, __m128i key, const uint8_t *data, size_t steps)
{
    __m128i powers[WIDE_HASH_STEP] = {[WIDE_HASH_STEP - 1] = key};
    raise_key(powers, WIDE_HASH_STEP);
    for (; steps > 0; steps--) {
        __m512i low = {0}, middle = {0}, high = {0};
#pragma GCC unroll 8
        for (size_t i = 0; i < WIDE_HASH_STEP; i += 4, data += QUAD_PIECE) {
            __m512i a = quad_reversed(_mm512_loadu_si512(data)), b = _mm512_loadu_si512(powers + i);
            low ^= _mm512_clmulepi64_epi128(a, b, 0x00);
            middle ^= _mm512_clmulepi64_epi128(a, b, 0x01) ^ _mm512_clmulepi64_epi128(a, b, 0x10);
            high ^= _mm512_clmulepi64_epi128(a, b, 0x11);
        }
        Product sum = {sum_of_quad(low), sum_of_quad(middle), sum_of_quad(high)};
        add_product(&sum, hash, powers[0]);
        hash = reduce(sum);
    }
    return hash;
}

USING(WITH_AES)
static __m128i hash_blocks(__m128i hash, __m128i key, const uint8_t *data, size_t count)
{
    size_t done = 0;
    if (count >= 2 * WIDE_HASH_STEP && cpu_has(HAS_AVX512)) {
        hash = hash_widely(hash, key, data, count / WIDE_HASH_STEP);
        done = count - count % WIDE_HASH_STEP;
    }
    if (count - done >= 2 * WAYS) {
        __m128i powers[WAYS] = {[WAYS - 1] = key};
        raise_key(powers, WAYS);
        while (count - done >= WAYS) {
            Product sum = {0};
#pragma GCC unroll 4
            for (size_t i = 0; i < WAYS; i++, hash = _mm_setzero_si128())
                add_product(&sum, hash ^ piece_reversed(piece_at(data, done++)), powers[i]);
            hash = reduce(sum);
        }
    }
    for (; done < count; done++)
        hash = multiply(hash ^ piece_reversed(piece_at(data, done)), key);
    return hash;
}

/* The state and the key are two longs each, the more significant first. */
LEAF(ghashBlocks)
{
    const uint8_t *data = bytes_in(ARG(0).ref, ARG(1).i, (int64_t)ARG(2).i * PIECE);
    if (!cpu_has(HAS_AES) || !data || !array_has_range(ARG(3).ref, 0, 2) ||
        !array_has_range(ARG(4).ref, 0, 2))
        return DECLINED;
    __m128i *state = ARRAY_DATA(__m128i, ARG(3).ref);
    const uint64_t *key = ARRAY_DATA(uint64_t, ARG(4).ref);
    __m128i doubled = {(int64_t)(key[1] << 1), (int64_t)(key[0] << 1 | key[1] >> 63)};
    doubled ^= POLYNOMIAL & _mm_set1_epi64x((int64_t)key[0] >> 63);
    __m128i hash = hash_blocks(halves_swapped(piece_at(state, 0)), doubled, data, (size_t)ARG(2).i);
    _mm_storeu_si128(state, halves_swapped(hash));
    return give_void();
}

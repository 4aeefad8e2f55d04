/* leaves_support.h - what the leaves that use x86-64's extensions are written with. Such a leaf
 * declines on a processor that lacks them, and then the library's own code runs.
 *
 * Threads  Any thread.
 */
#pragma once

#include <immintrin.h>

#include "runtime/array_copy.h"
#include "runtime/leaves_list.h"

#define USING(extensions) __attribute__((target(extensions)))

/* Each group of extensions, for USING and for cpu_has. SSE4.2 is a given. */
#define WITH_AES "aes,pclmul"
#define WITH_SHA "sha"
#define WITH_AVX2 "avx2,bmi,bmi2"
#define WITH_AVX512 WITH_AVX2 "," WITH_AES ",avx512f,avx512bw,avx512vl,avx512vbmi,vaes,vpclmulqdq"

typedef enum { HAS_AES = 1, HAS_SHA = 2, HAS_AVX2 = 4, HAS_ADX = 8, HAS_AVX512 = 16 } Extensions;

extern uint32_t x64_extensions_found __attribute__((visibility("hidden")));
uint32_t x64_find_extensions(void);

static ALWAYS_INLINE bool cpu_has(Extensions group)
{
    return LIKELY(LOAD_RELAXED(&x64_extensions_found) & group) || (x64_find_extensions() & group);
}

/* The sizes of an SSE, an AVX2 and an AVX-512 vector. */
enum { PIECE = sizeof(__m128i), DOUBLE_PIECE = 2 * PIECE, QUAD_PIECE = 4 * PIECE };

static ALWAYS_INLINE __m128i piece_at(const void *at, size_t index)
{
    return _mm_loadu_si128((const __m128i *)at + index);
}

static ALWAYS_INLINE __m128i piece_reversed(__m128i piece)
{
    return _mm_shuffle_epi8(piece, (__m128i){0x08090a0b0c0d0e0f, 0x0001020304050607});
}

/* Between the processor's ints and big-endian ones. */
static ALWAYS_INLINE __m128i piece_ints_swapped(__m128i piece)
{
    return _mm_shuffle_epi8(piece, (__m128i){0x0405060700010203, 0x0c0d0e0f08090a0b});
}

/* The address of `count` bytes from `start` on, or NULL if the array does not have them. */
static ALWAYS_INLINE uint8_t *bytes_in(Ref array, int64_t start, int64_t count)
{
    return array_has_range(array, start, count) ? ARRAY_DATA(uint8_t, array) + start : NULL;
}

/* An instance field of a class of the library, which is looked for when first needed. */
typedef struct {
    const char *owner, *name, *descriptor;
    uint32_t offset;
} LibraryField;

uint32_t library_field_find(LibraryField *field, Ref object);

/* NULL if this release has no such field. Once it has been found, `object` must have it. */
static ALWAYS_INLINE void *library_field_in(LibraryField *field, Ref object)
{
    uint32_t offset = LOAD_RELAXED(&field->offset) ?: library_field_find(field, object);
    return offset ? ref_address(object) + offset : NULL;
}

static ALWAYS_INLINE Ref library_field_ref(LibraryField *field, Ref object)
{
    const Ref *slot = library_field_in(field, object);
    return slot ? *slot : REF_NULL;
}

/* The elements of the array in that field, or NULL unless it has `count` of them. */
static ALWAYS_INLINE void *library_field_elements(LibraryField *field, Ref object, int32_t count)
{
    Ref array = library_field_ref(field, object);
    return array_has_range(array, 0, count) ? ARRAY_DATA(void, array) : NULL;
}

/* array_copy.h - copying memory that other threads may be reading or writing.
 *
 * Unlike memmove, these never split an aligned element of up to eight bytes (JLS 17.6), so a racing
 * reader cannot see half a reference. Nothing here reaches a safepoint.
 */
#pragma once

#include "gc/barrier.h"
#include "model/class.h"

typedef uint8_t Bytes16 __attribute__((vector_size(16), aligned(1)));
typedef uint64_t Unaligned64 __attribute__((aligned(1)));
typedef uint32_t Unaligned32 __attribute__((aligned(1)));
typedef uint16_t Unaligned16 __attribute__((aligned(1)));

enum { SHORT_COPY_MAXIMUM = 64 };

/* For more than SHORT_COPY_MAXIMUM bytes. */
void copy_long_run(char *to, const char *from, size_t size);

/* Two moves of one width, which may overlap each other, cover any size up to twice that width. */
#define COPY_BOTH_ENDS(Unit, to, from, size)                         \
    do {                                                             \
        Unit head = *(const Unit *)(from);                           \
        Unit tail = *(const Unit *)((from) + (size) - sizeof(Unit)); \
        *(Unit *)(to) = head;                                        \
        *(Unit *)((to) + (size) - sizeof(Unit)) = tail;              \
    } while (0)

/* The ranges may overlap. `log2` is that of the element's size. */
static ALWAYS_INLINE void copy_elements(char *to, const char *from, size_t size, unsigned log2)
{
    if (size > SHORT_COPY_MAXIMUM) {
        if (log2)
            copy_long_run(to, from, size);
        else
            memmove(to, from, size);
    } else if (size > 32) {
        Bytes16 second = ((const Bytes16 *)from)[1], third = ((const Bytes16 *)(from + size))[-2];
        COPY_BOTH_ENDS(Bytes16, to, from, size);
        ((Bytes16 *)to)[1] = second;
        ((Bytes16 *)(to + size))[-2] = third;
    } else if (size >= 16) {
        COPY_BOTH_ENDS(Bytes16, to, from, size);
    } else if (size >= 8) {
        COPY_BOTH_ENDS(Unaligned64, to, from, size);
    } else if (size >= 4) {
        COPY_BOTH_ENDS(Unaligned32, to, from, size);
    } else if (size >= 2) {
        COPY_BOTH_ENDS(Unaligned16, to, from, size);
    } else if (size) {
        *to = *from;
    }
}

static inline char *array_element_address(Ref array, int32_t index, unsigned log2)
{
    return ARRAY_DATA(char, array) + ((size_t)index << log2);
}

/* What Unsafe means by a base and an offset: a null base makes the offset an address. */
static inline char *unsafe_address(Ref base, int64_t offset)
{
    return (char *)((ref_is_null(base) ? 0 : (uintptr_t)ref_address(base)) + (uintptr_t)offset);
}

/* Whether the array is not null and has `count` elements from `start` on. */
static inline bool array_has_range(Ref array, int64_t start, int64_t count)
{
    return !ref_is_null(array) && (start | count) >= 0 && start + count <= array_length(array);
}

/* Copies between reference arrays, within bounds. Stops and returns false at the first element
 * that the destination cannot hold. */
bool array_copy_references(Ref source, int32_t from, Ref destination, int32_t to, int32_t count);

/* System.arraycopy. Returns false where that throws, having copied what it would have. */
static ALWAYS_INLINE bool array_copy(Ref source, int32_t from, Ref destination, int32_t to,
                                     int32_t count)
{
    if (UNLIKELY(ref_is_null(source) || ref_is_null(destination)))
        return false;
    const Class *cls = object_class(source), *other = object_class(destination);
    bool is_primitive = cls->shape == SHAPE_PRIMITIVE_ARRAY;
    bool match = is_primitive
                     ? cls == other
                     : cls->shape == SHAPE_REFERENCE_ARRAY && other->shape == SHAPE_REFERENCE_ARRAY;
    if (UNLIKELY(!match || !array_has_range(source, from, count) ||
                 !array_has_range(destination, to, count)))
        return false;
    if (!is_primitive)
        return array_copy_references(source, from, destination, to, count);
    unsigned log2 = cls->element_log2;
    copy_elements(array_element_address(destination, to, log2),
                  array_element_address(source, from, log2), (size_t)count << log2, log2);
    return true;
}

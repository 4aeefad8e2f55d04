/* The leaves of arrays, and of the byte arrays inside strings. */
#include "gc/allocate.h"
#include "model/vm.h"
#include "runtime/array_copy.h"
#include "runtime/leaves_list.h"

LEAF(arraycopy)
{
    return array_copy(ARG(0).ref, ARG(1).i, ARG(2).ref, ARG(3).i, ARG(4).i) ? give_void()
                                                                            : DECLINED;
}

LEAF(reflectNewArray)
{
    if (ref_is_null(ARG(0).ref) || ARG(1).i < 0)
        return DECLINED;
    const Class *cls = LOAD_ACQUIRE(&mirror_class(ARG(0).ref)->array_class);
    return cls ? give_unless_null(gc_try_new_array(self, cls, (uint32_t)ARG(1).i)) : DECLINED;
}

LEAF(reflectArrayLength)
{
    Ref array = ARG(0).ref;
    if (ref_is_null(array) || !class_is_array(object_class(array)))
        return DECLINED;
    return give_int(array_length(array));
}

static LeafResult copy_range(Thread *self, Ref original, int32_t from, int32_t to, Ref type)
{
    if (!array_has_range(original, from, 0) || to < from || ref_is_null(type) ||
        mirror_class(type)->shape != SHAPE_REFERENCE_ARRAY)
        return DECLINED;
    Ref copy = gc_try_new_array(self, mirror_class(type), (uint32_t)(to - from));
    int32_t count = MIN(to, array_length(original)) - from;
    if (ref_is_null(copy) || !array_copy_references(original, from, copy, 0, count))
        return DECLINED;
    return give_ref(copy);
}

LEAF(copyOf)
{
    return copy_range(self, ARG(0).ref, 0, ARG(1).i, ARG(2).ref);
}

LEAF(copyOfRange)
{
    return copy_range(self, ARG(0).ref, ARG(1).i, ARG(2).i, ARG(3).ref);
}

LEAF(checkIndex)
{
    return ARG(0).i >= 0 && ARG(0).i < ARG(1).i ? give_int(ARG(0).i) : DECLINED;
}

static ALWAYS_INLINE uint64_t word_at(const uint8_t *bytes)
{
    return *(const Unaligned64 *)bytes;
}

/* Returns the offset of the first byte that differs, or `size`. Long stretches that are equal are
 * passed over by memcmp, which has the widest vectors. Words are little-endian. */
static ALWAYS_INLINE size_t mismatch(const uint8_t *a, const uint8_t *b, size_t size)
{
    enum { STRETCH = 256 };
    size_t at = 0;
    while (size - at >= STRETCH && memcmp(a + at, b + at, STRETCH) == 0)
        at += STRETCH;
    for (; size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t difference = word_at(a + at) ^ word_at(b + at);
        if (difference)
            return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (at < size && a[at] == b[at])
        at++;
    return at;
}

static ALWAYS_INLINE bool equal_elements(Ref a, Ref b, unsigned log2)
{
    if (array_length(a) != array_length(b))
        return false;
    size_t size = (size_t)array_length(a) << log2;
    const uint8_t *left = ARRAY_DATA(uint8_t, a), *right = ARRAY_DATA(uint8_t, b);
    if (size > 4 * sizeof(uint64_t))
        return memcmp(left, right, size) == 0;
    /* Arrays are padded with zeroes to a whole word. */
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        if (word_at(left + at) != word_at(right + at))
            return false;
    }
    return true;
}

static ALWAYS_INLINE LeafResult equal_arrays(Ref a, Ref b, unsigned log2)
{
    if (ref_is_null(a) || ref_is_null(b))
        return give_int(ref_equals(a, b));
    return give_int(equal_elements(a, b, log2));
}

LEAF(equalBytes)
{
    return equal_arrays(ARG(0).ref, ARG(1).ref, 0);
}

LEAF(equalChars)
{
    return equal_arrays(ARG(0).ref, ARG(1).ref, 1);
}

/* Without a mismatch, the result is the complement of the count left unchecked, which is none. */
RAW_LEAF(vectorizedMismatch, ref_is_null(ARG(0).ref) || ref_is_null(ARG(3).ref))
{
    int32_t length = ARG(6).i, log2 = ARG(7).i;
    if (length < 0 || log2 < 0 || log2 > 3)
        return DECLINED;
    size_t size = (size_t)length << log2;
    size_t at = mismatch((uint8_t *)unsafe_address(ARG(0).ref, ARG(1).j),
                         (uint8_t *)unsafe_address(ARG(3).ref, ARG(4).j), size);
    return give_int(at == size ? ~0 : (int32_t)(at >> log2));
}

LEAF(latin1Equals)
{
    if (ref_is_null(ARG(0).ref) || ref_is_null(ARG(1).ref))
        return DECLINED;
    return give_int(equal_elements(ARG(0).ref, ARG(1).ref, 0));
}

/* How the library names the elements that it hashes: as `newarray` does, with boolean for an
 * unsigned byte. */
typedef enum { HASH_UINT8 = 4, HASH_UINT16 = 5, HASH_INT8 = 8, HASH_INT16, HASH_INT32 } HashedType;

static ALWAYS_INLINE uint32_t hashed_element(const void *data, size_t i, HashedType type)
{
    return type == HASH_UINT8    ? ((const uint8_t *)data)[i]
           : type == HASH_UINT16 ? ((const uint16_t *)data)[i]
           : type == HASH_INT8   ? (uint32_t)((const int8_t *)data)[i]
           : type == HASH_INT16  ? (uint32_t)((const int16_t *)data)[i]
                                 : ((const uint32_t *)data)[i];
}

/* The polynomial in 31 of String.hashCode. Long stretches are summed in independent lanes, which
 * the C compiler vectorizes, and the rest four at a step, to shorten the chain of products. */
static ALWAYS_INLINE int32_t hash_elements(uint32_t hash, const void *data, size_t at, size_t end,
                                           HashedType type)
{
    enum { LANES = 32 };
    const uint32_t power_4 = 31U * 31 * 31 * 31, power_16 = power_4 * power_4 * power_4 * power_4;
    if (end - at >= 4 * LANES) {
        uint32_t lanes[LANES] = {[LANES - 1] = hash};
        for (; end - at >= LANES; at += LANES) {
            for (size_t i = 0; i < LANES; i++)
                lanes[i] = lanes[i] * (power_16 * power_16) + hashed_element(data, at + i, type);
        }
        hash = 0;
        for (size_t i = 0; i < LANES; i++)
            hash = hash * 31 + lanes[i];
    }
    for (; end - at >= 4; at += 4) {
        uint32_t first = hashed_element(data, at, type) * 31 + hashed_element(data, at + 1, type);
        uint32_t last =
            hashed_element(data, at + 2, type) * 31 + hashed_element(data, at + 3, type);
        hash = hash * power_4 + (first * (31 * 31) + last);
    }
    for (; at < end; at++)
        hash = hash * 31 + hashed_element(data, at, type);
    return (int32_t)hash;
}

LEAF(latin1HashCode)
{
    Ref text = ARG(0).ref;
    if (ref_is_null(text))
        return DECLINED;
    return give_int(
        hash_elements(0, ARRAY_DATA(void, text), 0, (size_t)array_length(text), HASH_UINT8));
}

/* UTF-16 units may lie in a byte[], so the bounds are checked in bytes. */
static ALWAYS_INLINE LeafResult hash_range(const Slot *arguments, HashedType type, unsigned log2)
{
    Ref array = ARG(0).ref;
    int32_t from = ARG(1).i, count = ARG(2).i;
    if (ref_is_null(array) || !class_is_array(object_class(array)) || from < 0 || count < 0)
        return DECLINED;
    size_t end = (size_t)from + (size_t)count;
    if (end << log2 > (size_t)array_length(array) << object_class(array)->element_log2)
        return DECLINED;
    return give_int(
        hash_elements((uint32_t)ARG(3).i, ARRAY_DATA(void, array), (size_t)from, end, type));
}

LEAF(vectorizedHashCode)
{
    switch (ARG(4).i) {
    case HASH_UINT8:
        return hash_range(arguments, HASH_UINT8, 0);
    case HASH_UINT16:
        return hash_range(arguments, HASH_UINT16, 1);
    case HASH_INT8:
        return hash_range(arguments, HASH_INT8, 0);
    case HASH_INT16:
        return hash_range(arguments, HASH_INT16, 1);
    case HASH_INT32:
        return hash_range(arguments, HASH_INT32, 2);
    default:
        return DECLINED;
    }
}

/* NULL if the byte[] has no UTF-16 unit of that index. */
static uint16_t *unit_in(Ref array, int64_t index)
{
    return array_has_range(array, 2 * index, 2) ? ARRAY_DATA(uint16_t, array) + index : NULL;
}

LEAF(utf16GetChar)
{
    const uint16_t *unit = unit_in(ARG(0).ref, ARG(1).i);
    return unit ? give_int(*unit) : DECLINED;
}

LEAF(utf16PutChar)
{
    uint16_t *unit = unit_in(ARG(0).ref, ARG(1).i);
    if (!unit)
        return DECLINED;
    *unit = (uint16_t)ARG(2).i;
    return give_void();
}

/* The arguments are a byte[], a start and an end, a char[] and a start. */
LEAF(utf16GetChars)
{
    int64_t from = ARG(1).i, count = ARG(2).i - from;
    if (!array_has_range(ARG(0).ref, 2 * from, 2 * count) ||
        !array_has_range(ARG(3).ref, ARG(4).i, count))
        return DECLINED;
    copy_elements(array_element_address(ARG(3).ref, ARG(4).i, 1),
                  array_element_address(ARG(0).ref, ARG(1).i, 1), 2 * (size_t)count, 1);
    return give_void();
}

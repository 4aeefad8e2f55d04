/* The leaves of BigInteger, which multiply 64 bits at a time where Java multiplies 32. Java's
 * magnitudes are ints, most significant first; limbs here are least significant first. */
#include "gc/allocate.h"
#include "model/vm.h"
#include "runtime/array_copy.h"
#include "runtime/leaves_list.h"

/* In ints. Longer factors come only in lopsided products, and are left to Java. */
enum { MAGNITUDE_MAX = 1024, LIMBS_MAX = MAGNITUDE_MAX / 2 };

typedef uint64_t Limb;
typedef unsigned __int128 DoubleLimb;

static bool is_magnitude(Ref array, int32_t length)
{
    return length > 0 && length <= MAGNITUDE_MAX && array_has_range(array, 0, length);
}

static size_t read_limbs(Limb *limbs, Ref array, int32_t length)
{
    const uint32_t *ints = ARRAY_DATA(uint32_t, array);
    size_t count = 0;
    for (; length >= 2; length -= 2)
        limbs[count++] = (Limb)ints[length - 2] << 32 | ints[length - 1];
    if (length)
        limbs[count++] = ints[0];
    return count;
}

static void write_limbs(Ref array, int32_t length, const Limb *limbs)
{
    uint32_t *ints = ARRAY_DATA(uint32_t, array);
    for (; length >= 2; length -= 2, limbs++) {
        ints[length - 2] = (uint32_t)(*limbs >> 32);
        ints[length - 1] = (uint32_t)*limbs;
    }
    if (length)
        ints[0] = (uint32_t)*limbs;
}

/* Adds x * factor to `sum`, and returns the carry. */
static inline Limb add_multiple(Limb *sum, const Limb *x, size_t count, Limb factor)
{
    Limb carry = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        DoubleLimb product = (DoubleLimb)x[i] * factor;
        Limb low = (Limb)product, high = (Limb)(product >> 64);
        high += __builtin_add_overflow(low, sum[i], &low);
        carry = high + __builtin_add_overflow(low, carry, &low);
        sum[i] = low;
    }
    return carry;
}

static void multiply(Limb *product, Ref x, int32_t x_length, Ref y, int32_t y_length)
{
    Limb a[LIMBS_MAX], b[LIMBS_MAX];
    size_t a_count = read_limbs(a, x, x_length), b_count = read_limbs(b, y, y_length);
    memset(product, 0, a_count * sizeof(Limb));
    for (size_t i = 0; i < b_count; i++)
        product[i + a_count] = add_multiple(product + i, a, a_count, b[i]);
}

/* Java makes the result's array if it was given none that is long enough. */
static LeafResult multiply_into(Thread *self, Ref z, Ref x, int32_t x_length, Ref y,
                                int32_t y_length)
{
    if (!is_magnitude(x, x_length) || !is_magnitude(y, y_length))
        return DECLINED;
    int32_t length = x_length + y_length;
    if (!array_has_range(z, 0, length))
        z = gc_try_new_array(self, vm->primitive_array_classes[TYPE_INT], (uint32_t)length);
    if (ref_is_null(z))
        return DECLINED;
    Limb product[2 * LIMBS_MAX];
    multiply(product, x, x_length, y, y_length);
    write_limbs(z, length, product);
    return give_ref(z);
}

LEAF(multiplyToLen)
{
    return multiply_into(self, ARG(4).ref, ARG(0).ref, ARG(1).i, ARG(2).ref, ARG(3).i);
}

LEAF(squareToLen)
{
    if (ARG(3).i != 2 * ARG(1).i)
        return DECLINED;
    return multiply_into(self, ARG(2).ref, ARG(0).ref, ARG(1).i, ARG(0).ref, ARG(1).i);
}

static bool is_below(const Limb *a, const Limb *b, size_t count)
{
    while (count > 1 && a[count - 1] == b[count - 1])
        count--;
    return a[count - 1] < b[count - 1];
}

static bool subtract(Limb *a, const Limb *b, size_t count)
{
    bool borrow = false;
    for (size_t i = 0; i < count; i++) {
        bool first = __builtin_sub_overflow(a[i], b[i], &a[i]);
        borrow = __builtin_sub_overflow(a[i], (Limb)borrow, &a[i]) || first;
    }
    return borrow;
}

/* a * b / 2^(32 * length) modulo n, given that `inverse` is -1 / n modulo 2^64 (Montgomery). */
static LeafResult multiply_modulo(Ref result, Ref a, Ref b, Ref n, int32_t length, Limb inverse)
{
    if (length % 2 || !is_magnitude(a, length) || !is_magnitude(b, length) ||
        !is_magnitude(n, length) || !is_magnitude(result, length))
        return DECLINED;
    Limb product[2 * LIMBS_MAX], modulus[LIMBS_MAX], top = 0;
    size_t count = read_limbs(modulus, n, length);
    multiply(product, a, length, b, length);
    for (size_t i = 0; i < count; i++) {
        DoubleLimb sum = add_multiple(product + i, modulus, count, product[i] * inverse);
        sum += (DoubleLimb)product[i + count] + top;
        product[i + count] = (Limb)sum;
        top = (Limb)(sum >> 64);
    }
    while (top || !is_below(product + count, modulus, count))
        top -= subtract(product + count, modulus, count);
    write_limbs(result, length, product + count);
    return give_ref(result);
}

LEAF(montgomeryMultiply)
{
    return multiply_modulo(ARG(6).ref, ARG(0).ref, ARG(1).ref, ARG(2).ref, ARG(3).i, ARG(4).bits);
}

LEAF(montgomerySquare)
{
    return multiply_modulo(ARG(5).ref, ARG(0).ref, ARG(0).ref, ARG(1).ref, ARG(2).i, ARG(3).bits);
}

/* The leaves of Math and of the classes of numbers. */
#include <math.h>

#include "runtime/leaves_list.h"

#define PURE_LEAF(id, make_slot, expression) \
    LEAF(id)                                 \
    {                                        \
        return give(make_slot(expression));  \
    }

/* Java's special cases are C's (Annex F) in all of these. */
#define LIBM_LEAF(id, function) PURE_LEAF(id, slot_of_double, function(ARG(0).d))

/* C gives 1 for pow(1, NaN) and for pow(-1 or 1, an infinity). */
static double java_pow(double base, double exponent)
{
    if (exponent == 2)
        return base * base;
    if (exponent == 0.5 && base > 0)
        return sqrt(base);
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

/* Math promises one ulp everywhere. Close to a large multiple of pi/2, the C library reduces a
 * double with too few digits for that, and a long double with enough. */
#define TRIGONOMETRIC(name)                                             \
    static double java_##name(double x)                                 \
    {                                                                   \
        return LIKELY(fabs(x) < 0x1p20) ? name(x) : (double)name##l(x); \
    }

TRIGONOMETRIC(sin)
TRIGONOMETRIC(cos)
TRIGONOMETRIC(tan)

/* clang-format off */
PURE_LEAF(floatToRawIntBits,   slot_of_int,    ARG(0).i)
PURE_LEAF(intBitsToFloat,      slot_of_int,    ARG(0).i)
PURE_LEAF(doubleToRawLongBits, slot_of_long,   ARG(0).j)
PURE_LEAF(longBitsToDouble,    slot_of_long,   ARG(0).j)
PURE_LEAF(intBitCount,         slot_of_int,    __builtin_popcount((uint32_t)ARG(0).i))
PURE_LEAF(intLeadingZeros,     slot_of_int,    ARG(0).i ? __builtin_clz((uint32_t)ARG(0).i) : 32)
PURE_LEAF(intTrailingZeros,    slot_of_int,    ARG(0).i ? __builtin_ctz((uint32_t)ARG(0).i) : 32)
PURE_LEAF(intReverseBytes,     slot_of_int,    (int32_t)__builtin_bswap32((uint32_t)ARG(0).i))
PURE_LEAF(longBitCount,        slot_of_int,    __builtin_popcountll(ARG(0).bits))
PURE_LEAF(longLeadingZeros,    slot_of_int,    ARG(0).bits ? __builtin_clzll(ARG(0).bits) : 64)
PURE_LEAF(longTrailingZeros,   slot_of_int,    ARG(0).bits ? __builtin_ctzll(ARG(0).bits) : 64)
PURE_LEAF(longReverseBytes,    slot_of_long,   (int64_t)__builtin_bswap64(ARG(0).bits))
PURE_LEAF(minInt,              slot_of_int,    MIN(ARG(0).i, ARG(1).i))
PURE_LEAF(maxInt,              slot_of_int,    MAX(ARG(0).i, ARG(1).i))
PURE_LEAF(multiplyHigh,        slot_of_long,   (int64_t)((__int128)ARG(0).j * ARG(2).j >> 64))
PURE_LEAF(absFloat,            slot_of_float,  fabsf(ARG(0).f))
PURE_LEAF(fmaFloat,            slot_of_float,  fmaf(ARG(0).f, ARG(1).f, ARG(2).f))
PURE_LEAF(fmaDouble,           slot_of_double, fma(ARG(0).d, ARG(2).d, ARG(4).d))
PURE_LEAF(pow,                 slot_of_double, java_pow(ARG(0).d, ARG(2).d))

LIBM_LEAF(absDouble,  fabs)
LIBM_LEAF(sqrt,       sqrt)
LIBM_LEAF(strictSqrt, sqrt)
LIBM_LEAF(floor,      floor)
LIBM_LEAF(ceil,       ceil)
LIBM_LEAF(rint,       rint)
LIBM_LEAF(sin,        java_sin)
LIBM_LEAF(cos,        java_cos)
LIBM_LEAF(tan,        java_tan)
LIBM_LEAF(exp,        exp)
LIBM_LEAF(log,        log)
LIBM_LEAF(log10,      log10)
/* clang-format on */

/* instructions.h - the instruction set of threaded code.
 *
 * An instruction is one or more Words. The first holds the operation and up to three operands: `a`
 * is the result (or the value stored), `b` and `c` are the inputs, each a slot's distance from the
 * frame pointer. An instruction that names a constant-pool entry starts as an unresolved one, and
 * is quickened by writing its payload and then, atomically, its operation.
 */
#pragma once

#include "model/class.h"

typedef union {
    struct {
        uint16_t op;
        int16_t a, b, c;
    };
    struct {
        uint32_t op_and_a;
        uint32_t immediate;
    };
    struct {
        int32_t distance; /* in words, from the instruction's first */
        uint32_t count;
    } jump;
    struct {
        uint32_t taken, not_taken;
    } branch;
    struct {
        int32_t lowest;
        uint32_t count;
    } cases;
    struct {
        uint32_t target; /* a Meta32; until the call is resolved, 2 * bci + 1 */
        int16_t third;
        int16_t result;
    } call;
    struct {
        uint32_t payload; /* a Cell or a Meta32 */
        uint32_t size;
    } link;
    Slot constant;
    uint64_t bits;
} Word;

/* A call's `a` is the slot of its first argument. It copies up to this many arguments into place
 * from `b`, `c` and `third`; `b` names the receiver even if it copies none. */
enum { CALL_WORDS = 2, CALL_COPIES = 3 };

/* clang-format off */

/* Name, the Slot members of the result and of the inputs x and y, and the result. Each has a second
 * form, name_k, whose y is a constant in the next word. */
#define BINARY_OPERATIONS(X) \
    X(iadd, i, i, i, x + y) X(ladd, j, j, j, x + y) X(fadd, f, f, f, x + y) X(dadd, d, d, d, x + y) \
    X(isub, i, i, i, x - y) X(lsub, j, j, j, x - y) X(fsub, f, f, f, x - y) X(dsub, d, d, d, x - y) \
    X(imul, i, i, i, x * y) X(lmul, j, j, j, x * y) X(fmul, f, f, f, x * y) X(dmul, d, d, d, x * y) \
    X(fdiv, f, f, f, x / y) X(ddiv, d, d, d, x / y) \
    X(frem, f, f, f, fmodf(x, y)) X(drem, d, d, d, fmod(x, y)) \
    X(iand, i, i, i, x & y) X(ior, i, i, i, x | y) X(ixor, i, i, i, x ^ y) \
    X(land, j, j, j, x & y) X(lor, j, j, j, x | y) X(lxor, j, j, j, x ^ y) \
    X(ishl, i, i, i, (uint32_t)x << (y & 31)) X(lshl, j, j, i, (uint64_t)x << (y & 63)) \
    X(ishr, i, i, i, x >> (y & 31)) X(lshr, j, j, i, x >> (y & 63)) \
    X(iushr, i, i, i, (uint32_t)x >> (y & 31)) X(lushr, j, j, i, (uint64_t)x >> (y & 63)) \
    X(lcmp, i, j, j, (x > y) - (x < y)) \
    X(fcmpl, i, f, f, x > y ? 1 : x == y ? 0 : -1) X(fcmpg, i, f, f, x < y ? -1 : x == y ? 0 : 1) \
    X(dcmpl, i, d, d, x > y ? 1 : x == y ? 0 : -1) X(dcmpg, i, d, d, x < y ? -1 : x == y ? 0 : 1)

/* Likewise, where y is not zero. The least value divided by -1 wraps (JVMS 6.5 idiv). */
#define DIVISIONS(X) \
    X(idiv, i, i, i, y == -1 ? -x : x / y) X(irem, i, i, i, y == -1 ? 0 : x % y) \
    X(ldiv, j, j, j, y == -1 ? -x : x / y) X(lrem, j, j, j, y == -1 ? 0 : x % y)

#define UNARY_OPERATIONS(X) \
    X(ineg, i, i, -x) X(lneg, j, j, -x) X(fneg, f, f, -x) X(dneg, d, d, -x) \
    X(i2l, j, i, x) X(i2f, f, i, (float)x) X(i2d, d, i, x) \
    X(l2i, i, j, (int32_t)x) X(l2f, f, j, (float)x) X(l2d, d, j, (double)x) \
    X(f2i, i, f, saturate_to_int(x)) X(f2l, j, f, saturate_to_long(x)) X(f2d, d, f, x) \
    X(d2i, i, d, saturate_to_int(x)) X(d2l, j, d, saturate_to_long(x)) X(d2f, f, d, (float)x) \
    X(i2b, i, i, (int8_t)x) X(i2c, i, i, (uint16_t)x) X(i2s, i, i, (int16_t)x)

/* Branches compare `a` with `b`, which in a name_k is a small constant, and jump by `c` words. The
 * next word counts the outcomes. The order is that of ifeq to ifle. References compare as ints. */
#define INTEGER_BRANCHES(X, type) \
    X(if_##type##_eq, type, x == y) X(if_##type##_ne, type, x != y) X(if_##type##_lt, type, x < y) \
    X(if_##type##_ge, type, x >= y) X(if_##type##_gt, type, x > y) X(if_##type##_le, type, x <= y)

/* The same six with the outcomes of fcmpl for NaN, then with those of fcmpg. */
#define FLOAT_BRANCHES(X, type) \
    X(if_##type##l_eq, type, x == y) X(if_##type##l_ne, type, x != y) X(if_##type##l_lt, type, !(x >= y)) \
    X(if_##type##l_ge, type, x >= y) X(if_##type##l_gt, type, x > y) X(if_##type##l_le, type, !(x > y)) \
    X(if_##type##g_eq, type, x == y) X(if_##type##g_ne, type, x != y) X(if_##type##g_lt, type, x < y) \
    X(if_##type##g_ge, type, !(x < y)) X(if_##type##g_gt, type, !(x <= y)) X(if_##type##g_le, type, x <= y)

/* How values are read from the heap, and how those other than references are written. */
#define LOAD_WIDTHS(X) X(8, int8_t, i) X(char, uint16_t, i) X(16, int16_t, i) X(32, int32_t, i) X(64, int64_t, j)
#define STORE_WIDTHS(X) X(boolean, uint8_t, 1) X(8, uint8_t, ~0) X(16, uint16_t, ~0) X(32, uint32_t, ~0) X(64, uint64_t, ~0)

#define CALL_KINDS(X) X(unresolved) X(static) X(direct) X(special) X(selected) X(linked) X(handle)

/* Name and size in words; the size of a switch follows from its count. */
#define OTHER_OPERATIONS(X) \
    X(move, 1) X(move_two, 1) X(move_far, 2) X(constant, 1) X(constant_wide, 2) X(add_small, 1) \
    X(goto, 1) X(loop, 2) X(increment_loop, 2) X(table_switch, 2) X(lookup_switch, 2) \
    X(step, 1) X(jsr, 1) X(ret, 1) X(clear_shadows, 1) X(catch, 1) X(throw, 1) \
    X(return, 1) X(return_boolean, 1) X(return_constant, 1) X(return_void, 1) \
    X(lock_method, 1) X(note_locks, 1) X(unlock_method, 1) X(monitor_enter, 1) X(monitor_exit, 1) \
    X(unresolved_get, 1) X(unresolved_put, 1) X(unresolved, 2) \
    X(put_ref, 1) X(put_volatile_ref, 1) X(put_static_ref, 2) X(put_static_volatile_ref, 2) \
    X(array_length, 1) X(store_byte, 1) X(store_ref, 1) \
    X(new, 2) X(new_array, 2) X(new_multi_array, 2) X(check_cast, 2) X(instance_of, 2) \
    X(enter_from_c, 2) X(leave_to_c, 1) X(enter_from_compiled, 2) X(leave_to_compiled, 1) X(unwind, 1) \
    X(leave_continuation, 1)

/* Every operation, through an OPERATION(name, words) that the user defines. */
#define AS_BINARY(name, ...) OPERATION(name, 1) OPERATION(name##_k, 2)
#define AS_UNARY(name, ...) OPERATION(name, 1)
#define AS_BRANCH(name, ...) OPERATION(name, 2)
#define AS_BRANCH_K(name, ...) OPERATION(name##_k, 2)
#define AS_LOADS(width, ...) OPERATION(get_##width, 1) OPERATION(get_static_##width, 2) OPERATION(load_##width, 1)
#define AS_STORES(width, ...) \
    OPERATION(put_##width, 1) OPERATION(put_volatile_##width, 1) OPERATION(put_static_##width, 2) \
    OPERATION(put_static_volatile_##width, 2) OPERATION(store_##width, 1)
#define AS_CALLS(kind) \
    OPERATION(call_##kind##_0, 2) OPERATION(call_##kind##_1, 2) OPERATION(call_##kind##_2, 2) OPERATION(call_##kind##_3, 2)
#define OPERATIONS \
    OTHER_OPERATIONS(OPERATION) BINARY_OPERATIONS(AS_BINARY) DIVISIONS(AS_BINARY) UNARY_OPERATIONS(AS_UNARY) \
    INTEGER_BRANCHES(AS_BRANCH, i) INTEGER_BRANCHES(AS_BRANCH_K, i) \
    INTEGER_BRANCHES(AS_BRANCH, j) INTEGER_BRANCHES(AS_BRANCH_K, j) \
    FLOAT_BRANCHES(AS_BRANCH, f) FLOAT_BRANCHES(AS_BRANCH, d) \
    LOAD_WIDTHS(AS_LOADS) STORE_WIDTHS(AS_STORES) CALL_KINDS(AS_CALLS)

/* clang-format on */

#define OPERATION(name, words) DO_##name,
typedef enum { OPERATIONS OPERATION_COUNT } Operation;
#undef OPERATION

/* Steps within a family, from its first member. */
enum { TO_CONSTANT_FORM = 1, CONDITIONS = 6 };
enum { TO_STATIC_LOAD = 1, TO_ELEMENT_LOAD = 2 };
enum { TO_VOLATILE_STORE = 1, TO_STATIC_STORE = 2, TO_ELEMENT_STORE = 4 };

static inline Operation operation_get(JavaType type)
{
    switch (type_size(type)) {
    case 1:
        return DO_get_8;
    case 2:
        return type == TYPE_CHAR ? DO_get_char : DO_get_16;
    case 4:
        return DO_get_32;
    default:
        return DO_get_64;
    }
}

static inline Operation operation_put(JavaType type)
{
    switch (type_size(type)) {
    case 1:
        return type == TYPE_BOOLEAN ? DO_put_boolean : DO_put_8;
    case 2:
        return DO_put_16;
    case 4:
        return type == TYPE_REFERENCE ? DO_put_ref : DO_put_32;
    default:
        return DO_put_64;
    }
}

/* operations.h - the one table of the graph's operations, and the tests that some of them make.
 *
 * Arithmetic is Java's, on the node's own kind: integers wrap, a shift masks its count (an I32),
 * and a conversion to an integer saturates. Only the last input of a commutative operation or of a
 * comparison is a constant, unless the other one is too, or it is a GUARD that still refines.
 */
#pragma once

#include "base/base.h"

enum {
    IR_PURE = 1 << 0,     /* depends on its inputs alone: it may be numbered, moved and dropped */
    IR_FLOATS = 1 << 1,   /* is in no block, and is available everywhere */
    IR_COMMUTES = 1 << 2, /* its two inputs may be swapped */
    IR_TESTS = 1 << 3,    /* applies `test` to inputs 0 and 1 */
    IR_REFINES = 1 << 4,  /* its value is input 0, with better facts; see node_root */
    IR_READS = 1 << 5,    /* the memory of its alias class */
    IR_WRITES = 1 << 6,   /* likewise */
    IR_EFFECT = 1 << 7,   /* stays even if nothing uses it */
    IR_STOPS = 1 << 8,    /* may reach a safepoint, so it has a state */
    IR_ENDS = 1 << 9,     /* is the last node of its block */
};

/* The inputs of a COPY; each array is followed by its position. */
enum { COPY_SOURCE = 0, COPY_TARGET = 2, COPY_COUNT = 4, COPY_INPUT_COUNT };

#define IR_ACTS (IR_READS | IR_WRITES | IR_EFFECT)

/* An address is two inputs, a base and an index, and `memory`: base + (index << scale) + offset. A
 * base is a REF that is not null, a META, or an I64 that is a raw address. An index is a constant
 * zero if there is none, and an I32 index is never negative. An access that may fault has a state,
 * as a guard does, and is not plain. */
/* clang-format off */
#define IR_OPERATIONS(X) \
    X(CONSTANT,      IR_FLOATS) /* `bits`, sign-extended if I32; a REF is null */ \
    X(OBJECT,        IR_FLOATS) /* the object in `slot` */ \
    X(METADATA,      IR_FLOATS) /* the Class, Method or counter in `slot` */ \
    X(THREAD,        IR_FLOATS) /* the Thread's address, an I64 */ \
    X(VIRTUAL,       IR_FLOATS) /* names a VirtualObject; only states use it */ \
    X(PARAMETER,     0)         /* argument slot `index`, or that local of a loop taken over; \
                                   all come first in the entry block */ \
    X(PHI,           0)         /* an input for each predecessor; all come first in their block */ \
    X(REFINE,        IR_REFINES) /* (value): facts that hold from here on, so it never rises */ \
    \
    X(ADD,           IR_PURE | IR_COMMUTES) \
    X(SUB,           IR_PURE) \
    X(MUL,           IR_PURE | IR_COMMUTES) \
    X(DIV,           IR_PURE)   /* an integer divisor is not zero, but MIN / -1 may occur */ \
    X(REM,           IR_PURE)   /* likewise; integers only */ \
    X(UNSIGNED_DIV,  IR_PURE)   /* likewise */ \
    X(UNSIGNED_REM,  IR_PURE) \
    X(MUL_HIGH,      IR_PURE | IR_COMMUTES) /* signed, I64 */ \
    X(NEG,           IR_PURE) \
    X(AND,           IR_PURE | IR_COMMUTES) \
    X(OR,            IR_PURE | IR_COMMUTES) \
    X(XOR,           IR_PURE | IR_COMMUTES) \
    X(SHL,           IR_PURE) \
    X(SHR,           IR_PURE)   /* keeps the sign */ \
    X(USHR,          IR_PURE) \
    X(ROTATE_LEFT,   IR_PURE) \
    X(BIT_COUNT,     IR_PURE)   /* these three give an I32 from an I32 or I64 */ \
    X(LEADING_ZEROS, IR_PURE) \
    X(TRAILING_ZEROS, IR_PURE) \
    X(REVERSE_BYTES, IR_PURE) \
    X(ABS,           IR_PURE)   /* from here to FMA, floating point only */ \
    X(SQRT,          IR_PURE) \
    X(FLOOR,         IR_PURE) \
    X(CEIL,          IR_PURE) \
    X(RINT,          IR_PURE) \
    X(MIN,           IR_PURE)   /* as Math's: NaN wins, and -0.0 is below 0.0 */ \
    X(MAX,           IR_PURE) \
    X(FMA,           IR_PURE)   /* (a, b, c): a * b + c */ \
    X(CONVERT,       IR_PURE)   /* from the input's kind, as i2l, d2i and the rest do */ \
    X(TO_BYTE,       IR_PURE)   /* i2b */ \
    X(TO_CHAR,       IR_PURE) \
    X(TO_SHORT,      IR_PURE) \
    X(REINTERPRET,   IR_PURE)   /* the same bits: I32 and F32, I64 and F64, I32 and META */ \
    X(SELECT,        IR_PURE | IR_TESTS) /* (a, b, if true, if false) */ \
    X(CLASS_OF,      IR_PURE)   /* (object, not null): a META */ \
    X(LENGTH,        IR_PURE)   /* (array, not null) */ \
    X(FIND_METHOD,   IR_PURE)   /* (class, constant interface Method): class_select, or zero */ \
    \
    X(LOAD,          IR_READS)  /* (base, index); widens as `memory.type` says */ \
    X(STORE,         IR_WRITES | IR_EFFECT) /* (base, index, value); marks a reference's card */ \
    X(EXCHANGE,      IR_ACTS)   /* (base, index, value): gives the old value; marks the card */ \
    X(FETCH_ADD,     IR_ACTS)   /* likewise */ \
    X(COMPARE_SET,   IR_ACTS)   /* (base, index, value, expected): gives 1 if it stored, or 0 */ \
    X(COMPARE_EXCHANGE, IR_ACTS) /* likewise, but gives the old value */ \
    X(FENCE,         IR_ACTS)   /* of `memory.order` */ \
    X(SPIN_WAIT,     IR_ACTS) \
    X(COPY,          IR_ACTS)   /* as System.arraycopy, in bounds, of `memory.type`; it marks no card */ \
    X(KEEP_ALIVE,    IR_EFFECT) /* (object): reachable until here */ \
    \
    /* Vectors, whose lanes are of the node's `lane` type. None is numbered or moved, so that no \
     * vector is live at a safepoint or past VECTORS_END. */ \
    X(BROADCAST,     0)         /* (scalar): in every lane */ \
    X(LANE_NUMBERS,  0)         /* 0, 1, 2 and so on */ \
    X(LANEWISE,      0)         /* (a, b if any): `lane_op`; a shift does not mask its counts, and a \
                                   SELECT gives a if `test` holds of a and b, or else b; so do \
                                   MIN and MAX; a CONVERT to an int gives MIN if out of range */ \
    X(LANE_TEST,     0)         /* (a, b): all ones where `test` holds: EQ, GT, or of floats GE */ \
    X(REDUCE,        0)         /* (vector): the scalar that `lane_op` makes of all its lanes */ \
    X(VECTOR_LOAD,   IR_READS)  /* as LOAD, of consecutive elements */ \
    X(VECTOR_STORE,  IR_WRITES | IR_EFFECT) /* likewise; a wider lane's upper bits are zero */ \
    X(VECTORS_END,   IR_EFFECT) \
    \
    X(NEW,           IR_STOPS)  /* (constant class, which needs no initializing) */ \
    X(NEW_ARRAY,     IR_STOPS)  /* (constant array class, length that is not negative) */ \
    X(MONITOR_ENTER, IR_ACTS | IR_STOPS) /* (object, not null); its state already holds the lock */ \
    X(MONITOR_EXIT,  IR_ACTS)   /* (object, which the thread holds) */ \
    X(POLL,          IR_EFFECT | IR_STOPS) /* follows the phis of every loop's header */ \
    X(GUARD,         IR_TESTS | IR_REFINES | IR_EFFECT) /* (a, b): deoptimizes to its state, for \
                                   `reason`, unless the test holds */ \
    \
    /* A call's inputs are its arguments, an I64 or F64 taking two slots, and then for CALL the \
     * Method, constant or not. The other two pass C the address of slot 0, with slot k at [-k]. */ \
    X(CALL,          IR_ACTS | IR_STOPS) \
    X(CALL_HELPER,   IR_ACTS | IR_STOPS) /* the Helper in `slot` */ \
    X(CALL_LEAF,     IR_ACTS)   /* the Leaf in `slot`; it may read anything */ \
    X(CATCH,         IR_EFFECT) /* takes the pending exception; first in TRY's second successor */ \
    \
    X(JUMP,          IR_ENDS | IR_EFFECT) \
    X(BRANCH,        IR_ENDS | IR_EFFECT | IR_TESTS) /* (a, b): to successor 0 if the test holds */ \
    X(SWITCH,        IR_ENDS | IR_EFFECT) /* (I32): by `cases`; successor 0 is the default */ \
    X(TRY,           IR_ENDS | IR_EFFECT) /* directly follows a CALL or CALL_HELPER: to successor 1 \
                                   if it threw, and its value is then not defined */ \
    X(DECLINED,      IR_ENDS | IR_EFFECT) /* directly follows a CALL_LEAF that may decline: to \
                                   successor 1 if it did */ \
    X(RETURN,        IR_ENDS | IR_EFFECT) /* (value, unless void) */ \
    X(THROW,         IR_ENDS | IR_EFFECT) /* (exception, not null): out of the compiled frame */ \
    X(DEOPTIMIZE,    IR_ENDS | IR_EFFECT) /* to its state, for `reason` */

/* In pairs, each the negation of the other. LT to LE are signed, and false if a float is NaN. */
#define IR_TEST_PAIRS(X) \
    X(EQ, NE) \
    X(LT, NOT_LT) \
    X(GT, NOT_GT) \
    X(LE, NOT_LE)             /* floats only: integers use NOT_GT and NOT_LT */ \
    X(GE, NOT_GE)             /* likewise */ \
    X(BELOW, NOT_BELOW)       /* unsigned; a bounds check is BELOW(index, length) */ \
    X(ABOVE, NOT_ABOVE) \
    X(EXACT, NOT_EXACT)       /* (object, not null; class): the object is of just that class */ \
    X(INSTANCE, NOT_INSTANCE) /* (object, not null; class, constant or not) */ \
    X(CASTABLE, NOT_CASTABLE) /* likewise, but the object may be null, which passes */
/* clang-format on */

#define AS_ENUM(name, flags) IR_##name,
typedef enum __attribute__((packed)) { IR_OPERATIONS(AS_ENUM) IR_OPERATION_COUNT } Operation;
#undef AS_ENUM

#define AS_ENUM(name, negation) TEST_##name, TEST_##negation,
typedef enum __attribute__((packed)) { IR_TEST_PAIRS(AS_ENUM) TEST_COUNT } Test;
#undef AS_ENUM

extern const uint16_t operation_flags[IR_OPERATION_COUNT] __attribute__((visibility("hidden")));

static inline Test test_negated(Test test)
{
    return (Test)(test ^ 1);
}

static inline bool test_is_of_type(Test test)
{
    return test >= TEST_EXACT;
}

/* The comparison that says the same of swapped operands. */
static inline Test test_swapped(Test test)
{
    if (test <= TEST_NE)
        return test;
    return (Test)(((test - TEST_LT) ^ 2) + TEST_LT);
}

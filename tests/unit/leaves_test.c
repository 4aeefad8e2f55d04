/* The leaves of strings, Unsafe and Math, against plain loops and known values. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/array_copy.h"
#include "runtime/leaves_list.h"

enum { LENGTH = 600, ARRAY_SPACE = 1024, TRIALS = 20000 };

static _Alignas(8) char memory[4 * ARRAY_SPACE];

/* Lays out a byte[] of random letters, few enough that arrays often share a prefix. */
static Ref random_bytes(int position, int32_t length)
{
    heap_base = memory;
    Ref array = ref_at(memset(memory + position * ARRAY_SPACE, 0, ARRAY_SPACE));
    OBJECT_FIELD(int32_t, array, ARRAY_LENGTH_OFFSET) = length;
    for (int32_t i = 0; i < length; i++)
        ARRAY_DATA(uint8_t, array)[i] = random() % 200 ? 'a' : (uint8_t)random();
    return array;
}

static LeafResult call(Leaf leaf, const Slot *rising, size_t count)
{
    Slot falling[8];
    for (size_t i = 0; i < count; i++)
        falling[count - 1 - i] = rising[i];
    return leaf(NULL, &falling[count - 1]);
}

#define CALL(id, ...) \
    call(leaves[INTRINSIC_##id], (Slot[]){__VA_ARGS__}, COUNT_OF(((Slot[]){__VA_ARGS__})))
#define INT slot_of_int
#define REF slot_of_ref

/* They are machine-specific, and need extensions. */
static bool has_text_leaves(void)
{
    return leaves[INTRINSIC_countPositives] &&
           CALL(countPositives, REF(random_bytes(3, 0)), INT(0), INT(0)).done;
}

static void overlapping_copies_match_memmove(UNUSED void **state)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        char actual[LENGTH], expected[LENGTH];
        for (int i = 0; i < LENGTH; i++)
            actual[i] = expected[i] = (char)(i * 7 + trial);
        size_t from = (size_t)random() % 200, to = (size_t)random() % 200;
        size_t size = (size_t)random() % (trial % 2 ? 40 : 400);
        copy_elements(actual + to, actual + from, size, 1);
        memmove(expected + to, expected + from, size);
        assert_memory_equal(actual, expected, LENGTH);
    }
}

static void comparisons_match_plain_loops(UNUSED void **state)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        int32_t length = (int32_t)random() % (trial % 2 ? 40 : LENGTH),
                other = length + trial % 3 / 2;
        Ref a = random_bytes(1, length), b = random_bytes(2, other);
        const uint8_t *left = ARRAY_DATA(uint8_t, a), *right = ARRAY_DATA(uint8_t, b);
        int32_t order = length - other, hash = 0, positives = length;
        for (int32_t i = length - 1; i >= 0; i--)
            order = left[i] != right[i] ? left[i] - right[i] : order;
        for (int32_t i = 0; i < length; i++) {
            hash = hash * 31 + left[i];
            positives = left[i] >> 7 ? MIN(positives, i) : positives;
        }
        assert_int_equal(CALL(latin1Equals, REF(a), REF(b)).value.i, order == 0);
        assert_int_equal(CALL(latin1HashCode, REF(a)).value.i, hash);
        if (!has_text_leaves())
            continue;
        assert_int_equal(CALL(latin1CompareTo, REF(a), REF(b)).value.i, order);
        assert_int_equal(CALL(hasNegatives, REF(a), INT(0), INT(length)).value.i,
                         positives < length);
        assert_int_equal(CALL(countPositives, REF(a), INT(0), INT(length)).value.i, positives);
    }
}

static void compressing_undoes_inflating(UNUSED void **state)
{
    if (!has_text_leaves())
        skip();
    for (int32_t length = 1; length < 40; length++) {
        Ref narrow = random_bytes(1, 2 * length), wide = random_bytes(2, 2 * length);
        const uint8_t *bytes = ARRAY_DATA(uint8_t, narrow);
        assert_true(CALL(inflateToBytes, REF(narrow), INT(0), REF(wide), INT(0), INT(length)).done);
        assert_int_equal(CALL(utf16GetChar, REF(wide), INT(length - 1)).value.i, bytes[length - 1]);
        assert_false(CALL(utf16GetChar, REF(wide), INT(length)).done);
        assert_true(
            CALL(compressBytes, REF(wide), INT(0), REF(narrow), INT(length), INT(length)).done);
        assert_memory_equal(bytes, bytes + length, (size_t)length);

        assert_true(CALL(utf16PutChar, REF(wide), INT(length / 2), INT(0x100)).done);
        assert_false(CALL(compressBytes, REF(wide), INT(0), REF(narrow), INT(0), INT(length)).done);
        assert_false(
            CALL(inflateToBytes, REF(narrow), INT(0), REF(wide), INT(1), INT(length)).done);
    }
}

static void unsafe_takes_a_null_base_for_an_address(UNUSED void **state)
{
    int64_t word = -2;
    const Slot none = SLOT_ZERO, address = {.pointer = &word};
    assert_int_equal(CALL(getByte, none, none, address, none).value.i, -2);
    assert_int_equal(CALL(getChar, none, none, address, none).value.i, 0xfffe);
    Slot seen = CALL(compareAndExchangeLong, none, none, address, none, slot_of_long(-2), none,
                     slot_of_long(5), none)
                    .value;
    assert_true(seen.j == -2 && word == 5);
    assert_false(CALL(compareAndSetInt, none, none, address, none, INT(4), INT(9)).value.i);
    assert_true(CALL(compareAndSetInt, none, none, address, none, INT(5), INT(9)).value.i);
    assert_int_equal(word, 9);
}

static double power(double base, double exponent)
{
    return CALL(pow, slot_of_double(base), SLOT_ZERO, slot_of_double(exponent), SLOT_ZERO).value.d;
}

static void pow_has_the_special_cases_of_java(UNUSED void **state)
{
    assert_true(isnan(power(1, NAN)) && isnan(power(-1, INFINITY)) && isnan(power(1, -INFINITY)));
    assert_true(power(NAN, 0) == 1 && power(-1, 3) == -1 && power(2, 10) == 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_copies_match_memmove),
        cmocka_unit_test(comparisons_match_plain_loops),
        cmocka_unit_test(compressing_undoes_inflating),
        cmocka_unit_test(unsafe_takes_a_null_base_for_an_address),
        cmocka_unit_test(pow_has_the_special_cases_of_java),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

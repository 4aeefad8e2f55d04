/* How a native method's C function is named and called. */
#include <setjmp.h>

#include "jni/call_plan.h"
#include "jni/mangle.h"
#include "model/thread.h"

#include <cmocka.h>

static void names_are_escaped(UNUSED void **state)
{
    SCOPED_TEXT(name);
    mangle_short_name(&name, "p/Outer$In_ner", "caf\xc3\xa9");
    assert_string_equal(text_string(&name), "Java_p_Outer_00024In_1ner_caf_000e9");
    mangle_overload_suffix(&name, "(I[Lq/R;)Lq/S;");
    assert_string_equal(text_string(&name), "Java_p_Outer_00024In_1ner_caf_000e9__I_3Lq_R_2");
}

/* More of each kind than there are registers, and an odd number on the stack. */
static jfloat crowded(JNIEnv *env, jclass cls, jint a, jlong b, jobject present, jobject absent,
                      jdouble d0, jfloat f1, jfloat f2, jfloat f3, jfloat f4, jfloat f5, jfloat f6,
                      jfloat f7, jbyte c, jfloat f8, jlong e)
{
    assert_int_equal(((Thread *)env)->state, THREAD_SAFE);
    assert_int_equal((uintptr_t)__builtin_frame_address(0) % 16, 0);
    assert_non_null(cls);
    assert_int_equal(a, -1);
    assert_int_equal(b, INT64_MIN);
    assert_int_equal(((Ref *)present)->bits, 7);
    assert_null(absent);
    assert_int_equal(c, -3);
    assert_int_equal(e, INT64_MAX);
    assert_true(d0 == 0.5 && f1 == 1 && f2 == 2 && f3 == 3 && f4 == 4 && f5 == 5 && f6 == 6 &&
                f7 == 7);
    return f8 + 1;
}

static void arguments_reach_registers_and_stack(UNUSED void **state)
{
    Slot rising[] = {
        slot_of_int(-1),
        slot_of_long(INT64_MIN),
        SLOT_ZERO,
        slot_of_ref((Ref){7}),
        slot_of_ref(REF_NULL),
        slot_of_double(0.5),
        SLOT_ZERO,
        slot_of_float(1),
        slot_of_float(2),
        slot_of_float(3),
        slot_of_float(4),
        slot_of_float(5),
        slot_of_float(6),
        slot_of_float(7),
        slot_of_int(-3),
        slot_of_float(8),
        slot_of_long(INT64_MAX),
        SLOT_ZERO,
    };
    Slot falling[COUNT_OF(rising)], *first = &falling[COUNT_OF(rising) - 1];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)COUNT_OF(rising); i++)
        first[-i] = rising[i];

    static CallPlan *plan;
    plan = call_plan_new(&(Method){.owner = &(Class){0},
                                   .descriptor = "(IJ[ILp/C;DFFFFFFFBFJ)F",
                                   .access = ACC_STATIC,
                                   .argument_slots = COUNT_OF(rising),
                                   .result_type = TYPE_FLOAT});
    Thread thread = {0};
    Ref mirror = {1};
    assert_true(call_plan_run(plan, &thread, crowded, (jobject)&mirror, first).f == 9);
    assert_int_equal(thread.state, THREAD_RUNNING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_escaped),
        cmocka_unit_test(arguments_reach_registers_and_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

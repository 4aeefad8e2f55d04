#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "class_builder.h"
#include "verify/null_message.h"
#include "verify/verify.h"

/* T and Other extend p/Base, whose method `guarded` is protected. */
static const VerifyClassInfo OBJECT = {"java/lang/Object", NULL, false};
static const VerifyClassInfo THROWABLE = {"java/lang/Throwable", &OBJECT, false};
static const VerifyClassInfo FACE = {"Face", &OBJECT, true};
static const VerifyClassInfo BASE = {"p/Base", &OBJECT, false};
static const VerifyClassInfo OTHER = {"Other", &BASE, false};
static const VerifyClassInfo CURRENT = {"T", &BASE, false};

typedef struct Outcome {
    const ClassImage *image;
    Error error;
    int load_count;
} Outcome;

static VerifyClass load(void *context, const char *name)
{
    ((Outcome *)context)->load_count++;
    const VerifyClassInfo *known[] = {&OBJECT, &THROWABLE, &FACE, &BASE, &OTHER};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(name, known[i]->name) == 0)
            return known[i];
    }
    return NULL;
}

static VerifyClassInfo describe(UNUSED void *context, VerifyClass class)
{
    return *(const VerifyClassInfo *)class;
}

static bool is_protected(UNUSED void *context, VerifyClass class, const char *name,
                         UNUSED const char *descriptor)
{
    return class == &BASE && strcmp(name, "guarded") == 0;
}

static Outcome verify_file(Arena *arena, Bytes file)
{
    Outcome outcome = {0};
    outcome.image =
        classfile_parse(arena, file, &(ParseOptions){.newest_major = 61}, &outcome.error);
    if (outcome.image) {
        VerifyHost host = {&outcome, &CURRENT, load, describe, is_protected, false};
        bool verified = verify_class(outcome.image, &host, &outcome.error);
        assert_int_equal(verified, outcome.error.kind == ERROR_NONE);
    }
    return outcome;
}

static Outcome verify_plan(Arena *arena, ClassPlan plan, uint16_t major)
{
    plan.major = major;
    Outcome outcome = verify_file(arena, build_class(arena, &plan));
    assert_non_null(outcome.image);
    return outcome;
}

#define GOOD ERROR_NONE
#define BAD ERROR_VERIFY
#define CODE(...) .code = BYTES(__VA_ARGS__)
#define CONSTRUCTOR .method_name = "<init>", .method_flags = ACC_PUBLIC
#define FRAMES(count, ...) .stack_map = BYTES(U2(count), __VA_ARGS__)
#define TRY(start, end, handler, type) \
    .handlers = BYTES(U2(1), U2(start), U2(end), U2(handler), U2(type))

/* Of stack maps. */
enum { ITEM_INT = 1, ITEM_OBJECT = 7, ONE_STACK_ITEM = 64, RESERVED_FRAME = 200, APPEND_ONE = 252 };

typedef struct Case {
    ErrorKind inferred, checked;
    ClassPlan plan;
} Case;

static const Case CASES[] = {
    /* The stack and the locals */
    {GOOD, GOOD, {CODE(OP_lconst_1, OP_iconst_1, OP_dup_x2, OP_lshl, OP_lstore_0, OP_return)}},
    {BAD, BAD, {CODE(OP_pop, OP_return)}},
    {BAD, BAD, {.max_stack = 1, CODE(OP_lconst_0, OP_return)}},
    {BAD, BAD, {CODE(OP_lconst_0, OP_pop, OP_return)}},
    {BAD, BAD, {CODE(OP_iconst_0, OP_lconst_0, OP_dup_x2, OP_return)}},
    {BAD, BAD, {CODE(OP_fconst_0, OP_iconst_0, OP_iadd, OP_return)}},
    {BAD, BAD, {CODE(OP_lconst_0, OP_lstore_0, OP_iconst_0, OP_istore_1, OP_lload_0, OP_return)}},
    {BAD, BAD, {.max_locals = 1, CODE(OP_lconst_0, OP_lstore_0, OP_return)}},
    /* Static constraints */
    {BAD, BAD, {CODE(OP_nop)}},
    {BAD, BAD, {CODE(OP_return, OP_sipush, 0)}},
    {BAD, BAD, {CODE(OP_goto, U2(1))}},
    {BAD, BAD, {CODE(OP_ldc2_w, U2(INTEGER_SEVEN), OP_return)}},
    {BAD, BAD, {CODE(OP_aconst_null, OP_invokeinterface, U2(INTERFACE_METHOD), 2, 0, OP_return)}},
    /* References */
    {GOOD,
     GOOD,
     {.method_descriptor = "([Z)I", CODE(OP_aload_0, OP_iconst_0, OP_baload, OP_ireturn)}},
    {BAD,
     BAD,
     {.method_descriptor = "([I)I", CODE(OP_aload_0, OP_iconst_0, OP_baload, OP_ireturn)}},
    {GOOD, GOOD, {.method_descriptor = "([[LT;)[[Lp/Base;", CODE(OP_aload_0, OP_areturn)}},
    {BAD, BAD, {.method_descriptor = "([I)[Ljava/lang/Object;", CODE(OP_aload_0, OP_areturn)}},
    {BAD, BAD, {.method_descriptor = "([I)LFace;", CODE(OP_aload_0, OP_areturn)}},
    {BAD, BAD, {.method_descriptor = "(LOther;)LT;", CODE(OP_aload_0, OP_areturn)}},
    {ERROR_PENDING,
     ERROR_PENDING,
     {.method_descriptor = "(LT;)LMissing;", CODE(OP_aload_0, OP_areturn)}},
    {GOOD,
     GOOD,
     {.method_descriptor = "(LT;)V",
      CODE(OP_aload_0, OP_invokevirtual, U2(METHOD_GUARDED), OP_return)}},
    {BAD,
     BAD,
     {.method_descriptor = "(LOther;)V",
      CODE(OP_aload_0, OP_invokevirtual, U2(METHOD_GUARDED), OP_return)}},
    /* Initialization */
    {GOOD,
     GOOD,
     {CONSTRUCTOR, CODE(OP_aload_0, OP_iconst_0, OP_putfield, U2(FIELD_OWN), OP_aload_0,
                        OP_invokespecial, U2(INIT_BASE), OP_return)}},
    {BAD, BAD, {CONSTRUCTOR, CODE(OP_return)}},
    {BAD, BAD, {CONSTRUCTOR, CODE(OP_aload_0, OP_invokespecial, U2(INIT_OTHER), OP_return)}},
    {BAD, BAD, {CODE(OP_new, U2(CLASS_OTHER), OP_invokespecial, U2(INIT_BASE), OP_return)}},
    {BAD, BAD, {.method_descriptor = "()LOther;", CODE(OP_new, U2(CLASS_OTHER), OP_areturn)}},
    /* Joins and handlers */
    {GOOD, BAD, {CODE(OP_goto, U2(3), OP_return)}},
    {GOOD, BAD, {CODE(OP_goto, U2(3), OP_return), FRAMES(1, APPEND_ONE, U2(3), ITEM_INT)}},
    {GOOD, ERROR_CLASS_FORMAT, {CODE(OP_return), FRAMES(1, RESERVED_FRAME, U2(0))}},
    {BAD, BAD, {CODE(OP_iconst_0, OP_ifeq, U2(4), OP_iconst_0, OP_return), FRAMES(1, 5)}},
    {GOOD,
     GOOD,
     {.method_descriptor = "(LT;LOther;)Lp/Base;",
      CODE(OP_aload_0, OP_iconst_0, OP_ifeq, U2(5), OP_pop, OP_aload_1, OP_areturn),
      FRAMES(1, ONE_STACK_ITEM + 7, ITEM_OBJECT, U2(CLASS_BASE))}},
    {BAD, BAD, {CODE(OP_return, OP_return), TRY(0, 1, 1, CLASS_OTHER)}},
    {ERROR_CLASS_FORMAT, ERROR_CLASS_FORMAT, {CODE(OP_bipush, 0, OP_return), TRY(0, 1, 2, 0)}},
    {BAD,
     BAD,
     {.method_descriptor = "(I)I",
      CODE(OP_fconst_0, OP_fstore_0, OP_iconst_0, OP_ireturn, OP_iload_0, OP_ireturn),
      TRY(0, 4, 4, 0)}},
    /* Subroutines: an untouched local keeps each caller's type, and a touched one does not. */
    {GOOD,
     BAD,
     {CODE(OP_iconst_0, OP_istore_0, OP_jsr, U2(12), OP_iload_0, OP_i2f, OP_fstore_0, OP_jsr, U2(6),
           OP_fload_0, OP_pop, OP_return, OP_astore_1, OP_ret, 1)}},
    {BAD,
     BAD,
     {CODE(OP_iconst_0, OP_istore_0, OP_jsr, U2(5), OP_iload_0, OP_return, OP_astore_1, OP_fconst_0,
           OP_fstore_0, OP_ret, 1)}},
    /* A store mends a long of which a subroutine has left only the first half. */
    {GOOD,
     BAD,
     {CODE(OP_lconst_0, OP_lstore_0, OP_jsr, U2(8), OP_lconst_1, OP_lstore_0, OP_lload_0, OP_pop2,
           OP_return, OP_astore_1, OP_ret, 1)}},
    {BAD, BAD, {CODE(OP_jsr, U2(4), OP_return, OP_astore_1, OP_jsr, U2(-1), OP_ret, 1)}},
    {BAD, BAD, {CODE(OP_jsr, U2(5), OP_ret, 1, OP_astore_1, OP_ret, 1)}},
    {BAD, BAD, {CODE(OP_iconst_0, OP_istore_1, OP_ret, 1)}},
};

static void each_case_gets_its_verdicts(UNUSED void **state)
{
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        SCRATCH_ARENA(arena);
        Error inferred = verify_plan(&arena, CASES[i].plan, 49).error;
        Error checked = verify_plan(&arena, CASES[i].plan, 61).error;
        if (inferred.kind != CASES[i].inferred || checked.kind != CASES[i].checked)
            fail_msg("case %zu: inferred \"%s\", checked \"%s\"", i, inferred.message,
                     checked.message);
    }
}

static void version_50_falls_back_to_inference(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    ClassPlan no_frames = {CODE(OP_goto, U2(3), OP_return)};
    assert_int_equal(verify_plan(&arena, no_frames, 50).error.kind, GOOD);
    assert_int_equal(verify_plan(&arena, no_frames, 51).error.kind, BAD);
    ClassPlan garbled = {FRAMES(1, RESERVED_FRAME, U2(0))};
    assert_int_equal(verify_plan(&arena, garbled, 50).error.kind, ERROR_CLASS_FORMAT);
}

static void classes_are_loaded_only_when_names_do_not_tell(UNUSED void **state)
{
    const struct {
        const char *descriptor;
        int loads;
    } cases[] = {{"(LMissing;)LMissing;", 0},
                 {"(LMissing;)Ljava/lang/Object;", 0},
                 {"(LMissing;)LFace;", 1},
                 {"(LOther;)Lp/Base;", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCRATCH_ARENA(arena);
        ClassPlan plan = {.method_descriptor = cases[i].descriptor, CODE(OP_aload_0, OP_areturn)};
        Outcome outcome = verify_plan(&arena, plan, 61);
        assert_int_equal(outcome.error.kind, GOOD);
        assert_int_equal(outcome.load_count, cases[i].loads);
    }
}

static void a_message_says_where(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    Outcome outcome = verify_plan(&arena, (ClassPlan){CODE(OP_nop, OP_pop)}, 61);
    assert_string_equal(outcome.error.message, "Operand stack underflow (in T.m()V @1: pop)");
}

static void a_method_past_the_limit_is_refused(UNUSED void **state)
{
    SCOPED_TEXT(code);
    PUT(&code, OP_iconst_0, OP_wide, OP_istore, U2(65000));
    for (int i = 0; i < 20000; i++)
        PUT(&code, OP_goto, U2(3));
    PUT(&code, OP_return);
    SCRATCH_ARENA(arena);
    ClassPlan plan = {.max_locals = 65535, .code = {(uint8_t *)code.data, code.length}};
    assert_non_null(strstr(verify_plan(&arena, plan, 49).error.message, "too large to verify"));
}

/* Whatever verifies has to be safe for those who trust it, of whom null_message is one. */
static void verified_mutants_decode_exactly(UNUSED void **state)
{
    unsigned seed = 1;
    int accepted = 0;
    for (size_t round = 0; round < 60000; round++) {
        SCRATCH_ARENA(arena);
        ClassPlan plan = CASES[round % COUNT_OF(CASES)].plan;
        plan.major = 49 + rand_r(&seed) % 3;
        Outcome outcome =
            verify_file(&arena, mutate_class(&arena, build_class(&arena, &plan), &seed));
        if (outcome.error.kind != GOOD)
            continue;
        const MethodInfo *method = image_method(outcome.image, 0);
        uint32_t bci = 0;
        for (; bci < method->code_length;
             bci += bytecode_decode(image_code(outcome.image, method), bci).length)
            free(null_message(outcome.image, method, bci));
        assert_int_equal(bci, method->code_length);
        accepted++;
    }
    assert_true(accepted > 1000);
}

static void null_messages_name_the_action_and_the_cause(UNUSED void **state)
{
    const struct {
        uint32_t bci;
        const char *message;
        ClassPlan plan;
    } cases[] = {
        {2,
         "Cannot assign field \"f\" because \"<parameter2>\" is null",
         {.method_descriptor = "(JLT;)V",
          CODE(OP_aload_2, OP_iconst_0, OP_putfield, U2(FIELD_OWN), OP_return)}},
        {3,
         "Cannot invoke \"p.Base.guarded()\" because \"<local1>\" is null",
         {CODE(OP_aconst_null, OP_astore_1, OP_aload_1, OP_invokevirtual, U2(METHOD_GUARDED),
               OP_return)}},
        {7,
         "Cannot load from byte/boolean array because \"this.f[2]\" is null",
         {.method_flags = ACC_PUBLIC,
          .field_descriptor = "[[Z",
          CODE(OP_aload_0, OP_getfield, U2(FIELD_OWN), OP_iconst_2, OP_aaload, OP_iconst_0,
               OP_baload, OP_return)}},
        {8,
         "Cannot enter synchronized block because \"<array>[...]\" is null",
         {CODE(OP_iconst_1, OP_anewarray, U2(CLASS_T), OP_iconst_0, OP_ineg, OP_aaload, OP_dup,
               OP_monitorenter, OP_return)}},
        {7,
         "Cannot throw exception",
         {CODE(OP_aconst_null, OP_iconst_0, OP_ifeq, U2(5), OP_pop, OP_aconst_null, OP_athrow)}},
        {3, NULL, {CODE(OP_new, U2(CLASS_OTHER), OP_invokespecial, U2(INIT_OTHER), OP_return)}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCRATCH_ARENA(arena);
        Outcome outcome = verify_plan(&arena, cases[i].plan, 49);
        assert_int_equal(outcome.error.kind, GOOD);
        AUTO_FREE char *message =
            null_message(outcome.image, image_method(outcome.image, 0), cases[i].bci);
        if (cases[i].message)
            assert_string_equal(message, cases[i].message);
        else
            assert_null(message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_case_gets_its_verdicts),
        cmocka_unit_test(version_50_falls_back_to_inference),
        cmocka_unit_test(classes_are_loaded_only_when_names_do_not_tell),
        cmocka_unit_test(a_message_says_where),
        cmocka_unit_test(a_method_past_the_limit_is_refused),
        cmocka_unit_test(verified_mutants_decode_exactly),
        cmocka_unit_test(null_messages_name_the_action_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "class_builder.h"
#include "classfile/attributes.h"

static const ParseOptions OPTIONS = {.newest_major = 61, .vm_annotations = true};

static const ClassPlan RICH = {
    .field_flags = ACC_STATIC,
    .method_descriptor = "(J[[DLT;)Z",
    .code = BYTES(OP_nop, OP_nop, OP_iconst_0, OP_ireturn),
    .handlers = BYTES(U2(1), U2(0), U2(2), U2(3), U2(CLASS_OTHER)),
    .code_attributes = BYTES(U2(2), U2(TEXT_LINES), U4(10), U2(2), U2(3), U2(20), U2(1), U2(10),
                             U2(TEXT_VARIABLES), U4(12), U2(1), U2(0), U2(4), U2(TEXT_GUARDED),
                             U2(TEXT_FIELD_DESCRIPTOR), U2(5)),
    .field_attributes = BYTES(U2(2), U2(TEXT_CONSTANT_VALUE), U4(2), U2(INTEGER_SEVEN),
                              U2(TEXT_ANNOTATIONS), U4(18), U2(2), U2(TEXT_T), U2(1), U2(TEXT_T),
                              '[', U2(1), 'I', U2(INTEGER_SEVEN), U2(TEXT_STABLE), U2(0)),
    .class_attributes =
        BYTES(U2(4), U2(TEXT_SOURCE_FILE), U4(2), U2(TEXT_OTHER), U2(TEXT_NEST_MEMBERS), U4(4),
              U2(1), U2(CLASS_FACE), U2(TEXT_INNER_CLASSES), U4(10), U2(1), U2(CLASS_FACE),
              U2(CLASS_T), U2(0), U2(ACC_STATIC), U2(TEXT_RECORD), U4(8), U2(1),
              U2(TEXT_FIELD_NAME), U2(TEXT_FIELD_DESCRIPTOR), U2(0)),
};

static ErrorKind verdict(Bytes file, const ParseOptions *options)
{
    SCRATCH_ARENA(arena);
    Error error = {0};
    bool parsed = classfile_parse(&arena, file, options, &error);
    assert_int_equal(parsed, error.kind == ERROR_NONE);
    assert_int_equal(parsed, arena_footprint(&arena) > 0);
    return error.kind;
}

static void an_image_answers_from_any_address(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    Error error;
    const ClassImage *original =
        classfile_parse(&arena, build_class(&arena, &RICH), &OPTIONS, &error);
    assert_non_null(original);
    const ClassImage *image = arena_copy(&arena, original, original->size);
    memset((void *)original, 0, image->size);

    assert_string_equal(image_name(image), "T");
    assert_string_equal(image_super_name(image), "p/Base");
    assert_string_equal(image_member_ref(image, INIT_OTHER).name, "<init>");
    assert_int_equal(image_tag(image, POOL_COUNT), CONSTANT_INVALID);
    assert_int_equal(image_int(image, image_field(image, 0)->constant_value), 7);
    assert_int_equal(image_field(image, 0)->annotations, ANNOTATION_STABLE);
    assert_string_equal(image_source_file(image), "Other");
    assert_int_equal(index_list_at(image_nest_members(image), 0), CLASS_FACE);
    assert_int_equal(inner_class_at(image_inner_classes(image), 0).outer_class, CLASS_T);
    RecordComponent component = image_record_components(image);
    assert_true(record_component_next(&component));
    assert_string_equal(component.name, "f");
    assert_false(record_component_next(&component));

    const MethodInfo *method = image_method(image, 0);
    assert_int_equal(method->argument_slots, 4);
    assert_int_equal(method->result_type, TYPE_BOOLEAN);
    assert_int_equal(image_handler(image, method, 0).catch_type, CLASS_OTHER);
    const int32_t lines[] = {-1, 10, 10, 20, -1};
    for (uint32_t bci = 0; bci < COUNT_OF(lines); bci++)
        assert_int_equal(image_line_number(image, method, bci), lines[bci]);
    LocalVariable variable = image_local_variables(image, method);
    assert_true(local_variable_next(&variable));
    assert_string_equal(variable.name, "guarded");
    assert_false(local_variable_next(&variable));
}

static void format_rules_follow_the_version(UNUSED void **state)
{
    const ErrorKind good = ERROR_NONE, bad = ERROR_CLASS_FORMAT,
                    version = ERROR_UNSUPPORTED_CLASS_VERSION;
    const struct {
        ErrorKind expected;
        ClassPlan plan;
    } cases[] = {
        {good, {.major = 45, .minor = 3}},
        {version, {.major = 44}},
        {version, {.major = 62}},
        {good, {.major = 55, .minor = 9}},
        {version, {.major = 56, .minor = 9}},
        {version, {.minor = 0xffff}},
        {ERROR_NO_CLASS_DEF, {.class_flags = ACC_MODULE}},
        {good, {.major = 52, .class_flags = ACC_MODULE}},
        {bad, {.class_flags = ACC_ABSTRACT | ACC_FINAL}},
        {bad, {.field_flags = ACC_FINAL | ACC_VOLATILE}},
        {bad, {.method_flags = ACC_PUBLIC | ACC_PRIVATE}},
        {bad, {.method_flags = ACC_NATIVE}},
        {good, {.major = 50, .method_name = "<clinit>", .method_flags = ACC_PUBLIC}},
        {bad, {.major = 51, .method_name = "<clinit>", .method_flags = ACC_PUBLIC}},
        {bad, {.method_name = "<init>", .method_flags = ACC_PUBLIC, .method_descriptor = "()I"}},
        {good, {.major = 49, .field_name = "a-b"}},
        {bad, {.major = 48, .field_name = "a-b"}},
        {bad, {.field_name = "a;b"}},
        {bad, {.field_descriptor = "[V"}},
        {bad, {.method_descriptor = "(La//b;)V"}},
        {bad, {.method_descriptor = "(JJJJ)V"}},
        {bad, {.repeat_field = true}},
        {bad, {.handlers = BYTES(U2(1), U2(0), U2(0), U2(0), U2(0))}},
        {bad, {.code_attributes = BYTES(U2(1), U2(TEXT_LINES), U4(6), U2(1), U2(1), U2(1))}},
        {good, {.field_attributes = BYTES(U2(1), U2(TEXT_CONSTANT_VALUE), U4(0))}},
        {bad,
         {.field_flags = ACC_STATIC,
          .field_attributes = BYTES(U2(1), U2(TEXT_CONSTANT_VALUE), U4(0))}},
        {good, {.major = 54, .class_attributes = BYTES(U2(1), U2(TEXT_NEST_HOST), U4(2), U2(0))}},
        {bad, {.major = 55, .class_attributes = BYTES(U2(1), U2(TEXT_NEST_HOST), U4(2), U2(0))}},
        {bad, {.class_attributes = BYTES(U2(0), 0)}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCRATCH_ARENA(arena);
        if (verdict(build_class(&arena, &cases[i].plan), &OPTIONS) != cases[i].expected)
            fail_msg("case %zu", i);
    }
}

static void trust_waives_legality_checks(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    Bytes odd_name = build_class(&arena, &(ClassPlan){.field_name = "a.b"});
    Bytes repeated = build_class(&arena, &(ClassPlan){.repeat_field = true});
    const ParseOptions trusted = {.newest_major = 61, .trusted = true};
    assert_int_equal(verdict(odd_name, &trusted), ERROR_NONE);
    assert_int_equal(verdict(repeated, &trusted), ERROR_NONE);
}

static void a_message_names_the_faulty_part(UNUSED void **state)
{
    const struct {
        ClassPlan plan;
        const char *message;
    } cases[] = {
        {{.method_descriptor = "(La//b;)V"}, "illegal character in descriptor \"(La//b;)V\""},
        {{.method_descriptor = "(V)V"}, "Method \"m\" has illegal signature \"(V)V\""},
        {{.class_attributes = BYTES(U2(1), U2(TEXT_SOURCE_FILE), U4(1), 0)},
         "Wrong SourceFile attribute length"},
        {{.class_attributes = BYTES(U2(1), U2(TEXT_NEST_MEMBERS), U4(4), U2(1), U2(0))},
         "Nest member class_info_index 0 has bad constant type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCRATCH_ARENA(arena);
        Error error;
        assert_null(classfile_parse(&arena, build_class(&arena, &cases[i].plan), &OPTIONS, &error));
        assert_non_null(strstr(error.message, cases[i].message));
    }
}

static void every_truncation_is_refused(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    Bytes file = build_class(&arena, &RICH);
    while (file.size-- > 0)
        assert_int_equal(verdict(file, &OPTIONS), ERROR_CLASS_FORMAT);
}

static void trust_never_refuses_more(UNUSED void **state)
{
    const ParseOptions trusted = {.newest_major = 61, .trusted = true};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        SCRATCH_ARENA(arena);
        Bytes mutant = mutate_class(&arena, build_class(&arena, &RICH), &seed);
        if (verdict(mutant, &trusted) != ERROR_NONE)
            assert_int_not_equal(verdict(mutant, &OPTIONS), ERROR_NONE);
    }
}

static void descriptors_are_measured_and_described(UNUSED void **state)
{
    const char *descriptor = "(J[[Lp/a)b;Z)[I";
    assert_true(method_descriptor_is_valid(descriptor, NAMES_UNQUALIFIED));
    assert_int_equal(descriptor_parameter_count(descriptor), 3);
    assert_int_equal(descriptor_parameter_slots(descriptor), 4);
    SCOPED_TEXT(text);
    describe_method(&text, "p/C", "m", descriptor);
    assert_string_equal(text.data, "int[] p.C.m(long, p.a)b[][], boolean)");
}

static void short_and_wide_forms_are_normalized(UNUSED void **state)
{
    Instruction store = bytecode_decode((uint8_t[16]){OP_dstore_2}, 0);
    assert_int_equal(store.opcode, OP_dstore);
    assert_int_equal(store.index, 2);
    Instruction increment = bytecode_decode((uint8_t[16]){OP_wide, OP_iinc, U2(300), U2(-400)}, 0);
    assert_int_equal(increment.opcode, OP_iinc);
    assert_int_equal(increment.index, 300);
    assert_int_equal(increment.constant, -400);
    const uint8_t code[] = {OP_nop, OP_tableswitch, 0, 0, U4(9), U4(-1), U4(0), U4(30), U4(-1)};
    Instruction table = bytecode_decode(code, 1);
    assert_int_equal(table.target, 10);
    assert_int_equal(switch_key(&table, 0), -1);
    assert_int_equal(switch_target(&table, 1), 0);
}

static void checked_and_trusting_lengths_agree(UNUSED void **state)
{
    unsigned seed = 2;
    for (uint32_t round = 0; round < 100000; round++) {
        uint8_t code[48];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = (uint8_t)(rand_r(&seed) % 3 ? 0 : rand_r(&seed) % 64);
        uint32_t bci = (uint32_t)rand_r(&seed) % 4;
        code[bci] = (uint8_t)round;
        uint32_t length = bytecode_checked_length(code, sizeof code, bci);
        if (length > 0)
            assert_int_equal(bytecode_decode(code, bci).length, length);
        else
            assert_true(code[bci] >= OPCODE_COUNT ||
                        opcode_info[code[bci]].operands >= OPERANDS_TABLE_SWITCH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_answers_from_any_address),
        cmocka_unit_test(format_rules_follow_the_version),
        cmocka_unit_test(trust_waives_legality_checks),
        cmocka_unit_test(a_message_names_the_faulty_part),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(trust_never_refuses_more),
        cmocka_unit_test(descriptors_are_measured_and_described),
        cmocka_unit_test(short_and_wide_forms_are_normalized),
        cmocka_unit_test(checked_and_trusting_lengths_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

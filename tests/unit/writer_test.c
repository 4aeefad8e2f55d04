/* The class-file writer, judged by the parser and the decoder. */
#include "classfile/bytecode.h"
#include "classfile/writer.h"

#include <setjmp.h>

#include <cmocka.h>

/* Frees the writer. Returns NULL if it refuses the class. */
static const ClassImage *finish(ClassWriter *writer, Arena *arena)
{
    SCOPED_TEXT(file);
    uint16_t this_class = writer_class(writer, "p/Written");
    uint16_t super_class = writer_class(writer, "java/lang/Object");
    bool fits = writer_finish(writer, ACC_FINAL | ACC_SUPER, this_class, super_class, &file);
    writer_free(writer);
    if (!fits)
        return NULL;
    Error error;
    const ClassImage *image =
        classfile_parse(arena, (Bytes){(const uint8_t *)file.data, file.length},
                        &(ParseOptions){.newest_major = MAJOR_VERSION_OF(17)}, &error);
    assert_non_null(image);
    return image;
}

static void declarations_read_back(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    ClassWriter writer = {0};
    writer_add_interface(&writer, writer_class(&writer, "java/lang/Runnable"));
    char name[16];
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "f%d", i);
        writer_add_field(&writer, ACC_PRIVATE, (NameAndType){name, i % 2 ? "J" : "[I"});
    }
    const ClassImage *image = finish(&writer, &arena);
    assert_string_equal(image_name(image), "p/Written");
    assert_string_equal(image_interface_name(image, 0), "java/lang/Runnable");
    assert_int_equal(image->field_count, 500);
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "f%d", i);
        assert_string_equal(image_field_name(image, image_field(image, i)), name);
        assert_string_equal(image_field_descriptor(image, image_field(image, i)),
                            i % 2 ? "J" : "[I");
    }
}

static void stack_and_locals_are_counted(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    ClassWriter writer = {0};
    NameAndType method = {"m", "(JI)D"};
    uint16_t callee =
        writer_member(&writer, CONSTANT_METHODREF, writer_class(&writer, "C"), method);
    writer_begin_method(&writer, ACC_PUBLIC, method);
    for (int i = 0; i < 2; i++) {
        write_load(&writer, TYPE_REFERENCE, 0);
        write_load(&writer, TYPE_LONG, 1);
        write_int(&writer, 1 << 20);
        write_member_op(&writer, OP_invokevirtual, callee, method.descriptor);
    }
    write_store(&writer, TYPE_DOUBLE, 7);
    write_return(&writer, TYPE_DOUBLE);
    writer_end_method(&writer);
    const MethodInfo *info = image_method(finish(&writer, &arena), 0);
    assert_int_equal(info->max_stack, 6);
    assert_int_equal(info->max_locals, 9);
}

static const ClassImage *with_branches(Arena *arena, uint32_t count)
{
    ClassWriter writer = {0};
    WriterLabel end = {0};
    writer_begin_method(&writer, ACC_STATIC, (NameAndType){"m", "()V"});
    for (uint32_t i = 0; i < count; i++)
        write_branch(&writer, OP_goto, &end);
    write_label(&writer, &end);
    write_return(&writer, TYPE_VOID);
    writer_end_method(&writer);
    return finish(&writer, arena);
}

static void every_branch_reaches_its_label(UNUSED void **state)
{
    enum { BRANCH_SIZE = 3, MOST = (INT16_MAX - 1) / BRANCH_SIZE };
    SCRATCH_ARENA(arena);
    const ClassImage *image = with_branches(&arena, MOST);
    const uint8_t *code = image_code(image, image_method(image, 0));
    for (uint32_t i = 0; i < MOST; i++)
        assert_int_equal(bytecode_decode(code, i * BRANCH_SIZE).target, MOST * BRANCH_SIZE);
    assert_null(with_branches(&arena, MOST + 1));
    assert_null(with_branches(&arena, 4 * MOST));
}

static void an_overfull_pool_is_refused(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    ClassWriter writer = {0};
    for (uint32_t i = 0; i < UINT16_MAX; i++)
        writer_string(&writer, "again");
    assert_null(finish(&writer, &arena));

    writer = (ClassWriter){0};
    writer_string(&writer, memset(arena_alloc(&arena, UINT16_MAX + 2), 'x', UINT16_MAX + 1));
    assert_null(finish(&writer, &arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_read_back),
        cmocka_unit_test(stack_and_locals_are_counted),
        cmocka_unit_test(every_branch_reaches_its_label),
        cmocka_unit_test(an_overfull_pool_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "link/jimage.h"

#include <setjmp.h>

#include <cmocka.h>

#include "model/vm.h"

static void reads_a_class(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    Bytes bytes;
    Error error = {0};
    assert_true(jimage_read_class(&arena, "java.sql", "java/sql/Date", &bytes, &error));
    const ClassImage *image =
        classfile_parse(&arena, bytes, &(ParseOptions){.newest_major = UINT16_MAX}, &error);
    assert_non_null(image);
    assert_string_equal(image_name(image), "java/sql/Date");
}

/* Most of these hash to the location of some other resource. */
static void absent_classes_are_no_error(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    Bytes bytes;
    Error error = {0};
    assert_false(jimage_read_class(&arena, "java.sql", "java/lang/Object", &bytes, &error));
    for (int i = 0; i < 1000; i++) {
        AUTO_FREE char *name = text_format("java/lang/Absent%d", i);
        assert_false(jimage_read_class(&arena, "java.base", name, &bytes, &error));
    }
    assert_int_equal(error.kind, ERROR_NONE);
}

static void maps_only_its_own_file(UNUSED void **state)
{
    AUTO_FREE char *image = text_format("%s/lib/modules", options.java_home);
    AUTO_FREE char *other = text_format("%s/lib/libjava.so", options.java_home);
    assert_non_null(jimage_mapping(image).data);
    assert_null(jimage_mapping(other).data);
}

int main(void)
{
    options.java_home = getenv("JAVA_HOME");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_class),
        cmocka_unit_test(absent_classes_are_no_error),
        cmocka_unit_test(maps_only_its_own_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

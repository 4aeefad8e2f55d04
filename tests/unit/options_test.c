#include "vm/options.h"

#include "model/log.h"

#include <setjmp.h>

#include <cmocka.h>

static Error error;

#define PARSE(...) parse((const char *[]){__VA_ARGS__, NULL})

static bool parse(const char **texts)
{
    JavaVMOption given[16] = {0};
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_2, .options = given};
    for (; *texts; texts++)
        given[arguments.nOptions++].optionString = (char *)*texts;
    return options_parse(&arguments, "", &error);
}

static void assert_property(uint32_t index, const char *key, const char *value)
{
    assert_true(index < options.properties.count);
    assert_string_equal(options.properties.items[index].key, key);
    assert_string_equal(options.properties.items[index].value, value);
}

static int clear_environment(UNUSED void **state)
{
    return unsetenv("JAVA_TOOL_OPTIONS") | unsetenv("_JAVA_OPTIONS");
}

static void sizes_take_suffixes_and_the_last_counts(UNUSED void **state)
{
    assert_true(PARSE("-Xmx1g", "-Xmx64M", "-Xms4096k", "-Xss0x80000"));
    assert_int_equal(options.heap_maximum, 64 * MB);
    assert_int_equal(options.heap_initial, 4 * MB);
    assert_int_equal(options.stack_size, 512 * KB);
}

static void default_heap_is_a_share_of_memory(UNUSED void **state)
{
    assert_true(PARSE("-XX:MaxRAM=8g"));
    assert_int_equal(options.heap_maximum, 2 * GB);
    assert_true(PARSE("-XX:MaxRAM=8g", "-XX:MaxRAMPercentage=75.0"));
    assert_int_equal(options.heap_maximum, 6 * GB);
    assert_true(PARSE("-XX:MaxRAM=8g", "-Xms3g"));
    assert_int_equal(options.heap_maximum, 3 * GB);
    assert_true(PARSE("-XX:MaxRAM=128m"));
    assert_int_equal(options.heap_maximum, 64 * MB);
    assert_int_equal(options.memory_limit, 128 * MB);
    assert_true(PARSE("-XX:MaxRAM=128m", "-Xmx1g"));
    assert_int_equal(options.memory_limit, 0);
    assert_true(PARSE("-XX:MaxRAM=8g", "-XX:MaxRAMFraction=2", "-XX:InitialRAMPercentage=12.5"));
    assert_int_equal(options.heap_maximum, 4 * GB);
    assert_int_equal(options.heap_initial, GB);
    assert_true(PARSE("-XX:MaxRAM=8g", "-Xmx64m", "-XX:InitialRAMPercentage=50"));
    assert_int_equal(options.heap_initial, 64 * MB);
    assert_true(PARSE("-XX:MaxRAM=100m", "-XX:MinRAMPercentage=80"));
    assert_int_equal(options.heap_maximum, 80 * MB);
    assert_true(PARSE("-XX:MaxRAM=1t"));
    assert_int_equal(options.heap_maximum, 32 * GB);
}

static void flags_take_either_sign(UNUSED void **state)
{
    assert_true(PARSE("-XX:+StressGC", "-XX:-ShowCodeDetailsInExceptionMessages", "-Xrs"));
    assert_true(options.stress_gc && !options.null_messages && options.reduce_signals);
    assert_true(PARSE("-XX:+StressGC", "-XX:-StressGC"));
    assert_true(!options.stress_gc && options.null_messages);
}

static void options_become_properties(UNUSED void **state)
{
    assert_true(PARSE("-Da=b=c", "-Dempty", "--add-opens=m/p=n", "--add-opens=m/q=n",
                      "-XX:MaxDirectMemorySize=1k"));
    assert_property(0, "a", "b=c");
    assert_property(1, "empty", "");
    assert_property(2, "jdk.module.addopens.0", "m/p=n");
    assert_property(3, "jdk.module.addopens.1", "m/q=n");
    assert_property(4, "sun.nio.MaxDirectMemorySize", "1024");
}

static void assertions_name_classes_and_packages(UNUSED void **state)
{
    assert_true(PARSE("-ea", "-esa", "-da:a.b...", "-enableassertions:a.b.C"));
    assert_true(options.assert_user && options.assert_system);
    const AssertionRule *rules = options.assertion_rules.items;
    assert_int_equal(options.assertion_rules.count, 2);
    assert_string_equal(rules[0].name, "a/b");
    assert_true(rules[0].is_package && !rules[0].enabled);
    assert_string_equal(rules[1].name, "a/b/C");
    assert_true(!rules[1].is_package && rules[1].enabled);
}

static void logs_are_chosen_by_tag(UNUSED void **state)
{
    assert_true(PARSE("-Xlog:gc*=info,safepoint"));
    assert_true(options.log_gc && !options.log_class_loading);
    assert_true(PARSE("-verbose:gc", "-Xlog:disable", "-Xlog:class+load:stdout"));
    assert_true(!options.log_gc && options.log_class_loading);
    assert_true(PARSE("-Xlog:gc:stderr", "-Xlog:all=warning:stdout", "-Xlog:gc+heap=off:stderr"));
    assert_true(options.log_gc && log_outputs[LOG_GC] == log_standard_error());
    assert_true(PARSE("-Xlog", "-Xlog:gc=off"));
    assert_true(!options.log_gc && options.log_cache && !log_outputs[LOG_CACHE]);
}

static void tuning_flags_are_accepted(UNUSED void **state)
{
    assert_true(PARSE("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    assert_true(PARSE("-XX:+Nonsense", "-XX:+IgnoreUnrecognizedVMOptions"));
}

static void variables_surround_the_command_line(UNUSED void **state)
{
    setenv("JAVA_TOOL_OPTIONS", " -Da='one two'\t-Db=\"'\"", true);
    setenv("_JAVA_OPTIONS", "-Dd=4", true);
    assert_true(PARSE("-Dc=3"));
    assert_property(0, "a", "one two");
    assert_property(1, "b", "'");
    assert_property(2, "c", "3");
    assert_property(3, "d", "4");

    setenv("_JAVA_OPTIONS", "-Dd='4", true);
    assert_false(PARSE("-Dc=3"));
    assert_string_equal(error.message, "Unmatched quote in _JAVA_OPTIONS");
}

static void bad_options_are_named(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"-nonsense", "Unrecognized option: -nonsense"},
        {"-eat", "Unrecognized option: -eat"},
        {"-XX:+Nonsense", "Unrecognized VM option 'Nonsense'"},
        {"-XX:MaxRAMPercentage=101", "Improperly specified VM option 'MaxRAMPercentage=101'"},
        {"-Xmx12q", "Invalid maximum heap size: -Xmx12q"},
        {"-Xmx99999999999g", "Invalid maximum heap size: -Xmx99999999999g"},
        {"-Xms-1", "Invalid initial heap size: -Xms-1"},
        {"-Xss", "Invalid thread stack size: -Xss"},
        {"-XX:MaxRAMFraction=0", "Improperly specified VM option 'MaxRAMFraction=0'"},
        {"-Xlog:gc:x::filecount=1001", "Invalid filecount in -Xlog"},
        {"-XX:VMOptionsFile=/", "Options file '/' is not text of at most 16 MB"},
        {"-XX:Flags=/dev/zero", "Options file '/dev/zero' is not text of at most 16 MB"},
        {"-Xmx1k", "Too small maximum heap"},
        {"-Xmx33g", "Too large maximum heap: Ibrik's limit is 32g"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(PARSE(cases[i][0]));
        assert_string_equal(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_suffixes_and_the_last_counts),
        cmocka_unit_test(default_heap_is_a_share_of_memory),
        cmocka_unit_test(flags_take_either_sign),
        cmocka_unit_test(options_become_properties),
        cmocka_unit_test(assertions_name_classes_and_packages),
        cmocka_unit_test(logs_are_chosen_by_tag),
        cmocka_unit_test(tuning_flags_are_accepted),
        cmocka_unit_test_teardown(variables_surround_the_command_line, clear_environment),
        cmocka_unit_test(bad_options_are_named),
    };
    return cmocka_run_group_tests(tests, clear_environment, NULL);
}

/* Any text is taken as a name and as a descriptor, and as modified UTF-8. */
#include "fuzzer.h"

#include "base/arena.h"
#include "base/utf8.h"
#include "classfile/descriptor.h"

/* These give some answer on any text, and never read past its end. */
static void describe(const char *text)
{
    SCOPED_TEXT(out);
    describe_class_name(&out, text);
    describe_type(&out, text);
    describe_method(&out, text, text, text);
    free(class_name_external(text));
    CHECK(descriptor_skip(text) <= text + strlen(text));
    CHECK(descriptor_result(text) <= text + strlen(text));
    CHECK(descriptor_parameter_slots(text) <= 2 * descriptor_parameter_count(text));
}

static void check_method_descriptor(Arena *arena, const char *text, NameRules rules)
{
    Parameter at = parameters_of(text);
    uint32_t count = 0, slots = 0;
    for (; parameter_next(&at); count++, slots += type_slots(at.type))
        CHECK(field_descriptor_is_valid(arena_strndup(arena, at.start, at.end - at.start), rules));
    CHECK(count == descriptor_parameter_count(text) && slots == descriptor_parameter_slots(text));
    const char *result = descriptor_result(text);
    CHECK(result == at.end + 1);
    CHECK(strcmp(result, "V") == 0 || field_descriptor_is_valid(result, rules));
}

static void validate(Arena *arena, const char *text, NameRules rules)
{
    if (field_descriptor_is_valid(text, rules))
        CHECK(*descriptor_skip(text) == '\0' && type_slots(type_of_descriptor(*text)) > 0);
    if (method_descriptor_is_valid(text, rules))
        check_method_descriptor(arena, text, rules);
    if (class_name_is_valid(text, rules) && *text == '[')
        CHECK(field_descriptor_is_valid(text, rules));
    if (method_name_is_valid(text, rules) && *text != '<')
        CHECK(field_name_is_valid(text, rules));
}

static void recode(Arena *arena, const char *text, size_t size)
{
    bool is_latin1;
    size_t count = utf8_decoded_length(text, size, &is_latin1);
    uint16_t *units = ARENA_ARRAY(arena, uint16_t, count);
    utf8_to_utf16(text, size, units);
    if (is_latin1)
        utf8_to_latin1(text, size, arena_alloc(arena, count));

    size_t encoded_size = utf8_size_of_utf16(units, count);
    char *encoded = arena_alloc(arena, encoded_size + 1);
    CHECK(utf8_from_utf16(units, count, encoded) == encoded_size);
    CHECK(utf8_is_valid(encoded, encoded_size, false));
    if (utf8_is_valid(text, size, false))
        CHECK(encoded_size == size && memcmp(encoded, text, size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCRATCH_ARENA(arena);
    recode(&arena, (const char *)data, size);
    const char *text = arena_strndup(&arena, (const char *)data, strnlen((const char *)data, size));
    SCOPED_TEXT(recoded);
    utf8_recode(&recoded, text, UTF8_PLAIN);
    utf8_recode(&recoded, text, UTF8_MODIFIED);
    describe(text);
    validate(&arena, text, NAMES_UNQUALIFIED);
    validate(&arena, text, NAMES_IDENTIFIERS);
    return 0;
}

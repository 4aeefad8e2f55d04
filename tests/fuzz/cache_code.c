/* Saved code and profiles, for cache_fuzzer.c. Their bytes follow from their method and size. */
#include "cache_fuzzer.h"

#define cache_section_map map_for_this_run
#include "cache/code_store.c" /* NOLINT(bugprone-suspicious-include) */

enum { METHOD_COUNT = 64, PROFILE_SEED = 100, CONDITIONS = 1 };

/* The size of each method's newest version, or zero: of this run, and as the last had to save. */
static size_t newest[METHOD_COUNT], expected[METHOD_COUNT];

static Bytes make_blob(uint64_t seed, uint8_t detail)
{
    size_t size = detail == UINT8_MAX ? 20 * KB : detail + 1U;
    uint8_t *data = xmalloc(size);
    pattern_fill(data, size, seed + size);
    return (Bytes){data, size};
}

static void check_blob(Bytes blob, uint64_t seed)
{
    CHECK((uintptr_t)blob.data % ALIGNMENT == 0 && pattern_matches(blob, seed + blob.size));
}

static void use_version(uint32_t number, uint32_t position)
{
    Bytes versions[SAVED_VERSIONS_MAX];
    uint32_t count = cache_code_find(key_of(number), versions);
    for (uint32_t i = 0; i < count; i++)
        check_blob(versions[i], number);
    CHECK(!expected[number] || (count > 0 && versions[0].size == expected[number]));
    if (position < count) {
        cache_code_used(key_of(number), position);
        newest[number] = 0;
    }
}

static void add_version(uint32_t number, uint8_t detail)
{
    Bytes version = make_blob(number, detail);
    newest[number] = version.size;
    cache_code_add_version(key_of(number), version);
}

static void act(Bytes *script)
{
    uint8_t choice = take_byte(script), detail = take_byte(script);
    uint32_t number = choice % METHOD_COUNT;
    switch (choice / METHOD_COUNT) {
    case 0:
        add_version(number, detail);
        break;
    case 1:
        use_version(number, detail % SAVED_VERSIONS_MAX);
        break;
    case 2:
        cache_code_add_profile(key_of(number), make_blob(PROFILE_SEED + number, detail));
        break;
    default:
        check_blob(cache_code_profile(key_of(number)).bytes, PROFILE_SEED + number);
    }
}

static void begin_run(void)
{
    memset(newest, 0, sizeof newest);
    cache_code_open(CONDITIONS);
}

static void end_run(void)
{
    for (uint32_t number = 0; number < METHOD_COUNT; number++)
        expected[number] = options.prepare != PREPARE_NOTHING ? newest[number] : 0;
    VECTOR_FOR_EACH(note, &notes)
        if (note->kind != NOTE_USED)
            free((void *)note->bytes.data);
    VECTOR_FREE(&notes);
    memset(sections, 0, sizeof sections);
    added_size = added_code_size = added_count = used_counts[OWN] = used_counts[GENERAL] = 0;
}

static void expect_nothing(void)
{
    memset(expected, 0, sizeof expected);
}

const Section code_section = {begin_run, act, end_run, expect_nothing};

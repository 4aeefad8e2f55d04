/* Saved classes, for cache_fuzzer.c. A class is a number, from which all its bytes follow. */
#include "cache_fuzzer.h"

#define cache_section_map map_for_this_run
#include "cache/classes.c" /* NOLINT(bugprone-suspicious-include) */

enum { CLASS_COUNT = 64, ORIGINS_PER_CLASS = PACK_ORIGINS + 2 };

static ClassImage *images[CLASS_COUNT];
static bool is_loaded[CLASS_COUNT];

/* Those that the last run had to save. */
static bool is_expected[CLASS_COUNT];

/* One is larger than the chunks that a digest is computed in. */
static const ClassImage *image_of(uint32_t number)
{
    if (!images[number]) {
        size_t size = sizeof(ClassImage) + (number == CLASS_COUNT - 1 ? 70 * KB : 5 * number);
        images[number] = xmalloc(size);
        pattern_fill((uint8_t *)images[number], size, number);
        images[number]->digest = key_of(number);
        images[number]->size = (uint32_t)size;
    }
    return images[number];
}

void link_for_each_class(void (*visit)(Class *cls, void *context), void *context)
{
    for (uint32_t number = 0; number < CLASS_COUNT; number++)
        if (is_loaded[number])
            visit(&(Class){.image = image_of(number)}, context);
}

void snapshot_release_pages(void)
{
}

void jimage_release_pages(void)
{
}

static bool check_found(const ClassImage *found, uint32_t number)
{
    CHECK(!found || bcmp(found, image_of(number), image_of(number)->size) == 0);
    return found;
}

static void load(uint32_t number)
{
    if (!check_found(cache_find_image(key_of(number)), number)) {
        CHECK(!is_expected[number] || options.prepare == PREPARE_NOTHING);
        cache_note_image(image_of(number));
    }
    is_loaded[number] = true;
}

static void load_by_origin(uint32_t number, uint32_t variant)
{
    uint64_t origin = key_of(CLASS_COUNT * (1 + variant % ORIGINS_PER_CLASS) + number);
    if (!check_found(cache_find_origin(origin), number))
        cache_note_origin(origin, key_of(number));
}

static void verify(uint32_t number, uint8_t size)
{
    Bytes found = cache_find_verdict(key_of(number));
    CHECK((uintptr_t)found.data % 8 == 0 && pattern_matches(found, number + found.size));
    uint8_t verdict[UINT8_MAX];
    pattern_fill(verdict, size, number + size);
    cache_note_verdict(key_of(number), (Bytes){verdict, size});
}

static void act(Bytes *script)
{
    uint8_t choice = take_byte(script), detail = take_byte(script);
    uint32_t number = choice % CLASS_COUNT;
    switch (choice / CLASS_COUNT) {
    case 0:
        for (uint32_t i = 0; i <= detail % CLASS_COUNT; i++)
            load((number + i) % CLASS_COUNT);
        break;
    case 1:
        load_by_origin(number, detail);
        break;
    case 2:
        verify(number, detail);
        break;
    default:
        is_loaded[number] = false;
    }
}

static void begin_run(void)
{
    memset(is_loaded, 0, sizeof is_loaded);
}

static void end_run(void)
{
    for (uint32_t number = 0; number < CLASS_COUNT; number++)
        is_expected[number] = is_loaded[number] && options.prepare != PREPARE_NOTHING;
    VECTOR_FREE(&store.journal);
    arena_release(&store.verdicts);
    memset(&store, 0, sizeof store);
}

static void expect_nothing(void)
{
    memset(is_expected, 0, sizeof is_expected);
}

const Section class_section = {begin_run, act, end_run, expect_nothing};

/* The input is a script of runs that share a cache directory, and of harm done between them.
 *
 * A section that has its digest is trusted, as it must be with machine code in it. So two things
 * have to hold: no harm gets past the digest and the seal, and the readers make sense of whatever
 * any sequence of runs has written.
 */
#include "cache_fuzzer.h"

#include "base/os.h"
#include "cache/directory.h"
#include "cache/log.h"
#include "model/cache_upcalls.h"
#include "model/vm.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define DIRECTORY "cache"

enum { MOST_RUNS = 14 }; /* enough for what is idle to expire */

static const Section *const sections[] = {&class_section, &code_section};

static int directory;
static VECTOR(Bytes) mappings;

void cache_log(UNUSED const char *format, ...)
{
}

uint64_t key_of(uint32_t number)
{
    uint32_t rows[] = {0, UINT32_MAX, number * 0x9e3779b9, number * 0x85ebca6b};
    return (uint64_t)rows[number % COUNT_OF(rows)] << 32 | (number + 1);
}

enum { PERIOD = 251 };

static const uint8_t *pattern_of(uint64_t seed)
{
    static uint8_t ramp[2 * PERIOD];
    for (size_t i = 0; !ramp[sizeof ramp - 1] && i < sizeof ramp; i++)
        ramp[i] = (uint8_t)(i % PERIOD);
    return ramp + seed % PERIOD;
}

void pattern_fill(uint8_t *data, size_t size, uint64_t seed)
{
    for (size_t at = 0; at < size; at += PERIOD)
        memcpy(data + at, pattern_of(seed), MIN(PERIOD, size - at));
}

bool pattern_matches(Bytes bytes, uint64_t seed)
{
    AUTO_FREE uint8_t *expected = xmalloc(bytes.size + 1);
    pattern_fill(expected, bytes.size, seed);
    return bytes.size == 0 || bcmp(bytes.data, expected, bytes.size) == 0;
}

/* ---- A run ---- */

Bytes map_for_this_run(CacheLayer layer, const char *name)
{
    /* The layers are identified once in a process, so this rule of theirs is repeated here. */
    if (layer == CACHE_APPLICATION && cache_saved_layer() == CACHE_JDK)
        return (Bytes){0};
    Bytes mapping = cache_section_map(layer, name);
    guard_mapping(mapping);
    if (mapping.data)
        VECTOR_PUSH(&mappings, mapping);
    return mapping;
}

static void expect_nothing(void)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i]->expect_nothing();
}

static void run(Bytes *script, PrepareMode mode)
{
    if ((mode == PREPARE_JDK) != (options.prepare == PREPARE_JDK))
        expect_nothing();
    options.prepare = mode;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i]->begin_run();
    for (uint32_t count = take_byte(script); count > 0 && script->size > 0; count--)
        sections[take_byte(script) % COUNT_OF(sections)]->act(script);
    cache_exit(NULL);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i]->end_run();
    while (mappings.count > 0) {
        Bytes mapping = VECTOR_POP(&mappings);
        unguard_mapping(mapping);
        munmap((void *)mapping.data, mapping.size);
    }
}

/* ---- Harm ---- */

typedef enum { FLIP, CUT, EXTEND, COPY, REMOVE, HARM_COUNT } Harm;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const CacheEntry *)a)->name, ((const CacheEntry *)b)->name);
}

static void harm_file(Bytes *script, int file, const char *other)
{
    Harm harm = take_byte(script) % HARM_COUNT;
    uint32_t place = take_byte(script) << 8;
    place |= take_byte(script);
    off_t size = lseek(file, 0, SEEK_END), offset = size - 1 - place % MAX(size, 1);
    uint8_t byte = 0;
    if (harm == FLIP && pread(file, &byte, 1, offset) == 1) {
        byte ^= take_byte(script);
        CHECK(pwrite(file, &byte, 1, offset) == 1);
    } else if (harm == CUT || harm == EXTEND) {
        CHECK(ftruncate(file, harm == CUT ? MAX(offset, 0) : size + place) == 0);
    } else if (harm == COPY) {
        uint8_t start[4 * KB];
        int source = openat(directory, other, O_RDONLY);
        ssize_t length = read(source, start, sizeof start);
        CHECK(pwrite(file, start, length, 0) == length && ftruncate(file, length) == 0);
        close(source);
    } else if (harm == REMOVE) {
        CHECK(unlinkat(directory, other, 0) == 0);
    }
}

/* Seals are among the files. */
static void harm(Bytes *script)
{
    SCRATCH_ARENA(arena);
    CacheEntries files = cache_directory_list(&arena, directory);
    if (files.count == 0)
        return;
    qsort(files.items, files.count, sizeof *files.items, by_name);
    int file = openat(directory, files.items[take_byte(script) % files.count].name, O_RDWR);
    harm_file(script, file, files.items[take_byte(script) % files.count].name);

    /* Real harm comes later than the tick of the kernel's clock in which the file was written. */
    static time_t moment;
    CHECK(futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {++moment, 0}}) == 0);
    close(file);
    expect_nothing();
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
    Error error;
    options.java_home = getenv("JAVA_HOME");
    CHECK(setenv("IBRIK_CACHE_DIR", DIRECTORY, true) == 0);
    CHECK((directory = cache_directory_open(&error)) >= 0);
    run(&(Bytes){0}, PREPARE_NOTHING); /* Identifies both layers. */
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const PrepareMode modes[] = {PREPARE_NOTHING, PREPARE_APPLICATION, PREPARE_JDK};
    cache_directory_trim(directory, 0);
    expect_nothing();
    Bytes script = {data, size};
    for (uint32_t runs = 0; runs < MOST_RUNS && script.size > 0;) {
        uint32_t choice = take_byte(&script) % (COUNT_OF(modes) + 1);
        if (choice < COUNT_OF(modes))
            run(&script, modes[choice]);
        else
            harm(&script);
        runs += choice < COUNT_OF(modes);
    }
    return 0;
}

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <pthread.h>

#include "base/bitset.h"
#include "base/lock.h"
#include "base/os.h"
#include "base/table.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/vector.h"

static bool is_filled(const uint8_t *block, size_t size, uint8_t value)
{
    for (size_t i = 0; i < size; i++) {
        if (block[i] != value)
            return false;
    }
    return true;
}

static void metaspace_blocks_are_zeroed_disjoint_and_reused(UNUSED void **state)
{
    struct {
        uint8_t *data;
        size_t size;
    } blocks[200] = {0};
    unsigned seed = 1;
    size_t used_before = metaspace_used();
    for (int step = 0; step < 6000; step++) {
        uint8_t i = (uint8_t)(rand_r(&seed) % COUNT_OF(blocks));
        assert_true(is_filled(blocks[i].data, blocks[i].size, i));
        meta_free(blocks[i].data, blocks[i].size);
        blocks[i].size = (size_t)rand_r(&seed) % ((size_t)2 << rand_r(&seed) % 17);
        blocks[i].data = meta_alloc(blocks[i].size);
        assert_ptr_equal(meta_unpack(meta_pack(blocks[i].data)), blocks[i].data);
        assert_int_equal((uintptr_t)blocks[i].data % 16, 0);
        assert_true(is_filled(blocks[i].data, blocks[i].size, 0));
        memset(blocks[i].data, i, blocks[i].size);
    }
    assert_true(metaspace_used() - used_before < 8 * MB);
}

static void metaspace_joins_freed_neighbours(UNUSED void **state)
{
    uint8_t *whole = meta_alloc(96 * MB);
    meta_free(whole, 32 * MB);
    meta_free(whole + 64 * MB, 32 * MB);
    meta_free(whole + 32 * MB, 32 * MB);
    size_t used = metaspace_used();
    assert_non_null(meta_try_alloc(96 * MB));
    assert_int_equal(metaspace_used(), used);
    assert_null(meta_try_alloc(METASPACE_FULL_SIZE - MB));
}

static void check_rewind(Arena *arena)
{
    char *kept = arena_strdup(arena, "kept");
    ArenaMark mark = arena_mark(arena);
    size_t footprint = arena_footprint(arena);
    for (int round = 0; round < 2; round++) {
        for (size_t size = 0; size < 100000; size += 1 + size / 8) {
            uint8_t *block = arena_alloc(arena, size);
            assert_int_equal((uintptr_t)block % 8, 0);
            assert_int_equal(metaspace_contains(block), arena->in_metaspace);
            assert_true(is_filled(block, size, 0));
            memset(block, 0xff, size);
        }
        arena_rewind(arena, mark);
        assert_int_equal(arena_footprint(arena), footprint);
    }
    assert_string_equal(kept, "kept");
    assert_null(arena_try_alloc(arena, SIZE_MAX));
    arena_release(arena);
}

static void arenas_rewind_to_zeroed_memory(UNUSED void **state)
{
    Arena arena = {0};
    check_rewind(&arena);
    arena_init_meta(&arena);
    check_rewind(&arena);
}

static void table_agrees_with_a_model(UNUSED void **state)
{
    enum { KEYS = 300 };
    char keys[KEYS][16];
    void *model[KEYS] = {0};
    uint8_t *values = meta_alloc(KEYS);
    for (int i = 0; i < KEYS; i++)
        snprintf(keys[i], sizeof keys[i], "%d", i);
    Table table = {0};
    unsigned seed = 2;
    for (int step = 1; step <= 50000; step++) {
        int i = rand_r(&seed) % KEYS;
        assert_ptr_equal(table_get(&table, keys[i]), model[i]);
        assert_ptr_equal(table_get_n(&table, keys[i], 1), model[keys[i][0] - '0']);
        void *value = values + rand_r(&seed) % KEYS;
        assert_ptr_equal(table_put(&table, keys[i], value), model[i]);
        model[i] = value;
        if (step % 500)
            continue;
        uint32_t unvisited = table.count;
        for (TableCursor at = {0}; table_next(&table, &at); unvisited--) {
            long key = strtol(at.key, NULL, 10);
            assert_ptr_equal(at.value, model[key]);
        }
        assert_int_equal(unvisited, 0);
    }
    table_release(&table);
}

static void vectors_keep_their_items(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    VECTOR(int) heap = {0}, in_arena = {0};
    for (int i = 0; i < 1000; i++)
        VECTOR_PUSH(&heap, i);
    VECTOR_FOR_EACH(item, &heap)
        VECTOR_PUSH_IN(&arena, &in_arena, *item);
    VECTOR_FREE(&heap);
    for (int i = 999; i >= 0; i--)
        assert_int_equal(VECTOR_POP(&in_arena), i);
}

static void bitsets_combine_and_iterate(UNUSED void **state)
{
    SCRATCH_ARENA(arena);
    BitSet twos = bitset_new(&arena, 200), threes = bitset_new(&arena, 200);
    for (uint32_t i = 0; i < 200; i += 2)
        bitset_set(twos, i);
    for (uint32_t i = 0; i < 200; i += 3)
        bitset_set(threes, i);
    assert_true(bitset_intersect(twos, threes));
    assert_false(bitset_union(threes, twos));
    uint32_t expected = 0;
    BITSET_FOR_EACH(bit, twos)
        assert_int_equal(bit, 6 * expected++);
    assert_int_equal(expected, 34);
}

static void utf8_round_trips(UNUSED void **state)
{
    unsigned seed = 3;
    for (int round = 0; round < 5000; round++) {
        uint16_t units[40], decoded[40];
        uint8_t narrow[40];
        char text[3 * 40 + 1], again[3 * 40 + 1];
        size_t count = (size_t)rand_r(&seed) % COUNT_OF(units);
        int limit = 128 << rand_r(&seed) % 10;
        for (size_t i = 0; i < count; i++)
            units[i] = (uint16_t)(rand_r(&seed) % limit);
        size_t size = utf8_from_utf16(units, count, text);
        assert_int_equal(size, utf8_size_of_utf16(units, count));
        assert_int_equal(size, strlen(text));
        assert_true(utf8_is_valid(text, size, false));
        bool is_latin1;
        assert_int_equal(utf8_decoded_length(text, size, &is_latin1), count);
        utf8_to_utf16(text, size, decoded);
        assert_memory_equal(units, decoded, count * sizeof *units);
        if (is_latin1) {
            utf8_to_latin1(text, size, narrow);
            assert_int_equal(utf8_from_latin1(narrow, count, again),
                             utf8_size_of_latin1(narrow, count));
            assert_string_equal(again, text);
        }
    }
}

static void utf8_refuses_malformed_text(UNUSED void **state)
{
    assert_false(utf8_is_valid("long enough\0for a word", 20, true));
    assert_false(utf8_is_valid("\x80", 1, true));
    assert_false(utf8_is_valid("\xe2\x82", 2, true));
    assert_false(utf8_is_valid("\xf0\x9f\x98\x80", 4, true));
    assert_false(utf8_is_valid("\xc1\x81", 2, false));
    assert_true(utf8_is_valid("\xc1\x81", 2, true));
}

static void long_errors_are_cut_between_characters(UNUSED void **state)
{
    SCOPED_TEXT(text);
    for (int i = 0; i < 1000; i++)
        text_printf(&text, "%s", "\xc3\xa9");
    Error error;
    assert_false(error_set(&error, ERROR_IO, "%s", text.data));
    assert_int_equal(strlen(error.message), sizeof error.message - 2);
}

static void a_missing_file_is_named(UNUSED void **state)
{
    MappedFile file;
    Error error;
    assert_false(file_map(&file, "no such file", &error));
    assert_string_equal(error.message, "no such file: No such file or directory");
}

enum { PLAYERS = 3, TURNS = 1000 };

typedef struct Game {
    Mutex mutex;
    Condition changed;
    int joined, turn;
} Game;

static void *take_turns(void *argument)
{
    Game *game = argument;
    int own = FETCH_ADD(&game->joined, 1);
    for (int i = 0; i < TURNS; i++) {
        MUTEX_GUARD(&game->mutex);
        while (game->turn % PLAYERS != own)
            condition_wait(&game->changed, &game->mutex);
        game->turn++;
        condition_broadcast(&game->changed);
    }
    return NULL;
}

static void conditions_lose_no_wake_up(UNUSED void **state)
{
    Game game = {0};
    pthread_t threads[PLAYERS];
    for (int i = 0; i < PLAYERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_turns, &game), 0);
    for (int i = 0; i < PLAYERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(game.turn, PLAYERS * TURNS);

    MUTEX_GUARD(&game.mutex);
    assert_false(futex_wait(&(uint32_t){0}, 0, clock_monotonic_ns()));
    assert_false(mutex_try_lock(&game.mutex));
}

int main(void)
{
    metaspace_reserve();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metaspace_blocks_are_zeroed_disjoint_and_reused),
        cmocka_unit_test(metaspace_joins_freed_neighbours),
        cmocka_unit_test(arenas_rewind_to_zeroed_memory),
        cmocka_unit_test(table_agrees_with_a_model),
        cmocka_unit_test(vectors_keep_their_items),
        cmocka_unit_test(bitsets_combine_and_iterate),
        cmocka_unit_test(utf8_round_trips),
        cmocka_unit_test(utf8_refuses_malformed_text),
        cmocka_unit_test(long_errors_are_cut_between_characters),
        cmocka_unit_test(a_missing_file_is_named),
        cmocka_unit_test(conditions_lose_no_wake_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

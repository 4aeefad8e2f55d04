#include "base/os.h"
#include "jit/code/cache.h"
#include "jit/machine.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static uint8_t filler[CODE_BLOCK_MAX];

static CompiledMethod *owner(uintptr_t number)
{
    return (CompiledMethod *)(number + 1);
}

static CompiledMethod *owner_at(uint32_t offset)
{
    return code_cache_find((uintptr_t)code_cache_base() + offset);
}

static int reserve(UNUSED void **state)
{
    heap_base = (char *)pages_reserve(NULL, CODE_CACHE_SIZE) - CODE_CACHE_FROM_HEAP;
    return 0;
}

static void added_code_runs_and_no_child_inherits_it(UNUSED void **state)
{
    static const uint8_t returns_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
    assert_null(owner_at(MACHINE_PREAMBLE_SIZE));
    uint32_t offset = code_cache_add(owner(0), (Bytes){returns_42, sizeof returns_42});
    assert_int_equal(((int (*)(void))(code_cache_base() + offset))(), 42);

    pid_t child = fork();
    if (child == 0)
        _exit(msync(code_cache_base(), OS_PAGE_SIZE, MS_ASYNC) == 0 ||
              msync(code_cache_writable(), OS_PAGE_SIZE, MS_ASYNC) == 0);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    code_cache_remove(offset, sizeof returns_42);
}

static void blocks_are_found_and_their_room_is_joined_again(UNUSED void **state)
{
    enum { COUNT = 64 };
    uint32_t offsets[COUNT] = {0}, sizes[COUNT] = {0};
    unsigned short seed[3] = {4, 5, 6};
    for (int round = 0; round < 5000; round++) {
        uint32_t i = (uint32_t)nrand48(seed) % COUNT;
        if (offsets[i]) {
            assert_ptr_equal(owner_at(offsets[i]), owner(i));
            assert_ptr_equal(owner_at(offsets[i] + sizes[i] - 1), owner(i));
            code_cache_remove(offsets[i], sizes[i]);
            assert_null(owner_at(offsets[i]));
            offsets[i] = 0;
        } else {
            sizes[i] = 1 + (uint32_t)nrand48(seed) % 3000;
            offsets[i] = code_cache_add(owner(i), (Bytes){filler, sizes[i]});
        }
    }
    for (int i = 0; i < COUNT; i++) {
        if (offsets[i])
            code_cache_remove(offsets[i], sizes[i]);
    }
    assert_int_equal(code_cache_add(owner(0), (Bytes){filler, sizeof filler}),
                     MACHINE_PREAMBLE_SIZE);
    code_cache_remove(MACHINE_PREAMBLE_SIZE, sizeof filler);
}

static void a_full_cache_refuses_until_code_is_removed(UNUSED void **state)
{
    Bytes largest = {filler, sizeof filler};
    uint32_t count = 0;
    while (code_cache_add(owner(count), largest))
        count++;
    assert_int_equal(count, CODE_CACHE_SIZE / CODE_BLOCK_MAX - 1);
    code_cache_remove(MACHINE_PREAMBLE_SIZE, sizeof filler);
    assert_int_equal(code_cache_add(owner(0), largest), MACHINE_PREAMBLE_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(added_code_runs_and_no_child_inherits_it),
        cmocka_unit_test(blocks_are_found_and_their_room_is_joined_again),
        cmocka_unit_test(a_full_cache_refuses_until_code_is_removed),
    };
    return cmocka_run_group_tests(tests, reserve, NULL);
}

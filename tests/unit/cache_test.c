/* Cache files: every cut and every changed byte is noticed, and every failed write is reported. */
#include "cache/directory.h"
#include "cache/file.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

#define NAME CACHE_PREFIX "test"

enum { CONTENTS_SIZE = 200, FILE_SIZE = CONTENTS_SIZE + sizeof(uint64_t) };

static char path[32];
static int directory;

static int make_directory(UNUSED void **state)
{
    Error error;
    stpcpy(path, "/tmp/ibrik-cache-XXXXXX");
    if (!mkdtemp(path) || setenv("IBRIK_CACHE_DIR", path, true) != 0)
        return -1;
    directory = cache_directory_open(&error);
    return directory < 0 ? -1 : 0;
}

static int remove_directory(UNUSED void **state)
{
    cache_directory_trim(directory, 0);
    close(directory);
    return rmdir(path);
}

static bool publish(void)
{
    uint8_t contents[CONTENTS_SIZE];
    for (size_t i = 0; i < sizeof contents; i++)
        contents[i] = (uint8_t)i;
    CacheDraft draft;
    Error error;
    assert_true(cache_draft_open(&draft, directory, &error));
    if (cache_file_append(draft.file, contents, sizeof contents) &&
        cache_file_finish(draft.file, NAME))
        return cache_draft_publish(&draft, NAME, &error);
    cache_draft_discard(&draft);
    return false;
}

static bool is_accepted(Error *error)
{
    size_t size;
    int file = cache_file_open(directory, NAME, &size, error);
    return file >= 0 && close(file) == 0;
}

static void absent_file_is_no_error(UNUSED void **state)
{
    Error error;
    assert_false(is_accepted(&error));
    assert_int_equal(error.kind, ERROR_NONE);
}

static void every_cut_is_noticed(UNUSED void **state)
{
    Error error;
    assert_true(publish() && is_accepted(&error));
    int file = openat(directory, NAME, O_WRONLY);
    for (off_t size = FILE_SIZE - 1; size >= 0; size--) {
        assert_int_equal(ftruncate(file, size), 0);
        assert_false(is_accepted(&error));
        assert_string_equal(error.message, "it is damaged");
    }
    close(file);
}

static void every_changed_byte_is_noticed(UNUSED void **state)
{
    Error error;
    for (off_t at = 0; at < FILE_SIZE; at++) {
        assert_true(publish());
        int file = openat(directory, NAME, O_RDWR);
        uint8_t byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        byte ^= 1;
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
        close(file);
        assert_false(is_accepted(&error));
    }
}

static void write_that_fails_at_any_byte_publishes_nothing(UNUSED void **state)
{
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    for (rlim_t room = 0; room <= FILE_SIZE; room++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
        Error error;
        bool published = publish(), accepted = is_accepted(&error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(published, room == FILE_SIZE);
        assert_int_equal(accepted, published);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_directory, remove_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(absent_file_is_no_error),
        TEST(every_cut_is_noticed),
        TEST(every_changed_byte_is_noticed),
        TEST(write_that_fails_at_any_byte_publishes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "fuzzer.h"

#include "base/os.h"

#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <unistd.h>

void read_bytes(Bytes bytes)
{
    CHECK(!__asan_region_is_poisoned((void *)bytes.data, bytes.size));
}

void read_string(const char *text)
{
    if (text)
        read_bytes((Bytes){(const uint8_t *)text, strlen(text) + 1});
}

void write_file(const char *path, Bytes contents)
{
    /* Truncating to nothing first would make some file systems write the data out on closing. */
    int file = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    CHECK(file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size);
    CHECK(ftruncate(file, (off_t)contents.size) == 0 && close(file) == 0);
}

static size_t slack_of(Bytes mapping)
{
    return align_up(mapping.size, OS_PAGE_SIZE) - mapping.size;
}

void guard_mapping(Bytes mapping)
{
    if (mapping.data)
        __asan_poison_memory_region(mapping.data + mapping.size, slack_of(mapping));
}

void unguard_mapping(Bytes mapping)
{
    if (mapping.data)
        __asan_unpoison_memory_region(mapping.data + mapping.size, slack_of(mapping));
}

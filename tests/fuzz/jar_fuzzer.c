/* A jar is opened as `ibrik inspect` and `check` open it, and each entry is found and read. */
#include "fuzzer.h"

#include "inspect/jar.h"

#define PATH "input.jar"

enum { RELEASE = 21 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCRATCH_ARENA(arena);
    write_file(PATH, (Bytes){data, size});
    Jar jar;
    Error error;
    if (!jar_open(&jar, &arena, PATH, RELEASE, &error))
        return 0;
    guard_mapping(jar.file.bytes);
    read_string(jar_attribute(&jar, &arena, "Class-Path"));
    VECTOR_FOR_EACH(entry, &jar.entries) {
        SCRATCH_ARENA(scratch);
        Bytes contents;
        CHECK(jar_find(&jar, entry->name) == entry);
        if (jar_read(&jar, entry, &scratch, &contents, &error))
            read_bytes(contents);
    }
    unguard_mapping(jar.file.bytes);
    jar_close(&jar);
    return 0;
}

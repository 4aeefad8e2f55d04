/* A module image is opened, and each class that it lists is read and decompressed. */
#include "fuzzer.h"

/* A process opens one image for good, so its state must be within reach. */
#include "link/jimage.c" /* NOLINT(bugprone-suspicious-include) */

#define MODULE "m"

static void read_class(const char *name, UNUSED void *context)
{
    SCRATCH_ARENA(arena);
    Bytes bytes;
    Error error;
    if (jimage_read_class(&arena, MODULE, name, &bytes, &error))
        read_bytes(bytes);
}

static void close_image(void)
{
    unguard_mapping(image.mapping.bytes);
    if (image.mapping.bytes.data)
        file_unmap(&image.mapping);
    if (image.is_open)
        close(image.file);
    free(image.path);
    memset(&image, 0, sizeof image);
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
    options.java_home = ".";
    CHECK(mkdir("lib", S_IRWXU) == 0 || errno == EEXIST);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_file("lib/modules", (Bytes){data, size});
    guard_mapping(jimage_mapping("lib/modules"));
    read_class("p/C", NULL);
    Error error = {0};
    CHECK(jimage_for_each_class(read_class, NULL, &error) || error.kind == ERROR_IO);
    jimage_release_pages();
    close_image();
    return 0;
}

#include "link/jimage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/os.h"
#include "link/jimage_unpack.h"
#include "model/vm.h"

#define IMAGE_MAGIC 0xCAFEDADAU
#define IMAGE_VERSION 0x10000U
#define HASH_MULTIPLIER 0x01000193U

/* After it come the redirect table, the offsets of locations, locations, strings and the data. */
typedef struct {
    uint32_t magic, version, flags, resource_count, table_length, locations_size, strings_size;
} Header;

enum { AT_END, AT_MODULE, AT_PARENT, AT_BASE, AT_EXTENSION, AT_OFFSET, AT_PACKED_SIZE, AT_SIZE };

typedef struct {
    uint64_t at[AT_SIZE + 1];
} Location;

static struct {
    Mutex lock;
    bool is_open;
    int file;
    char *path;
    uint32_t table_length;
    uint64_t offsets, locations, strings, data, size;
    MappedFile mapping;
} image;

static bool read_at(void *buffer, size_t size, uint64_t offset)
{
    ssize_t got;
    do
        got = pread(image.file, buffer, size, (off_t)offset);
    while (got < 0 && errno == EINTR);
    return got == (ssize_t)size;
}

static bool read_header(void)
{
    Header header;
    struct stat status;
    if (fstat(image.file, &status) != 0 || !read_at(&header, sizeof header, 0))
        return false;
    image.table_length = header.table_length;
    image.offsets = sizeof header + sizeof(uint32_t) * header.table_length;
    image.locations = image.offsets + sizeof(uint32_t) * header.table_length;
    image.strings = image.locations + header.locations_size;
    image.data = image.strings + header.strings_size;
    image.size = (uint64_t)status.st_size;
    return header.magic == IMAGE_MAGIC && header.version == IMAGE_VERSION &&
           header.table_length > 0 && image.data <= image.size;
}

/* java.home is a folder of links, and an error should name the JDK's own file. */
static char *image_path(void)
{
    char *link = text_format("%s/lib/modules", options.java_home), *file = file_real_path(link);
    if (!file)
        return link;
    free(link);
    return file;
}

static bool open_image(Error *error)
{
    MUTEX_GUARD(&image.lock);
    if (image.is_open)
        return true;
    if (!image.path)
        image.path = image_path();
    image.file = open(image.path, O_RDONLY | O_CLOEXEC);
    if (image.file < 0)
        return error_set(error, ERROR_IO, "cannot open %s: %s", image.path, strerror(errno));
    image.is_open = read_header();
    if (image.is_open)
        return true;
    close(image.file);
    return error_set(error, ERROR_IO, "%s is not a module image of version 1.0", image.path);
}

static uint32_t slot_of(const char *path, uint32_t seed)
{
    for (const char *at = path; *at; at++)
        seed = seed * HASH_MULTIPLIER ^ (uint8_t)*at;
    return (seed & INT32_MAX) % image.table_length;
}

static bool read_location(uint64_t slot, Location *location)
{
    uint32_t offset;
    uint8_t bytes[COUNT_OF(location->at) * 9];
    if (!read_at(&offset, sizeof offset, image.offsets + slot * sizeof offset) ||
        !read_at(bytes, sizeof bytes, image.locations + offset))
        return false;
    for (size_t i = 0; i + 9 <= sizeof bytes;) {
        uint32_t kind = bytes[i] >> 3, length = (bytes[i] & 7) + 1U;
        if (kind == AT_END || kind > AT_SIZE)
            return kind == AT_END;
        location->at[kind] = load_be64(&bytes[i + 1]) >> (64 - 8 * length);
        i += 1 + length;
    }
    return false;
}

/* The table is a perfect hash, so an absent path leads to some other resource's location. */
static bool find_location(const char *path, Location *location)
{
    int32_t redirect;
    uint64_t slot = slot_of(path, HASH_MULTIPLIER);
    if (!read_at(&redirect, sizeof redirect, sizeof(Header) + slot * sizeof redirect) || !redirect)
        return false;
    slot = redirect < 0 ? (uint32_t)(-1 - redirect) : slot_of(path, (uint32_t)redirect);
    return read_location(slot, location);
}

static bool string_equals(Arena *arena, uint64_t offset, const char *text, size_t length)
{
    char *found = arena_alloc(arena, length + 1);
    return read_at(found, length + 1, image.strings + offset) && found[length] == '\0' &&
           memcmp(found, text, length) == 0;
}

static bool is_location_of(Arena *arena, const Location *location, const char *module,
                           const char *name)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    return string_equals(arena, location->at[AT_BASE], base, strlen(base)) &&
           string_equals(arena, location->at[AT_PARENT], name, slash ? slash - name : 0) &&
           string_equals(arena, location->at[AT_MODULE], module, strlen(module));
}

static bool map_image(Error *error)
{
    MUTEX_GUARD(&image.lock);
    return image.mapping.bytes.data || file_map(&image.mapping, image.path, error);
}

/* A packed class refers to the strings hundreds of times, too often for a system call each. */
static bool unpack(Arena *arena, const char *path, Bytes *bytes, Error *error)
{
    if (!map_image(error))
        return false;
    Bytes strings = {image.mapping.bytes.data + image.strings, image.data - image.strings};
    return (image.data <= image.mapping.bytes.size && jimage_unpack(arena, strings, bytes)) ||
           error_set(error, ERROR_IO, "cannot decompress %s from %s", path, image.path);
}

bool jimage_read_class(Arena *arena, const char *module, const char *name, Bytes *bytes,
                       Error *error)
{
    if (!open_image(error))
        return false;
    char *path = arena_alloc(arena, strlen(module) + strlen(name) + sizeof "//.class");
    stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(path, "/"), module), "/"), name), ".class");
    Location location = {0};
    if (!find_location(path, &location) || !is_location_of(arena, &location, module, name))
        return false;
    uint64_t packed_size = location.at[AT_PACKED_SIZE];
    uint64_t size = packed_size ? packed_size : location.at[AT_SIZE];
    uint8_t *data = size <= image.size ? arena_alloc(arena, size) : NULL;
    if (!data || !read_at(data, size, image.data + location.at[AT_OFFSET]))
        return error_set(error, ERROR_IO, "cannot read %s from %s", path, image.path);
    *bytes = (Bytes){data, size};
    return !packed_size || unpack(arena, path, bytes, error);
}

/* From the mapping. Empty if it does not lie among the strings. */
static const char *string_at(uint64_t offset)
{
    uint64_t size = image.data - image.strings;
    const char *strings = (const char *)image.mapping.bytes.data + image.strings;
    return offset < size && memchr(strings + offset, '\0', size - offset) ? strings + offset : "";
}

bool jimage_for_each_class(JimageVisitor *visit, void *context, Error *error)
{
    if (!open_image(error) || !map_image(error))
        return false;
    for (uint32_t slot = 0; slot < image.table_length; slot++) {
        Location location = {0};
        if (!read_location(slot, &location))
            return error_set(error, ERROR_IO, "the index of %s is damaged", image.path);
        const char *package = string_at(location.at[AT_PARENT]);
        if (!*package || strcmp(string_at(location.at[AT_EXTENSION]), "class") != 0)
            continue;
        AUTO_FREE char *name = text_format("%s/%s", package, string_at(location.at[AT_BASE]));
        visit(name, context);
    }
    return true;
}

Bytes jimage_mapping(const char *path)
{
    Error error;
    struct stat ours, asked;
    if (!open_image(&error) || fstat(image.file, &ours) != 0 || stat(path, &asked) != 0 ||
        ours.st_dev != asked.st_dev || ours.st_ino != asked.st_ino)
        return (Bytes){0};
    return map_image(&error) ? image.mapping.bytes : (Bytes){0};
}

void jimage_release_pages(void)
{
    MUTEX_GUARD(&image.lock);
    size_t start = align_up(image.data, OS_PAGE_SIZE);
    if (start < image.mapping.bytes.size)
        madvise((void *)(image.mapping.bytes.data + start), image.mapping.bytes.size - start,
                MADV_DONTNEED);
}

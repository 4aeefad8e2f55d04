/* The records are those of PKWARE's APPNOTE.TXT, section 4.3. */
#include "inspect/jar.h"

#include <strings.h>
#include <zlib.h>

#include "base/text.h"

#define VERSIONS "META-INF/versions/"
#define IN_ZIP64 UINT32_MAX /* a size or an offset that is given elsewhere */

enum { LOCAL_SIZE = 30, CENTRAL_SIZE = 46, END_SIZE = 22, END64_SIZE = 56, LOCATOR64_SIZE = 20 };
enum { STORED = 0, DEFLATED = 8, ZIP64_EXTRA = 1, BEST_DEFLATE_RATIO = 1032 };
enum { FIRST_VERSIONED_RELEASE = 8 };

static uint64_t load_le(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | at[size];
    return value;
}

static bool has_record(Bytes file, uint64_t offset, size_t size, const char *signature)
{
    return offset <= file.size && size <= file.size - offset &&
           memcmp(file.data + offset, signature, 4) == 0;
}

typedef struct {
    uint64_t start, end;
    uint64_t prefix; /* what precedes the zip file proper, which its offsets may not count */
} Directory;

static bool read_end_record(Bytes file, uint64_t end, Directory *directory)
{
    uint64_t size = load_le(file.data + end + 12, 4), offset = load_le(file.data + end + 16, 4);
    if (has_record(file, end - LOCATOR64_SIZE - END64_SIZE, END64_SIZE, "PK\6\6")) {
        end -= LOCATOR64_SIZE + END64_SIZE;
        size = load_le(file.data + end + 40, 8);
        offset = load_le(file.data + end + 48, 8);
    }
    *directory = (Directory){end - size, end, end - size - offset};
    return size <= end && offset <= end - size &&
           (size == 0 || has_record(file, end - size, CENTRAL_SIZE, "PK\1\2"));
}

static bool find_directory(Bytes file, Directory *directory)
{
    for (size_t comment = 0; comment <= UINT16_MAX && comment + END_SIZE <= file.size; comment++) {
        uint64_t end = file.size - END_SIZE - comment;
        if (has_record(file, end, END_SIZE, "PK\5\6") && read_end_record(file, end, directory))
            return true;
    }
    return false;
}

static void read_extras(JarEntry *entry, const uint8_t *at, const uint8_t *end)
{
    while (end - at >= 4 && load_le(at, 2) != ZIP64_EXTRA)
        at += MIN(4 + load_le(at + 2, 2), (uint64_t)(end - at));
    uint64_t *fields[] = {&entry->size, &entry->packed_size, &entry->header};
    for (size_t i = 0; i < COUNT_OF(fields) && end - at >= 4 + 8; i++) {
        if (*fields[i] == IN_ZIP64) {
            *fields[i] = load_le(at + 4, 8);
            at += 8;
        }
    }
}

static bool list_entries(Jar *jar, Arena *arena, Directory directory)
{
    Bytes file = {jar->file.bytes.data, directory.end};
    for (uint64_t offset = directory.start; offset < directory.end;) {
        if (!has_record(file, offset, CENTRAL_SIZE, "PK\1\2"))
            return false;
        const uint8_t *record = file.data + offset, *name = record + CENTRAL_SIZE;
        size_t name_size = load_le(record + 28, 2), extras_size = load_le(record + 30, 2);
        offset += CENTRAL_SIZE + name_size + extras_size + load_le(record + 32, 2);
        if (offset > directory.end)
            return false;
        JarEntry entry = {
            .name = arena_strndup(arena, (const char *)name, name_size),
            .method = (uint16_t)load_le(record + 10, 2),
            .packed_size = load_le(record + 20, 4),
            .size = load_le(record + 24, 4),
            .header = load_le(record + 42, 4),
        };
        read_extras(&entry, name + name_size, name + name_size + extras_size);
        entry.header += directory.prefix;
        VECTOR_PUSH_IN(arena, &jar->entries, entry);
    }
    return true;
}

/* Unfolds the main section, ending each line with one \n. */
static const char *unfold_manifest(Arena *arena, Bytes file)
{
    char *text = arena_alloc(arena, file.size + 2), *out = text;
    for (size_t i = 0; i < file.size; i++) {
        char character = (char)file.data[i];
        if (character != '\r' && character != '\n') {
            *out++ = character;
            continue;
        }
        i += character == '\r' && i + 1 < file.size && file.data[i + 1] == '\n';
        if (out == text || out[-1] == '\n')
            break;
        if (i + 1 < file.size && file.data[i + 1] == ' ')
            i++;
        else
            *out++ = '\n';
    }
    return text;
}

static bool read_manifest(Jar *jar, Arena *arena, Error *error)
{
    jar->manifest = "";
    const JarEntry *last = NULL;
    VECTOR_FOR_EACH(entry, &jar->entries)
        if (strcasecmp(entry->name, "META-INF/MANIFEST.MF") == 0)
            last = entry;
    Bytes bytes = {0};
    if (last && !jar_read(jar, last, arena, &bytes, error))
        return false;
    jar->manifest = unfold_manifest(arena, bytes);
    return true;
}

char *jar_attribute(const Jar *jar, Arena *arena, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = jar->manifest, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        if (strncasecmp(line, name, length) == 0 && starts_with(line + length, ": "))
            return arena_strndup(arena, line + length + 2, (size_t)(end - line) - length - 2);
    }
    return NULL;
}

static void add_versions(Jar *jar, Arena *arena, uint32_t release)
{
    const char *is_multi_release = jar_attribute(jar, arena, "Multi-Release");
    if (!is_multi_release || strcasecmp(is_multi_release, "true") != 0)
        return;
    for (uint32_t i = 0, count = jar->entries.count; i < count; i++) {
        JarEntry entry = jar->entries.items[i];
        if (!starts_with(entry.name, VERSIONS))
            continue;
        char *rest;
        unsigned long version = strtoul(entry.name + strlen(VERSIONS), &rest, 10);
        if (*rest != '/' || version < FIRST_VERSIONED_RELEASE || version > release)
            continue;
        entry.name = rest + 1;
        entry.release = (uint32_t)version;
        VECTOR_PUSH_IN(arena, &jar->entries, entry);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const JarEntry *)a)->name, ((const JarEntry *)b)->name);
}

/* Of two with one name the newer version counts, or else the later in the file. */
static int compare_entries(const void *a, const void *b)
{
    const JarEntry *first = a, *second = b;
    int order = compare_names(a, b);
    if (order == 0)
        order = (int)second->release - (int)first->release;
    return order ? order : ORDER_OF(second->header, first->header);
}

static void sort_entries(Jar *jar)
{
    if (jar->entries.count == 0)
        return;
    JarEntry *entries = jar->entries.items;
    qsort(entries, jar->entries.count, sizeof *entries, compare_entries);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < jar->entries.count; i++)
        if (compare_names(&entries[kept - 1], &entries[i]) != 0)
            entries[kept++] = entries[i];
    jar->entries.count = kept;
}

static bool read_contents(Jar *jar, Arena *arena, uint32_t release, Error *error)
{
    Directory directory;
    if (!find_directory(jar->file.bytes, &directory))
        return error_set(error, ERROR_IO, "it is not a jar, or has been cut short");
    if (!list_entries(jar, arena, directory))
        return error_set(error, ERROR_IO, "its list of entries is damaged");
    if (!read_manifest(jar, arena, error))
        return false;
    add_versions(jar, arena, release);
    sort_entries(jar);
    return true;
}

bool jar_open(Jar *jar, Arena *arena, const char *path, uint32_t release, Error *error)
{
    *jar = (Jar){0};
    if (!file_map(&jar->file, path, error))
        return false;
    if (read_contents(jar, arena, release, error))
        return true;
    jar_close(jar);
    const char *reason = arena_strdup(arena, error->message);
    return error_set(error, ERROR_IO, "cannot read %s: %s", path, reason);
}

void jar_close(Jar *jar)
{
    file_unmap(&jar->file);
    *jar = (Jar){0};
}

const JarEntry *jar_find(const Jar *jar, const char *name)
{
    if (jar->entries.count == 0)
        return NULL;
    return bsearch(&(JarEntry){.name = name}, jar->entries.items, jar->entries.count,
                   sizeof(JarEntry), compare_names);
}

static bool inflate_entry(const JarEntry *entry, const uint8_t *packed, Arena *arena, Bytes *bytes)
{
    if (entry->size > entry->packed_size * BEST_DEFLATE_RATIO)
        return false;
    z_stream stream = {.next_in = (uint8_t *)packed,
                       .avail_in = (uInt)entry->packed_size,
                       .next_out = arena_try_alloc(arena, entry->size + 1),
                       .avail_out = (uInt)entry->size + 1};
    *bytes = (Bytes){stream.next_out, entry->size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_out == entry->size;
    inflateEnd(&stream);
    return is_whole;
}

bool jar_read(const Jar *jar, const JarEntry *entry, Arena *arena, Bytes *bytes, Error *error)
{
    Bytes file = jar->file.bytes;
    if (entry->size > GB || entry->packed_size > GB)
        return error_set(error, ERROR_IO, "the entry %s is larger than 1 GB", entry->name);
    if (entry->method != STORED && entry->method != DEFLATED)
        return error_set(error, ERROR_IO, "the entry %s is compressed by the unknown method %u",
                         entry->name, entry->method);
    if (has_record(file, entry->header, LOCAL_SIZE, "PK\3\4")) {
        const uint8_t *record = file.data + entry->header;
        uint64_t start =
            entry->header + LOCAL_SIZE + load_le(record + 26, 2) + load_le(record + 28, 2);
        if (start + entry->packed_size <= file.size) {
            *bytes = (Bytes){file.data + start, entry->packed_size};
            if (entry->method == STORED || inflate_entry(entry, bytes->data, arena, bytes))
                return true;
        }
    }
    return error_set(error, ERROR_IO, "the entry %s is damaged", entry->name);
}

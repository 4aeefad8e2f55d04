#include "link/jimage_unpack.h"

#include <zlib.h>

#include "base/text.h"
#include "classfile/image.h"

#define PACKED_MAGIC 0xCAFEFAFAU

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint64_t packed_size, size;
    uint32_t method; /* an offset into the strings */
    uint32_t unused;
    uint8_t is_innermost;
} PackedHeader;

enum {
    DEFLATE_RATIO_MAXIMUM = 1032,
    LAYERS_MAXIMUM = 4, /* jlink applies each method at most once */
    BYTES_BEFORE_POOL = 10,
    TAG_SHARED_TEXT = 23,
    TAG_SHARED_DESCRIPTOR = 25,
};

/* After its first failure a reader is empty, and gives empty or zero results. */
typedef struct {
    Bytes rest;
    Bytes strings;
    bool failed;
} Reader;

static void fail(Reader *in)
{
    in->failed = true;
    in->rest.size = 0;
}

static Bytes take(Reader *in, size_t size)
{
    if (size > in->rest.size) {
        fail(in);
        size = 0;
    }
    Bytes taken = {in->rest.data, size};
    in->rest = (Bytes){taken.data + size, in->rest.size - size};
    return taken;
}

static uint32_t big_endian(uint32_t high_bits, Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        high_bits = high_bits << 8 | bytes.data[i];
    return high_bits;
}

/* A first byte 1LLxxxxx starts a number of LL bytes; any other, one of four. */
static uint32_t take_number(Reader *in)
{
    uint32_t first = big_endian(0, take(in, 1));
    if (first < 0x80)
        return big_endian(first, take(in, 3));
    return big_endian(first & 0x1f, take(in, (size_t)(first >> 5 & 3) - 1));
}

static const char *string_at(Reader *in, uint32_t offset)
{
    if (offset < in->strings.size &&
        memchr(in->strings.data + offset, 0, in->strings.size - offset))
        return (const char *)in->strings.data + offset;
    fail(in);
    return "";
}

static const char *take_string(Reader *in)
{
    return string_at(in, take_number(in));
}

static Bytes copy(Text *out, Reader *in, size_t size)
{
    Bytes bytes = take(in, size);
    text_append_n(out, (const char *)bytes.data, bytes.size);
    return bytes;
}

/* A descriptor is kept as its outline, such as "(L;I)L;", and a package and a name for each L. */
static void expand_descriptor(Text *out, Reader *in)
{
    const char *outline = take_string(in);
    Reader names = {.rest = take(in, take_number(in)), .strings = in->strings};
    for (size_t limit = out->length + UINT16_MAX; *outline && out->length <= limit; outline++) {
        text_append_char(out, *outline);
        if (*outline != 'L')
            continue;
        const char *package = take_string(&names);
        text_printf(out, "%s%s%s", package, package[0] ? "/" : "", take_string(&names));
    }
    if (names.failed)
        fail(in);
}

static void expand_text(Text *out, Reader *in, uint8_t tag)
{
    text_append_n(out, (const char[]){CONSTANT_UTF8, 0, 0}, 3);
    size_t start = out->length;
    if (tag == TAG_SHARED_TEXT)
        text_append(out, take_string(in));
    else
        expand_descriptor(out, in);

    size_t length = out->length - start;
    if (length > UINT16_MAX)
        fail(in);
    out->data[start - 2] = (char)(length >> 8);
    out->data[start - 1] = (char)length;
}

/* Returns how many of the pool's indices the entry takes (JVMS 4.4.5). */
static uint32_t expand_entry(Text *out, Reader *in)
{
    uint8_t tag = (uint8_t)big_endian(0, take(in, 1));
    if (tag == TAG_SHARED_TEXT || tag == TAG_SHARED_DESCRIPTOR) {
        expand_text(out, in, tag);
        return 1;
    }
    if (!constant_size(tag))
        fail(in);
    text_append_char(out, (char)tag);
    Bytes body = copy(out, in, constant_size(tag));
    if (tag == CONSTANT_UTF8)
        copy(out, in, big_endian(0, body));
    return tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE ? 2 : 1;
}

static Bytes expand_pool(Arena *arena, Reader *in)
{
    SCOPED_TEXT(out);
    copy(&out, in, BYTES_BEFORE_POOL - sizeof(uint16_t));
    uint32_t count = big_endian(0, copy(&out, in, sizeof(uint16_t)));
    for (uint32_t index = 1; index < count && !in->failed;)
        index += expand_entry(&out, in);
    copy(&out, in, in->rest.size);
    return (Bytes){memcpy(arena_alloc(arena, out.length), text_string(&out), out.length),
                   out.length};
}

static Bytes inflate_rest(Arena *arena, Reader *in, uint64_t size)
{
    if (size / DEFLATE_RATIO_MAXIMUM > in->rest.size) {
        fail(in);
        return in->rest;
    }
    uint8_t *plain = arena_alloc(arena, size);
    uLongf produced = size;
    if (uncompress(plain, &produced, in->rest.data, in->rest.size) != Z_OK || produced != size)
        fail(in);
    return (Bytes){plain, size};
}

bool jimage_unpack(Arena *arena, Bytes strings, Bytes *resource)
{
    for (int layer = 0; layer < LAYERS_MAXIMUM; layer++) {
        PackedHeader header = {0};
        Reader in = {.rest = *resource, .strings = strings};
        Bytes start = take(&in, sizeof header);
        memcpy(&header, start.data, start.size);
        if (header.magic != PACKED_MAGIC)
            return layer > 0;

        const char *method = string_at(&in, header.method);
        if (strcmp(method, "zip") == 0)
            *resource = inflate_rest(arena, &in, header.size);
        else if (strcmp(method, "compact-cp") == 0)
            *resource = expand_pool(arena, &in);
        else
            return false;
        if (in.failed)
            return false;
    }
    return false;
}

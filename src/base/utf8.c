#include "base/utf8.h"

#define EACH_BYTE(value) (0x0101010101010101ull * (value))

/* How many leading bytes are in 1..127, and so stand for themselves. */
static size_t plain_prefix(const char *text, size_t size)
{
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if ((word | (word - EACH_BYTE(1))) & EACH_BYTE(0x80))
            break;
    }
    while (at < size && (int8_t)text[at] > 0)
        at++;
    return at;
}

static bool is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t unit_size(uint16_t unit)
{
    return unit >= 0x800 ? 3 : unit >= 0x80 || unit == 0 ? 2 : 1;
}

uint16_t utf8_next(const char **cursor, const char *end)
{
    const uint8_t *at = (const uint8_t *)*cursor;
    ptrdiff_t left = end - *cursor;
    if ((at[0] & 0xe0) == 0xc0 && left >= 2 && is_continuation(at[1])) {
        *cursor += 2;
        return (uint16_t)((at[0] & 0x1f) << 6 | (at[1] & 0x3f));
    }
    if ((at[0] & 0xf0) == 0xe0 && left >= 3 && is_continuation(at[1]) && is_continuation(at[2])) {
        *cursor += 3;
        return (uint16_t)((at[0] & 0x0f) << 12 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f));
    }
    *cursor += 1;
    return at[0];
}

bool utf8_is_valid(const char *text, size_t size, bool allow_overlong)
{
    const char *end = text + size;
    for (text += plain_prefix(text, size); text < end;) {
        const char *start = text;
        size_t shortest = unit_size(utf8_next(&text, end));
        size_t actual = (size_t)(text - start);
        if (actual < shortest || (actual > shortest && !allow_overlong))
            return false;
    }
    return true;
}

size_t utf8_decoded_length(const char *text, size_t size, bool *is_latin1)
{
    const char *end = text + size;
    size_t count = plain_prefix(text, size);
    uint16_t all_bits = 0;
    for (text += count; text < end; count++)
        all_bits |= utf8_next(&text, end);
    if (is_latin1)
        *is_latin1 = all_bits <= 0xff;
    return count;
}

void utf8_to_utf16(const char *text, size_t size, uint16_t *units)
{
    for (const char *end = text + size; text < end;)
        *units++ = (int8_t)*text >= 0 ? (uint8_t)*text++ : utf8_next(&text, end);
}

void utf8_to_latin1(const char *text, size_t size, uint8_t *units)
{
    const char *end = text + size;
    size_t count = plain_prefix(text, size);
    memcpy(units, text, count);
    for (text += count; text < end;)
        units[count++] = (uint8_t)utf8_next(&text, end);
}

size_t utf8_size_of_utf16(const uint16_t *units, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += unit_size(units[i]);
    return size;
}

size_t utf8_size_of_latin1(const uint8_t *units, size_t count)
{
    size_t size = plain_prefix((const char *)units, count);
    for (size_t i = size; i < count; i++)
        size += unit_size(units[i]);
    return size;
}

static size_t encode(uint16_t unit, char *out)
{
    static const uint8_t lead_marks[] = {0, 0x00, 0xc0, 0xe0};
    size_t size = unit_size(unit);
    for (size_t i = size - 1; i > 0; i--, unit >>= 6)
        out[i] = (char)(0x80 | (unit & 0x3f));
    out[0] = (char)(lead_marks[size] | unit);
    return size;
}

size_t utf8_from_utf16(const uint16_t *units, size_t count, char *text)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += encode(units[i], text + size);
    text[size] = '\0';
    return size;
}

size_t utf8_from_latin1(const uint8_t *units, size_t count, char *text)
{
    size_t size = plain_prefix((const char *)units, count);
    memcpy(text, units, size);
    for (size_t i = size; i < count; i++)
        size += encode(units[i], text + size);
    text[size] = '\0';
    return size;
}

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0x3ff };
enum { FIRST_SUPPLEMENTARY = 0x10000, LAST_CHARACTER = 0x10ffff };

uint32_t utf8_next_character(const char **cursor, const char *end)
{
    const uint8_t *at = (const uint8_t *)*cursor;
    if ((at[0] & 0xf8) == 0xf0 && end - *cursor >= 4 && is_continuation(at[1]) &&
        is_continuation(at[2]) && is_continuation(at[3])) {
        *cursor += 4;
        uint32_t character =
            (at[0] & 7U) << 18 | (at[1] & 0x3fU) << 12 | (at[2] & 0x3fU) << 6 | (at[3] & 0x3fU);
        return MIN(character, LAST_CHARACTER);
    }
    uint32_t unit = utf8_next(cursor, end);
    const char *after = *cursor;
    if ((unit & ~SURROGATE_MASK) != HIGH_SURROGATE || after == end)
        return unit;
    uint32_t low = utf8_next(&after, end);
    if ((low & ~SURROGATE_MASK) != LOW_SURROGATE)
        return unit;
    *cursor = after;
    return FIRST_SUPPLEMENTARY + ((unit & SURROGATE_MASK) << 10 | (low & SURROGATE_MASK));
}

void utf8_append_character(Text *out, uint32_t character, Utf8Form form)
{
    char bytes[2 * 3 + 1] = {0};
    if (character < FIRST_SUPPLEMENTARY) {
        utf8_from_utf16(&(uint16_t){(uint16_t)character}, 1, bytes);
    } else if (form == UTF8_MODIFIED) {
        uint16_t pair[] = {(uint16_t)(HIGH_SURROGATE + ((character - FIRST_SUPPLEMENTARY) >> 10)),
                           (uint16_t)(LOW_SURROGATE + (character & SURROGATE_MASK))};
        utf8_from_utf16(pair, COUNT_OF(pair), bytes);
    } else {
        bytes[0] = (char)(0xf0 | character >> 18);
        for (int i = 1; i < 4; i++)
            bytes[i] = (char)(0x80 | (character >> (18 - 6 * i) & 0x3f));
    }
    text_append(out, bytes);
}

void utf8_recode(Text *out, const char *text, Utf8Form form)
{
    const char *end = text + strlen(text);
    size_t plain = plain_prefix(text, (size_t)(end - text));
    text_append_n(out, text, plain);
    for (text += plain; text < end;)
        utf8_append_character(out, utf8_next_character(&text, end), form);
}

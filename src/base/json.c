#include "base/json.h"

#include "base/utf8.h"

static bool is_plain(uint32_t character)
{
    return character >= ' ' && character <= '~' && character != '"' && character != '\\' &&
           character != '<';
}

static void put_quoted(FILE *file, const char *text)
{
    putc_unlocked('"', file);
    for (const char *end = text + strlen(text); text < end;) {
        const char *run = text;
        while (is_plain((uint8_t)*text))
            text++;
        fwrite_unlocked(run, 1, (size_t)(text - run), file);
        if (text == end)
            break;
        uint32_t character = utf8_next_character(&text, end);
        if (character > 0xffff)
            fprintf(file, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10),
                    0xdc00 + (character & 0x3ff));
        else
            fprintf(file, "\\u%04x", character);
    }
    putc_unlocked('"', file);
}

static void begin_value(Json *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->file);
    json->needs_comma = true;
    if (key) {
        put_quoted(json->file, key);
        putc_unlocked(':', json->file);
    }
}

void json_open(Json *json, const char *key, char bracket)
{
    begin_value(json, key);
    putc_unlocked(bracket, json->file);
    json->needs_comma = false;
}

void json_close(Json *json, char bracket)
{
    putc_unlocked(bracket, json->file);
    json->needs_comma = true;
}

void json_text(Json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        put_quoted(json->file, text);
    else
        fputs_unlocked("null", json->file);
}

void json_integer(Json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    /* printf would take a third of the time that a trace's file takes to write. */
    char digits[sizeof "-9223372036854775808"], *end = digits + sizeof digits, *first = end;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (value < 0)
        *--first = '-';
    fwrite_unlocked(first, 1, (size_t)(end - first), json->file);
}

void json_bool(Json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs_unlocked(value ? "true" : "false", json->file);
}

#include "base/json.h"

#include <inttypes.h>

#include "base/utf8.h"

static void put_quoted(FILE *file, const char *text)
{
    putc_unlocked('"', file);
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character = utf8_next_character(&text, end);
        if (character > 0xffff)
            fprintf(file, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10),
                    0xdc00 + (character & 0x3ff));
        else if (character < ' ' || character > '~' || character == '"' || character == '\\' ||
                 character == '<')
            fprintf(file, "\\u%04x", character);
        else
            putc_unlocked((int)character, file);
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
    fprintf(json->file, "%" PRId64, value);
}

void json_bool(Json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs_unlocked(value ? "true" : "false", json->file);
}

/* text.h - a growable string, and tests of plain ones.
 *
 * A zero-initialized Text is empty; its storage comes from malloc. */
#pragma once

#include "base/base.h"

typedef struct Text {
    char *data; /* NUL-terminated, or NULL before the first append. */
    size_t length;
    size_t capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_n(Text *text, const char *string, size_t length);
void text_append_char(Text *text, char character);
PRINTF_LIKE(2, 3) void text_printf(Text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(Text *text, const char *format, va_list arguments);

/* The contents, valid until the next change. */
static inline const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

/* Hands the contents to the caller, who frees them, and leaves `text` empty. */
MUST_USE char *text_take(Text *text);
void text_free(Text *text);

/* Declares an empty `Text name`, freed at the end of the enclosing block. */
#define SCOPED_TEXT(name) __attribute__((cleanup(text_free))) Text name = {0}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), wanted = strlen(suffix);
    return length >= wanted && strcmp(string + length - wanted, suffix) == 0;
}

/* For sorting an array of strings. */
int compare_strings(const void *a, const void *b);

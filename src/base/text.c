#include "base/text.h"

enum { FIRST_CAPACITY = 64 };

void text_append_n(Text *text, const char *string, size_t length)
{
    size_t needed = text->length + length + 1;
    if (needed > text->capacity) {
        text->capacity = MAX(2 * needed, FIRST_CAPACITY);
        text->data = xrealloc(text->data, text->capacity);
    }
    memcpy(text->data + text->length, string, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_append(Text *text, const char *string)
{
    text_append_n(text, string, strlen(string));
}

void text_append_char(Text *text, char character)
{
    text_append_n(text, &character, 1);
}

void text_vprintf(Text *text, const char *format, va_list arguments)
{
    AUTO_FREE char *formatted = text_vformat(format, arguments);
    text_append(text, formatted);
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

char *text_take(Text *text)
{
    char *contents = text->data ? text->data : xstrdup("");
    *text = (Text){0};
    return contents;
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

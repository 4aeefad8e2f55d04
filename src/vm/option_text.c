#include "vm/option_text.h"

#include <ctype.h>
#include <errno.h>

bool option_read_size(const char *text, size_t *size)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *end;
    errno = 0;
    size_t number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno)
        return false;

    static const char suffixes[] = "kmgt";
    const char *suffix = *end ? strchr(suffixes, *end | ('a' ^ 'A')) : NULL;
    if (*end && (!suffix || end[1]))
        return false;
    size_t unit = suffix ? KB << (10 * (suffix - suffixes)) : 1;
    return !__builtin_mul_overflow(number, unit, size);
}

void option_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Ibrik warning: %s\n", message);
}

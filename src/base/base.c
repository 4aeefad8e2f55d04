#include "base/base.h"

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("Fatal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static void *allocated(void *block)
{
    if (UNLIKELY(!block))
        fatal("out of native memory");
    return block;
}

void *xmalloc(size_t size)
{
    return allocated(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return allocated(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *block, size_t size)
{
    return allocated(realloc(block, MAX(size, 1)));
}

char *xstrdup(const char *text)
{
    return allocated(strdup(text));
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

#include "base/base.h"

#include <unistd.h>

static void complain(const char *heading, const char *format, va_list arguments)
{
    flockfile(stderr);
    fputs(heading, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain("Fatal error: ", format, arguments);
    va_end(arguments);
    abort();
}

/* Exit handlers may allocate, or wait for a lock that the caller holds, so none runs. */
void exit_out_of_memory(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain("Error: Ibrik is out of memory: ", format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static void *allocated(void *block)
{
    if (UNLIKELY(!block))
        exit_out_of_memory("the C allocator has refused a request");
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

#include "launcher/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void launcher_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ibrik: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

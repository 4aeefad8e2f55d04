#include "base/error.h"

bool error_vset(Error *error, ErrorKind kind, const char *format, va_list arguments)
{
    /* Formatted aside, because an argument may be the error's present message. */
    AUTO_FREE char *message = text_vformat(format, arguments);
    size_t length = strnlen(message, sizeof error->message - 1);
    while (length > 0 && (message[length] & 0xc0) == 0x80)
        length--;
    memcpy(error->message, message, length);
    error->message[length] = '\0';
    error->kind = kind;
    return false;
}

bool error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset(error, kind, format, arguments);
    va_end(arguments);
    return false;
}

/* error.h - bad input as a value: what kind of failure it is, and a message that says where.
 *
 * An Error owns no memory. Zero-initialized it means "no error".
 */
#pragma once

#include "base/base.h"

typedef enum ErrorKind {
    ERROR_NONE,
    ERROR_IO,
    ERROR_INVALID_ARGUMENT,
    ERROR_OUT_OF_MEMORY,
    ERROR_CLASS_FORMAT,
    ERROR_UNSUPPORTED_CLASS_VERSION,
    ERROR_NO_CLASS_DEF,
    ERROR_VERIFY,
    ERROR_PENDING, /* A callback failed, and its owner holds the reason. */
} ErrorKind;

typedef struct Error {
    ErrorKind kind;
    char message[1020]; /* A longer message is cut short, between characters. */
} Error;

/* Fills `error` and returns false, so that a failing function can return the call. */
COLD PRINTF_LIKE(3, 4) bool error_set(Error *error, ErrorKind kind, const char *format, ...);
COLD PRINTF_LIKE(3, 0) bool error_vset(Error *error, ErrorKind kind, const char *format,
                                       va_list arguments);

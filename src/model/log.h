/* log.h - where the lines of -Xlog and -verbose go. Callers first ask `options` whether a log is
 * on.
 *
 * Threads  Any thread may write. Outputs are opened and chosen before there is a second one.
 */
#pragma once

#include "base/error.h"

typedef enum { LOG_GC, LOG_CLASSES, LOG_CACHE, LOG_COUNT } Log;

/* A file that passes `size` becomes name.0, then name.1 and so on, up to `count` files in a ring.
 * If either is zero, the file grows for ever. */
typedef struct {
    size_t count;
    size_t size;
} LogRotation;

typedef struct LogOutput LogOutput;

/* NULL is standard output. */
extern LogOutput *log_outputs[LOG_COUNT];

LogOutput *log_standard_error(void);

/* One path gives one output, which is never closed. NULL on failure. */
MUST_USE LogOutput *log_open_file(const char *path, LogRotation rotation, Error *error);

/* Adds the newline, and writes the line whole. */
COLD PRINTF_LIKE(2, 3) void log_line(Log log, const char *format, ...);

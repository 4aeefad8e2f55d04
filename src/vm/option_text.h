/* option_text.h - the small pieces of syntax that options share. */
#pragma once

#include "base/text.h"

/* A decimal or hexadecimal number, with one of the suffixes k, m, g and t, or none. */
MUST_USE bool option_read_size(const char *text, size_t *size);

/* Says on standard error that something given will have no effect. */
COLD PRINTF_LIKE(1, 2) void option_warn(const char *format, ...);

/* terminal.h - writing text that came from class files and paths, safely.
 *
 * Text is UTF-8, modified or not, and comes out as plain UTF-8. Whatever a terminal might obey,
 * line breaks included, comes out as an escape such as \u001b.
 */
#pragma once

#include "base/text.h"

void terminal_escape(Text *out, const char *text);

/* How many characters escaped text has. */
size_t terminal_width(const char *escaped);

/* Writes the whole formatted text, escaped, and then a line break. */
PRINTF_LIKE(2, 3) void terminal_line(FILE *file, const char *format, ...);

/* Writes such a line on standard error, after the program's name. */
PRINTF_LIKE(1, 2) void terminal_complain(const char *format, ...);

/* The noun's ending for that many: "" or `ending`. */
static inline const char *plural(size_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

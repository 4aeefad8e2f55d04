#include "inspect/terminal.h"

#include "base/utf8.h"

static bool is_unsafe(uint32_t character)
{
    switch (character) {
    case 0x00 ... 0x1f:
    case 0x7f ... 0x9f:
    case 0x2028 ... 0x202e: /* line separators, and changes of direction */
    case 0x2066 ... 0x2069:
    case 0xd800 ... 0xdfff: /* half a pair */
        return true;
    default:
        return false;
    }
}

void terminal_escape(Text *out, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        const char *plain = text;
        while (*text >= ' ' && *text <= '~')
            text++;
        text_append_n(out, plain, (size_t)(text - plain));
        if (text == end)
            break;
        uint32_t character = utf8_next_character(&text, end);
        if (is_unsafe(character))
            text_printf(out, "\\u%04x", character);
        else
            utf8_append_character(out, character, UTF8_PLAIN);
    }
}

size_t terminal_width(const char *escaped)
{
    size_t width = 0;
    for (; *escaped; escaped++)
        width += (*escaped & 0xc0) != 0x80;
    return width;
}

static void write_line(FILE *file, const char *prefix, const char *format, va_list arguments)
{
    AUTO_FREE char *raw = text_vformat(format, arguments);
    SCOPED_TEXT(line);
    text_append(&line, prefix);
    terminal_escape(&line, raw);
    text_append_char(&line, '\n');
    fputs(text_string(&line), file);
}

void terminal_line(FILE *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(file, "", format, arguments);
    va_end(arguments);
}

void terminal_complain(const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, "ibrik: ", format, arguments);
    va_end(arguments);
}

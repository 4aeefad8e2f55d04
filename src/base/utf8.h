/* utf8.h - modified UTF-8 (JVMS 4.4.7) to and from UTF-16 and Latin-1.
 *
 * Each UTF-16 unit is encoded by itself in one to three bytes, and U+0000 in two, so encoded text
 * holds no NUL. Decoding is safe on any input: a byte that begins no well-formed sequence stands
 * for the unit of the same value.
 */
#pragma once

#include "base/text.h"

/* `allow_overlong` accepts units encoded in more bytes than they need. */
bool utf8_is_valid(const char *text, size_t size, bool allow_overlong);

/* Decodes the unit at `*cursor`, which is before `end`, and steps past it. */
uint16_t utf8_next(const char **cursor, const char *end);

/* Returns how many units the text decodes to. `is_latin1`, if given, says if all are below 256. */
size_t utf8_decoded_length(const char *text, size_t size, bool *is_latin1);
void utf8_to_utf16(const char *text, size_t size, uint16_t *units);
void utf8_to_latin1(const char *text, size_t size, uint8_t *units);

/* The encoded size, without a terminator. */
size_t utf8_size_of_utf16(const uint16_t *units, size_t count);
size_t utf8_size_of_latin1(const uint8_t *units, size_t count);

/* Write the encoding and then a NUL, and return the size without it. */
size_t utf8_from_utf16(const uint16_t *units, size_t count, char *text);
size_t utf8_from_latin1(const uint8_t *units, size_t count, char *text);

/* Plain UTF-8, which files and terminals use, gives a character beyond U+FFFF four bytes. */
typedef enum { UTF8_MODIFIED, UTF8_PLAIN } Utf8Form;

/* As utf8_next, but for a whole character, in either form. */
uint32_t utf8_next_character(const char **cursor, const char *end);

void utf8_append_character(Text *out, uint32_t character, Utf8Form form);

/* Appends text of either form in the one that is asked for. */
void utf8_recode(Text *out, const char *text, Utf8Form form);

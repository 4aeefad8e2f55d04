/* json.h - writing JSON as a stream. The output is ASCII, and safe inside an HTML script element.
 *
 * Each function writes one value: with its key inside an object, and with a NULL key elsewhere.
 */
#pragma once

#include "base/base.h"

typedef struct {
    FILE *file;
    bool needs_comma;
} Json;

/* `bracket` is the one to write: { or [ to open, and } or ] to close. */
void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

/* The text is UTF-8, modified or not. NULL gives null. */
void json_text(Json *json, const char *key, const char *text);
void json_integer(Json *json, const char *key, int64_t value);
void json_bool(Json *json, const char *key, bool value);

#include "vm/tuning_flags.h"

#include <ctype.h>

enum { LONGEST_NAME = 64 };

/* One string needs no relocations when the library loads. */
static const char names[] =
#include "vm/hotspot_flags.inc"
    ;

bool tuning_flag_exists(const char *name)
{
    AUTO_FREE char *between_spaces = text_format(" %s ", name);
    return !strchr(name, ' ') && strstr(names, between_spaces);
}

/* Levenshtein's, without regard to case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = diagonal + (tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void nearest_consider(Nearest *nearest, const char *known, size_t length)
{
    size_t given = strlen(nearest->given);
    if (given > LONGEST_NAME)
        return;
    size_t distance = edit_distance(known, length, nearest->given, given);
    if (distance <= (given + 2) / 3 && (!nearest->known || distance < nearest->distance))
        *nearest = (Nearest){nearest->given, known, (int)length, distance};
}

void nearest_consider_tuning_flags(Nearest *nearest)
{
    for (const char *at = names + 1; *at; at += strcspn(at, " ") + 1)
        nearest_consider(nearest, at, strcspn(at, " "));
}

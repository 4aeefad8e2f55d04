#include "vm/tuning_flags.h"

#include <ctype.h>

#include "base/jdk_release.h"
#include "model/vm.h"
#include "vm/option_text.h"

enum { LONGEST_NAME = 64 };

/* One string needs no relocations when the library loads. */
static const char names[] =
#include "vm/hotspot_flags.inc"
    ;

/* The letter for the JDK's release, whose file is read only if the releases differ. */
static char treatment(const char *letters)
{
    static char version[JDK_VERSION_SIZE];
    if (letters[0] == ' ' || (!version[0] && !jdk_read_version(options.java_home, version)))
        return 'y';
    char *next;
    for (const char *release = SUPPORTED_RELEASES; *release; release = next, letters++) {
        if (strtol(release, &next, 10) == strtol(version, NULL, 10))
            return *letters;
    }
    return 'y';
}

static bool is_number(const char *text)
{
    size_t size;
    char *end;
    strtod(text, &end);
    return option_read_size(text, &size) || (end != text && !*end);
}

/* HotSpot's words for it, or NULL. `value` is empty, or starts with the equals sign. */
static const char *find_fault(char kind, bool has_sign, const char *value)
{
    if (kind == '*')
        return NULL;
    if (kind == '+' && !has_sign)
        return "Missing +/- setting for";
    if (kind != '+' && has_sign)
        return "Unexpected +/- setting in";
    bool suits = kind == '+' ? !value[0] : value[0] && (kind == '=' || is_number(value + 1));
    return suits ? NULL : "Improperly specified";
}

FlagVerdict tuning_flag_check(const char *flag, Error *error)
{
    bool has_sign = flag[0] == '+' || flag[0] == '-';
    const char *name = flag + has_sign;
    int length = (int)strcspn(name, "=: ");
    AUTO_FREE char *key = text_format(" %.*s:", length, name);
    const char *entry = strstr(names, key);
    if (!entry)
        return FLAG_UNKNOWN;
    const char *kind = entry + strlen(key);
    switch (treatment(kind + 1)) {
    case 'n':
        return FLAG_UNKNOWN;
    case 'o':
        option_warn("Ignoring option %.*s; support was removed from this JDK", length, name);
        return FLAG_ACCEPTED;
    default:
        break;
    }
    const char *fault = find_fault(*kind, has_sign, name + length);
    if (!fault)
        return FLAG_ACCEPTED;
    error_set(error, ERROR_INVALID_ARGUMENT, "%s VM option '%s'", fault, name);
    return FLAG_MALFORMED;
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
    for (const char *at = names + 1; *at; at += strcspn(at, " ") + 1) {
        size_t length = strcspn(at, ":");
        if (treatment(at + length + strlen(":+")) == 'y')
            nearest_consider(nearest, at, length);
    }
}

#include "vm/option_sources.h"

#include <ctype.h>
#include <errno.h>

#include "base/os.h"
#include "base/text.h"
#include "model/vm.h"

#define OPTIONS_FILE "-XX:VMOptionsFile="
#define FLAGS_FILE "-XX:Flags="
#define WHITE_SPACE " \t\n\v\f\r"

enum { LARGEST_FILE_MB = 16 };

typedef struct {
    Words *words;
    Arena *arena;
    Error *error;
} Gathering;

typedef enum { PLAIN, WITH_COMMENTS } Syntax;

/* Splits the text at white space, which quotes of either kind protect. */
static bool split(const Gathering *into, const char *at, Syntax syntax, const char *source)
{
    char *out = arena_alloc(into->arena, strlen(at) + 1);
    while (*(at += strspn(at, WHITE_SPACE))) {
        if (syntax == WITH_COMMENTS && *at == '#') {
            at += strcspn(at, "\n");
            continue;
        }
        VECTOR_PUSH(into->words, out);
        char quote = 0;
        for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '\'' || *at == '"'))
                quote = *at;
            else
                *out++ = *at;
        }
        if (quote)
            return error_set(into->error, ERROR_INVALID_ARGUMENT, "Unmatched quote in %s", source);
        *out++ = '\0';
    }
    return true;
}

/* Read and not mapped, since it may be a pipe. */
static bool add_file(const Gathering *into, const char *path, Syntax syntax)
{
    SCOPED_TEXT(text);
    bool is_whole = file_read_all(path, LARGEST_FILE_MB * MB, &text);
    if (!is_whole && errno != EFBIG && errno != EISDIR)
        return error_set(into->error, ERROR_IO, "Could not open options file '%s'", path);
    if (!is_whole || strlen(text_string(&text)) != text.length)
        return error_set(into->error, ERROR_IO, "Options file '%s' is not text of at most %d MB",
                         path, LARGEST_FILE_MB);
    return split(into, text_string(&text), syntax, path);
}

static bool add_variable(const Gathering *into, const char *variable)
{
    const char *text = secure_getenv(variable);
    if (!text || !text[0])
        return true;
    fprintf(stderr, "Picked up %s: %s\n", variable, text);
    return split(into, text, PLAIN, variable);
}

/* The JNI specification's three hooks are no options of the command line. Ibrik prints and aborts
 * by itself, so only "exit" is ever called. */
static bool add_callers(const Gathering *into, const JavaVMInitArgs *arguments)
{
    for (jint i = 0; i < arguments->nOptions; i++) {
        const JavaVMOption *option = &arguments->options[i];
        if (strcmp(option->optionString, "exit") == 0)
            options.exit_hook = (void (*)(int))option->extraInfo;
        else if (strcmp(option->optionString, "abort") != 0 &&
                 strcmp(option->optionString, "vfprintf") != 0)
            VECTOR_PUSH(into->words, arena_strdup(into->arena, option->optionString));
    }
    return true;
}

static bool add_options_file(const Gathering *into, const char *path)
{
    uint32_t first = into->words->count;
    if (!add_file(into, path, PLAIN))
        return false;
    for (uint32_t i = first; i < into->words->count; i++) {
        if (starts_with(into->words->items[i], OPTIONS_FILE))
            return error_set(into->error, ERROR_INVALID_ARGUMENT,
                             "A VM options file may not refer to a VM options file: %s", path);
    }
    return true;
}

/* Its flags are written without -XX:. */
static bool add_flags_file(const Gathering *into, const char *path)
{
    uint32_t first = into->words->count;
    if (!add_file(into, path, WITH_COMMENTS))
        return false;
    for (uint32_t i = first; i < into->words->count; i++)
        into->words->items[i] = arena_format(into->arena, "-XX:%s", into->words->items[i]);
    return true;
}

static bool expand_files(const Gathering *into, const Words *given)
{
    const char *flags_file = NULL;
    VECTOR_FOR_EACH(word, given) {
        if (starts_with(*word, FLAGS_FILE))
            flags_file = *word + strlen(FLAGS_FILE);
    }
    if (flags_file && !add_flags_file(into, flags_file))
        return false;
    VECTOR_FOR_EACH(word, given) {
        if (!starts_with(*word, OPTIONS_FILE))
            VECTOR_PUSH(into->words, *word);
        else if (!add_options_file(into, *word + strlen(OPTIONS_FILE)))
            return false;
    }
    return true;
}

bool option_sources_gather(Words *words, Arena *arena, const JavaVMInitArgs *arguments,
                           Error *error)
{
    Words given = {0};
    Gathering into = {&given, arena, error};
    bool gathered = add_variable(&into, "JAVA_TOOL_OPTIONS") && add_callers(&into, arguments) &&
                    add_variable(&into, "_JAVA_OPTIONS") &&
                    expand_files(&(Gathering){words, arena, error}, &given);
    VECTOR_FREE(&given);
    return gathered;
}

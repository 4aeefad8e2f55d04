#include "vm/options.h"

#include "model/events.h"
#include "model/log.h"
#include "vm/option_sources.h"
#include "vm/option_table.h"
#include "vm/option_text.h"

static bool refuse_unknown_flag(const char *flag, Error *error)
{
    flag += flag[0] == '+' || flag[0] == '-';
    Nearest nearest = {.given = arena_strndup(parsing.texts, flag, strcspn(flag, "="))};
    option_table_consider_flags(&nearest);
    nearest_consider_tuning_flags(&nearest);
    if (!nearest.known)
        return error_set(error, ERROR_INVALID_ARGUMENT, "Unrecognized VM option '%s'", flag);
    return error_set(error, ERROR_INVALID_ARGUMENT,
                     "Unrecognized VM option '%s'\nDid you mean '%.*s'?", flag, nearest.length,
                     nearest.known);
}

static bool parse_unlisted(const char *text, Error *error)
{
    if (parsing.ignore_unrecognized && (starts_with(text, "-X") || text[0] == '_'))
        return true;
    if (!starts_with(text, "-XX:"))
        return error_set(error, ERROR_INVALID_ARGUMENT, "Unrecognized option: %s", text);
    const char *flag = text + strlen("-XX:");
    FlagVerdict verdict = tuning_flag_check(flag, error);
    return verdict == FLAG_UNKNOWN ? refuse_unknown_flag(flag, error) : verdict == FLAG_ACCEPTED;
}

static bool parse_option(const char *text, Error *error)
{
    bool is_launchers = starts_with(text, "-Djava.class.path") ||
                        starts_with(text, "-Dsun.java.command") ||
                        starts_with(text, "-Dsun.java.launcher");
    if (!is_launchers)
        VECTOR_PUSH(&options.arguments, text);
    OptionOutcome outcome = option_table_apply(text, error);
    return outcome == OPTION_UNLISTED ? parse_unlisted(text, error) : outcome == OPTION_APPLIED;
}

static bool parse_words(const Words *words, Error *error)
{
    /* This one acts on the options before it too. */
    VECTOR_FOR_EACH(word, words) {
        parsing.ignore_unrecognized |= strcmp(*word, "-XX:+IgnoreUnrecognizedVMOptions") == 0;
    }
    VECTOR_FOR_EACH(word, words) {
        if (!parse_option(*word, error))
            return false;
    }
    return true;
}

static void echo_flags(void)
{
    VECTOR_FOR_EACH(argument, &options.arguments) {
        if (starts_with(*argument, "-XX:"))
            printf("VM option '%s'\n", *argument + strlen("-XX:"));
    }
    fflush(stdout);
}

bool options_parse(const JavaVMInitArgs *arguments, const char *java_home, Error *error)
{
    static Arena texts;
    VECTOR_FREE(&options.arguments);
    VECTOR_FREE(&options.properties);
    VECTOR_FREE(&options.assertion_rules);
    VECTOR_FREE(&options.patches);
    VECTOR_FREE(&options.agents);
    options = (Options){.java_home = java_home, .null_messages = true, .container_support = true};
    parsing = (Parsing){.texts = &texts,
                        .shares = MEMORY_SHARES_UNSET,
                        .ignore_unrecognized = arguments->ignoreUnrecognized};
    memset(log_outputs, 0, sizeof log_outputs);

    Words words = {0};
    bool parsed =
        option_sources_gather(&words, &texts, arguments, error) && parse_words(&words, error);
    VECTOR_FREE(&words);
    if (parsing.echo)
        echo_flags();
    /* The stepper must see every call, and a snapshot's are already linked. */
    if (trace_options.step)
        options.share = SHARE_OFF;
    options.interpret_only |= !IBRIK_JIT || trace_options.step;
    return parsed && sizing_settle(&parsing.shares, error);
}

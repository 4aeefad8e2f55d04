#include "vm/options.h"

#include "base/os.h"
#include "base/text.h"
#include "link/boot_path.h"
#include "model/events.h"
#include "vm/machine.h"
#include "vm/tuning_flags.h"

#include <ctype.h>
#include <errno.h>
#include <sys/auxv.h>

#define HEAP_MINIMUM (2 * MB)
#define HEAP_LIMIT (32 * GB) /* what a 32-bit reference reaches */
#define SMALL_MACHINE_HEAP (126 * MB)
#define STACK_MINIMUM (144 * KB)
#define STACK_DEFAULT MB
#define STACK_LIMIT GB

/* What only the parser needs. */
typedef struct {
    size_t ram;
    double ram_percentage; /* negative until given */
    bool ignore_unrecognized;
    uint32_t add_modules, add_exports, add_opens, add_reads, patches, native_access;
} Parsing;

static Parsing parsing;
static Arena texts;

typedef struct Option Option;

/* An option that was met. For -XX:+Name and -XX:-Name, the value is the sign. */
typedef struct {
    const Option *option;
    const char *text;
    const char *value;
    Error *error;
} Use;

struct Option {
    /* "-Xint" matches itself; "-Xmx<size>" whatever starts with "-Xmx"; "-XX:+Name" either sign. */
    const char *pattern;
    bool (*apply)(const Use *use);
    void *target;
    const char *detail; /* a property's key, or what a message calls the value */
    const char *help;   /* NULL for another spelling of the row before */
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool unrecognized(const char *text, Error *error)
{
    return error_set(error, ERROR_INVALID_ARGUMENT, "Unrecognized option: %s", text);
}

static bool reject(const Use *use)
{
    if (starts_with(use->text, "-XX:"))
        return error_set(use->error, ERROR_INVALID_ARGUMENT, "Improperly specified VM option '%s'",
                         use->text + strlen("-XX:"));
    return error_set(use->error, ERROR_INVALID_ARGUMENT, "Invalid %s: %s", use->option->detail,
                     use->text);
}

/* A decimal or hexadecimal number, with one of the suffixes k, m, g and t, or none. */
static bool parse_size(const char *text, size_t *size)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *end;
    errno = 0;
    size_t number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno)
        return false;

    static const char suffixes[] = "kmgt";
    const char *suffix = *end ? strchr(suffixes, *end | ('a' ^ 'A')) : NULL;
    if (*end && (!suffix || end[1]))
        return false;
    size_t unit = suffix ? KB << (10 * (suffix - suffixes)) : 1;
    return !__builtin_mul_overflow(number, unit, size);
}

static void add_property(const char *key, const char *value)
{
    VECTOR_PUSH(&options.properties, (Property){key, value});
}

/* ---- What the rows do ---- */

static bool ignore(UNUSED const Use *use)
{
    return true;
}

static bool set_flag(const Use *use)
{
    *(bool *)use->option->target = use->value[0] != '-';
    return true;
}

static bool set_opposite_flag(const Use *use)
{
    *(bool *)use->option->target = use->value[0] == '-';
    return true;
}

static bool clear_flag(const Use *use)
{
    *(bool *)use->option->target = false;
    return true;
}

static bool set_text(const Use *use)
{
    *(const char **)use->option->target = use->value;
    return true;
}

static bool set_size(const Use *use)
{
    return parse_size(use->value, use->option->target) || reject(use);
}

static bool set_positive_size(const Use *use)
{
    return set_size(use) && (*(size_t *)use->option->target > 0 || reject(use));
}

static bool set_stack_kilobytes(const Use *use)
{
    size_t kilobytes;
    if (!parse_size(use->value, &kilobytes) || kilobytes > STACK_LIMIT / KB)
        return reject(use);
    options.stack_size = kilobytes * KB;
    return true;
}

/* HotSpot spells "choose for me" as -1. */
static bool set_count(const Use *use)
{
    size_t count = 0;
    if (strcmp(use->value, "-1") != 0 && (!parse_size(use->value, &count) || count > INT32_MAX))
        return reject(use);
    *(uint32_t *)use->option->target = (uint32_t)count;
    return true;
}

static bool set_percentage(const Use *use)
{
    char *end;
    double percentage = strtod(use->value, &end);
    if (end == use->value || *end || !(percentage >= 0 && percentage <= 100))
        return reject(use);
    *(double *)use->option->target = percentage;
    return true;
}

static bool set_execution_mode(const Use *use)
{
    options.interpret_only = strcmp(use->text, "-Xint") == 0;
    options.compile_early = strcmp(use->text, "-Xcomp") == 0;
    return true;
}

static bool set_verify(const Use *use)
{
    if (strcmp(use->value, "remote") == 0)
        options.verify = VERIFY_REMOTE;
    else if (strcmp(use->value, "none") == 0)
        options.verify = VERIFY_NONE;
    else if (strcmp(use->value, "all") == 0 || strcmp(use->text, "-Xverify") == 0)
        options.verify = VERIFY_ALL;
    else
        return reject(use);
    return true;
}

static bool set_prepare(const Use *use)
{
    if (strcmp(use->value, "application") == 0)
        options.prepare = PREPARE_APPLICATION;
    else if (strcmp(use->value, "jdk") == 0)
        options.prepare = PREPARE_JDK;
    else
        return reject(use);
    return true;
}

static bool set_share(const Use *use)
{
    if (strcmp(use->value, "auto") == 0)
        options.share = SHARE_AUTO;
    else if (strcmp(use->value, "on") == 0)
        options.share = SHARE_ON;
    else if (strcmp(use->value, "off") == 0)
        options.share = SHARE_OFF;
    else if (strcmp(use->value, "dump") == 0)
        options.share = SHARE_DUMP;
    else
        return reject(use);
    return true;
}

static bool set_finalization(const Use *use)
{
    options.ignore_finalizers = strcmp(use->value, "disabled") == 0;
    return options.ignore_finalizers || strcmp(use->value, "enabled") == 0 || reject(use);
}

static bool set_unsafe_access(const Use *use)
{
    static const char modes[][6] = {"allow", "warn", "debug", "deny"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (strcmp(use->value, modes[i]) == 0) {
            add_property("sun.misc.unsafe.memory.access", use->value);
            return true;
        }
    }
    return reject(use);
}

static bool define_property(const Use *use)
{
    size_t length = strcspn(use->value, "=");
    const char *value = use->value + length + (use->value[length] == '=');
    add_property(arena_strndup(&texts, use->value, length), value);
    return true;
}

static bool set_property(const Use *use)
{
    add_property(use->option->detail, use->value);
    return true;
}

/* The class library reads the repeats of a module option from key.0, key.1 and so on. */
static bool add_numbered_property(const Use *use)
{
    uint32_t *count = use->option->target;
    AUTO_FREE char *key = text_format("%s.%u", use->option->detail, (*count)++);
    add_property(arena_strdup(&texts, key), use->value);
    return true;
}

static bool set_direct_memory(const Use *use)
{
    size_t size;
    if (!parse_size(use->value, &size) || size > INT64_MAX)
        return reject(use);
    AUTO_FREE char *bytes = text_format("%zu", size);
    add_property("sun.nio.MaxDirectMemorySize", arena_strdup(&texts, bytes));
    return true;
}

static bool patch_module(const Use *use)
{
    if (!strchr(use->value, '='))
        return error_set(use->error, ERROR_INVALID_ARGUMENT, "Missing '=' after module name");
    VECTOR_PUSH(&options.patches, use->value);
    return add_numbered_property(use);
}

static bool append_boot_path(const Use *use)
{
    boot_path_append(use->value);
    return true;
}

static bool set_assertions(const Use *use)
{
    bool enabled = use->text[1] == 'e';
    if (!use->value[0]) {
        options.assert_user = enabled;
        return true;
    }
    if (use->value[0] != ':')
        return unrecognized(use->text, use->error);

    char *name = arena_strdup(&texts, use->value + 1);
    size_t length = strlen(name);
    bool is_package = length >= 3 && strcmp(name + length - 3, "...") == 0;
    if (is_package)
        name[length - 3] = '\0';
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    VECTOR_PUSH(&options.assertion_rules, (AssertionRule){name, is_package, enabled});
    return true;
}

/* Takes from -Xlog:selection,selection:output the logs that exist, and passes over the rest. */
static bool configure_log(const Use *use)
{
    if (strcmp(use->value, "disable") == 0) {
        options.log_gc = options.log_cache = options.log_class_loading = false;
        return true;
    }
    char *selections = arena_strndup(&texts, use->value, strcspn(use->value, ":"));
    const char *output = use->value + strlen(selections);
    if (output[0] && output[1] && output[1] != ':' && !starts_with(output, ":stdout"))
        return true; /* What was meant for a file must not reach the program's output. */

    for (char *selection; (selection = strsep(&selections, ","));) {
        bool enabled = !strcasestr(selection, "=off") && !strcasestr(selection, "=warning") &&
                       !strcasestr(selection, "=error");
        selection[strcspn(selection, "*=")] = '\0';
        bool all = strcmp(selection, "all") == 0;
        if (all || strcmp(selection, "gc") == 0)
            options.log_gc = enabled;
        if (all || strcmp(selection, "cache") == 0)
            options.log_cache = enabled;
        if (all || strcmp(selection, "class+load") == 0)
            options.log_class_loading = enabled;
    }
    return true;
}

static bool add_java_agent(const Use *use)
{
    VECTOR_PUSH(&options.agents, (Agent){"instrument", use->value, false});
    return add_numbered_property(&(Use){.option = use->option, .value = "java.instrument"});
}

static bool add_native_agent(const Use *use)
{
    char *rest = arena_strdup(&texts, use->value);
    const char *library = strsep(&rest, "=");
    VECTOR_PUSH(&options.agents, (Agent){library, rest, starts_with(use->text, "-agentpath")});
    return true;
}

static bool set_step(const Use *use)
{
    const char *dot = strrchr(use->value, '.');
    trace_options.step = use->value;
    return (dot && dot > use->value && dot[1]) ||
           error_set(use->error, ERROR_INVALID_ARGUMENT,
                     "Cannot step through '%s': give Class.method", use->value);
}

static bool refuse(const Use *use)
{
    return starts_with(use->text, "-XX:-") ||
           error_set(use->error, ERROR_INVALID_ARGUMENT, "Ibrik does not support %s: %s",
                     use->option->detail, use->text);
}

static bool print_help(const Use *use);

/* clang-format off */
static const Option table[] = {
    {"-D<key>=<value>", define_property, NULL, NULL, "set a system property"},

    {"-Xmx<size>", set_positive_size, &options.heap_maximum, "maximum heap size",
     "the largest heap, up to 32g"},
    {"-XX:MaxHeapSize=<size>", set_size, &options.heap_maximum, NULL, NULL},
    {"-Xms<size>", set_size, &options.heap_initial, "initial heap size", "the heap to start with"},
    {"-XX:InitialHeapSize=<size>", set_size, &options.heap_initial, NULL, NULL},
    {"-Xmn<size>", set_positive_size, &options.heap_young, "initial young generation size",
     "a hint at the size of the young generation"},
    {"-XX:NewSize=<size>", set_size, &options.heap_young, NULL, NULL},
    {"-XX:MaxNewSize=<size>", set_size, &options.heap_young, NULL, NULL},
    {"-Xss<size>", set_size, &options.stack_size, "thread stack size", "each thread's stack"},
    {"-XX:ThreadStackSize=<kilobytes>", set_stack_kilobytes, NULL, NULL, NULL},
    {"-XX:MaxRAMPercentage=<number>", set_percentage, &parsing.ram_percentage, NULL,
     "the largest heap as a share of memory; 25 by default"},
    {"-XX:MaxRAM=<size>", set_size, &parsing.ram, NULL, "how much memory to assume, and to stay within"},
    {"-XX:MaxMetaspaceSize=<size>", set_size, &options.metaspace_maximum, NULL, "the limit on class metadata"},
    {"-XX:ReservedCodeCacheSize=<size>", set_size, &options.code_cache_size, NULL,
     "how much compiled code to keep, up to 256m"},
    {"-XX:MaxDirectMemorySize=<size>", set_direct_memory, NULL, NULL,
     "the limit on direct buffers"},
    {"-XX:ActiveProcessorCount=<n>", set_count, &options.cpu_count, NULL,
     "how many processors to assume"},
    {"-XX:+UseContainerSupport", set_flag, &options.container_support, NULL,
     "obey the control group's limits; on by default"},
    {"-XX:+DisableExplicitGC", set_flag, &options.ignore_explicit_gc, NULL, "ignore System.gc()"},
    {"-XX:+ExitOnOutOfMemoryError", set_flag, &options.exit_on_out_of_memory, NULL,
     "exit with status 3 when the heap is full"},
    {"-XX:+HeapDumpOnOutOfMemoryError", set_flag, &options.dump_on_out_of_memory, NULL,
     "write an HPROF file when the heap is first full"},
    {"-XX:HeapDumpPath=<path>", set_text, &options.heap_dump_path, NULL,
     "that file, or its directory"},
    {"-XX:+DisableAttachMechanism", set_flag, &options.no_attach, NULL,
     "refuse jcmd, jstack and agents that attach"},
    {"-XX:+PerfDisableSharedMem", set_flag, &options.no_perf_data, NULL, "do not be listed by jps"},
    {"-XX:+UsePerfData", set_opposite_flag, &options.no_perf_data, NULL,
     "be listed by jps; on by default"},

    {"-Xint", set_execution_mode, NULL, NULL, "only interpret"},
    {"-Xmixed", set_execution_mode, NULL, NULL, "compile hot methods; the default"},
    {"-Xcomp", set_execution_mode, NULL, NULL, "compile methods early, and wait for the code"},
    {"-XX:+CompileEarly", set_flag, &options.compile_early, NULL, NULL},
    {"-Xverify:<none|remote|all>", set_verify, NULL, "verification option",
     "which classes to verify; by default all but the boot loader's"},
    {"-Xverify", set_verify, NULL, NULL, NULL},
    {"-Xcache:<show|clear|check>", set_text, &options.cache_command, NULL,
     "act as `ibrik cache`, or check that the JDK is prepared; then exit"},
    {"-Xprepare:<application|jdk>", set_prepare, NULL, "layer of the cache",
     "save all that this run uses; `ibrik prepare` passes it"},
    {"-Xshare:<auto|on|off|dump>", set_share, NULL, "sharing mode",
     "whether to use the cache; dump fills it and exits"},
    {"-Xbootclasspath/a:<path>", append_boot_path, NULL, NULL, "append to the boot class path"},
    {"--enable-preview", set_flag, &options.preview, NULL, "allow this release's preview features"},
    {"--finalization=<enabled|disabled>", set_finalization, NULL, "finalization value",
     "whether finalize() is ever called"},
    {"--sun-misc-unsafe-memory-access=<allow|warn|debug|deny>", set_unsafe_access, NULL,
     "access mode", "what happens when sun.misc.Unsafe touches memory; JDK 25"},
    {"-Xrs", set_flag, &options.reduce_signals, NULL, "leave HUP, INT, TERM and QUIT alone"},
    {"-XX:+ReduceSignalUsage", set_flag, &options.reduce_signals, NULL, NULL},
    {"-XX:+ShowCodeDetailsInExceptionMessages", set_flag, &options.null_messages, NULL,
     "say what was null in a NullPointerException; on by default"},

    {"-esa", set_flag, &options.assert_system, NULL, "enable assertions in system classes"},
    {"-enablesystemassertions", set_flag, &options.assert_system, NULL, NULL},
    {"-dsa", clear_flag, &options.assert_system, NULL, "disable assertions in system classes"},
    {"-disablesystemassertions", clear_flag, &options.assert_system, NULL, NULL},
    {"-ea<:class or :package...>", set_assertions, NULL, NULL, "enable assertions"},
    {"-enableassertions<:name>", set_assertions, NULL, NULL, NULL},
    {"-da<:class or :package...>", set_assertions, NULL, NULL, "disable assertions"},
    {"-disableassertions<:name>", set_assertions, NULL, NULL, NULL},

    {"--module-path=<path>", set_property, NULL, "jdk.module.path", "where modules are"},
    {"--upgrade-module-path=<path>", set_property, NULL, "jdk.module.upgrade.path",
     "modules that replace the JDK's"},
    {"--limit-modules=<modules>", set_property, NULL, "jdk.module.limitmods",
     "the only modules that can be seen"},
    {"--add-modules=<modules>", add_numbered_property, &parsing.add_modules, "jdk.module.addmods",
     "more root modules"},
    {"--add-exports=<module/package=modules>", add_numbered_property, &parsing.add_exports,
     "jdk.module.addexports", "export a package"},
    {"--add-opens=<module/package=modules>", add_numbered_property, &parsing.add_opens,
     "jdk.module.addopens", "open a package to reflection"},
    {"--add-reads=<module=modules>", add_numbered_property, &parsing.add_reads,
     "jdk.module.addreads", "make a module read others"},
    {"--patch-module=<module=path>", patch_module, &parsing.patches, "jdk.module.patch",
     "override a module's classes"},
    {"--enable-native-access=<modules>", add_numbered_property, &parsing.native_access,
     "jdk.module.enable.native.access", "allow restricted native operations"},
    {"--illegal-native-access=<allow|warn|deny>", set_property, NULL,
     "jdk.module.illegal.native.access", "what happens in other modules; JDK 25"},

    {"-verbose:gc", set_flag, &options.log_gc, NULL, "log collections"},
    {"-XX:+PrintGC", set_flag, &options.log_gc, NULL, NULL},
    {"-verbose:class", set_flag, &options.log_class_loading, NULL, "log each class that is loaded"},
    {"-verbose", set_flag, &options.log_class_loading, NULL, NULL},
    {"-Xlog:<gc|cache|class+load|disable>", configure_log, NULL, NULL, "choose logs"},
    {"-XX:TraceFile=<file>", set_text, &trace_options.file, NULL, "what `ibrik trace -o` sets"},
    {"-XX:TraceStep=<Class.method>", set_step, NULL, NULL, "what its --step sets"},
    {"-XX:+PrintCompilation", set_flag, &options.print_compilation, NULL, "log compilations"},
    {"-XX:+PerfMap", set_flag, &options.perf_map, NULL, "name compiled code for perf"},
    {"-XX:CompileOnly=<text>", set_text, &options.compile_only, NULL,
     "compile only methods whose class.name contains the text"},
    {"-XX:DisablePass=<names>", set_text, &options.disabled_passes, NULL, "leave out these compiler passes, separated by commas"},
    {"-XX:DumpGraph=<text>", set_text, &options.compile_dump, NULL,
     "print the graphs and code of such methods"},
    {"-XX:CompileLimit=<n>", set_count, &options.compile_limit, NULL, "stop after n compilations"},
    {"-XX:+StressDeoptimization", set_flag, &options.stress_deoptimization, NULL,
     "leave compiled code at random"},
    {"-XX:+GeneralCallSites", set_flag, &options.general_call_sites, NULL,
 "link every invokedynamic through java.lang.invoke"},
    {"-XX:+StressGC", set_flag, &options.stress_gc, NULL, "collect very often"},
    {"-XX:+VerifyHeap", set_flag, &options.verify_heap, NULL, "check the heap at each collection"},
    {"-XX:+IgnoreUnrecognizedVMOptions", set_flag, &parsing.ignore_unrecognized, NULL,
     "pass over unknown -X options"},
    {"-Xhelp", print_help, NULL, NULL, "print this list"},

    {"-Xbatch", ignore, NULL, NULL, "accepted and ignored, like HotSpot's tuning flags"},
    {"-Xnoclassgc", ignore, NULL, NULL, NULL},
    {"-Xcheck:jni", ignore, NULL, NULL, NULL},
    {"-Xdebug", ignore, NULL, NULL, NULL},
    {"-Xnoagent", ignore, NULL, NULL, NULL},
    {"-Xloggc:<file>", ignore, NULL, NULL, NULL},
    {"-verbose:jni", ignore, NULL, NULL, NULL},
    {"-verbose:module", ignore, NULL, NULL, NULL},
    {"--illegal-access=<mode>", ignore, NULL, NULL, NULL},

    {"-javaagent:<jar=options>", add_java_agent, &parsing.add_modules, "jdk.module.addmods",
     "load a Java agent"},
    {"-agentlib:<name=options>", add_native_agent, NULL, NULL, "load a native agent"},
    {"-agentpath:<path=options>", add_native_agent, NULL, NULL, NULL},
    {"-Xrun<name>", refuse, NULL, "JDWP and other -Xrun agents", "not supported"},
    {"-XX:StartFlightRecording<options>", refuse, NULL, "Flight Recorder", NULL},
    {"-XX:FlightRecorderOptions<options>", refuse, NULL, "Flight Recorder", NULL},
    {"-XX:+FlightRecorder", refuse, NULL, "Flight Recorder", NULL},
};
/* clang-format on */

static bool print_help(UNUSED const Use *use)
{
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (option->help)
            printf("  %-42s %s\n", option->pattern, option->help);
        else
            printf("    %s\n", option->pattern);
    }
    exit(EXIT_SUCCESS);
}

/* ---- Parsing ---- */

/* Returns the option's value, or NULL if `text` is another option. */
static const char *match(const char *pattern, const char *text)
{
    size_t at = 0;
    const char *sign = NULL;
    for (; pattern[at] && pattern[at] != '<'; at++) {
        if (pattern[at] == '+' && (text[at] == '+' || text[at] == '-'))
            sign = text + at;
        else if (pattern[at] != text[at])
            return NULL;
    }
    if (!pattern[at] && text[at])
        return NULL;
    return sign ? sign : text + at;
}

static Nearest nearest_flag(const char *name)
{
    Nearest nearest = {.given = name};
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (!starts_with(option->pattern, "-XX:"))
            continue;
        const char *known = option->pattern + strlen("-XX:");
        known += *known == '+';
        nearest_consider(&nearest, known, strcspn(known, "=<"));
    }
    nearest_consider_tuning_flags(&nearest);
    return nearest;
}

static bool parse_unlisted(const char *text, Error *error)
{
    if (parsing.ignore_unrecognized && (starts_with(text, "-X") || text[0] == '_'))
        return true;
    if (!starts_with(text, "-XX:"))
        return unrecognized(text, error);

    const char *flag = text + strlen("-XX:");
    flag += flag[0] == '+' || flag[0] == '-';
    const char *name = arena_strndup(&texts, flag, strcspn(flag, "="));
    if (tuning_flag_exists(name))
        return true;
    Nearest nearest = nearest_flag(name);
    if (!nearest.known)
        return error_set(error, ERROR_INVALID_ARGUMENT, "Unrecognized VM option '%s'", flag);
    return error_set(error, ERROR_INVALID_ARGUMENT,
                     "Unrecognized VM option '%s'\nDid you mean '%.*s'?", flag, nearest.length,
                     nearest.known);
}

static bool parse_option(const char *text, Error *error)
{
    bool is_launchers = starts_with(text, "-Djava.class.path") ||
                        starts_with(text, "-Dsun.java.command") ||
                        starts_with(text, "-Dsun.java.launcher");
    if (!is_launchers)
        VECTOR_PUSH(&options.arguments, text);

    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        const char *value = match(option->pattern, text);
        if (value)
            return option->apply(&(Use){option, text, value, error});
    }
    return parse_unlisted(text, error);
}

typedef VECTOR(const char *) Words;

/* Splits the variable at white space, which quotes of either kind protect. */
static bool add_variable(Words *words, const char *variable, Error *error)
{
    const char *at = secure_getenv(variable);
    if (!at || !at[0])
        return true;
    fprintf(stderr, "Picked up %s: %s\n", variable, at);

    char *out = arena_alloc(&texts, strlen(at) + 1);
    while (*(at += strspn(at, " \t\n\v\f\r"))) {
        VECTOR_PUSH(words, out);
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
            return error_set(error, ERROR_INVALID_ARGUMENT, "Unmatched quote in %s", variable);
        *out++ = '\0';
    }
    return true;
}

/* The JNI specification's three hooks are no options of the command line. Ibrik prints and aborts
 * by itself, so only "exit" is ever called. */
static void add_callers(Words *words, const JavaVMInitArgs *arguments)
{
    for (jint i = 0; i < arguments->nOptions; i++) {
        const JavaVMOption *option = &arguments->options[i];
        if (strcmp(option->optionString, "exit") == 0)
            options.exit_hook = (void (*)(int))option->extraInfo;
        else if (strcmp(option->optionString, "abort") != 0 &&
                 strcmp(option->optionString, "vfprintf") != 0)
            VECTOR_PUSH(words, arena_strdup(&texts, option->optionString));
    }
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

/* As on HotSpot: a quarter of the memory, or up to half if there is little. */
static size_t default_heap_maximum(size_t ram)
{
    size_t share = parsing.ram_percentage >= 0
                       ? (size_t)MIN((double)ram * parsing.ram_percentage / 100, (double)HEAP_LIMIT)
                       : MAX(ram / 4, MIN(ram / 2, SMALL_MACHINE_HEAP));
    return MAX(MIN(MAX(share, 4 * HEAP_MINIMUM), HEAP_LIMIT), options.heap_initial);
}

/* Whoever gives the heap's size has done the sums, and is not overruled. */
static void settle_machine(void)
{
    MachineLimits limits = options.container_support ? machine_limits("") : (MachineLimits){0};
    if (!options.cpu_count)
        options.cpu_count = MIN((uint32_t)os_cpu_count(), limits.cpu_count ?: UINT32_MAX);
    if (options.heap_maximum)
        return;
    size_t physical = os_physical_memory();
    size_t ram = parsing.ram ?: MIN(limits.memory ?: physical, physical);
    options.heap_maximum = default_heap_maximum(ram);
    options.memory_limit = ram < physical && options.heap_initial < ram ? ram : 0;
}

static bool settle_heap(Error *error)
{
    if (options.heap_maximum < HEAP_MINIMUM)
        return error_set(error, ERROR_INVALID_ARGUMENT, "Too small maximum heap");
    if (options.heap_maximum > HEAP_LIMIT)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Too large maximum heap: Ibrik's limit is 32g");
    if (options.heap_initial > options.heap_maximum)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Initial heap size set to a larger value than the maximum heap size");
    options.heap_maximum = align_up(options.heap_maximum, HEAP_MINIMUM);
    return true;
}

static bool settle_stack(Error *error)
{
    if (!options.stack_size)
        options.stack_size = STACK_DEFAULT;
    if (options.stack_size < STACK_MINIMUM)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "The Java thread stack size specified is too small. Specify at least %zuk",
                         STACK_MINIMUM / KB);
    if (options.stack_size > STACK_LIMIT)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "The Java thread stack size specified is too large. Specify at most 1g");
    options.stack_size = align_up(options.stack_size, getauxval(AT_PAGESZ));
    return true;
}

bool options_parse(const JavaVMInitArgs *arguments, Error *error)
{
    VECTOR_FREE(&options.arguments);
    VECTOR_FREE(&options.properties);
    VECTOR_FREE(&options.assertion_rules);
    VECTOR_FREE(&options.patches);
    VECTOR_FREE(&options.agents);
    options = (Options){.null_messages = true, .container_support = true};
    parsing = (Parsing){.ram_percentage = -1, .ignore_unrecognized = arguments->ignoreUnrecognized};

    Words words = {0};
    bool parsed = add_variable(&words, "JAVA_TOOL_OPTIONS", error);
    add_callers(&words, arguments);
    parsed = parsed && add_variable(&words, "_JAVA_OPTIONS", error) && parse_words(&words, error);
    VECTOR_FREE(&words);
    if (!parsed)
        return false;

    /* The stepper must see every call, and a snapshot's are already linked. */
    if (trace_options.step)
        options.share = SHARE_OFF;
    options.interpret_only |= !IBRIK_JIT || trace_options.step;
    settle_machine();
    return settle_heap(error) && settle_stack(error);
}

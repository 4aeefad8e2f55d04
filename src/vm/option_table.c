#include "vm/option_table.h"

#include "base/text.h"
#include "classfile/descriptor.h"
#include "link/boot_path.h"
#include "model/events.h"
#include "model/vm.h"
#include "vm/option_logs.h"
#include "vm/option_text.h"

Parsing parsing;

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

static bool reject(const Use *use)
{
    if (starts_with(use->text, "-XX:"))
        return error_set(use->error, ERROR_INVALID_ARGUMENT, "Improperly specified VM option '%s'",
                         use->text + strlen("-XX:"));
    return error_set(use->error, ERROR_INVALID_ARGUMENT, "Invalid %s: %s", use->option->detail,
                     use->text);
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
    return option_read_size(use->value, use->option->target) || reject(use);
}

static bool set_positive_size(const Use *use)
{
    return set_size(use) && (*(size_t *)use->option->target > 0 || reject(use));
}

static bool fix_young_size(const Use *use)
{
    bool is_valid = set_positive_size(use);
    options.heap_young_limit = options.heap_young;
    return is_valid;
}

static bool set_stack_kilobytes(const Use *use)
{
    size_t kilobytes;
    if (!option_read_size(use->value, &kilobytes) || kilobytes > STACK_LIMIT / KB)
        return reject(use);
    options.stack_size = kilobytes * KB;
    return true;
}

/* HotSpot spells "choose for me" as -1. */
static bool set_count(const Use *use)
{
    size_t count = 0;
    if (strcmp(use->value, "-1") != 0 &&
        (!option_read_size(use->value, &count) || count > INT32_MAX))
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

static bool set_remote_verification(const Use *use)
{
    options.verify = use->value[0] == '-' ? VERIFY_NONE : VERIFY_REMOTE;
    return true;
}

static bool set_verify(const Use *use)
{
    if (strcmp(use->value, "remote") == 0)
        options.verify = VERIFY_REMOTE;
    else if (strcmp(use->value, "none") == 0)
        options.verify = VERIFY_NONE;
    else if (strcmp(use->value, "all") == 0 || !strchr(use->text, ':'))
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

/* These carry the module options to the library, and only those options may set them. */
static bool is_module_property(const char *key)
{
    static const char *const names[] = {"addexports",           "addmods",   "addopens", "addreads",
                                        "enable.native.access", "limitmods", "patch",    "path",
                                        "upgrade.path"};
    if (!starts_with(key, "jdk.module."))
        return false;
    key += strlen("jdk.module.");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (starts_with(key, names[i]) && (!key[length] || key[length] == '.'))
            return true;
    }
    return false;
}

static bool define_property(const Use *use)
{
    size_t length = strcspn(use->value, "=");
    const char *key = arena_strndup(parsing.texts, use->value, length);
    if (is_module_property(key))
        option_warn("-D%s is ignored; give the module option instead", key);
    else
        add_property(key, use->value + length + (use->value[length] == '='));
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
    add_property(arena_format(parsing.texts, "%s.%u", use->option->detail, (*count)++), use->value);
    return true;
}

static bool set_direct_memory(const Use *use)
{
    size_t size;
    if (!option_read_size(use->value, &size) || size > INT64_MAX)
        return reject(use);
    add_property("sun.nio.MaxDirectMemorySize", arena_format(parsing.texts, "%zu", size));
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
        return error_set(use->error, ERROR_INVALID_ARGUMENT, "Unrecognized option: %s", use->text);

    char *name = arena_strdup(parsing.texts, use->value + 1);
    bool is_package = ends_with(name, "...");
    if (is_package)
        name[strlen(name) - strlen("...")] = '\0';
    class_name_internalize(name);
    VECTOR_PUSH(&options.assertion_rules, (AssertionRule){name, is_package, enabled});
    return true;
}

static bool configure_log(const Use *use)
{
    return option_logs_configure(use->value, use->error);
}

static bool log_gc_to_file(const Use *use)
{
    AUTO_FREE char *configuration = text_format("gc:file=\"%s\"", use->value);
    return option_logs_configure(configuration, use->error);
}

static bool set_trace_depth(const Use *use)
{
    if (!set_count(use))
        return false;
    options.trace_depth = options.trace_depth ?: UINT32_MAX;
    return true;
}

static bool set_ram_fraction(const Use *use)
{
    size_t divisor;
    if (!option_read_size(use->value, &divisor) || !divisor)
        return reject(use);
    *(double *)use->option->target = 100.0 / (double)divisor;
    return true;
}

static bool set_dynamic_agents(const Use *use)
{
    options.dynamic_agents = use->value[0] == '+' ? AGENTS_WELCOME : AGENTS_REFUSED;
    return true;
}

static bool add_command(const Use *use)
{
    const char **commands = use->option->target;
    *commands =
        arena_format(parsing.texts, "%s%s%s", *commands ?: "", *commands ? ";" : "", use->value);
    return true;
}

static bool configure_management(const Use *use)
{
    if (!options.management_agent)
        add_numbered_property(&(Use){.option = use->option, .value = "jdk.management.agent"});
    options.management_agent = true;
    return define_property(&(Use){.value = use->text + strlen("-D")});
}

static bool warn(const Use *use)
{
    if (!starts_with(use->text, "-XX:-"))
        option_warn("Ignoring option %s; Ibrik does not support %s", use->text,
                    use->option->detail);
    return true;
}

static bool print_version(UNUSED const Use *use)
{
    puts("Ibrik " IBRIK_VERSION ", built with " __VERSION__);
    exit(EXIT_SUCCESS);
}

static bool add_java_agent(const Use *use)
{
    VECTOR_PUSH(&options.agents, (Agent){"instrument", use->value, false});
    return add_numbered_property(&(Use){.option = use->option, .value = "java.instrument"});
}

static bool add_native_agent(const Use *use)
{
    char *rest = arena_strdup(parsing.texts, use->value);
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

/* Tomcat's scripts have long passed an empty one. */
static bool refuse_unless_empty(const Use *use)
{
    if (use->value[0] && strcmp(use->value, "\"\"") != 0)
        return refuse(use);
    const char *key = use->option->pattern + strlen("-D");
    add_property(arena_strndup(parsing.texts, key, strcspn(key, "=")), use->value);
    return true;
}

static bool print_help(const Use *use);

#define HEADING(title)                \
    {                                 \
        title, NULL, NULL, NULL, NULL \
    }

static const Option table[] = {
#include "vm/option_rows.inc"
};

/* tools/manual reads this form. */
static bool print_help(UNUSED const Use *use)
{
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (!option->apply)
            printf("\n%s:\n", option->pattern);
        else if (option->help)
            printf("  %-41s  %s\n", option->pattern, option->help);
        else
            printf("    %s\n", option->pattern);
    }
    exit(EXIT_SUCCESS);
}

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

OptionOutcome option_table_apply(const char *text, Error *error)
{
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        const char *value = option->apply ? match(option->pattern, text) : NULL;
        if (value)
            return option->apply(&(Use){option, text, value, error}) ? OPTION_APPLIED
                                                                     : OPTION_FAILED;
    }
    return OPTION_UNLISTED;
}

void option_table_consider_flags(Nearest *nearest)
{
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (!starts_with(option->pattern, "-XX:"))
            continue;
        const char *known = option->pattern + strlen("-XX:");
        known += *known == '+';
        nearest_consider(nearest, known, strcspn(known, "=<"));
    }
}

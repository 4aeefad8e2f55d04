#include "launcher/commands.h"

#include "launcher/fail.h"
#include "launcher/overlay.h"
#include "launcher/prepare.h"

static void print_home(Launch *launch)
{
    if (launch->argc > 2)
        launcher_fail("home takes no arguments, but was given %s", launch->argv[2]);
    char overlay[PATH_MAX];
    if (!overlay_find(overlay, launch->jdk.path, launch->vm_directory, OVERLAY_TO_KEEP))
        launcher_fail(
            "cannot make a home: neither the data directory, /var/tmp nor /tmp will hold programs");
    exit(puts(overlay) >= 0 && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The VM knows the cache, so it answers. */
static void manage_cache(Launch *launch)
{
    bool clears = launch->argc == 3 && strcmp(launch->argv[2], "clear") == 0;
    if (launch->argc > 2 && !clears)
        launcher_fail("cache takes only the word clear, but was given %s",
                      launch->argv[launch->argc - 1]);
    launch->argv[1] = clears ? "-Xcache:clear" : "-Xcache:show";
    launch->argc = 2;
}

static char *joined(const char *option, const char *value)
{
    char *text;
    if (asprintf(&text, "%s%s", option, value) < 0)
        launcher_fail("out of memory");
    return text;
}

/* Each of its own options takes two words, and becomes one for the VM. */
static void trace(Launch *launch)
{
    const char *file = NULL, *step = NULL;
    int next = 2;
    for (; next + 1 < launch->argc; next += 2) {
        if (strcmp(launch->argv[next], "-o") == 0)
            file = launch->argv[next + 1];
        else if (strcmp(launch->argv[next], "--step") == 0)
            step = launch->argv[next + 1];
        else
            break;
    }
    const char *suffix = file ? strrchr(file, '.') : NULL;
    bool is_page = suffix && (strcasecmp(suffix, ".html") == 0 || strcasecmp(suffix, ".htm") == 0);
    if (!is_page && !(suffix && strcasecmp(suffix, ".json") == 0))
        launcher_fail("trace needs -o FILE.html, or -o FILE.json for Perfetto");
    if (step && !is_page)
        launcher_fail("--step needs -o FILE.html");
    if (next == launch->argc)
        launcher_fail("trace needs a program to run, given as to java");

    char *program = launch->argv[0];
    if (step)
        launch->argv[--next] = joined("-XX:TraceStep=", step);
    launch->argv[--next] = joined("-XX:TraceFile=", file);
    launch->argv[--next] = program;
    launch->argv += next;
    launch->argc -= next;
}

static void leave_to_vm(Launch *launch)
{
    launch->is_tool = true;
}

static void print_help(Launch *launch);

static const struct {
    const char *name, *arguments, *help;
    void (*run)(Launch *launch);
} commands[] = {
    {"home", "", "print a JAVA_HOME whose tools all run on Ibrik", print_home},
    {"prepare", "[java arguments]",
     "fill the cache for the JDK; or run an application once, and save all that it uses",
     prepare_command},
    {"cache", "[clear]", "show what the cache holds, or empty it", manage_cache},
    {"trace", "-o FILE.html|FILE.json [--step Class.method] <java arguments>",
     "run a program, and write what the VM did", trace},
    {"inspect", "[--bytes] [--types] [--layout] [--json] [-cp PATH] <file | jar!entry | class>...",
     "show a class file, and what the VM makes of it", leave_to_vm},
    {"check", "[--json] <-cp PATH | -jar FILE | --jdk>",
     "verify and link every class, running none", leave_to_vm},
    {"--help", "", "print this text; -help prints the JDK's own", print_help},
};

/* The VM has the table of options, so it prints the rest. */
static void print_help(Launch *launch)
{
    puts("Usage: ibrik [options] <class | -jar file | -m module/class | file.java> [arguments]\n"
         "       ibrik <command>\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %s %s\n      %s\n", commands[i].name, commands[i].arguments, commands[i].help);
    puts("\nOptions, beside those of the java launcher (-cp, -version, @file and so on):");
    static char *for_options[] = {"ibrik", "-Xhelp", NULL};
    launch->argc = COUNT_OF(for_options) - 1;
    launch->argv = for_options;
}

void command_run_if_named(Launch *launch)
{
    for (size_t i = 0; launch->argc > 1 && i < COUNT_OF(commands); i++) {
        if (strcmp(launch->argv[1], commands[i].name) == 0) {
            commands[i].run(launch);
            return;
        }
    }
}

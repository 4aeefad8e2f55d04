/* The tools' command lines. */
#include "inspect/terminal.h"
#include "inspect/tools.h"

enum { INSPECT = 1, CHECK = 2, BOTH = INSPECT | CHECK };

typedef enum {
    SETS_FLAG,
    SETS_TEXT,
    ADDS_WORD,
    GOES_TO_VM,
    NAMES_MODULES, /* goes to the VM, which is to resolve all that it finds there */
    ASKS_HELP,
} Effect;

typedef struct {
    const char *name, *value; /* the second is NULL if it takes none */
    uint8_t tools;
    Effect effect;
    size_t offset;    /* in the Request */
    const char *help; /* NULL for another spelling of the row before */
} ToolOption;

#define AT(field) offsetof(Request, field)

/* clang-format off */
static const ToolOption table[] = {
    {"--class-path", "PATH", BOTH, SETS_TEXT, AT(class_path),
     "jars, directories and wildcards, as for java"},
    {"-classpath", "PATH", BOTH, SETS_TEXT, AT(class_path), NULL},
    {"-cp", "PATH", BOTH, SETS_TEXT, AT(class_path), NULL},
    {"-jar", "FILE", BOTH, SETS_TEXT, AT(jar), "a jar, and what its manifest's Class-Path names"},
    {"--jdk", NULL, CHECK, SETS_FLAG, AT(jdk), "check the JDK's own classes"},
    {"--optional", "PACKAGE", CHECK, ADDS_WORD, AT(optional),
     "this package, and those below it, may be absent"},
    {"--all", NULL, CHECK, SETS_FLAG, AT(all), "list everything, however long"},
    {"--bytes", NULL, INSPECT, SETS_FLAG, AT(bytes), "show the file in hex, each range labelled"},
    {"--types", NULL, INSPECT, SETS_FLAG, AT(types),
     "add the verifier's locals and stack at each instruction"},
    {"--layout", NULL, INSPECT, SETS_FLAG, AT(layout),
     "show the offsets of fields, the vtable and the itables"},
    {"--json", NULL, BOTH, SETS_FLAG, AT(json), "write JSON"},
    {"--module-path", "PATH", BOTH, NAMES_MODULES, 0, "modules that the classes may use"},
    {"-p", "PATH", BOTH, NAMES_MODULES, 0, NULL},
    {"--add-modules", "MODULES", BOTH, GOES_TO_VM, 0, "as for java"},
    {"--add-exports", "MODULE/PACKAGE=TARGET", BOTH, GOES_TO_VM, 0, "as for java"},
    {"--add-opens", "MODULE/PACKAGE=TARGET", BOTH, GOES_TO_VM, 0, "as for java"},
    {"--enable-preview", NULL, BOTH, GOES_TO_VM, 0, "as for java"},
    {"--help", NULL, BOTH, ASKS_HELP, 0, "print this text"},
    {"-h", NULL, BOTH, ASKS_HELP, 0, NULL},
};
/* clang-format on */

static const char *name_of(uint8_t tool)
{
    return tool == CHECK ? "check" : "inspect";
}

static _Noreturn void print_help(uint8_t tool)
{
    puts(tool == CHECK
             ? "Usage: ibrik check [options] (-cp PATH | -jar FILE | --jdk)\n"
               "Verifies and links every class, and runs none.\n"
               "Exits with 0 if all is sound, 1 if not, and 2 if it cannot check.\n"
             : "Usage: ibrik inspect [options] (File.class | 'app.jar!p/C.class' | p.C)...\n"
               "Shows what a class file holds, and what the VM makes of it.\n"
               "Exits with 0, with 1 if a class is faulty, and with 2 if one cannot be read.\n");
    for (const ToolOption *option = table; option < table + COUNT_OF(table); option++) {
        if (!(option->tools & tool))
            continue;
        AUTO_FREE char *form = text_format("%s %s", option->name, option->value ?: "");
        if (option->help)
            printf("  %-36s %s\n", form, option->help);
        else
            printf("    %s\n", form);
    }
    exit(TOOL_FINE);
}

static _Noreturn void refuse(uint8_t tool, const char *problem, const char *word)
{
    terminal_complain("%s%s; `ibrik %s --help` lists the options", problem, word, name_of(tool));
    exit(TOOL_CANNOT_RUN);
}

static const ToolOption *find_option(uint8_t tool, const char *word)
{
    size_t length = strcspn(word, "=");
    for (const ToolOption *option = table; option < table + COUNT_OF(table); option++)
        if ((option->tools & tool) && strlen(option->name) == length &&
            strncmp(option->name, word, length) == 0 && (option->value || !word[length]))
            return option;
    refuse(tool, "unknown option ", word);
}

static void apply(Request *request, uint8_t tool, const ToolOption *option, const char *value)
{
    void *target = (char *)request + option->offset;
    switch (option->effect) {
    case SETS_FLAG:
        *(bool *)target = true;
        break;
    case SETS_TEXT:
        *(const char **)target = value;
        break;
    case ADDS_WORD:
        VECTOR_PUSH((Words *)target, value);
        break;
    case GOES_TO_VM:
        VECTOR_PUSH(&request->vm_options,
                    value ? text_format("%s=%s", option->name, value) : option->name);
        break;
    case NAMES_MODULES:
        VECTOR_PUSH(&request->vm_options, text_format("--module-path=%s", value));
        VECTOR_PUSH(&request->vm_options, "--add-modules=ALL-MODULE-PATH");
        break;
    case ASKS_HELP:
        print_help(tool);
    }
}

static void settle_check(Request *request)
{
    if (request->targets.count > 0)
        refuse(CHECK, "check takes its classes from -cp or -jar, but was given ",
               request->targets.items[0]);
    if (!request->class_path && !request->jar && !request->jdk)
        refuse(CHECK, "check needs -cp PATH, -jar FILE or --jdk", "");
    if (request->jdk) {
        VECTOR_PUSH(&request->vm_options, "--add-modules=ALL-SYSTEM");
        VECTOR_PUSH(&request->vm_options, "-Xverify:all");
    }
}

static void settle_inspect(Request *request)
{
    if (request->targets.count == 0)
        refuse(INSPECT, "inspect needs a class file, an entry of a jar or a class's name", "");
    if (!request->class_path && !request->jar)
        request->class_path = getenv("CLASSPATH") ?: ".";
}

Request request_parse(int argc, char **argv)
{
    uint8_t tool = strcmp(argv[0], name_of(CHECK)) == 0 ? CHECK : INSPECT;
    Request request = {.run = tool == CHECK ? check_run : inspect_run};
    bool takes_options = true;
    for (int i = 1; i < argc; i++) {
        if (takes_options && strcmp(argv[i], "--") == 0) {
            takes_options = false;
        } else if (takes_options && argv[i][0] == '-') {
            const ToolOption *option = find_option(tool, argv[i]);
            const char *value = strchr(argv[i], '=');
            if (option->value && !value && i + 1 == argc)
                refuse(tool, "a value must follow ", option->name);
            apply(&request, tool, option, !option->value ? NULL : value ? value + 1 : argv[++i]);
        } else {
            VECTOR_PUSH(&request.targets, argv[i]);
        }
    }
    if (request.class_path && request.jar)
        refuse(tool, "give -cp or -jar, since java ignores the first if it has the second", "");
    if (tool == CHECK)
        settle_check(&request);
    else
        settle_inspect(&request);
    return request;
}

#include "service/commands.h"

#include "gc/heap.h"
#include "jdk/agents.h"
#include "jdk/libraries.h"
#include "jdk/management_flags.h"
#include "jdk/properties.h"
#include "model/command_upcalls.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "service/reports.h"

#define VM_SUPPORT "jdk/internal/vm/VMSupport"
#define THREAD_DUMPER "jdk/internal/vm/ThreadDumper"
#define NEEDS_FILE "The name of a file is needed\n"

static bool has_option(const char *words, const char *option)
{
    size_t length = strlen(option);
    for (const char *at = words; (at = strstr(at, option)); at += length)
        if ((at == words || at[-1] == ' ') &&
            (!at[length] || at[length] == ' ' || starts_with(at + length, "=true")))
            return true;
    return false;
}

/* The file's name follows the options, and is in quotes if it has spaces. */
static char *file_argument(const char *words)
{
    const char *name = words;
    while (*name == '-') {
        name += strcspn(name, " ");
        name += strspn(name, " ");
    }
    if (starts_with(name, "filename="))
        name += strlen("filename=");
    char end[] = {*name == '"' || *name == '\'' ? *name++ : ' ', '\0'};
    return text_format("%.*s", (int)strcspn(name, end), name);
}

/* Takes the byte array that the library has answered with, or else its exception. */
static bool append_reply(Thread *self, Text *out, Ref bytes, const char *failure)
{
    if (!ref_is_null(exception_take(self))) {
        text_append(out, failure);
        return false;
    }
    text_append_n(out, ARRAY_DATA(char, bytes), (size_t)array_length(bytes));
    return true;
}

MAY_GC static bool append_properties(Thread *self, Text *out, KnownMethod *serializer)
{
    Ref bytes = call_java(self, known_method(self, serializer)).ref;
    return append_reply(self, out, bytes, "The properties cannot be read\n");
}

MAY_GC static bool dump_heap(Thread *self, Text *out, const char *path, bool overwrite)
{
    Error error;
    if (!*path)
        text_append(out, NEEDS_FILE);
    else if (!report_heap(self, out, path, overwrite, &error))
        text_printf(out, "%s\n", error.message);
    return *path;
}

/* ---- Commands, each given the rest of its line ---- */

MAY_GC static bool print_threads(Thread *self, const char *words, Text *out)
{
    report_threads(self, out, has_option(words, "-l"));
    return true;
}

MAY_GC static bool print_histogram(Thread *self, UNUSED const char *words, Text *out)
{
    report_histogram(self, out);
    return true;
}

MAY_GC static bool dump_heap_command(Thread *self, const char *words, Text *out)
{
    AUTO_FREE char *path = file_argument(words);
    return dump_heap(self, out, path, has_option(words, "-overwrite"));
}

/* Only the library knows the virtual threads. */
MAY_GC static bool dump_all_threads(Thread *self, const char *words, Text *out)
{
    KNOWN_METHOD(as_text, THREAD_DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B");
    KNOWN_METHOD(as_json, THREAD_DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B");
    AUTO_FREE char *path = file_argument(words);
    if (!*path) {
        text_append(out, NEEDS_FILE);
        return false;
    }
    Handle file = handle_new(self, string_from_platform(self, path));
    KnownMethod *dumper = has_option(words, "-format=json") ? &as_json : &as_text;
    Method *method = exception_pending(self) ? NULL : known_method(self, dumper);
    Ref reply =
        method ? call_java(self, method, file, has_option(words, "-overwrite")).ref : REF_NULL;
    return append_reply(self, out, reply, "No dump was written; it needs JDK 21 or later\n");
}

MAY_GC static bool collect(Thread *self, UNUSED const char *words, UNUSED Text *out)
{
    heap_collect(self);
    return true;
}

MAY_GC static bool print_properties(Thread *self, UNUSED const char *words, Text *out)
{
    KNOWN_METHOD(serialize, VM_SUPPORT, "serializePropertiesToByteArray", "()[B");
    return append_properties(self, out, &serialize);
}

MAY_GC static bool print_agent_properties(Thread *self, UNUSED const char *words, Text *out)
{
    KNOWN_METHOD(serialize, VM_SUPPORT, "serializeAgentPropertiesToByteArray", "()[B");
    return append_properties(self, out, &serialize);
}

/* What JConsole and VisualVM ask of a VM that they attach to. */
MAY_GC static bool start_local_agent(Thread *self, UNUSED const char *words, Text *out)
{
    if (agents_start_local_management(self))
        return true;
    exception_describe(self);
    text_append(out, "The JMX agent cannot be started; the VM's standard error says why\n");
    return false;
}

static bool print_version(UNUSED Thread *self, UNUSED const char *words, Text *out)
{
    text_printf(out, "Ibrik version " IBRIK_VERSION "\nJDK %u\n", vm->release);
    return true;
}

static bool print_command_line(UNUSED Thread *self, UNUSED const char *words, Text *out)
{
    const char *command = properties_option("sun.java.command");
    text_append(out, "VM Arguments:\njvm_args:");
    VECTOR_FOR_EACH(argument, &options.arguments)
        text_printf(out, " %s", *argument);
    text_printf(out, "\njava_command: %s\n", command ? command : "<unknown>");
    return true;
}

static bool print_flags(UNUSED Thread *self, const char *words, Text *out)
{
    if (has_option(words, "-all"))
        management_list_all_flags(out);
    else
        management_list_given_flags(out);
    return true;
}

static bool print_help(Thread *self, const char *words, Text *out);

typedef struct {
    CommandInfo info; /* only jcmd knows one with no description; a NULL name hides it there too */
    const char *operation; /* of the attach protocol that does the same, or NULL */
    bool (*run)(Thread *self, const char *words, Text *out);
} Command;

/* clang-format off */
#define MAY_MONITOR {"java.lang.management.ManagementPermission", "monitor", NULL}
#define MAY_READ(property) {"java.util.PropertyPermission", property, "read"}

static const Command commands[] = {
    {{"GC.class_histogram", "Counts the objects of each class.", MAY_MONITOR, "-all", "Is ignored."},
     "inspectheap", print_histogram},
    {{.name = "GC.heap_dump"}, NULL, dump_heap_command},
    {{.name = "GC.run", "Collects the whole heap."}, NULL, collect},
    {{.name = "ManagementAgent.start_local"}, NULL, start_local_agent},
    {{.name = "Thread.dump_to_file"}, NULL, dump_all_threads},
    {{"Thread.print", "Prints each thread's stack.", MAY_MONITOR, "-l", "Adds the locks it owns."},
     "threaddump", print_threads},
    {{.name = "VM.command_line", "Prints the VM's arguments.", MAY_MONITOR}, NULL, print_command_line},
    {{"VM.flags", "Prints the flags given.", MAY_MONITOR, "-all", "Prints all that mean something."}, NULL, print_flags},
    {{.name = "VM.system_properties", "Prints the system properties.", MAY_READ("*")},
     "properties", print_properties},
    {{.name = "VM.version", "Prints the VM's version.", MAY_READ("java.vm.version")}, NULL, print_version},
    {{"help", "Lists the commands.", {0}, "-all", "Is ignored."}, NULL, print_help},
    {{0}, "agentProperties", print_agent_properties},
};
/* clang-format on */

const CommandInfo *service_command(uint32_t index)
{
    for (const Command *command = commands; command->info.name; command++)
        if (command->info.description && index-- == 0)
            return &command->info;
    return NULL;
}

static bool print_help(UNUSED Thread *self, UNUSED const char *words, Text *out)
{
    text_append(out, "The following commands are available:\n");
    for (const Command *command = commands; command->info.name; command++)
        text_printf(out, "%s\n", command->info.name);
    return true;
}

bool service_run_command(Thread *self, const char *line, Text *out)
{
    size_t length = strcspn(line, " ");
    for (const Command *command = commands; command->info.name; command++)
        if (strlen(command->info.name) == length && strncmp(command->info.name, line, length) == 0)
            return command->run(self, line + length + strspn(line + length, " "), out);
    text_printf(out, "Ibrik has no diagnostic command %.*s; \"help\" lists those that it has\n",
                (int)length, line);
    return false;
}

/* The client reads the agent's status, or what went wrong, from an answer that counts as good. */
MAY_GC static bool load_agent(Thread *self, const Request *request, Text *out)
{
    Agent agent = {request->arguments[0], request->arguments[2],
                   strcmp(request->arguments[1], "true") == 0};
    int32_t status;
    Error error;
    if (agent_attach(self, &agent, &status, &error))
        text_printf(out, "return code: %d\n", status);
    else
        text_printf(out, "%s\n", error.message);
    return true;
}

bool command_run(Thread *self, const Request *request, Text *out)
{
    HANDLE_SCOPE(self);
    const char *operation = request->operation;
    if (strcmp(operation, "jcmd") == 0)
        return service_run_command(self, request->arguments[0], out);
    if (strcmp(operation, "load") == 0)
        return load_agent(self, request, out);
    if (strcmp(operation, "dumpheap") == 0)
        return dump_heap(self, out, request->arguments[0], false);
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++)
        if (command->operation && strcmp(command->operation, operation) == 0)
            return command->run(self, request->arguments[0], out);
    text_printf(out, "Operation %s not recognized!\n", operation);
    return false;
}

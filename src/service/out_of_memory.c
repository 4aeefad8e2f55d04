/* out_of_memory.c - what the options ask for when memory first runs out. */
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/upcalls.h"
#include "model/vm.h"
#include "runtime/safepoint.h"
#include "service/reports.h"

MAY_GC static void dump_heap(Thread *self, const char *message)
{
    const char *given = options.heap_dump_path ? options.heap_dump_path : "";
    AUTO_FREE char *inside =
        text_format("%s%sjava_pid%d.hprof", given, *given ? "/" : "", getpid());
    AUTO_FREE char *as_directory = text_format("%s/.", given);
    SCOPED_TEXT(out);
    Error error;
    if (!report_heap(self, &out, access(as_directory, F_OK) == 0 ? inside : given, false, &error))
        text_printf(&out, "%s\n", error.message);
    dprintf(STDOUT_FILENO, "java.lang.OutOfMemoryError: %s\n%s", message, text_string(&out));
}

/* %p is the process id, and %% a percent sign. */
static void run_command(const char *pattern)
{
    SCOPED_TEXT(command);
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'p')
            text_printf(&command, "%d", getpid());
        else
            text_append_char(&command, *at);
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
    dprintf(STDOUT_FILENO, "#   Executing /bin/sh -c \"%s\"...\n", command.data);

    pid_t child;
    char *arguments[] = {"sh", "-c", command.data, NULL};
    int failure = posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ);
    if (failure)
        dprintf(STDOUT_FILENO, "#   It cannot be started: %s\n", strerror(failure));
    while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* The other threads run on meanwhile, so a command may well be jstack or jcmd. */
MAY_GC static void run_commands(Thread *self, const char *message)
{
    dprintf(STDOUT_FILENO, "#\n# java.lang.OutOfMemoryError: %s\n# -XX:OnOutOfMemoryError=\"%s\"\n",
            message, options.on_out_of_memory);
    AUTO_FREE char *commands = xstrdup(options.on_out_of_memory);
    thread_enter_safe(self);
    for (char *rest = commands, *command; (command = strsep(&rest, ";"));) {
        command += strspn(command, " ");
        if (*command)
            run_command(command);
    }
    thread_leave_safe(self);
}

void service_out_of_memory(Thread *self, const char *message)
{
    static bool has_happened;
    if (EXCHANGE(&has_happened, true))
        return;
    if (options.dump_on_out_of_memory)
        dump_heap(self, message);
    if (options.on_out_of_memory)
        run_commands(self, message);
    if (options.crash_on_out_of_memory) {
        dprintf(STDOUT_FILENO, "Aborting due to java.lang.OutOfMemoryError: %s\n", message);
        abort();
    }
}

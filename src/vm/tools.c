/* tools.c - starts a VM for `ibrik inspect` or `ibrik check`, in place of a program. */
#include "inspect/tools.h"

#include <errno.h>
#include <jni.h>
#include <signal.h>

#include "gc/limits.h"
#include "inspect/terminal.h"
#include "jdk/boot.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/threads.h"

static bool create_vm(const Request *request)
{
    /* They may name agents, and a tool runs no code but the JDK's. */
    unsetenv("JAVA_TOOL_OPTIONS");
    unsetenv("_JAVA_OPTIONS");

    AUTO_FREE JavaVMOption *list = xcalloc(request->vm_options.count + 1, sizeof *list);
    for (uint32_t i = 0; i < request->vm_options.count; i++)
        list[i].optionString = (char *)request->vm_options.items[i];
    JavaVMInitArgs arguments = {
        .version = JNI_VERSION_1_8, .nOptions = (jint)request->vm_options.count, .options = list};
    JavaVM *java_vm;
    void *env;
    return JNI_CreateJavaVM(&java_vm, &env, &arguments) == JNI_OK;
}

/* The launcher calls this with the arguments from the tool's name on. */
EXPORT _Noreturn void JVM_RunIbrikTool(int argc, char **argv)
{
    Request request = request_parse(argc, argv);
    if (!create_vm(&request))
        exit(TOOL_CANNOT_RUN);

    /* Like other filters, it ends at once when it is interrupted, or its reader has gone. */
    static const int endings[] = {SIGPIPE, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        signal(endings[i], SIG_DFL);
    limits_expect_no_running();
    Thread *self = thread_current();
    thread_leave_safe(self);
    ToolStatus status = request.run(self, &request);
    exception_describe(self);
    thread_enter_safe(self);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        terminal_complain("cannot write the output: %s", strerror(errno));
        status = TOOL_CANNOT_RUN;
    }
    jdk_halt((int)status);
}

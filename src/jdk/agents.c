#include "jdk/agents.h"

#include <dlfcn.h>

#include "base/os.h"
#include "jdk/natives.h"
#include "jni/frames.h"
#include "jni/java_vm.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

typedef jint (*AgentEntry)(JavaVM *java_vm, char *agent_options, void *reserved);

/* A library that is given by name is the JDK's, or else the system's. */
static void *open_library(const Agent *agent)
{
    if (agent->is_path)
        return dlopen(agent->library, RTLD_LAZY);
    AUTO_FREE char *in_jdk = text_format("%s/lib/lib%s.so", options.java_home, agent->library);
    AUTO_FREE char *real_path = file_real_path(in_jdk);
    return dlopen(real_path ? real_path : strrchr(in_jdk, '/') + 1, RTLD_LAZY);
}

static bool run_agent(const Agent *agent, const char *function, int32_t *status, Error *error)
{
    if (strcmp(agent->library, "jdwp") == 0 || strstr(agent->library, "/libjdwp.so"))
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Ibrik does not support the JDWP debugger agent");
    void *library = open_library(agent);
    if (!library)
        return error_set(error, ERROR_IO, "Could not find agent library %s, with error: %s",
                         agent->library, dlerror());
    AgentEntry entry = dlsym(library, function);
    if (!entry)
        return error_set(error, ERROR_IO, "Could not find %s function in the agent library: %s",
                         function, agent->library);
    /* The agent may keep its options, and write to them. */
    *status = entry(jni_java_vm(), agent->options ? xstrdup(agent->options) : NULL, NULL);
    return true;
}

bool agents_load(Error *error)
{
    VECTOR_FOR_EACH(agent, &options.agents) {
        int32_t status = JNI_OK;
        if (!run_agent(agent, "Agent_OnLoad", &status, error))
            return false;
        if (status != JNI_OK)
            return error_set(error, ERROR_IO, "agent library failed to init: %s", agent->library);
    }
    return true;
}

MAY_GC static bool load_module(Thread *self, const char *module)
{
    KNOWN_METHOD(load, "jdk/internal/module/Modules", "loadModule",
                 "(Ljava/lang/String;)Ljava/lang/Module;");

    Handle name = handle_new(self, string_from_text(self, module));
    if (!exception_pending(self))
        call_java(self, known_method(self, &load), name);
    return !exception_pending(self);
}

MAY_GC static bool load_instrument_module(Thread *self, Error *error)
{
    load_module(self, "java.instrument");
    return ref_is_null(exception_take(self)) ||
           error_set(error, ERROR_IO, "The module java.instrument cannot be loaded");
}

bool agent_attach(Thread *self, const Agent *agent, int32_t *status, Error *error)
{
    if (options.dynamic_agents == AGENTS_REFUSED)
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "Dynamic agent loading is not enabled. "
                         "Use -XX:+EnableDynamicAgentLoading to launch target VM.");
    JniFrame frame;
    jni_frame_open(self, &frame, false);
    bool ran = strcmp(agent->library, "instrument") != 0 || load_instrument_module(self, error);
    thread_enter_safe(self);
    ran = ran && run_agent(agent, "Agent_OnAttach", status, error);
    thread_leave_safe(self);
    jni_frame_close(self, &frame);
    exception_take(self);
    return ran;
}

JVM_EXPORT jboolean JVM_PrintWarningAtDynamicAgentLoad(void)
{
    return options.dynamic_agents == AGENTS_TOLERATED;
}

bool agents_start_management(Thread *self)
{
    KNOWN_METHOD(start, "jdk/internal/agent/Agent", "startAgent", "()V");

    HANDLE_SCOPE(self);
    call_java(self, known_method(self, &start));
    return !exception_pending(self);
}

bool agents_start_local_management(Thread *self)
{
    KNOWN_METHOD(start, "jdk/internal/agent/Agent", "startLocalManagementAgent", "()V");

    HANDLE_SCOPE(self);
    if (load_module(self, "jdk.management.agent"))
        call_java(self, known_method(self, &start));
    return !exception_pending(self);
}

#include "launcher/prepare.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base.h"
#include "launcher/fail.h"

/* Each run starts with the code that the last one saved, and adds what is still missing. */
enum { WORKLOAD_RUNS = 2 };

/* The main module is part of a snapshot's key. */
static const char *const tools[] = {"jdk.compiler", "jdk.jartool", "jdk.jshell"};

/* Runs this program again, and returns whether it succeeded. */
#define RUN(...) run((const char *[]){"ibrik", __VA_ARGS__, NULL})

static bool run(const char **arguments)
{
    pid_t child;
    int failure = posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char **)arguments, environ);
    if (failure)
        launcher_fail("cannot start the VM: %s", strerror(failure));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

static bool has_module(const Launch *launch, const char *module)
{
    char path[PATH_MAX + sizeof "/release"];
    snprintf(path, sizeof path, "%s/release", launch->jdk.path);
    FILE *release = fopen(path, "re");
    if (!release)
        return false;
    bool found = false;
    for (char word[128]; !found && fscanf(release, "%127[^\" \n]%*[\" \n]", word) == 1;)
        found = strcmp(word, module) == 0;
    fclose(release);
    return found;
}

/* A dump ends before the VM looks for a class or a source file, or starts an agent. */
static bool make_snapshots(const Launch *launch, const char *agent)
{
    bool made = RUN("-Xshare:dump");
    for (size_t i = 0; made && i < COUNT_OF(tools); i++)
        made = !has_module(launch, tools[i]) || RUN("-Xshare:dump", "-m", tools[i]);
    if (made && has_module(launch, "jdk.compiler"))
        made = RUN("-Xshare:dump", "--source", "17", "Any.java");
    return made && (!has_module(launch, "java.instrument") || RUN("-Xshare:dump", agent));
}

static bool prepare_jdk(const Launch *launch)
{
    char agent[sizeof "-javaagent:" + PATH_MAX + sizeof "/training.jar"];
    char *jar = stpcpy(agent, "-javaagent:");
    stpcpy(stpcpy(jar, launch->vm_directory), "/training.jar");
    bool prepared = make_snapshots(launch, agent);
    for (int i = 0; prepared && i < WORKLOAD_RUNS; i++)
        prepared = RUN("-Xprepare:jdk", "-cp", jar, "Workload", jar);
    return prepared;
}

void prepare_command(Launch *launch)
{
    if (launch->argc == 2)
        exit(prepare_jdk(launch) ? EXIT_SUCCESS : EXIT_FAILURE);
    launch->argv[1] = "-Xprepare:application";
}

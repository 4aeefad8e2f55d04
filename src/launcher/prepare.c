#include "launcher/prepare.h"

#include "base/base.h"
#include "launcher/fail.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define DUMP "-Xshare:dump", "-Xlog:cache"

/* Runs this program again, and returns whether it succeeded. */
static bool run(char **arguments)
{
    pid_t child;
    int failure = posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ);
    if (failure)
        launcher_fail("cannot start the VM: %s", strerror(failure));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

int prepare_command(int argc, char **argv)
{
    if (argc > 2)
        launcher_fail("prepare takes no arguments, but was given %s", argv[2]);

    /* The VM exits before anyone looks for the source file. */
    char *for_classes[] = {argv[0], DUMP, NULL};
    char *for_sources[] = {argv[0], DUMP, "--source", "17", "Any.java", NULL};
    bool prepared = run(for_classes) && run(for_sources);
    return prepared ? EXIT_SUCCESS : EXIT_FAILURE;
}

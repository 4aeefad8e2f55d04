#include "launcher/prepare.h"

#include "base/base.h"
#include "launcher/fail.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns whether the VM has made, or already had, the snapshot for `option`, which may be NULL. */
static bool dump(char *program, char *option)
{
    char *arguments[] = {program, "-Xshare:dump", "-Xlog:cache", option, NULL};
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

    /* For class paths and jars, and for source files. */
    bool prepared = dump(argv[0], NULL) && dump(argv[0], "--add-modules=ALL-DEFAULT");
    return prepared ? EXIT_SUCCESS : EXIT_FAILURE;
}

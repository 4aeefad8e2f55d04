#include "cache/snapshot_maker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cache/directory.h"
#include "cache/file.h"
#include "cache/snapshot_file.h"
#include "interp/profile.h"
#include "jdk/snapshot_library.h"
#include "jdk/threads.h"
#include "link/classes.h"
#include "model/vm.h"

/* A few times a snapshot's size. With less, every run would make one only to throw it away. */
#define ROOM_NEEDED (32 * MB)

/* How long a failure to make a snapshot keeps later runs from trying. */
enum { RETRY_SECONDS = 60 * 60 };

/* ---- The child ---- */

static _Noreturn void leave(int status)
{
    fflush(stdout);
    _exit(status); /* The handlers for exit are the parent's. */
}

/* Whatever the child prints goes to `report`. Returns the file's new descriptor, since a parent
 * with a closed standard stream may have been given that stream's. */
static int redirect_output(int report, int file)
{
    file = fcntl(file, F_DUPFD, STDERR_FILENO + 1);
    if (file < 0 || dup2(report, STDOUT_FILENO) < 0 || dup2(report, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    return file;
}

static void isolate(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || chdir("/") != 0)
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signals_shut_out();
}

/* What the boot and the training did says little about the application, and counts left half full
 * would start the compiler in a run too short to need it. */
static void forget_profiles(Class *cls, UNUSED void *context)
{
    for (uint32_t i = 0; i < cls->method_count; i++)
        profile_forget(&cls->methods[i]);
}

static _Noreturn void run_child(int file, const char *name, ColdBoot boot)
{
    bool compile_early = options.compile_early, trained = jdk_snapshot_is_trained();
    options = jdk_snapshot_neutral_options();
    options.exit_hook = leave;
    Thread *self = boot();

    HeapRange ranges[HEAP_RANGES_MAX];
    size_t range_count = jdk_snapshot_freeze(self, trained, ranges);
    if (range_count == 0)
        leave(EXIT_FAILURE);

    /* No more Java runs here. The mode decides only where the countdowns start. */
    options.compile_early = compile_early;
    options.interpret_only = !compile_early;
    link_for_each_class(forget_profiles, NULL);
    metaspace_seal();
    if (!snapshot_file_write(file, ranges, range_count) || !cache_file_finish(file, name))
        leave(errno);
    leave(EXIT_SUCCESS);
}

/* ---- The parent ---- */

typedef struct {
    char output[512]; /* the start of what the child printed */
    int status;       /* as waitpid gives it */
} Outcome;

static void read_report(int report, Outcome *outcome)
{
    size_t kept = 0;
    char buffer[sizeof outcome->output];
    for (ssize_t length; (length = read(report, buffer, sizeof buffer)) != 0;) {
        if (length < 0 && errno != EINTR)
            break;
        size_t part = MIN((size_t)MAX(length, 0), sizeof outcome->output - 1 - kept);
        memcpy(outcome->output + kept, buffer, part);
        kept += part;
    }
    for (char *newline = outcome->output; (newline = strchr(newline, '\n'));)
        *newline = ' ';
}

/* Where the host reaps children itself the status stays zero, and the digest has to tell. */
static bool run_and_wait(int file, const char *name, ColdBoot boot, Outcome *outcome, Error *error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_set(error, ERROR_IO, "cannot make a pipe: %s", strerror(errno));
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        isolate(parent);
        run_child(redirect_output(report[1], file), name, boot);
    }
    if (child < 0)
        error_set(error, ERROR_IO, "cannot start a process: %s", strerror(errno));
    close(report[1]);
    if (child > 0) {
        read_report(report[0], outcome);
        while (waitpid(child, &outcome->status, 0) < 0 && errno == EINTR)
            continue;
    }
    close(report[0]);
    return child > 0;
}

static bool has_failed_lately(int directory, const char *marker)
{
    struct stat status;
    return fstatat(directory, marker, &status, 0) == 0 &&
           labs(time(NULL) - status.st_mtime) < RETRY_SECONDS;
}

static void note_failure(int directory, const char *marker)
{
    CacheDraft draft;
    Error ignored;
    if (cache_draft_open(&draft, directory, &ignored))
        cache_draft_publish(&draft, marker, &ignored);
}

/* A boot that prints anything, such as a warning, has to be run each time. */
static bool judge(const Outcome *outcome, Error *error)
{
    if (outcome->output[0])
        return error_set(error, ERROR_IO, "the boot printed: %s", outcome->output);
    if (WIFSIGNALED(outcome->status))
        return error_set(error, ERROR_IO, "the process that was making it got signal %d",
                         WTERMSIG(outcome->status));
    return outcome->status == 0 || error_set(error, ERROR_IO, "cannot write it: %s",
                                             strerror(WEXITSTATUS(outcome->status)));
}

bool snapshot_make(int directory, const char *name, ColdBoot boot, Error *error)
{
    AUTO_FREE char *marker = text_format("%s.failed", name);
    if (options.share == SHARE_AUTO && has_failed_lately(directory, marker))
        return error_set(error, ERROR_IO, "an attempt within the last hour failed");
    if (!cache_directory_make_room(directory, ROOM_NEEDED, error))
        return false;
    CacheDraft draft;
    if (!cache_draft_open(&draft, directory, error))
        return false;

    Outcome outcome = {0};
    if (run_and_wait(draft.file, name, boot, &outcome, error) && judge(&outcome, error))
        return cache_draft_publish(&draft, name, error);
    cache_draft_discard(&draft);
    if (outcome.output[0])
        note_failure(directory, marker);
    return false;
}

#include "model/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lock.h"

struct LogOutput {
    LogOutput *next;
    char *path;
    int file;
    LogRotation rotation;
    size_t written;
    size_t archive; /* the number that the file gets when it is full */
};

LogOutput *log_outputs[LOG_COUNT];
static LogOutput *files;
static Mutex lock;

LogOutput *log_standard_error(void)
{
    static LogOutput output = {.file = STDERR_FILENO};
    return &output;
}

/* The first number that is free, or else that of the oldest. */
static size_t first_archive(const LogOutput *output)
{
    size_t oldest = 0;
    time_t oldest_time = 0;
    for (size_t i = 0; i < output->rotation.count; i++) {
        AUTO_FREE char *name = text_format("%s.%zu", output->path, i);
        struct stat status;
        if (stat(name, &status) != 0)
            return i;
        if (i == 0 || status.st_mtime < oldest_time) {
            oldest = i;
            oldest_time = status.st_mtime;
        }
    }
    return oldest;
}

/* A device, a pipe or a link to one, such as /dev/stdout, keeps its name. */
static void start_file(LogOutput *output)
{
    struct stat status;
    bool exists = lstat(output->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        output->rotation.count = 0;
    if (exists && output->rotation.count) {
        AUTO_FREE char *name = text_format("%s.%zu", output->path, output->archive);
        rename(output->path, name);
        output->archive = (output->archive + 1) % output->rotation.count;
    }
    output->file = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    output->written = 0;
}

LogOutput *log_open_file(const char *path, LogRotation rotation, Error *error)
{
    for (LogOutput *known = files; known; known = known->next) {
        if (strcmp(known->path, path) == 0)
            return known;
    }
    LogOutput output = {.next = files, .path = xstrdup(path), .rotation = rotation};
    output.archive = first_archive(&output);
    start_file(&output);
    if (output.file < 0) {
        error_set(error, ERROR_IO, "Error opening log file '%s': %s", path, strerror(errno));
        free(output.path);
        return NULL;
    }
    files = xcalloc(1, sizeof *files);
    *files = output;
    return files;
}

void log_line(Log log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = text_vformat(format, arguments);
    va_end(arguments);

    MUTEX_GUARD(&lock);
    LogOutput *output = log_outputs[log];
    dprintf(output ? output->file : STDOUT_FILENO, "%s\n", line);
    if (!output || !output->rotation.count || !output->rotation.size)
        return;
    output->written += strlen(line) + 1;
    if (output->written >= output->rotation.size) {
        close(output->file);
        start_file(output);
    }
}

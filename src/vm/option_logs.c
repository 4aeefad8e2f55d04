#include "vm/option_logs.h"

#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "model/log.h"
#include "model/vm.h"
#include "vm/option_text.h"

enum { DEFAULT_FILE_COUNT = 5, LARGEST_FILE_COUNT = 1000 };
#define DEFAULT_FILE_SIZE (20 * MB)

static const struct {
    bool *is_on;
    const char *selections; /* those that choose it, each between spaces */
} logs[LOG_COUNT] = {
    [LOG_GC] = {&options.log_gc, " all gc gc* "},
    [LOG_CLASSES] = {&options.log_class_loading, " all class* class+load class+load* load+class "},
    [LOG_CACHE] = {&options.log_cache, " all cache cache* "},
};

/* Cuts off the text up to the next colon that is not between quotes. */
static char *next_part(char **rest)
{
    char *part = *rest, *out = part;
    for (bool quoted = false; **rest && (quoted || **rest != ':'); ++*rest) {
        if (**rest == '"')
            quoted = !quoted;
        else
            *out++ = **rest;
    }
    *rest += **rest == ':';
    *out = '\0';
    return part;
}

/* %p is the process id, and %t the time. */
static void expand_name(Text *path, const char *name)
{
    for (; *name; name++) {
        if (starts_with(name, "%p")) {
            text_printf(path, "%d", getpid());
            name++;
        } else if (starts_with(name, "%t")) {
            char stamp[32];
            strftime(stamp, sizeof stamp, "%F_%H-%M-%S", localtime(&(time_t){time(NULL)}));
            text_append(path, stamp);
            name++;
        } else {
            text_append_char(path, *name);
        }
    }
}

static bool read_rotation(char *settings, LogRotation *rotation, Error *error)
{
    *rotation = (LogRotation){DEFAULT_FILE_COUNT, DEFAULT_FILE_SIZE};
    for (char *value; (value = strsep(&settings, ","));) {
        const char *key = strsep(&value, "=");
        size_t *target = strcmp(key, "filecount") == 0  ? &rotation->count
                         : strcmp(key, "filesize") == 0 ? &rotation->size
                                                        : NULL;
        if (target &&
            (!value || !option_read_size(value, target) || rotation->count > LARGEST_FILE_COUNT))
            return error_set(error, ERROR_INVALID_ARGUMENT, "Invalid %s in -Xlog", key);
    }
    return true;
}

static bool open_output(const char *name, char *settings, LogOutput **output, Error *error)
{
    *output = strcmp(name, "stderr") == 0 ? log_standard_error() : NULL;
    if (*output || !name[0] || strcmp(name, "stdout") == 0)
        return true;
    LogRotation rotation;
    SCOPED_TEXT(path);
    expand_name(&path, starts_with(name, "file=") ? name + strlen("file=") : name);
    return read_rotation(settings, &rotation, error) &&
           (*output = log_open_file(text_string(&path), rotation, error));
}

/* Every line is at the level info. Quieting one output leaves a log that goes elsewhere alone. */
static void select_logs(char *selection, LogOutput *output)
{
    AUTO_FREE char *tags = text_format(" %s ", strsep(&selection, "="));
    bool is_wanted = !selection || !strcasestr("off warning error", selection);
    for (Log log = 0; log < LOG_COUNT; log++) {
        if (strstr(logs[log].selections, tags) && (is_wanted || log_outputs[log] == output)) {
            *logs[log].is_on = is_wanted;
            log_outputs[log] = output;
        }
    }
}

bool option_logs_configure(const char *text, Error *error)
{
    if (strcmp(text, "disable") == 0) {
        for (Log log = 0; log < LOG_COUNT; log++) {
            *logs[log].is_on = false;
            log_outputs[log] = NULL;
        }
        return true;
    }
    AUTO_FREE char *copy = text_format("%s%s", !text[0] || text[0] == ':' ? "all" : "", text);
    char *rest = copy;
    char *selections = next_part(&rest);
    const char *name = next_part(&rest);
    next_part(&rest);

    LogOutput *output;
    if (!open_output(name, rest, &output, error))
        return false;
    for (char *selection; (selection = strsep(&selections, ","));)
        select_logs(selection, output);
    return true;
}

/* The formats are those of cgroups(7) and proc_pid_mountinfo(5). */
#include "vm/machine.h"

#include "base/os.h"
#include "base/text.h"

enum { VERSION_2, VERSION_1_MEMORY, VERSION_1_CPU, HIERARCHIES };

/* Version 1 spells "no limit" as a number near INT64_MAX. */
#define MEMORY_UNLIMITED (INT64_MAX / 2)

typedef struct {
    const char *root;
    const char *groups[HIERARCHIES]; /* this process's, where it has one */
    MachineLimits limits;
} Search;

static char *read_text(const char *directory, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    return file_read_text(path);
}

/* Reads the first two numbers of a file. What is missing, negative or "max" gives zero. */
static int64_t read_numbers(const char *directory, const char *name, int64_t *second)
{
    AUTO_FREE char *text = read_text(directory, name);
    if (!text)
        return 0;
    char *rest;
    int64_t first = strtoll(text, &rest, 10);
    if (second)
        *second = strtoll(rest, NULL, 10);
    return MAX(first, 0);
}

static void limit_memory(MachineLimits *limits, int64_t bytes)
{
    if (bytes > 0 && bytes < MEMORY_UNLIMITED)
        limits->memory = MIN(limits->memory ?: UINT64_MAX, (uint64_t)bytes);
}

static void limit_cpus(MachineLimits *limits, int64_t quota, int64_t period)
{
    if (quota > 0 && period > 0)
        limits->cpu_count = (uint32_t)MIN(limits->cpu_count ?: INT32_MAX, (quota - 1) / period + 1);
}

static void read_group(MachineLimits *limits, int hierarchy, const char *directory)
{
    int64_t quota, period = 0;
    if (hierarchy == VERSION_2) {
        limit_memory(limits, read_numbers(directory, "memory.max", NULL));
        quota = read_numbers(directory, "cpu.max", &period);
        limit_cpus(limits, quota, period);
    } else if (hierarchy == VERSION_1_MEMORY) {
        limit_memory(limits, read_numbers(directory, "memory.limit_in_bytes", NULL));
    } else if ((quota = read_numbers(directory, "cpu.cfs_quota_us", NULL))) {
        limit_cpus(limits, quota, read_numbers(directory, "cpu.cfs_period_us", NULL));
    }
}

/* A mount shows the subtree at `top`. If the group is not in it, the mount itself stands in. */
static void climb(Search *search, int hierarchy, const char *top, const char *mount)
{
    const char *group = search->groups[hierarchy];
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    bool is_below = strncmp(group, top, length) == 0 && group[length] == '/' && group[length + 1] &&
                    !strstr(group, "/..");
    AUTO_FREE char *directory =
        text_format("%s%s%s", search->root, mount, is_below ? group + length : "");
    char *below = directory + strlen(search->root) + strlen(mount), *slash;
    do {
        read_group(&search->limits, hierarchy, directory);
        if ((slash = strrchr(below, '/')))
            *slash = '\0';
    } while (slash);
}

static bool has_item(const char *list, const char *item)
{
    for (const char *at = list;; at += strcspn(at, ",") + 1) {
        size_t length = strcspn(at, ",");
        if (length == strlen(item) && strncmp(at, item, length) == 0)
            return true;
        if (!at[length])
            return false;
    }
}

/* Version 2 lists no controllers. */
static bool is_hierarchy(int hierarchy, const char *controllers)
{
    static const char names[HIERARCHIES][7] = {"", "memory", "cpu"};
    return has_item(controllers, names[hierarchy]);
}

/* id:controllers:path */
static void read_membership(Search *search, char *line)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    for (int hierarchy = 0; line && hierarchy < HIERARCHIES; hierarchy++) {
        if (is_hierarchy(hierarchy, controllers))
            search->groups[hierarchy] = line;
    }
}

/* A space and a few other characters are written as a backslash and three octal digits. */
static char *unescape(char *path)
{
    char *out = path;
    for (const char *at = path; *at; at++) {
        bool is_escape = at[0] == '\\' && strspn(at + 1, "01234567") >= 3;
        *out++ = is_escape ? (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0')) : *at;
        at += is_escape ? 3 : 0;
    }
    *out = '\0';
    return path;
}

/* id parent device top mount options... - type source controllers */
static void read_mount(Search *search, char *line)
{
    char *type = strstr(line, " - cgroup");
    if (!type)
        return;
    const char *controllers = starts_with(type, " - cgroup2 ") ? "" : strrchr(type, ' ') + 1;
    *type = '\0';
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *top = strsep(&line, " "), *mount = strsep(&line, " ");
    if (!mount)
        return;
    top = unescape(top);
    mount = unescape(mount);
    for (int hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++) {
        if (search->groups[hierarchy] && is_hierarchy(hierarchy, controllers))
            climb(search, hierarchy, top, mount);
    }
}

MachineLimits machine_limits(const char *root)
{
    Search search = {.root = root};
    AUTO_FREE char *memberships = read_text(root, "proc/self/cgroup");
    for (char *rest = memberships; rest;)
        read_membership(&search, strsep(&rest, "\n"));
    AUTO_FREE char *mounts = read_text(root, "proc/self/mountinfo");
    for (char *rest = mounts; rest;)
        read_mount(&search, strsep(&rest, "\n"));
    return search.limits;
}

#include "vm/machine.h"

#include "base/os.h"

#include <fcntl.h>
#include <unistd.h>

/* A container sees its own control group at the root, in either version of the hierarchy. */
#define CGROUP "/sys/fs/cgroup/"

/* Reads up to two numbers from a file, and returns whether it has one. A limit that is not set
 * reads as "max" or -1, and gives zero. */
static bool read_limits(const char *path, int64_t *first, int64_t *second)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char text[64];
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    if (length <= 0)
        return false;
    text[length] = '\0';

    char *rest;
    int64_t value = strtoll(text, &rest, 10);
    *first = MAX(value, 0);
    if (second)
        *second = strtoll(rest, NULL, 10);
    return true;
}

uint64_t machine_memory(bool obey_container)
{
    uint64_t physical = os_physical_memory();
    int64_t limit = 0;
    if (obey_container && !read_limits(CGROUP "memory.max", &limit, NULL))
        read_limits(CGROUP "memory/memory.limit_in_bytes", &limit, NULL);
    return limit > 0 ? MIN(physical, (uint64_t)limit) : physical;
}

uint32_t machine_cpu_count(bool obey_container)
{
    int64_t count = os_cpu_count();
    int64_t quota = 0;
    int64_t period = 0;
    if (obey_container && !read_limits(CGROUP "cpu.max", &quota, &period) &&
        read_limits(CGROUP "cpu/cpu.cfs_quota_us", &quota, NULL) && quota > 0)
        read_limits(CGROUP "cpu/cpu.cfs_period_us", &period, NULL);
    if (quota > 0 && period > 0)
        count = MIN(count, (quota - 1) / period + 1);
    return (uint32_t)count;
}

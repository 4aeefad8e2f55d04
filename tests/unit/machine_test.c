/* Control groups, read from mock files. */
#include "vm/machine.h"

#include <ftw.h>
#include <setjmp.h>
#include <sys/stat.h>

#include <cmocka.h>

#define VERSION_2_MOUNT "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static char root[32];

static int make_root(UNUSED void **state)
{
    return !mkdtemp(strcpy(root, "/tmp/ibrik-machine-XXXXXX"));
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static int remove_root(UNUSED void **state)
{
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    AUTO_FREE char *path = text_format("%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void expect(uint64_t memory, uint32_t cpu_count)
{
    MachineLimits limits = machine_limits(root);
    assert_int_equal(limits.memory, memory);
    assert_int_equal(limits.cpu_count, cpu_count);
}

static void the_tightest_of_nested_groups_counts(UNUSED void **state)
{
    put("proc/self/cgroup", "0::/pod/box\n");
    put("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" VERSION_2_MOUNT);
    put("sys/fs/cgroup/pod/box/memory.max", "max\n");
    put("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/other/memory.max", "4096\n");
    expect(0, 0);
    put("sys/fs/cgroup/pod/memory.max", "268435456\n");
    put("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    expect(256 * MB, 3);
    put("sys/fs/cgroup/pod/box/memory.max", "536870912\n");
    put("sys/fs/cgroup/pod/box/cpu.max", "50000 100000\n");
    expect(256 * MB, 1);
}

static void a_namespace_shows_its_group_at_the_root(UNUSED void **state)
{
    put("proc/self/cgroup", "0::/\n");
    put("proc/self/mountinfo", VERSION_2_MOUNT);
    put("sys/fs/cgroup/memory.max", "134217728\n");
    expect(128 * MB, 0);
    put("proc/self/cgroup", "0::/../outside\n");
    put("sys/fs/outside/memory.max", "4096\n");
    expect(128 * MB, 0);
}

static void version_1_may_mount_a_subtree_anywhere(UNUSED void **state)
{
    put("proc/self/cgroup", "5:cpuset:/\n4:memory:/box/job\n2:cpu,cpuacct:/box\n0::/\n");
    put("proc/self/mountinfo", "40 36 0:36 /box /my\\040groups/m rw - cgroup cgroup rw,memory\n"
                               "41 36 0:37 /box /c rw master:1 - cgroup cgroup rw,cpu,cpuacct\n"
                               "42 36 0:38 / /s rw - cgroup cgroup rw,cpuset\n");
    put("my groups/m/memory.limit_in_bytes", "9223372036854771712\n");
    put("c/cpu.cfs_quota_us", "-1\n");
    put("c/cpu.cfs_period_us", "100000\n");
    expect(0, 0);
    put("my groups/m/job/memory.limit_in_bytes", "1073741824\n");
    put("c/cpu.cfs_quota_us", "400000\n");
    expect(GB, 4);
}

static void missing_and_damaged_files_set_no_limit(UNUSED void **state)
{
    expect(0, 0);
    put("proc/self/cgroup", "junk\n0:\n0::\n");
    put("proc/self/mountinfo", " - cgroup\n1 2 3 - cgroup2 x y\n" VERSION_2_MOUNT);
    put("sys/fs/cgroup/memory.max", "");
    put("sys/fs/cgroup/cpu.max", "100 0\n");
    expect(0, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)
    const struct CMUnitTest tests[] = {
        TEST(the_tightest_of_nested_groups_counts),
        TEST(a_namespace_shows_its_group_at_the_root),
        TEST(version_1_may_mount_a_subtree_anywhere),
        TEST(missing_and_damaged_files_set_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

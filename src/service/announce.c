/* announce.c - the file /tmp/hsperfdata_<user>/<pid>, by which jps and jcmd find a VM.
 *
 * It has the layout of HotSpot's performance counters, version 2, and holds only the constant texts
 * that those tools ask for.
 */
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/own_folder.h"
#include "base/text.h"
#include "jdk/properties.h"
#include "model/upcalls.h"
#include "service/leftovers.h"

typedef struct {
    uint32_t magic;
    uint8_t is_little_endian, major, minor, is_ready;
    uint32_t used, overflow;
    int64_t changed;
    uint32_t first_entry, entry_count;
} Prologue;

typedef struct {
    uint32_t length, name_offset, vector_length;
    char type;
    uint8_t flags, units, variability;
    uint32_t data_offset;
} Entry;

enum { SUPPORTED = 1, UNITS_STRING = 5, CONSTANT = 1, LONGEST_TEXT = 1024, CAPABILITIES = 64 };

static void add_text(Text *file, const char *name, const char *value)
{
    static const char zeros[16];
    value = value ? value : "";
    uint32_t value_length = (uint32_t)strnlen(value, LONGEST_TEXT);
    uint32_t data_offset = sizeof(Entry) + (uint32_t)strlen(name) + 1;
    Entry entry = {(uint32_t)align_up(data_offset + value_length + 1, 8),
                   sizeof(Entry),
                   value_length + 1,
                   'B',
                   SUPPORTED,
                   UNITS_STRING,
                   CONSTANT,
                   data_offset};
    text_append_n(file, (const char *)&entry, sizeof entry);
    text_append_n(file, name, strlen(name) + 1);
    text_append_n(file, value, value_length);
    text_append_n(file, zeros, entry.length - data_offset - value_length);
    ((Prologue *)file->data)->entry_count++;
}

static void compose(Text *file)
{
    Prologue prologue = {htobe32(0xcafec0c0),           BYTE_ORDER == LITTLE_ENDIAN, 2, 0, true,
                         .first_entry = sizeof prologue};
    text_append_n(file, (const char *)&prologue, sizeof prologue);
    AUTO_FREE char *arguments = properties_vm_arguments();
    AUTO_FREE char *capabilities = text_format("%d%0*d", !options.no_attach, CAPABILITIES - 1, 0);

    add_text(file, "sun.rt.javaCommand", properties_option("sun.java.command"));
    add_text(file, "java.rt.vmArgs", arguments);
    add_text(file, "java.rt.vmFlags", "");
    add_text(file, "sun.rt.jvmCapabilities", capabilities);
    add_text(file, "java.property.java.vm.name", "Ibrik");
    add_text(file, "java.property.java.vm.version", IBRIK_VERSION);
    add_text(file, "java.property.java.home", options.java_home);
    ((Prologue *)file->data)->used = (uint32_t)file->length;
}

/* A killed VM leaves its file behind. A live one in another pid namespace holds a lock on its own.
 */
static void remove_stale_files(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || kill(pid, 0) == 0 || errno != ESRCH)
            continue;
        int fd =
            openat(dirfd(folder), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(fd);
    }
}

static bool prepare_folder(const char *path)
{
    if (!own_folder_claim(path, 0755))
        return false;
    DIR *folder = opendir(path);
    if (folder) {
        remove_stale_files(folder);
        closedir(folder);
    }
    return folder;
}

void service_announce(void)
{
    struct passwd record, *user = NULL;
    char texts[4096];
    if (options.no_perf_data || getpwuid_r(geteuid(), &record, texts, sizeof texts, &user) != 0 ||
        !user)
        return;
    AUTO_FREE char *folder = text_format("/tmp/hsperfdata_%s", user->pw_name);
    AUTO_FREE char *path = text_format("%s/%d", folder, getpid());
    AUTO_FREE char *draft = text_format("%s.tmp", path);
    int fd =
        prepare_folder(folder) ? open(draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
    if (fd < 0)
        return;

    /* The mapping keeps the lock, with no descriptor that the program could see or close. */
    SCOPED_TEXT(file);
    compose(&file);
    if (write(fd, file.data, file.length) != (ssize_t)file.length ||
        ftruncate(fd, (off_t)align_up(file.length, OS_PAGE_SIZE)) != 0 ||
        flock(fd, LOCK_EX | LOCK_NB) != 0 ||
        mmap(NULL, OS_PAGE_SIZE, PROT_NONE, MAP_SHARED, fd, 0) == MAP_FAILED ||
        !leftover_publish(draft, path))
        unlink(draft);
    close(fd);
}

#include "cache/installation.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/file.h"
#include "model/vm.h"

static const char jdk_files[][16] = {"lib/modules", "lib/libjava.so"};

static struct {
    int64_t facts[COUNT_OF(jdk_files)][2];
    int64_t changed_ns;
    int failure; /* errno */
} jdk;

/* The linker's hash of libjvm.so. Empty if it was linked without one. */
static Bytes build_id(void)
{
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    const uint8_t *base = (const uint8_t *)&__ehdr_start;
    const ElfW(Phdr) *segments = (const void *)(base + __ehdr_start.e_phoff);
    for (const ElfW(Phdr) *notes = segments; notes < segments + __ehdr_start.e_phnum; notes++) {
        for (size_t at = 0; notes->p_type == PT_NOTE && at < notes->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(base + notes->p_vaddr + at);
            at = align_up(at + sizeof *note + note->n_namesz, notes->p_align);
            if (note->n_type == NT_GNU_BUILD_ID && strcmp((const char *)(note + 1), "GNU") == 0)
                return (Bytes){base + notes->p_vaddr + at, note->n_descsz};
            at = align_up(at + note->n_descsz, notes->p_align);
        }
    }
    return (Bytes){0};
}

/* Archives keep times to the second. */
static void examine_jdk(void)
{
    for (size_t i = 0; i < COUNT_OF(jdk_files); i++) {
        AUTO_FREE char *path = text_format("%s/%s", options.java_home, jdk_files[i]);
        struct stat status;
        if (stat(path, &status) != 0) {
            jdk.failure = errno;
            return;
        }
        jdk.facts[i][0] = status.st_size;
        jdk.facts[i][1] = status.st_mtim.tv_sec;
        jdk.changed_ns = MAX(jdk.changed_ns, timespec_ns(status.st_ctim));
    }
}

bool cache_identify_installation(Text *key, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_jdk);
    if (jdk.failure)
        return error_set(error, ERROR_IO, "cannot examine the JDK: %s", strerror(jdk.failure));
    Bytes build = build_id();
    if (build.size == 0)
        return error_set(error, ERROR_IO, "this build of Ibrik has no build id");
    text_append_n(key, (const char *)build.data, build.size);
    text_append_n(key, (const char *)jdk.facts, sizeof jdk.facts);
    return true;
}

/* A file that was unpacked from an image has an older modification time than its inode's, and the
 * JDK may have been unpacked after it. */
static bool predates_jdk(const struct stat *status)
{
    bool was_made_here =
        status->st_mtim.tv_nsec != 0 && status->st_ctim.tv_sec - status->st_mtim.tv_sec <= 1;
    return was_made_here && timespec_ns(status->st_ctim) < jdk.changed_ns;
}

int cache_open_current(int directory, const char *name, size_t *size, Error *error)
{
    int file = cache_file_open(directory, name, size, error);
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && !predates_jdk(&status)))
        return file;
    close(file);
    error_set(error, ERROR_IO, "the JDK has changed since it was made");
    return -1;
}

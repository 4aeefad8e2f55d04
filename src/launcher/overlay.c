#include "launcher/overlay.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

#include "base/hash.h"
#include "base/jdk_release.h"
#include "base/own_folder.h"
#include "base/text.h"
#include "launcher/path.h"

#define PREFIX "home-"

/* Cleaners of temporary directories remove what is a week old or more, entry by entry. */
enum { FRESH_SECONDS = 24 * 60 * 60, MODE = 0755 };

/* Every entry appears whole, by a rename, so any number of processes may fill an overlay at once.
 */
static const char *draft_name(void)
{
    static char name[32];
    snprintf(name, sizeof name, ".draft-%d", getpid());
    return name;
}

static bool put_link(int folder, const char *name, const char *target)
{
    unlinkat(folder, draft_name(), 0);
    return symlinkat(target, folder, draft_name()) == 0 &&
           renameat(folder, draft_name(), folder, name) == 0;
}

static bool put_copy(int folder, const char *name, const char *source)
{
    int from = open(source, O_RDONLY | O_CLOEXEC);
    int to = openat(folder, draft_name(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, MODE);
    ssize_t copied = 1;
    while (copied > 0)
        copied = sendfile(to, from, NULL, GB);
    close(from);
    if (close(to) == 0 && copied == 0)
        return renameat(folder, draft_name(), folder, name) == 0;
    return put_link(folder, name, source); /* It is no program: a directory, say. */
}

static int open_folder(int parent, const char *name)
{
    mkdirat(parent, name, MODE);
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

typedef bool (*Put)(int folder, const char *name, const char *source);

/* Puts each entry of `source` in `folder`, except for the `own`, which are between slashes. */
static bool mirror(int folder, const char *source, Put put, const char *own)
{
    DIR *entries = opendir(source);
    bool done = entries && folder >= 0;
    for (const struct dirent *entry; done && (entry = readdir(entries));) {
        char path[PATH_MAX], between_slashes[NAME_MAX + 3];
        snprintf(between_slashes, sizeof between_slashes, "/%s/", entry->d_name);
        if (entry->d_name[0] != '.' && !strstr(own, between_slashes))
            done = path_join(path, source, entry->d_name) && put(folder, entry->d_name, path);
    }
    if (entries)
        closedir(entries);
    return done;
}

static bool fill(int overlay, const char *jdk, const char *vm_directory)
{
    char jdk_bin[PATH_MAX], jdk_lib[PATH_MAX];
    int bin = open_folder(overlay, "bin"), lib = open_folder(overlay, "lib");
    bool done = path_join(jdk_bin, jdk, "bin") && path_join(jdk_lib, jdk, "lib") &&
                mirror(overlay, jdk, put_link, "/bin/lib/") && mirror(bin, jdk_bin, put_copy, "") &&
                mirror(lib, jdk_lib, put_link, "/server/client/minimal/zero/") &&
                put_link(lib, "server", vm_directory) && put_link(overlay, OVERLAY_JDK_LINK, jdk);
    close(bin);
    close(lib);
    return done;
}

/* The link to the JDK is made last, so its age is the overlay's. */
static bool is_fresh(int overlay)
{
    struct stat link, release;
    return fstatat(overlay, OVERLAY_JDK_LINK, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstatat(overlay, OVERLAY_JDK_LINK "/release", &release, 0) == 0 &&
           link.st_mtime > release.st_ctime && time(NULL) - link.st_mtime < FRESH_SECONDS;
}

static bool allows_programs(int folder)
{
    struct statvfs volume;
    return fstatvfs(folder, &volume) == 0 && !(volume.f_flag & ST_NOEXEC);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

static bool is_dangling(const char *overlay, const char *name)
{
    char link[PATH_MAX];
    struct stat status;
    return path_join(link, overlay, name) && lstat(link, &status) == 0 &&
           stat(link, &status) != 0 && errno == ENOENT;
}

/* Removes the overlays whose JDK or VM is gone. No link is followed. */
static void prune(const char *root)
{
    enum { OPEN_FOLDERS = 4 };
    DIR *entries = opendir(root);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char overlay[PATH_MAX];
        if (starts_with(entry->d_name, PREFIX) && path_join(overlay, root, entry->d_name) &&
            (is_dangling(overlay, OVERLAY_JDK_LINK) || is_dangling(overlay, "lib/server")))
            nftw(overlay, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }
    if (entries)
        closedir(entries);
}

/* The overlay holds programs, so its root must be one that no other user could have prepared. */
static bool find_in(char overlay[PATH_MAX], const char *root, const char *jdk,
                    const char *vm_directory)
{
    char name[32];
    snprintf(name, sizeof name, PREFIX "%08x%08x", hash_text(jdk), hash_text(vm_directory));
    if (!own_folder_claim(root, MODE) || !path_join(overlay, root, name))
        return false;

    int folder = open_folder(AT_FDCWD, overlay);
    if (!is_fresh(folder)) {
        prune(root);
        if (!allows_programs(folder) || !fill(folder, jdk, vm_directory)) {
            close(folder);
            return false;
        }
    }
    flock(folder, LOCK_SH | LOCK_NB); /* Left open: systemd cleans no directory that is locked. */
    return true;
}

static bool find_temporary(char overlay[PATH_MAX], const char *jdk, const char *vm_directory)
{
    static const char *const places[] = {"/var/tmp", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char root[PATH_MAX];
        snprintf(root, sizeof root, "%s/ibrik-%u", places[i], geteuid());
        if (find_in(overlay, root, jdk, vm_directory))
            return true;
    }
    return false;
}

static bool find_kept(char overlay[PATH_MAX], const char *jdk, const char *vm_directory)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    char root[PATH_MAX];
    if (data && data[0] == '/'
            ? !path_join(root, data, "ibrik")
            : !home || home[0] != '/' || !path_join(root, home, ".local/share/ibrik"))
        return false;
    for (char *slash = root; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(root, 0700);
    }
    return find_in(overlay, root, jdk, vm_directory);
}

bool overlay_find(char overlay[PATH_MAX], const char *jdk, const char *vm_directory, OverlayUse use)
{
    return (use == OVERLAY_TO_KEEP && find_kept(overlay, jdk, vm_directory)) ||
           find_temporary(overlay, jdk, vm_directory) ||
           (use == OVERLAY_FOR_RUN && find_kept(overlay, jdk, vm_directory));
}

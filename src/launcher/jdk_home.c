#include "launcher/jdk_home.h"

#include "launcher/fail.h"
#include "launcher/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The feature releases that the VM can host, with a space between any two. */
static const char supported_releases[] = "17";

/* Returns false unless `home->path` has a `release` file that states a version. */
static bool read_version(JdkHome *home)
{
    static const char key[] = "\nJAVA_VERSION=\"";
    char name[PATH_MAX];
    int file = path_join(name, home->path, "release") ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;

    char text[4096]; /* Three times the size of the file of a JDK with every module. */
    text[0] = '\n';
    ssize_t size = read(file, text + 1, sizeof text - 2);
    close(file);
    if (size < 0)
        return false;
    text[size + 1] = '\0';

    const char *version = strstr(text, key);
    if (!version)
        return false;
    version += sizeof key - 1;
    size_t length = strcspn(version, "\"\r\n");
    if (length == 0 || length >= sizeof home->version)
        return false;
    *(char *)mempcpy(home->version, version, length) = '\0';
    return true;
}

static bool is_supported(const char *version)
{
    long feature = strtol(version, NULL, 10);
    char *next;
    for (const char *release = supported_releases; *release; release = next) {
        if (strtol(release, &next, 10) == feature)
            return true;
    }
    return false;
}

/* Returns false if `variable` is unset or empty. */
static bool find_by_variable(JdkHome *home, const char *variable)
{
    const char *path = getenv(variable);
    if (!path || !*path)
        return false;
    if (!memccpy(home->path, path, '\0', sizeof home->path) || !read_version(home))
        launcher_fail("%s=%s is not a JDK: it has no release file with a version", variable, path);
    return true;
}

static bool find_by_java_in(JdkHome *home, const char *directory)
{
    char java[PATH_MAX];
    if (!path_join(java, directory, "java") || access(java, X_OK) != 0 ||
        !realpath(java, home->path))
        return false;
    path_to_prefix(home->path);
    return read_version(home);
}

/* Passes over any `java` that is outside a JDK, such as a wrapper or a link to Ibrik itself. */
static bool find_on_path(JdkHome *home)
{
    const char *entry = getenv("PATH");
    while (entry && *entry) {
        size_t length = strcspn(entry, ":");
        if (length > 0 && length < PATH_MAX) {
            char directory[PATH_MAX];
            *(char *)mempcpy(directory, entry, length) = '\0';
            if (find_by_java_in(home, directory))
                return true;
        }
        entry += length + (entry[length] == ':');
    }
    return false;
}

void jdk_home_find(JdkHome *home)
{
    if (!find_by_variable(home, "IBRIK_JDK") && !find_by_variable(home, "JAVA_HOME") &&
        !find_on_path(home))
        launcher_fail("no JDK found: set IBRIK_JDK or JAVA_HOME, or put a JDK's java on PATH");
    if (!is_supported(home->version))
        launcher_fail("%s is JDK %s, which is not supported (supported: %s); "
                      "set IBRIK_JDK to another JDK",
                      home->path, home->version, supported_releases);
}

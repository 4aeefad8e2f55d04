#include "launcher/jdk_home.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/fail.h"
#include "launcher/overlay.h"
#include "launcher/path.h"

/* Returns false if `variable` is unset or empty. */
static bool find_by_variable(JdkHome *home, const char *variable)
{
    const char *path = getenv(variable);
    if (!path || !*path)
        return false;
    if (!memccpy(home->path, path, '\0', sizeof home->path) ||
        !jdk_read_version(home->path, home->version))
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
    return jdk_read_version(home->path, home->version);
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

/* An overlay stands for the JDK that it was made from. */
static void make_real(JdkHome *home)
{
    char link[PATH_MAX], real[PATH_MAX];
    if ((path_join(link, home->path, OVERLAY_JDK_LINK) && realpath(link, real)) ||
        realpath(home->path, real))
        memccpy(home->path, real, '\0', sizeof home->path);
}

void jdk_home_find(JdkHome *home)
{
    if (!find_by_variable(home, "IBRIK_JDK") && !find_by_variable(home, "JAVA_HOME") &&
        !find_on_path(home))
        launcher_fail("no JDK found: set IBRIK_JDK or JAVA_HOME, or put a JDK's java on PATH");
    if (!jdk_supported_release(home->version))
        launcher_fail("%s is JDK %s, which is not supported (supported: %s); "
                      "set IBRIK_JDK to another JDK",
                      home->path, home->version, SUPPORTED_RELEASES);
    make_real(home);
}

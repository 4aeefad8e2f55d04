/* jdk_release.h - which release a JDK is, and whether Ibrik can host it.
 * All inline, because the launcher uses it too and links none of the VM. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/base.h"

/* Feature releases, with a space between any two. */
#define SUPPORTED_RELEASES "17 21 25"

enum { JDK_VERSION_SIZE = 64 };

/* Returns false unless `home` has a `release` file that states a version. */
static inline bool jdk_read_version(const char *home, char version[JDK_VERSION_SIZE])
{
    static const char key[] = "\nJAVA_VERSION=\"";
    char name[PATH_MAX];
    if (snprintf(name, sizeof name, "%s/release", home) >= (int)sizeof name)
        return false;
    int file = open(name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;

    char text[4096]; /* Three times the size of the file of a JDK with every module. */
    text[0] = '\n';
    ssize_t size = read(file, text + 1, sizeof text - 2);
    close(file);
    if (size < 0)
        return false;
    text[size + 1] = '\0';

    const char *found = strstr(text, key);
    if (!found)
        return false;
    found += sizeof key - 1;
    size_t length = strcspn(found, "\"\r\n");
    if (length == 0 || length >= JDK_VERSION_SIZE)
        return false;
    *(char *)mempcpy(version, found, length) = '\0';
    return true;
}

/* Returns the feature release of a version such as "17.0.2", or zero if it is not supported. */
static inline uint32_t jdk_supported_release(const char *version)
{
    long feature = strtol(version, NULL, 10);
    char *next;
    for (const char *release = SUPPORTED_RELEASES; *release; release = next) {
        if (strtol(release, &next, 10) == feature)
            return (uint32_t)feature;
    }
    return 0;
}

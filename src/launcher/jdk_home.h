/* jdk_home.h - finds the installed JDK whose class library Ibrik runs.
 *
 * The first of these that is set decides, and there is no second try if it is wrong:
 * IBRIK_JDK, JAVA_HOME, the `java` on PATH.
 */
#pragma once

#include "base/jdk_release.h"

typedef struct {
    char path[PATH_MAX];
    char version[JDK_VERSION_SIZE]; /* As its `release` file gives it, such as "17.0.15". */
} JdkHome;

/* Fills `home` with a JDK of a supported release, or ends the process with the reason. */
void jdk_home_find(JdkHome *home);

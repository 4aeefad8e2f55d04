/* overlay.h - a JAVA_HOME whose `java` and other tools run on Ibrik.
 *
 * It has copies of the JDK's small launchers, since each finds its home from its own real path,
 * a link to Ibrik's libjvm.so in the place of HotSpot's, and links to all the rest. Every run has
 * one as its java.home, so that its children are Ibrik too. The JDK is never changed.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* In an overlay, the link to its JDK. */
#define OVERLAY_JDK_LINK ".jdk"

typedef enum {
    OVERLAY_FOR_RUN, /* in a temporary directory, so that a run leaves nothing in the user's */
    OVERLAY_TO_KEEP, /* in the user's data directory */
} OverlayUse;

/* Makes or refreshes the overlay of the JDK for the VM in `vm_directory`, and writes its path. If
 * the place for that use will not do, it tries the other; false if neither does. */
bool overlay_find(char overlay[PATH_MAX], const char *jdk, const char *vm_directory,
                  OverlayUse use);

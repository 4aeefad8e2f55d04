/* installation.h - what every file of the cache depends on: this build of Ibrik, and the JDK.
 *
 * The JDK is known by the sizes and modification times of its files, which a container image or a
 * copy keeps. A change that keeps those too still gives away when it was made.
 *
 * Threads  Any thread.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Appends them to a key. */
MUST_USE bool cache_identify_installation(Text *key, Error *error);

/* As cache_file_open, but rejects a file that was made here before the JDK last changed. */
int cache_open_current(int directory, const char *name, size_t *size, Error *error);

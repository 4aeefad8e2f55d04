/* jimage.h - the JDK's lib/modules, opened on first use in each process.
 *
 * Classes are read with pread, so that none of the file counts towards the process's memory.
 *
 * Threads  Any thread.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Reads "/module/name.class" into the arena. On failure returns false, having set `error` unless
 * the image just has no such class. */
MUST_USE bool jimage_read_class(Arena *arena, const char *module, const char *name, Bytes *bytes,
                                Error *error);

/* Visits the name of each class of each module, but no module descriptor. */
typedef void JimageVisitor(const char *name, void *context);
MUST_USE bool jimage_for_each_class(JimageVisitor *visit, void *context, Error *error);

/* The whole file, mapped, for the class library's own reader. Empty unless `path` is that file. */
Bytes jimage_mapping(const char *path);

/* Unmaps that mapping's resources, though not its index, until they are next read. */
void jimage_release_pages(void);

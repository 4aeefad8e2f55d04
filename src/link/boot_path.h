/* boot_path.h - where the boot loader finds class files: --patch-module, the module image, and
 * -Xbootclasspath/a. Directories and jars are opened on first use in each process. */
#pragma once

#include "base/error.h"
#include "model/loader.h"

/* Reads a class of `module`, or of the appended path if that is unnamed, into the arena. Returns
 * where it came from. On failure returns NULL, having set `error` unless there is no such class. */
MAY_GC const char *boot_path_read(Thread *self, Arena *arena, const Module *module,
                                  const char *name, Bytes *bytes, Error *error);

/* Adds directories or jars to options.boot_append. The caller is SAFE, or the VM has not started.
 */
void boot_path_append(const char *path);

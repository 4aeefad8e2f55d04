/* path.h - file names, in buffers of PATH_MAX bytes. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Writes "directory/name". Returns false if that is too long to name a file. */
bool path_join(char result[PATH_MAX], const char *directory, const char *name);

/* Turns the absolute "prefix/bin/program" into "prefix". */
void path_to_prefix(char *program);

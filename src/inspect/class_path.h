/* class_path.h - jars and directories, in the order in which the application's loader searches
 * them. A zero-initialized ClassPath is empty. Class names are in internal form.
 *
 * Threads  One adds; afterwards any may read.
 */
#pragma once

#include "inspect/jar.h"

#define CLASS_SUFFIX ".class"

typedef struct Source {
    const char *path;              /* as it was written */
    const struct Source *named_by; /* the jar whose manifest lists it, or NULL */
    const char *problem;           /* why it cannot be read, or NULL */
    bool is_directory, is_missing;
    Jar jar;
} Source;

typedef struct {
    Arena arena;
    VECTOR(Source *) sources;
    void *files; /* a search tree of those that have been added, so that none is added twice */
} ClassPath;

/* Adds a jar or a directory, and after it whatever its manifest's Class-Path leads to. */
void class_path_add(ClassPath *path, const char *file);

/* Adds a list as -cp takes it, with its colons and wildcards. */
void class_path_add_list(ClassPath *path, const char *list);

void class_path_close(ClassPath *path);

/* Reads a class into the arena. On failure `error` is ERROR_NONE if there is just no such class. */
MUST_USE bool source_read_class(const Source *source, const char *name, Arena *arena, Bytes *bytes,
                                Error *error);

/* Visits each class that the source has, but no module descriptor and nothing under META-INF. */
typedef void SourceVisitor(const Source *source, const char *name, void *context);
void source_for_each_class(const Source *source, SourceVisitor *visit, void *context);

/* Reads any file, a pipe too, into the arena. */
MUST_USE bool file_read(const char *path, Arena *arena, Bytes *bytes, Error *error);

/* Turns a file: URL, or a relative one, into a path, in place. NULL if it is of another kind. */
char *path_of_url(char *url);

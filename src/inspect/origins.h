/* origins.h - where a running program's classes came from, and where its loaders look. */
#pragma once

#include "inspect/class_path.h"
#include "model/loader.h"

/* Appends "p.C is from lib/a.jar, by loader 'app'." */
void origin_describe(Text *out, const Class *cls);

/* Adds what the loader and its parents search, the parents' first, as far as that is known: the
 * class path, and the files of each URLClassLoader. It calls none of the program's code. */
MAY_GC void origin_add_search_path(Thread *self, ClassPath *path, const Loader *loader);

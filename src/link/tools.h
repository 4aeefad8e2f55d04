/* tools.h - the linker's doors for `ibrik inspect` and `ibrik check`. */
#pragma once

#include "link/loading.h"
#include "verify/watch.h"

/* Answers for a loader other than the boot loader, in place of its Java code. Returns false to
 * decline. Otherwise `found` is the class, or NULL, having thrown unless there is no such class. */
typedef bool ClassFinder(Thread *self, Loader *loader, const char *name, Class **found);

/* Before any other thread loads classes. */
void link_set_finder(ClassFinder *finder);

/* Verifies `image` as the code of `cls`. The watcher takes any exception of a method that fails. */
MAY_GC void link_watch_verification(Thread *self, Class *cls, const ClassImage *image,
                                    const VerifyWatcher *watcher);

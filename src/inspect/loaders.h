/* loaders.h - the three built-in loaders, as the tools use them.
 *
 * The library's loaders spend far longer finding a class than the VM spends defining it. So the
 * tools find class files themselves, by the same rules, and define them to the same loaders.
 */
#pragma once

#include "link/loading.h"

/* Defines a class of the class path with loaders_define. Returns NULL, having thrown unless there
 * is just no such class. */
typedef Class *ClassPathDefiner(Thread *self, const char *name);

/* Takes over from the library. Returns the application's loader, or NULL if it has thrown. */
MAY_GC Loader *loaders_take_over(Thread *self, ClassPathDefiner *definer);

MAY_GC Class *loaders_define(Thread *self, const char *name, Bytes file, const char *source);

/* The named module that has the package of that class, and so hides the class path's; or NULL. */
const Module *loaders_module_of(const char *class_name);

/* Reads a class of such a module, if that is the JDK's. */
MUST_USE bool loaders_read_jdk_class(const Module *module, const char *name, Arena *arena,
                                     Bytes *file);

/* Whether the module, which may be unnamed, comes from the JDK's image. */
bool module_is_jdks(const Module *module);

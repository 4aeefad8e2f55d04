/* loading.h - creating classes and finding them by name (JVMS 5.3).
 *
 * Names are in internal form. A function that returns NULL has thrown, unless it says otherwise.
 * The caller keeps a Loader or Class that it passes alive. The Class that comes back is kept alive
 * by that loader.
 */
#pragma once

#include "model/loader.h"

/* Opens the module image, then loads the core classes and fills in `vm`. Only on a cold boot. */
MAY_GC bool link_bootstrap(Thread *self);

/* Returns the record of a ClassLoader, made on first use; null gives the boot loader. */
Loader *loader_of(Ref class_loader);

/* ClassLoader.getSystemClassLoader, which may be the user's. */
MAY_GC Loader *loader_system(Thread *self);

/* Marks the platform or the application loader as one that is never unloaded. */
void loader_make_permanent(Loader *loader);

/* Loads a class or array class with `loader` as the initiating loader. A class that is not found
 * gives NoClassDefFoundError from the first, and ClassNotFoundException from the second. */
MAY_GC Class *link_load(Thread *self, Loader *loader, const char *name);
MAY_GC Class *link_load_by_name(Thread *self, Loader *loader, const char *name);

/* As link_load, for the type at the start of a field descriptor, primitives and void included. */
MAY_GC Class *link_load_type(Thread *self, Loader *loader, const char *descriptor);

/* Returns NULL without throwing if the boot loader has no such class. */
MAY_GC Class *link_try_boot_class(Thread *self, const char *name);

/* Returns the class if `loader` has already initiated it, or NULL without throwing. */
Class *link_find_loaded(Loader *loader, const char *name);

MAY_GC Class *link_array_class(Thread *self, Class *element);

typedef struct {
    Loader *loader;
    const char *name;        /* the name expected, or NULL */
    Bytes bytes;             /* outside the heap */
    const ClassImage *saved; /* from the cache, in place of the bytes; or NULL */
    Handle protection_domain;
    const char *source; /* for the log, or NULL */
    bool hidden;
    bool strong;         /* a hidden class that lives as long as its loader */
    bool vm_annotations; /* honour them, whatever the loader */
    Class *nest_host;    /* of a hidden nestmate */
    Handle class_data;
} ClassDefinition;

/* Derives a class from bytes (JVMS 5.3.5). A hidden class is kept alive by a handle that is made in
 * the caller's scope. */
MAY_GC Class *link_define(Thread *self, const ClassDefinition *definition);

/* As link_define, but a class that another thread has defined meanwhile is no error. */
MAY_GC Class *link_define_found(Thread *self, const ClassDefinition *definition);

/* Prints the line of -verbose:class. A NULL source stands for the class's loader. */
COLD void link_log_class(const Class *cls, const char *source);

typedef struct {
    Bytes file;
    Bytes source; /* what a retransformation would start from; empty if that is `file` */
} Transformed;

/* From now on, the class file of each class that is not hidden passes through `transformer`, which
 * may put another in the arena. It does not throw. */
typedef Transformed (*Transformer)(Thread *self, Arena *arena, const ClassDefinition *definition);
void link_set_transformer(Transformer transformer);

/* Throws NoClassDefFoundError if a name from C code would not fit in a class file. */
MAY_GC bool link_check_name_length(Thread *self, const char *name);

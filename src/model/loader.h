/* loader.h - the VM's side of class loaders, modules and packages.
 *
 * A Loader is the unit of unloading: it owns an arena and the classes made in it. Besides one for
 * each ClassLoader object, there is one for each hidden class that may die before its loader.
 */
#pragma once

#include "base/arena.h"
#include "base/lock.h"
#include "base/table.h"
#include "model/class.h"
#include "model/handle.h"

typedef struct Module Module;

struct Loader {
    Mutex lock; /* guards the arena and the tables; never held across a safepoint */
    Arena arena;
    Loader *next;
    Loader
        *host; /* whose name space and packages it uses: itself, unless made for a hidden class */
    Handle object; /* weak, to the ClassLoader; holds null for the boot loader */
    Class *first_class;
    Table classes;  /* name -> Class, for all that it has initiated (JVMS 5.3) */
    Table packages; /* name -> Package */
    Module *unnamed_module;
    bool permanent; /* the boot, platform and application loaders */
};

struct Module {
    const char *name; /* NULL if unnamed */
    const char *version;
    const char *location;
    Loader *loader;
    Handle object; /* weak, to the java.lang.Module; holds null early in the boot */
    bool open;
};

struct Package {
    const char *name; /* "java/lang"; empty for the unnamed package */
    Module *module;
};

/* Zeroed memory that lives as long as the loader. Takes the loader's lock. */
void *loader_alloc(Loader *loader, size_t size);

/* Returns the ClassLoader object that defined `cls`, or null for the boot loader. */
static inline Ref class_loader_object(const Class *cls)
{
    return handle_get(cls->loader->host->object);
}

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

typedef enum {
    LOADER_USER,
    LOADER_BOOT,
    LOADER_PLATFORM,
    LOADER_APPLICATION,
    LOADER_REFLECTION, /* defines one generated accessor */
} LoaderKind;

/* Modules, sorted by address. */
typedef struct {
    Meta32 *items;
    uint32_t count, capacity;
} ModuleSet;

struct Loader {
    Mutex lock; /* guards the arena and the tables; never held across a safepoint */
    Arena arena;
    Loader *next;
    Loader
        *host; /* whose name space and packages it uses: itself, unless made for a hidden class */
    Handle object; /* weak, to the ClassLoader; holds null for the boot loader */
    Class *first_class;
    Table classes;     /* name -> Class, for all that it has initiated (JVMS 5.3) */
    Table packages;    /* name -> Package */
    Table modules;     /* name -> Module */
    Table constraints; /* name -> its loader constraint (JVMS 5.3.4) */
    Module *unnamed_module;
    const char *description; /* as messages name it: "'app'", "p.Loader @1b6d3586" */
    const char *parent_description;
    Ref hidden_mirror; /* of the hidden class that it was made for */
    uint8_t kind;      /* LoaderKind */
    bool parallel_capable;
    bool is_dead;   /* found so by the collection in progress */
    bool permanent; /* the boot, platform and application loaders */
};

struct Module {
    const char *name; /* NULL if unnamed */
    const char *version;
    const char *location;
    Loader *loader;
    Handle object; /* weak, to the java.lang.Module; holds null early in the boot */
    ModuleSet reads;
    bool reads_all_unnamed;
    bool open;
    bool is_transformed; /* an agent has changed one of its classes */
};

struct Package {
    const char *name; /* "java/lang"; empty for the unnamed package */
    Module *module;
    const char *source; /* where the boot loader found its classes; NULL until it has */
    ModuleSet exported_to;
    bool exported_to_all, exported_to_all_unnamed;
};

/* Zeroed memory that lives as long as the loader. Takes the loader's lock. */
void *loader_alloc(Loader *loader, size_t size);
void *loader_copy(Loader *loader, const void *data, size_t size);

const char *loader_copy_text(Loader *loader, const char *text);

/* Say where classes are, as HotSpot's messages do, in memory that the caller frees:
 * "A is in unnamed module of loader 'app'", with ", parent loader 'platform'" if asked for, and
 * "A and B are in module m of loader 'app'" or "A is in ...; B is in ...". */
char *loader_describe_class(const Class *cls, bool with_parent);
char *loader_describe_pair(const Class *a, const Class *b);

/* Returns the ClassLoader object that defined `cls`, or null for the boot loader. */
static inline Ref class_loader_object(const Class *cls)
{
    return handle_get(cls->loader->host->object);
}

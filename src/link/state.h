/* state.h - what the files of this folder share, and nothing outside it uses.
 *
 * Locks  vm->link->lock guards the list of loaders, their lists of classes, the hierarchy's links,
 *        modules and constraints. It is taken before a Loader's lock. Neither is held across a
 *        safepoint, so the collector needs neither.
 */
#pragma once

#include "base/error.h"
#include "link/loading.h"
#include "model/vm.h"

typedef struct LinkState {
    Mutex lock;
    Arena arena;
    VECTOR(Ref) permanent_mirrors; /* dense, so that a collection need not touch the classes */
    Module *base_module;
    const Class *array_prototype;   /* the supertypes and dispatch tables that all arrays share */
    Table handle_intrinsics;        /* name and erased descriptor -> Method */
    struct ClassIndex *class_index; /* the compiler's, by key */
    const Class *suspended;         /* see link_suspend_initialization */
    const char *suspended_property;
    uint64_t loaded_count, unloaded_count;
    size_t unloadable_bytes;               /* of class files that may be unloaded */
    size_t collect_at;                     /* how many of those are worth a collection */
    uint32_t mirror_loader, mirror_module; /* field offsets */
} LinkState;

#define LOADER_FOR_EACH(loader) \
    for (Loader *loader = vm->boot_loader; loader; loader = loader->next)

#define LOADER_FOR_EACH_CLASS(cls, loader) \
    for (Class *cls = (loader)->first_class; cls; cls = meta_unpack(cls->next_in_loader))

/* Declares the name that messages give a class or method, freed at the end of the block. */
#define CLASS_NAME(variable, cls) AUTO_FREE char *variable = class_external_name(cls)
#define METHOD_NAME(variable, method) AUTO_FREE char *variable = method_external_name(method)

/* ---- loaders.c ---- */

/* A NULL `host` makes a loader with a name space of its own. It joins the list when enlisted. */
Loader *loader_new(Loader *host);
void loader_enlist(Loader *loader);
void loader_add_class(Class *cls);

/* Keeps an object alive for as long as the loader is. */
MAY_GC bool loader_keep_alive(Thread *self, Loader *loader, Handle object);

/* Keeps `other` loaded for as long as `owner` is. */
MAY_GC bool class_keep_alive(Thread *self, Class *owner, Class *other);

/* ---- loading.c ---- */

/* Records that `loader` initiated `cls`. Returns the class that the name stands for, which is
 * another if one came first, or NULL if that would break a constraint. */
MAY_GC Class *link_record(Thread *self, Loader *loader, Class *cls);

MAY_GC COLD void link_throw(Thread *self, const Error *error);

/* Throws StackOverflowError if a recursion has used up the C stack. */
MAY_GC bool link_check_stack(Thread *self);

/* Finds a class of the boot loader, or of a module of the JDK in a built-in loader, and defines it.
 * The definition lacks only its contents. Returns NULL without throwing if there is none.
 */
MAY_GC Class *link_search_module(Thread *self, const Module *module, ClassDefinition *definition);

/* ---- built_in.c ---- */

/* Does what the platform or application loader would do if asked for the name, where that is
 * certain. Otherwise, and on any failure, returns NULL without throwing. */
MAY_GC Class *built_in_load(Thread *self, Loader *loader, const char *name);

/* Learns from a class that such a loader has just returned. */
void built_in_learn(const Class *cls);

/* ---- define.c ---- */

/* Whether agents see class files, which then have to be read. */
bool link_has_transformer(void);

/* Parses the definition's bytes, with every check if they are an agent's. */
MAY_GC const ClassImage *link_parse(Thread *self, Arena *scratch, const ClassDefinition *definition,
                                    bool is_agents);

/* ---- verification.c ---- */

/* Verifies `image` as the code of `cls`, whichever loader defined that. */
MAY_GC bool link_verify(Thread *self, Class *cls, const ClassImage *image);

/* ---- redefine.c ---- */

/* A copy for Class.source; zero if there are no bytes. */
Meta32 link_keep_source(Loader *loader, Bytes source);

/* ---- members.c ---- */

/* Makes the fields and methods of a class that has its image and supertypes, and lays out its
 * instances. */
void members_create(Class *cls);

/* Lays out the static fields and makes the mirror, which a handle in the caller's scope holds. */
MAY_GC bool mirror_create(Thread *self, Class *cls);

/* ---- unload.c ---- */

void loader_free(Loader *loader);

/* Notes new metadata that may be unloaded, and collects when there is much of it. */
MAY_GC void unload_account(Thread *self, size_t size);

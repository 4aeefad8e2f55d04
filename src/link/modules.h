/* modules.h - run-time modules and packages (JVMS 5.3.6).
 *
 * The class library decides what is legal and tells the VM; the VM keeps only what it needs to find
 * boot classes and to check access. Package names are in internal form.
 *
 * Threads  Any RUNNING thread.
 */
#pragma once

#include "model/loader.h"

/* Returns the record of a java.lang.Module, or NULL for a named one that was never defined. */
Module *module_of(Ref object);

typedef struct {
    Handle object;
    Loader *loader;
    const char *name, *version, *location;
    char **packages;
    uint32_t package_count;
    bool open;
} ModuleDefinition;

/* Throws IllegalStateException if the loader already has the module or one of its packages. */
MAY_GC void module_define(Thread *self, const ModuleDefinition *definition);
void module_set_boot_unnamed(Ref object);

/* A NULL `to` stands for all unnamed modules in the first, and for all modules in the second. */
void module_add_reads(Module *from, Module *to);
void package_export(Package *package, Module *to);
void package_export_to_all_unnamed(Package *package);

bool module_reads(const Module *from, const Module *to);
bool package_is_exported_to(const Package *package, const Module *to);

/* Returns NULL if the loader has no package of that name. */
Package *package_find(Loader *loader, const char *name, size_t length);

/* Returns the run-time package of a class that `loader` defines, made on first use. */
Package *package_of_class(Loader *loader, const char *class_name);

static inline size_t package_name_length(const char *class_name)
{
    const char *slash = strrchr(class_name, '/');
    return slash ? (size_t)(slash - class_name) : 0;
}

#include "inspect/loaders.h"

#include "jdk/boot.h"
#include "link/jimage.h"
#include "link/modules.h"
#include "link/tools.h"

static Loader *application;
static ClassPathDefiner *define_from_class_path;

bool module_is_jdks(const Module *module)
{
    return module->name && (module->loader == vm->boot_loader ||
                            (module->location && starts_with(module->location, "jrt:")));
}

const Module *loaders_module_of(const char *class_name)
{
    Loader *loaders[] = {vm->boot_loader, vm->jdk->platform_loader, application};
    size_t length = package_name_length(class_name);
    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        const Package *package = loaders[i] ? package_find(loaders[i], class_name, length) : NULL;
        if (package && package->module->name)
            return package->module;
    }
    return NULL;
}

bool loaders_read_jdk_class(const Module *module, const char *name, Arena *arena, Bytes *file)
{
    Error ignored;
    return module_is_jdks(module) && jimage_read_class(arena, module->name, name, file, &ignored);
}

static Class *define_to(Thread *self, Loader *loader, const char *name, Bytes file,
                        const char *source)
{
    ClassDefinition definition = {.loader = loader, .name = name, .bytes = file, .source = source};
    return link_define_found(self, &definition);
}

Class *loaders_define(Thread *self, const char *name, Bytes file, const char *source)
{
    return define_to(self, application, name, file, source);
}

static Class *find_in_jdk(Thread *self, const Module *module, const char *name)
{
    if (module->loader == vm->boot_loader)
        return link_try_boot_class(self, name);
    Class *cls = link_find_loaded(module->loader, name);
    SCRATCH_ARENA(scratch);
    Bytes file;
    if (cls || !loaders_read_jdk_class(module, name, &scratch, &file))
        return cls;
    return define_to(self, module->loader, name, file, module->location);
}

/* The module path is left to the library. */
static bool find(Thread *self, Loader *loader, const char *name, Class **found)
{
    if (loader != application && loader != vm->jdk->platform_loader)
        return false;
    const Module *module = loaders_module_of(name);
    if (module && !module_is_jdks(module))
        return false;
    if (module)
        *found = find_in_jdk(self, module, name);
    else
        *found = loader == application ? define_from_class_path(self, name) : NULL;
    return true;
}

Loader *loaders_take_over(Thread *self, ClassPathDefiner *definer)
{
    application = loader_system(self);
    if (!application)
        return NULL;
    define_from_class_path = definer;
    link_set_finder(find);
    return application;
}

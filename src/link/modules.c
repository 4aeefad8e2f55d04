#include "link/modules.h"

#include "link/state.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

KNOWN_FIELD(module_record, "java/lang/Module", "vm.module");
KNOWN_FIELD(module_name, "java/lang/Module", "name");
KNOWN_FIELD(module_loader, "java/lang/Module", "loader");

/* Returns where `module` is, or belongs. */
static uint32_t set_position(const ModuleSet *set, const Module *module)
{
    uint32_t low = 0, high = set->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (set->items[middle] < meta_pack(module))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool set_contains(const ModuleSet *set, const Module *module)
{
    uint32_t at = set_position(set, module);
    return at < set->count && set->items[at] == meta_pack(module);
}

static void set_add(Loader *owner, ModuleSet *set, const Module *module)
{
    MUTEX_GUARD(&vm->link->lock);
    if (set_contains(set, module))
        return;
    if (set->count == set->capacity) {
        set->capacity = MAX(2, 2 * set->capacity);
        Meta32 *items = loader_alloc(owner, set->capacity * sizeof *items);
        set->items = set->count ? memcpy(items, set->items, set->count * sizeof *items) : items;
    }
    uint32_t at = set_position(set, module);
    memmove(set->items + at + 1, set->items + at, (set->count++ - at) * sizeof *set->items);
    set->items[at] = meta_pack(module);
}

Module *module_of(Ref object)
{
    if (ref_is_null(KNOWN(Ref, object, module_name)))
        return loader_of(KNOWN(Ref, object, module_loader))->unnamed_module;
    return meta_unpack(LOAD_ACQUIRE(&KNOWN(Meta32, object, module_record)));
}

Package *package_find(Loader *loader, const char *name, size_t length)
{
    MUTEX_GUARD(&loader->lock);
    return table_get_n(&loader->packages, name, length);
}

/* The caller holds the loader's lock. */
static Package *add_package(Module *module, const char *name, size_t length)
{
    Loader *loader = module->loader;
    Package *package = table_get_n(&loader->packages, name, length);
    if (!package) {
        package = ARENA_NEW(&loader->arena, Package);
        package->name = arena_strndup(&loader->arena, name, length);
        package->module = module;
        table_put(&loader->packages, package->name, package);
    }
    return package;
}

Package *package_of_class(Loader *loader, const char *class_name)
{
    /* Until java.base is defined, it is the only module that the boot loader searches. */
    Module *base = vm->link->base_module;
    Module *module = loader == base->loader && !base->object.slot ? base : loader->unnamed_module;
    MUTEX_GUARD(&loader->lock);
    return add_package(module, class_name, package_name_length(class_name));
}

/* Gives the object to the module, and to the mirrors that were made before it existed. */
static void attach_boot_module(Module *module, Ref object)
{
    module->object = handle_table_add(HANDLES_GLOBAL, object);
    LOADER_FOR_EACH(loader)
        LOADER_FOR_EACH_CLASS(cls, loader)
            if (cls->package->module == module)
                field_store_ref(cls->mirror, vm->link->mirror_module, object);
}

/* Returns a message, which the caller frees, or NULL. */
static char *find_clash(const ModuleDefinition *definition, const Module *existing)
{
    if (table_get(&definition->loader->modules, definition->name))
        return text_format("Module %s is already defined", definition->name);
    for (uint32_t i = 0; i < definition->package_count; i++) {
        const char *name = definition->packages[i];
        const Package *package = package_find(definition->loader, name, strlen(name));
        if (!package || package->module == existing)
            continue;
        if (package->module->name)
            return text_format("Package %s for module %s is already in another module, %s, "
                               "defined to the class loader",
                               name, definition->name, package->module->name);
        return text_format("Package %s for module %s is already in the unnamed module defined to "
                           "the class loader",
                           name, definition->name);
    }
    return NULL;
}

static char *add_module(const ModuleDefinition *definition)
{
    MUTEX_GUARD(&vm->link->lock);
    Loader *loader = definition->loader;
    Module *base = vm->link->base_module;
    bool is_base = loader == base->loader && strcmp(definition->name, base->name) == 0;
    char *clash = find_clash(definition, is_base ? base : NULL);
    if (clash)
        return clash;

    Module *module = is_base ? base : loader_alloc(loader, sizeof *module);
    module->name = loader_copy_text(loader, definition->name);
    module->version = loader_copy_text(loader, definition->version);
    module->location = loader_copy_text(loader, definition->location);
    module->loader = loader;
    module->open = definition->open;
    Ref object = handle_get(definition->object);
    if (is_base)
        attach_boot_module(module, object);
    else
        module->object = handle_table_add(HANDLES_WEAK, object);
    STORE_RELEASE(&KNOWN(Meta32, object, module_record), meta_pack(module));
    table_put(&loader->modules, module->name, module);

    MUTEX_GUARD(&loader->lock);
    for (uint32_t i = 0; i < definition->package_count; i++)
        add_package(module, definition->packages[i], strlen(definition->packages[i]));
    return NULL;
}

void module_define(Thread *self, const ModuleDefinition *definition)
{
    if (!loader_keep_alive(self, definition->loader, definition->object))
        return;
    AUTO_FREE char *clash = add_module(definition);
    if (clash)
        exception_throw(self, LANG(IllegalStateException), "%s", clash);
}

void module_set_boot_unnamed(Ref object)
{
    MUTEX_GUARD(&vm->link->lock);
    attach_boot_module(vm->boot_loader->unnamed_module, object);
}

void module_add_reads(Module *from, Module *to)
{
    if (!to)
        STORE_RELEASE(&from->reads_all_unnamed, true);
    else if (!module_reads(from, to))
        set_add(from->loader, &from->reads, to);
}

void package_export(Package *package, Module *to)
{
    if (!to)
        STORE_RELEASE(&package->exported_to_all, true);
    else if (!package_is_exported_to(package, to))
        set_add(package->module->loader, &package->exported_to, to);
}

void package_export_to_all_unnamed(Package *package)
{
    STORE_RELEASE(&package->exported_to_all_unnamed, true);
}

bool module_reads(const Module *from, const Module *to)
{
    if (from == to || !from->name || to == vm->link->base_module ||
        (!to->name && LOAD_ACQUIRE(&from->reads_all_unnamed)))
        return true;
    MUTEX_GUARD(&vm->link->lock);
    return set_contains(&from->reads, to);
}

bool package_is_exported_to(const Package *package, const Module *to)
{
    const Module *owner = package->module;
    if (LOAD_ACQUIRE(&package->exported_to_all) || owner == to || !owner->name || owner->open ||
        (!to->name && LOAD_ACQUIRE(&package->exported_to_all_unnamed)))
        return true;
    MUTEX_GUARD(&vm->link->lock);
    return set_contains(&package->exported_to, to);
}

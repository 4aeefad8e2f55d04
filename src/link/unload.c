/* Unloading (JLS 12.7). Whatever refers to a class keeps its mirror, and so its loader, alive. What
 * is left to undo are the links that lead the other way. */
#include "gc/heap.h"
#include "link/constraints.h"
#include "link/state.h"
#include "model/events.h"
#include "model/log.h"
#include "model/upcalls.h"

/* Dead classes weigh little on the heap, so their metadata must ask for collections itself. */
#define UNLOADABLE_BYTES_STEP (16 * MB)

static Loader *dead_loaders; /* between the two steps of one collection */

void unload_account(Thread *self, size_t size)
{
    LinkState *link = vm->link;
    size_t total = FETCH_ADD(&link->unloadable_bytes, size) + size;
    size_t threshold = LOAD_RELAXED(&link->collect_at);
    if (total > threshold + UNLOADABLE_BYTES_STEP && CAS(&link->collect_at, threshold, total))
        heap_collect(self);
}

static bool is_dead(const Loader *loader, bool (*is_live)(Ref object))
{
    Ref object = loader == loader->host ? handle_get(loader->object) : loader->hidden_mirror;
    return !loader->permanent && (ref_is_null(object) || !is_live(object));
}

static bool is_unloading(Meta32 cls)
{
    return cls && (((const Class *)meta_unpack(cls))->flags & CLASS_UNLOADING);
}

static void mark_unloading(Class *cls)
{
    for (Class *version = cls; version; version = meta_unpack(version->version))
        version->flags |= CLASS_UNLOADING;
    if (!cls->image)
        return;
    EVENT_SPAN(EVENT_UNLOAD, cls, NULL);
    cls->super->flags |= CLASS_LOST_SUBCLASS;
    vm->link->unloaded_count++;
    if (options.log_class_loading) {
        CLASS_NAME(name, cls);
        log_line(LOG_CLASSES, "[info][class,unload] unloading class %s", name);
    }
}

static void leave_hierarchy(const Class *cls)
{
    ITABLE_FOR_EACH(row, cls) {
        Class *interface = meta_unpack(row->interface);
        if (interface->implementor == meta_pack(cls))
            interface->implementor = 0;
    }
    Class *super = cls->super;
    if (!(super->flags & CLASS_LOST_SUBCLASS))
        return;
    super->flags &= ~CLASS_LOST_SUBCLASS;
    for (Meta32 *link = &super->first_subclass; *link;) {
        Class *subclass = meta_unpack(*link);
        if (is_unloading(*link))
            *link = subclass->next_sibling;
        else
            link = &subclass->next_sibling;
    }
}

static void prune_modules(ModuleSet *set)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->count; i++)
        if (!((const Module *)meta_unpack(set->items[i]))->loader->is_dead)
            set->items[kept++] = set->items[i];
    if (kept != set->count)
        set->count = kept;
}

static void forget_dead(Loader *survivor)
{
    constraints_forget_unloading(survivor);
    for (TableCursor at = {0}; table_next(&survivor->modules, &at);)
        prune_modules(&((Module *)at.value)->reads);
    for (TableCursor at = {0}; table_next(&survivor->packages, &at);)
        prune_modules(&((Package *)at.value)->exported_to);
}

void link_find_dead_loaders(bool (*is_live)(Ref object))
{
    size_t surviving_bytes = 0;
    for (Loader **link = &vm->boot_loader; *link;) {
        Loader *loader = *link;
        if (!is_dead(loader, is_live)) {
            surviving_bytes += loader->permanent ? 0 : arena_footprint(&loader->arena);
            link = &loader->next;
            continue;
        }
        *link = loader->next;
        loader->next = dead_loaders;
        loader->is_dead = true;
        dead_loaders = loader;
        LOADER_FOR_EACH_CLASS(cls, loader)
            mark_unloading(cls);
    }
    if (!vm->link)
        return;
    vm->link->collect_at = vm->link->unloadable_bytes + surviving_bytes / 2;
    if (!dead_loaders)
        return;
    for (Loader *loader = dead_loaders; loader; loader = loader->next)
        LOADER_FOR_EACH_CLASS(cls, loader)
            leave_hierarchy(cls);
    LOADER_FOR_EACH(loader)
        forget_dead(loader);
    interp_forget_unloading();
    jit_forget_unloading();
}

void loader_free(Loader *loader)
{
    handle_table_remove(HANDLES_WEAK, loader->object);
    if (loader->unnamed_module)
        handle_table_remove(HANDLES_WEAK, loader->unnamed_module->object);
    for (TableCursor at = {0}; table_next(&loader->modules, &at);)
        handle_table_remove(HANDLES_WEAK, ((Module *)at.value)->object);
    constraints_release(loader);
    table_release(&loader->classes);
    table_release(&loader->packages);
    table_release(&loader->modules);
    arena_release(&loader->arena);
    meta_free(loader, sizeof *loader);
}

void link_free_dead_loaders(void)
{
    while (dead_loaders) {
        Loader *loader = dead_loaders;
        dead_loaders = loader->next;
        loader_free(loader);
    }
}

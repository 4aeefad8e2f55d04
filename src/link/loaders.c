/* The records of class loaders, and what they keep alive. */
#include "gc/allocate.h"
#include "link/state.h"
#include "model/upcalls.h"
#include "runtime/call.h"
#include "runtime/known.h"
#include "runtime/strings.h"

KNOWN_FIELD(loader_record, "java/lang/ClassLoader", "vm.loader");
KNOWN_FIELD(loader_kept, "java/lang/ClassLoader", "vm.kept");
KNOWN_FIELD(loader_parent, "java/lang/ClassLoader", "parent");
KNOWN_FIELD(loader_name_and_id, "java/lang/ClassLoader", "nameAndId");
KNOWN_FIELD(loader_unnamed_module, "java/lang/ClassLoader", "unnamedModule");
KNOWN_FIELD(loader_lock_map, "java/lang/ClassLoader", "parallelLockMap");

Loader *loader_new(Loader *host)
{
    Loader *loader = meta_alloc(sizeof *loader);
    arena_init_meta(&loader->arena);
    loader->host = host ? host : loader;
    if (host) {
        loader->kind = host->kind;
    } else {
        loader->unnamed_module = loader_alloc(loader, sizeof(Module));
        loader->unnamed_module->loader = loader;
    }
    return loader;
}

/* The caller holds the link lock, as for loader_add_class. */
void loader_enlist(Loader *loader)
{
    loader->next = vm->boot_loader->next;
    STORE_RELEASE(&vm->boot_loader->next, loader);
}

void loader_add_class(Class *cls)
{
    cls->next_in_loader = meta_pack(cls->loader->first_class);
    STORE_RELEASE(&cls->loader->first_class, cls);
}

static LoaderKind kind_of(const Class *cls)
{
    if (cls->loader != vm->boot_loader)
        return LOADER_USER;
    if (strcmp(cls->name, "jdk/internal/loader/ClassLoaders$PlatformClassLoader") == 0)
        return LOADER_PLATFORM;
    if (strcmp(cls->name, "jdk/internal/loader/ClassLoaders$AppClassLoader") == 0)
        return LOADER_APPLICATION;
    if (strcmp(cls->name, "jdk/internal/reflect/DelegatingClassLoader") == 0)
        return LOADER_REFLECTION;
    return LOADER_USER;
}

static const char *describe(Loader *owner, Ref object)
{
    if (ref_is_null(object))
        return vm->boot_loader->description;
    Ref name = KNOWN(Ref, object, loader_name_and_id);
    AUTO_FREE char *text =
        ref_is_null(name) ? class_external_name(object_class(object)) : string_to_text(name);
    return loader_copy_text(owner, text);
}

static NOINLINE Loader *create_record(Ref object, Meta32 *record)
{
    MUTEX_GUARD(&vm->link->lock);
    if (*record)
        return meta_unpack(*record);
    Loader *loader = loader_new(NULL);
    loader->kind = kind_of(object_class(object));
    loader->parallel_capable = !ref_is_null(KNOWN(Ref, object, loader_lock_map));
    loader->description = describe(loader, object);
    loader->parent_description = describe(loader, KNOWN(Ref, object, loader_parent));
    loader->object = handle_table_add(HANDLES_WEAK, object);
    Ref unnamed = KNOWN(Ref, object, loader_unnamed_module);
    if (!ref_is_null(unnamed))
        loader->unnamed_module->object = handle_table_add(HANDLES_WEAK, unnamed);
    loader_enlist(loader);
    STORE_RELEASE(record, meta_pack(loader));
    return loader;
}

Loader *loader_of(Ref class_loader)
{
    if (ref_is_null(class_loader))
        return vm->boot_loader;
    Meta32 *record = &KNOWN(Meta32, class_loader, loader_record);
    Loader *loader = meta_unpack(LOAD_ACQUIRE(record));
    return LIKELY(loader) ? loader : create_record(class_loader, record);
}

Loader *loader_system(Thread *self)
{
    KNOWN_METHOD(getter, "java/lang/ClassLoader", "getSystemClassLoader",
                 "()Ljava/lang/ClassLoader;");
    Ref object = call_java(self, known_method(self, &getter)).ref;
    return exception_pending(self) ? NULL : loader_of(object);
}

void loader_make_permanent(Loader *loader)
{
    MUTEX_GUARD(&vm->link->lock);
    if (loader->permanent)
        return;
    loader->permanent = true;
    handle_table_add(HANDLES_GLOBAL, handle_get(loader->object));
    LOADER_FOR_EACH_CLASS(cls, loader) {
        cls->flags &= ~CLASS_UNLOADABLE;
        VECTOR_PUSH_IN(&vm->link->arena, &vm->link->permanent_mirrors, cls->mirror);
    }
}

bool loader_keep_alive(Thread *self, Loader *loader, Handle object)
{
    if (loader->permanent) {
        handle_table_add(HANDLES_GLOBAL, handle_get(object));
        return true;
    }
    Ref node = gc_new_array(self, vm->object_array_class, 2);
    if (ref_is_null(node))
        return false;
    MUTEX_GUARD(&loader->lock);
    array_store_ref(node, 0, handle_get(object));
    array_store_ref(node, 1, KNOWN(Ref, handle_get(loader->object), loader_kept));
    known_set_ref(handle_get(loader->object), &loader_kept, node);
    return true;
}

bool class_keep_alive(Thread *self, Class *owner, Class *other)
{
    if (!(other->flags & CLASS_UNLOADABLE) || other->loader == owner->loader->host)
        return true;
    HANDLE_SCOPE(self);
    return cell_new(self, owner, handle_new(self, other->mirror)) != 0;
}

/* A class that is being defined has its mirror in a handle of the defining thread. */
void link_visit_roots(RefVisitor *visitor)
{
    if (!vm->link)
        return;
    VECTOR_FOR_EACH(mirror, &vm->link->permanent_mirrors) {
        Ref copy = *mirror; /* A store would dirty the snapshot's page. */
        visitor->visit(visitor, &copy);
    }
}

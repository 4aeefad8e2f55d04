/* Finding classes by name (JVMS 5.3.1, 5.3.2). */
#include "link/loading.h"

#include "base/hash.h"
#include "link/boot_path.h"
#include "link/constraints.h"
#include "link/derivations.h"
#include "link/modules.h"
#include "link/state.h"
#include "link/tools.h"
#include "model/cache_upcalls.h"
#include "model/events.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

KNOWN_METHOD(load_class, "java/lang/ClassLoader", "loadClass",
             "(Ljava/lang/String;)Ljava/lang/Class;");

void link_throw(Thread *self, const Error *error)
{
    static const char *const classes[] = {
        [ERROR_IO] = LANG(InternalError),
        [ERROR_INVALID_ARGUMENT] = LANG(IllegalArgumentException),
        [ERROR_OUT_OF_MEMORY] = LANG(OutOfMemoryError),
        [ERROR_CLASS_FORMAT] = LANG(ClassFormatError),
        [ERROR_UNSUPPORTED_CLASS_VERSION] = LANG(UnsupportedClassVersionError),
        [ERROR_NO_CLASS_DEF] = LANG(NoClassDefFoundError),
        [ERROR_VERIFY] = LANG(VerifyError),
    };
    if (error->kind == ERROR_PENDING)
        return;
    /* A class that failed to initialize for this would be blamed in its place. */
    if (error->kind == ERROR_OUT_OF_MEMORY && !vm->booted)
        exit_out_of_memory("%s", error->message);
    if (!vm->throwable_class) {
        fprintf(stderr, "Error occurred during initialization of VM\n%s\n", error->message);
        exit(EXIT_FAILURE);
    }
    exception_throw(self, classes[error->kind], "%s", error->message);
}

bool link_check_stack(Thread *self)
{
    /* Below the limit Java is not entered, but there is room left to load the error's class. */
    enum { GRACE = 8 * KB };
    if (LIKELY((uintptr_t)__builtin_frame_address(0) + GRACE >= self->c_stack_limit))
        return true;
    exception_throw_stack_overflow(self);
    return false;
}

bool link_check_name_length(Thread *self, const char *name)
{
    if (!name || strlen(name) <= UINT16_MAX)
        return true;
    exception_throw(self, LANG(NoClassDefFoundError), "Class name exceeds maximum length of %d: %s",
                    UINT16_MAX, name);
    return false;
}

static Class *find_initiated(Loader *loader, const char *name, size_t length)
{
    MUTEX_GUARD(&loader->host->lock);
    return table_get_n(&loader->host->classes, name, length);
}

/* Splits a valid array descriptor into its dimensions and its primitive class or class name. */
typedef struct {
    size_t dimensions;
    Class *primitive;
    const char *name;
    size_t length;
} ArrayName;

static ArrayName split_array_name(const char *descriptor)
{
    size_t dimensions = strspn(descriptor, "[");
    const char *bottom = descriptor + dimensions;
    if (*bottom == 'L')
        return (ArrayName){dimensions, NULL, bottom + 1, strcspn(bottom + 1, ";")};
    return (ArrayName){dimensions, vm->primitive_classes[type_of_descriptor(*bottom)], NULL, 0};
}

static bool is_array_name(const char *name)
{
    return name[0] == '[' && field_descriptor_is_valid(name, NAMES_UNQUALIFIED);
}

Class *link_find_loaded(Loader *loader, const char *name)
{
    if (!is_array_name(name))
        return find_initiated(loader, name, strlen(name));
    ArrayName array = split_array_name(name);
    Class *cls = array.name ? find_initiated(loader, array.name, array.length) : array.primitive;
    for (size_t i = 0; cls && i < array.dimensions; i++)
        cls = LOAD_ACQUIRE(&cls->array_class);
    return cls;
}

Class *link_loaded_boot_class(const char *name)
{
    return link_find_loaded(vm->boot_loader, name);
}

static COLD void throw_broken_constraint(Thread *self, const Loader *loader, const Class *cls,
                                         char *rival)
{
    CLASS_NAME(name, cls);
    exception_throw(self, LANG(LinkageError),
                    "loader constraint violation: loader %s wants to load %s %s. A different %s",
                    loader->description, class_is_interface(cls) ? "interface" : "class", name,
                    rival);
    free(rival);
}

static COLD char *describe_rival(const Class *rival)
{
    AUTO_FREE char *place = loader_describe_class(rival, true);
    return text_format("%s with the same name was previously loaded by %s. (%s)",
                       class_is_interface(rival) ? "interface" : "class",
                       rival->loader->description, place);
}

Class *link_record(Thread *self, Loader *loader, Class *cls)
{
    char *rival;
    {
        MUTEX_GUARD(&vm->link->lock);
        Class *first = link_find_loaded(loader, cls->name);
        if (first)
            return first;
        const Class *required = constraints_required(loader, cls->name);
        if (!required || required == cls) {
            constraints_note_loaded(loader, cls);
            MUTEX_GUARD(&loader->lock);
            table_put(&loader->classes, cls->name, cls);
            return cls;
        }
        rival = describe_rival(required);
    }
    throw_broken_constraint(self, loader, cls, rival);
    return NULL;
}

/* The search_ functions return NULL without throwing when there is simply no such class. */

/* The cache belongs to one JDK, so names determine the classes in its module image. */
static uint64_t origin_in_module(const Module *module, const ClassDefinition *definition)
{
    if (!module->name || options.patches.count > 0 || link_has_transformer())
        return 0;
    uint64_t place = hash_combine(hash_text(module->name), definition->loader->kind);
    return hash_combine(place, hash_bytes64(definition->name, strlen(definition->name)));
}

Class *link_search_module(Thread *self, const Module *module, ClassDefinition *definition)
{
    uint64_t origin = origin_in_module(module, definition);
    if (origin && (definition->saved = cache_find_origin(origin))) {
        definition->source = module->location ? module->location : module->name;
        return link_define_found(self, definition);
    }
    SCRATCH_ARENA(scratch);
    Error error;
    definition->source =
        boot_path_read(self, &scratch, module, definition->name, &definition->bytes, &error);
    if (!definition->source) {
        if (error.kind != ERROR_NONE)
            link_throw(self, &error);
        return NULL;
    }
    Class *cls = link_define_found(self, definition);
    if (cls && origin && !link_has_transformer())
        cache_note_origin(origin, cls->image->digest);
    return cls;
}

static Class *search_boot_loader(Thread *self, const char *name)
{
    Loader *boot = vm->boot_loader;
    event_loader_asked(boot, name);
    const Package *package = package_find(boot, name, package_name_length(name));
    const Module *module = package ? package->module : boot->unnamed_module;
    if (!vm->link->base_module->object.slot)
        module = vm->link->base_module;
    if (!class_name_is_valid(name, NAMES_UNQUALIFIED))
        return NULL;
    return link_search_module(self, module, &(ClassDefinition){.loader = boot, .name = name});
}

static Class *ask_loader(Thread *self, Loader *loader, Handle object, const char *name)
{
    if (!derivation_follow(self, loader, name))
        return NULL;
    AUTO_FREE char *external = class_name_external(name);
    EVENT_SPAN(EVENT_SEARCH, NULL, external);
    event_loader_asked(loader, name);
    Handle string = handle_new(self, string_from_text(self, external));
    if (exception_pending(self))
        return NULL;
    Method *method = known_method(self, &load_class);
    Ref mirror = call_virtual(self, method, object, string).ref;
    Class *cls = ref_is_null(mirror) ? NULL : mirror_class(mirror);
    if (!cls || !cls->image || (cls->flags & CLASS_HIDDEN) || strcmp(cls->name, name) != 0)
        return NULL;
    if (cls->loader == loader)
        return cls;
    Handle held = handle_new(self, mirror);
    if ((cls->flags & CLASS_UNLOADABLE) && !loader_keep_alive(self, loader, held))
        return NULL;
    return link_record(self, loader, cls);
}

static Class *search_built_in_loader(Thread *self, Loader *loader, Handle object, const char *name)
{
    event_loader_asked(loader, name);
    Class *cls = built_in_load(self, loader, name);
    if (!cls && (cls = ask_loader(self, loader, object, name)) && cls->loader == loader)
        built_in_learn(cls);
    return cls;
}

static ClassFinder *tools_finder;

void link_set_finder(ClassFinder *finder)
{
    tools_finder = finder;
}

static Class *search_user_loader(Thread *self, Loader *loader, const char *name)
{
    HANDLE_SCOPE(self);
    Class *found;
    if (UNLIKELY(tools_finder) && tools_finder(self, loader, name, &found))
        return found ? link_record(self, loader, found) : NULL;
    Handle object = handle_new(self, handle_get(loader->object));
    if (loader->permanent)
        return search_built_in_loader(self, loader, object, name);
    if (loader->parallel_capable)
        return ask_loader(self, loader, object, name);
    monitor_enter(self, handle_get(object));
    if (exception_pending(self))
        return NULL;
    Class *cls = link_find_loaded(loader, name);
    if (!cls)
        cls = ask_loader(self, loader, object, name);
    return monitor_exit(self, handle_get(object)) ? cls : NULL;
}

static Class *search_class(Thread *self, Loader *loader, const char *name, size_t length)
{
    Class *cls = find_initiated(loader, name, length);
    if (cls)
        return cls;
    AUTO_FREE char *copy = name[length] ? text_format("%.*s", (int)length, name) : NULL;
    if (loader->host == vm->boot_loader)
        return search_boot_loader(self, copy ? copy : name);
    return search_user_loader(self, loader->host, copy ? copy : name);
}

static Class *search_type(Thread *self, Loader *loader, ArrayName type)
{
    Class *cls = type.name ? search_class(self, loader, type.name, type.length) : type.primitive;
    for (size_t i = 0; cls && i < type.dimensions; i++)
        cls = link_array_class(self, cls);
    return cls;
}

static Class *search(Thread *self, Loader *loader, const char *name)
{
    if (name[0] != '[')
        return search_class(self, loader, name, strlen(name));
    return is_array_name(name) ? search_type(self, loader, split_array_name(name)) : NULL;
}

static COLD Class *fail_undefined(Thread *self, const char *name)
{
    if (!exception_pending(self)) {
        Error error;
        error_set(&error, ERROR_NO_CLASS_DEF, "%s", name);
        link_throw(self, &error);
    } else if (exception_pending_is(self, LANG(ClassNotFoundException))) {
        exception_wrap(self, LANG(NoClassDefFoundError), name);
    }
    return NULL;
}

Class *link_load(Thread *self, Loader *loader, const char *name)
{
    Class *cls = search(self, loader, name);
    return cls ? cls : fail_undefined(self, name);
}

Class *link_load_by_name(Thread *self, Loader *loader, const char *name)
{
    Class *cls = search(self, loader, name);
    if (!cls && !exception_pending(self))
        exception_throw(self, LANG(ClassNotFoundException), "%s", name);
    return cls;
}

Class *link_load_type(Thread *self, Loader *loader, const char *descriptor)
{
    ArrayName type = split_array_name(descriptor);
    Class *cls = search_type(self, loader, type);
    if (cls)
        return cls;
    const char *start = type.dimensions ? descriptor : type.name;
    size_t length = type.dimensions ? (size_t)(descriptor_skip(start) - start) : type.length;
    AUTO_FREE char *name = text_format("%.*s", (int)length, start);
    return fail_undefined(self, name);
}

Class *link_try_boot_class(Thread *self, const char *name)
{
    return search(self, vm->boot_loader, name);
}

Class *link_boot_class(Thread *self, const char *name)
{
    return link_load(self, vm->boot_loader, name);
}

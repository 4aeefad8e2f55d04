/* Deriving a class from a class file (JVMS 5.3.5).
 *
 * The file is parsed into scratch memory and its supertypes are checked against a draft on the C
 * stack, so a definition that fails there leaves nothing behind in the loader. Threads that define
 * the same name do not wait for each other: the first to record its class wins.
 */
#include "base/hash.h"
#include "classfile/attributes.h"
#include "classfile/examine.h"
#include "gc/limits.h"
#include "link/access.h"
#include "link/classes.h"
#include "link/derivations.h"
#include "link/dispatch.h"
#include "link/modules.h"
#include "link/state.h"
#include "model/cache_upcalls.h"
#include "model/events.h"
#include "model/log.h"
#include "model/upcalls.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"

KNOWN_METHOD(add_class, "java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V");
KNOWN_FIELD(mirror_class_data, "java/lang/Class", "classData");

static Transformer transformer;

void link_set_transformer(Transformer function)
{
    STORE_RELEASE(&transformer, function);
}

bool link_has_transformer(void)
{
    return LOAD_ACQUIRE(&transformer) != NULL;
}

static bool is_privileged(const Loader *loader)
{
    return loader->kind == LOADER_BOOT || loader->kind == LOADER_PLATFORM;
}

static bool check_expected_name(Thread *self, const ClassDefinition *definition, const char *name)
{
    if (definition->name && !definition->hidden && strcmp(definition->name, name) != 0) {
        exception_throw(self, LANG(NoClassDefFoundError), "%s (wrong name: %s)", definition->name,
                        name);
        return false;
    }
    return true;
}

static bool check_name(Thread *self, const ClassDefinition *definition, const char *name)
{
    if (!check_expected_name(self, definition, name))
        return false;
    if (!is_privileged(definition->loader) && starts_with(name, "java/")) {
        AUTO_FREE char *external = class_name_external(name);
        exception_throw(self, LANG(SecurityException), "Prohibited package name: %.*s",
                        (int)package_name_length(name), external);
        return false;
    }
    return true;
}

static ParseOptions parse_options_of(const ClassDefinition *definition, bool is_agents)
{
    bool is_boot = definition->loader->kind == LOADER_BOOT;
    return (ParseOptions){
        .name = definition->name,
        .newest_major = (uint16_t)MAJOR_VERSION_OF(vm->release),
        .preview_enabled = options.preview,
        .trusted = options.verify == VERIFY_NONE ||
                   (options.verify == VERIFY_REMOTE && is_boot && !is_agents),
        .vm_annotations = definition->vm_annotations || is_privileged(definition->loader),
    };
}

/* HotSpot reports a wrong name as soon as it has read it, so that hides any later fault. */
static COLD void throw_parse_error(Thread *self, Arena *scratch, const ClassDefinition *definition,
                                   const Error *error)
{
    const ClassImage *start = error->kind == ERROR_CLASS_FORMAT
                                  ? classfile_examine(scratch, definition->bytes).pool
                                  : NULL;
    if (!start || !start->this_class || check_expected_name(self, definition, image_name(start)))
        link_throw(self, error);
}

NOINLINE const ClassImage *link_parse(Thread *self, Arena *scratch,
                                      const ClassDefinition *definition, bool is_agents)
{
    ParseOptions parse_options = parse_options_of(definition, is_agents);
    Error error;
    const ClassImage *image = classfile_parse(scratch, definition->bytes, &parse_options, &error);
    if (!image)
        throw_parse_error(self, scratch, definition, &error);
    return image;
}

/* Sets `definition->saved` if that is where the image is. */
static const ClassImage *find_or_parse(Thread *self, Arena *scratch, ClassDefinition *definition,
                                       bool is_agents)
{
    if (!definition->saved) {
        ParseOptions parse_options = parse_options_of(definition, is_agents);
        definition->saved = cache_find_image(classfile_digest(definition->bytes, &parse_options));
    }
    if (definition->saved)
        return definition->saved;
    const ClassImage *image = link_parse(self, scratch, definition, is_agents);
    if (image)
        cache_note_image(image);
    return image;
}

static bool permits(const Class *sealed, const Class *cls)
{
    IndexList permitted = image_permitted_subclasses(sealed->image);
    if (!permitted.data)
        return true;
    if (cls->flags & CLASS_HIDDEN)
        return false;
    if (cls->package->module != sealed->package->module ||
        (!(cls->access & ACC_PUBLIC) && !access_same_package(cls, sealed)))
        return false;
    return image_lists_class(sealed->image, permitted, cls->name);
}

/* Returns the message's middle, between the names of the class and of the supertype, or NULL. */
static const char *find_incompatibility(const Class *cls, const Class *super, bool as_interface)
{
    if (!as_interface && (super->access & ACC_FINAL))
        return "cannot inherit from final class";
    if (permits(super, cls))
        return NULL;
    if (!as_interface)
        return "cannot inherit from sealed class";
    return class_is_interface(cls) ? "cannot extend sealed interface"
                                   : "cannot implement sealed interface";
}

static COLD void throw_unfit_supertype(Thread *self, const Class *cls, const Class *super,
                                       bool as_interface)
{
    const char *incompatible = LANG(IncompatibleClassChangeError);
    AUTO_FREE char *name = class_name_external(cls->name);
    CLASS_NAME(super_name, super);
    const char *problem = find_incompatibility(cls, super, as_interface);
    if (as_interface && !class_is_interface(super)) {
        AUTO_FREE char *place = loader_describe_class(super, false);
        exception_throw(self, incompatible,
                        "class %s can not implement %s, because it is not an interface (%s)", name,
                        super_name, place);
    } else if (!as_interface && class_is_interface(super)) {
        exception_throw(self, incompatible, "class %s has interface %s as super class", name,
                        super_name);
    } else if (problem) {
        exception_throw(self, incompatible, "class %s %s %s", name, problem, super_name);
    } else if (super->access & ACC_PUBLIC) {
        AUTO_FREE char *reason = access_explain_modules(cls, super);
        exception_throw(self, LANG(IllegalAccessError), "super%s access check failed: %s",
                        as_interface ? "interface" : "class", reason);
    } else {
        AUTO_FREE char *places = loader_describe_pair(cls, super);
        const char *kind = super->access & ACC_ABSTRACT ? "abstract superclass" : "superclass";
        exception_throw(self, LANG(IllegalAccessError), "class %s cannot access its %s %s (%s)",
                        name, as_interface ? "superinterface" : kind, super_name, places);
    }
}

static Class *load_supertype(Thread *self, Derivation *derivation, Class *draft, const char *name,
                             bool as_interface)
{
    Class *super = derivation_load_supertype(self, derivation, name);
    if (!super)
        return NULL;
    LoaderKind kind = draft->loader->kind;
    if ((super->flags & CLASS_UNCHECKED) && (kind == LOADER_BOOT || kind == LOADER_REFLECTION))
        draft->flags |= CLASS_UNCHECKED;
    if (class_is_interface(super) != as_interface ||
        find_incompatibility(draft, super, as_interface) || !access_class_allowed(draft, super)) {
        throw_unfit_supertype(self, draft, super, as_interface);
        return NULL;
    }
    draft->depth = MAX(draft->depth, super->depth + 1);
    return super;
}

static bool load_direct_supertypes(Thread *self, Derivation *derivation, Class *draft)
{
    for (uint32_t i = 0; i < draft->interface_count; i++) {
        const char *name = image_interface_name(draft->image, i);
        draft->interfaces[i] = load_supertype(self, derivation, draft, name, true);
        if (!draft->interfaces[i])
            return false;
    }
    const char *name = image_super_name(draft->image);
    if (name && !(draft->super = load_supertype(self, derivation, draft, name, false)))
        return false;
    return draft->depth <= MAX_HIERARCHY_DEPTH || derivation_fail_too_deep(self, draft->name);
}

MAY_GC static bool check_supertype_packages(Thread *self, const Class *draft, Handle domain)
{
    for (uint32_t i = 0; i < draft->interface_count; i++) {
        if (!access_check_package(self, draft->loader, domain, draft->interfaces[i]))
            return false;
    }
    return !draft->super || access_check_package(self, draft->loader, domain, draft->super);
}

static bool load_supertypes(Thread *self, Class *draft)
{
    Derivation derivation = {
        .loader = draft->loader, .name = draft->name, .hidden = draft->flags & CLASS_HIDDEN};
    if (!derivation_begin(self, &derivation))
        return false;
    bool loaded = load_direct_supertypes(self, &derivation, draft);
    derivation_end(&derivation);
    return loaded;
}

static uint16_t inherent_flags(const Class *cls)
{
    const Class *super = cls->super;
    uint16_t flags = cls->loader->permanent ? 0 : CLASS_UNLOADABLE;
    if (super && class_is_boot(super, "java/lang/Record") && (cls->access & ACC_FINAL) &&
        image_record_components(cls->image).is_present)
        flags |= CLASS_RECORD;
    if (class_is_boot(cls, "jdk/internal/reflect/MagicAccessorImpl"))
        flags |= CLASS_UNCHECKED;
    if (class_is_boot(cls, "java/lang/Cloneable"))
        flags |= CLASS_CLONEABLE;
    for (uint32_t i = 0; i < cls->interface_count; i++)
        flags |= cls->interfaces[i]->flags & CLASS_CLONEABLE;
    return flags | (super ? super->flags & CLASS_CLONEABLE : 0);
}

static uint64_t derive_key(const Class *cls)
{
    uint64_t treatment = cls->flags & (CLASS_HIDDEN | CLASS_UNCHECKED);
    treatment = 2 * treatment + (cls->loader->host == vm->boot_loader);
    for (const Class *super = cls->super; super; super = super->super)
        treatment = 3 * treatment + access_same_package(cls, super);
    uint64_t key = hash_combine(cls->image->digest, treatment);
    for (uint32_t i = 0; i < cls->interface_count; i++)
        key = hash_combine(key, cls->interfaces[i]->key);
    return hash_combine(key, cls->super ? cls->super->key : 0) | 1;
}

/* A run reads little of the images in a snapshot, so they lie apart from what it does read. */
static const ClassImage *keep_image(Loader *loader, const ClassImage *image)
{
    static Arena boot_images = {.in_metaspace = true};
    if (loader != vm->boot_loader)
        return loader_copy(loader, image, image->size);
    MUTEX_GUARD(&loader->lock);
    return arena_copy(&boot_images, image, image->size);
}

/* Moves what the draft holds into its loader's arena. */
static void settle_draft(Class *draft, const ClassDefinition *definition)
{
    Loader *loader = draft->loader;
    if (!definition->saved)
        draft->image = keep_image(loader, draft->image);
    draft->interfaces =
        loader_copy(loader, draft->interfaces, draft->interface_count * sizeof(Class *));
    draft->resolved = loader_alloc(loader, draft->image->pool_count * sizeof *draft->resolved);
    if (definition->hidden) {
        AUTO_FREE char *name = text_format("%s+0x%016zx", draft->name, (size_t)draft->resolved);
        draft->name = loader_copy_text(loader, name);
    } else {
        /* A copy, so that finding the class by its name brings no page of its image back. */
        draft->name = loader_copy_text(loader, draft->name);
    }
    draft->flags |= inherent_flags(draft);
    draft->key = derive_key(draft);
}

static Class *build(Thread *self, Arena *scratch, Class *draft)
{
    members_create(draft);
    uint32_t inherited = draft->super ? draft->super->vtable_length : 0;
    Meta32 *vtable = ARENA_ARRAY(scratch, Meta32, inherited + draft->method_count);
    const Method *final = dispatch_plan_vtable(draft, vtable);
    if (final) {
        CLASS_NAME(name, draft);
        CLASS_NAME(owner, final->owner);
        exception_throw(self, LANG(IncompatibleClassChangeError),
                        "class %s overrides final method %s.%s%s", name, owner, final->name,
                        final->descriptor);
        return NULL;
    }
    size_t vtable_size = draft->vtable_length * sizeof *vtable;
    Class *cls = loader_alloc(draft->loader, sizeof *cls + vtable_size);
    *cls = *draft;
    memcpy(cls->vtable, vtable, vtable_size);
    for (uint32_t i = 0; i < cls->field_count; i++)
        cls->fields[i].owner = cls;
    for (uint32_t i = 0; i < cls->method_count; i++)
        cls->methods[i].owner = cls;
    cls->resolved[cls->image->this_class] = meta_pack(cls);
    dispatch_build_supertypes(cls);
    return cls;
}

/* Gives the mirror what only a definition knows, and has the loader hold on to it. */
static bool furnish_mirror(Thread *self, Class *cls, const ClassDefinition *definition)
{
    if (!ref_is_null(handle_get(definition->protection_domain)))
        class_set_protection_domain(cls, handle_get(definition->protection_domain));
    if (!ref_is_null(handle_get(definition->class_data)))
        known_set_ref(cls->mirror, &mirror_class_data, handle_get(definition->class_data));
    if (definition->hidden) {
        Class *host = definition->nest_host;
        cls->nest_host = meta_pack(host ? host : cls);
        if (host && !class_keep_alive(self, cls, host))
            return false;
    }
    if (cls->loader == vm->boot_loader || cls->loader != cls->loader->host)
        return true;
    Method *method = known_method(self, &add_class);
    call_java(self, method, cls->loader->object, mirror_handle(cls));
    return !exception_pending(self);
}

static void join_hierarchy(Class *cls)
{
    MUTEX_GUARD(&vm->link->lock);
    loader_add_class(cls);
    vm->link->loaded_count++;
    if (class_is_interface(cls) || !cls->super)
        return;
    cls->next_sibling = cls->super->first_subclass;
    STORE_RELEASE(&cls->super->first_subclass, meta_pack(cls));
    if (cls->access & ACC_ABSTRACT)
        return;
    ITABLE_FOR_EACH(row, cls) {
        Class *interface = meta_unpack(row->interface);
        if (interface->implementor != row->interface)
            STORE_RELEASE(&interface->implementor,
                          interface->implementor ? row->interface : meta_pack(cls));
    }
}

void link_log_class(const Class *cls, const char *source)
{
    CLASS_NAME(name, cls);
    CLASS_NAME(loader_name,
               cls->loader->kind == LOADER_BOOT ? cls : object_class(class_loader_object(cls)));
    log_line(LOG_CLASSES, "[info][class,load] %s source: %s", name, source ? source : loader_name);
}

static Class *create(Thread *self, Arena *scratch, Class *draft, const ClassDefinition *definition)
{
    EVENT_SPAN(EVENT_PREPARE, NULL, NULL);
    bool has_own_loader = definition->hidden && !definition->strong;
    if (has_own_loader)
        draft->loader = loader_new(draft->loader);
    settle_draft(draft, definition);
    Class *cls = build(self, scratch, draft);
    /* The classes that java.lang.Class itself needs get their mirrors from link_bootstrap. */
    if (!cls || (vm->class_class && !mirror_create(self, cls))) {
        if (has_own_loader)
            loader_free(draft->loader);
        return NULL;
    }
    if (has_own_loader) {
        MUTEX_GUARD(&vm->link->lock);
        cls->loader->hidden_mirror = cls->mirror;
        loader_enlist(cls->loader);
    }
    if (!furnish_mirror(self, cls, definition))
        return NULL;
    join_hierarchy(cls);
    span.cls = cls;
    if (vm->throwable_class)
        jit_class_added(self, cls);
    if (cls->loader == vm->boot_loader && !cls->package->source)
        STORE_RELEASE(&cls->package->source, loader_copy_text(cls->loader, definition->source));
    if (options.log_class_loading)
        link_log_class(cls, definition->source);
    return cls;
}

static COLD Class *fail_duplicate(Thread *self, const Loader *loader, const Class *first)
{
    CLASS_NAME(name, first);
    AUTO_FREE char *place = loader_describe_class(first, true);
    exception_throw(self, LANG(LinkageError),
                    "loader %s attempted duplicate %s definition for %s. (%s)", loader->description,
                    class_kind_name(first), name, place);
    return NULL;
}

static Class *derive_class(Thread *self, const ClassDefinition *definition, bool accept_first)
{
    Loader *loader = definition->loader->host;
    if (!loader->permanent || (definition->hidden && !definition->strong))
        unload_account(self, definition->bytes.size);
    if (!limits_admit_class(self, definition->bytes.size))
        return NULL;
    SCRATCH_ARENA(scratch);
    Transformer transform =
        definition->hidden || definition->saved ? NULL : LOAD_ACQUIRE(&transformer);
    Transformed changed = {.file = definition->bytes};
    if (UNLIKELY(transform))
        changed = transform(self, &scratch, definition);
    ClassDefinition parsed = *definition;
    parsed.bytes = changed.file;
    const ClassImage *image =
        find_or_parse(self, &scratch, &parsed, changed.file.data != definition->bytes.data);
    if (!image || !check_name(self, definition, image_name(image)))
        return NULL;
    Class draft = {
        .access = image->access,
        .flags = definition->hidden ? CLASS_HIDDEN : 0,
        .name = definition->hidden && definition->name ? definition->name : image_name(image),
        .image = image,
        .loader = loader,
        .interfaces = ARENA_ARRAY(&scratch, Class *, image->interface_count),
        .interface_count = image->interface_count,
    };
    draft.package = package_of_class(loader, draft.name);
    if (!load_supertypes(self, &draft) ||
        !check_supertype_packages(self, &draft, definition->protection_domain))
        return NULL;
    if (definition->hidden)
        return create(self, &scratch, &draft, &parsed);

    Class *first = link_find_loaded(loader, draft.name);
    if (!first) {
        draft.source = link_keep_source(loader, changed.source);
        Class *cls = create(self, &scratch, &draft, &parsed);
        first = cls ? link_record(self, loader, cls) : NULL;
        if (!first || first == cls)
            return first;
    }
    return accept_first ? first : fail_duplicate(self, loader, first);
}

static Class *derive(Thread *self, const ClassDefinition *definition, bool accept_first)
{
    EVENT_SPAN(EVENT_LOAD, NULL, definition->source);
    Class *cls = derive_class(self, definition, accept_first);
    span.cls = cls;
    return cls;
}

Class *link_define_found(Thread *self, const ClassDefinition *definition)
{
    HANDLE_SCOPE(self);
    return derive(self, definition, true);
}

Class *link_define(Thread *self, const ClassDefinition *definition)
{
    const Loader *loader = definition->loader->host;
    if (!link_check_name_length(self, definition->name))
        return NULL;
    if (definition->hidden)
        return derive(self, definition, false);
    HANDLE_SCOPE(self);
    if (loader->parallel_capable)
        return derive(self, definition, false);
    monitor_enter(self, handle_get(loader->object));
    if (exception_pending(self))
        return NULL;
    Class *cls = derive(self, definition, false);
    return monitor_exit(self, handle_get(loader->object)) ? cls : NULL;
}

#include "link/access.h"

#include "classfile/attributes.h"
#include "link/classes.h"
#include "link/modules.h"
#include "link/resolve.h"
#include "link/state.h"
#include "model/upcalls.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/threads.h"

KNOWN_FIELD(security_manager, LANG(System), "security");
KNOWN_METHOD(check_package, LANG(ClassLoader), "checkPackageAccess",
             "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V");

bool access_same_package(const Class *a, const Class *b)
{
    return a->package == b->package;
}

bool access_class_allowed(const Class *from, const Class *cls)
{
    if (access_same_package(from, cls) || (from->flags & CLASS_UNCHECKED) ||
        class_is_primitive(class_bottom(cls)))
        return true;
    const Module *module = from->package->module;
    return (cls->access & ACC_PUBLIC) && module_reads(module, cls->package->module) &&
           package_is_exported_to(cls->package, module);
}

static char *describe_module(const Module *module)
{
    if (module->name)
        return text_format("module %s", module->name);
    Ref object = handle_get(module->object);
    uint32_t hash = ref_is_null(object) ? 0 : object_header(object)->status >> STATUS_HASH_SHIFT;
    return text_format("unnamed module @0x%08x", hash);
}

char *access_explain_modules(const Class *from, const Class *cls)
{
    CLASS_NAME(from_name, from);
    CLASS_NAME(name, class_bottom(cls));
    AUTO_FREE char *user = describe_module(from->package->module);
    AUTO_FREE char *owner = describe_module(cls->package->module);
    AUTO_FREE char *package = class_name_external(cls->package->name);
    Text text = {0};
    text_printf(&text, "class %s (in %s) cannot access class %s (in %s) because ", from_name, user,
                name, owner);
    if (module_reads(from->package->module, cls->package->module))
        text_printf(&text, "%s does not export %s to %s", owner, package, user);
    else
        text_printf(&text, "%s does not read %s", user, owner);
    return text_take(&text);
}

static bool lists_as_member(const Class *host, const Class *cls)
{
    return host->image &&
           image_lists_class(host->image, image_nest_members(host->image), cls->name);
}

Class *access_nest_host(Thread *self, Class *cls)
{
    cls = class_identity(cls);
    Class *host = meta_unpack(LOAD_ACQUIRE(&cls->nest_host));
    if (host)
        return host;
    uint16_t index = cls->image ? image_nest_host(cls->image) : 0;
    if (!index)
        return cls;
    host = resolve_class(self, cls, index);
    if (!host) {
        if (exception_pending_is(self, LANG(VirtualMachineError)))
            return NULL;
        exception_take(self);
    }
    if (!host || !access_same_package(host, cls) || !lists_as_member(host, cls))
        host = cls;
    CAS(&cls->nest_host, 0, meta_pack(host));
    return meta_unpack(LOAD_ACQUIRE(&cls->nest_host));
}

void access_explain_nest(Text *text, const Class *cls)
{
    uint16_t index = cls->image ? image_nest_host(cls->image) : 0;
    if (!index || meta_unpack(LOAD_ACQUIRE(&cls->nest_host)) != cls)
        return;
    const Class *host = resolved_class(cls, index);
    CLASS_NAME(name, cls);
    if (host) {
        CLASS_NAME(host_name, host);
        text_printf(
            text, ", (Type %s (loader: %s) is not a nest member of type %s (loader: %s): %s)", name,
            cls->loader->host->description, host_name, host->loader->host->description,
            !host->image                      ? "host is not an instance class"
            : !access_same_package(host, cls) ? "types are in different packages"
                                              : "current type is not listed as a nest member");
        return;
    }
    text_printf(text, ", (Nest host resolution of %s with host %s failed", name,
                image_class_name(cls->image, index));
    if (resolve_has_failed(cls, index)) {
        text_append(text, ": ");
        resolve_describe_failure(text, cls, index);
    }
    text_append_char(text, ')');
}

bool access_member_allowed(Thread *self, Class *from, const Class *named, Class *owner,
                           uint16_t access)
{
    from = class_identity(from);
    if ((access & ACC_PUBLIC) || from == owner || (from->flags & CLASS_UNCHECKED))
        return true;
    if (access & ACC_PRIVATE) {
        const Class *host = access_nest_host(self, from);
        return host && host == access_nest_host(self, owner);
    }
    if (access_same_package(from, owner))
        return true;
    if (!(access & ACC_PROTECTED) || !class_is_subtype(from, owner))
        return false;
    return (access & ACC_STATIC) || named == owner || class_is_subtype(named, from) ||
           class_is_subtype(from, named);
}

bool access_has_security_manager(void)
{
    return known_field_exists(&security_manager) &&
           !ref_is_null(KNOWN(Ref, link_loaded_boot_class(LANG(System))->mirror, security_manager));
}

bool access_check_package(Thread *self, const Loader *loader, Handle domain, const Class *cls)
{
    const Class *bottom = class_bottom(cls);
    if (loader->host == vm->boot_loader || ref_is_null(handle_get(domain)) || !bottom->image ||
        !access_has_security_manager())
        return true;
    /* The compiler's thread resolves early what saved code needs. This error does not stick. */
    if (!thread_can_run_java(self)) {
        exception_throw_bare(self, LANG(InternalError));
        return false;
    }
    HANDLE_SCOPE(self);
    Handle object = handle_new(self, handle_get(loader->host->object));
    Handle mirror = handle_new(self, bottom->mirror);
    call_java(self, known_method(self, &check_package), object, mirror, domain);
    return !exception_pending(self);
}

bool access_check_package_from(Thread *self, const Loader *loader, const Class *from,
                               const Class *cls)
{
    if (!cls || loader->host == vm->boot_loader)
        return cls;
    HANDLE_SCOPE(self);
    Handle domain = handle_new(self, class_protection_domain(from));
    return access_check_package(self, loader, domain, cls);
}

static COLD bool throw_inaccessible(Thread *self, const Class *from, const Class *cls)
{
    if (cls->access & ACC_PUBLIC) {
        AUTO_FREE char *reason = access_explain_modules(from, cls);
        exception_throw(self, LANG(IllegalAccessError), "%s", reason);
        return false;
    }
    CLASS_NAME(name, cls);
    CLASS_NAME(from_name, from);
    AUTO_FREE char *places = loader_describe_pair(cls, from);
    exception_throw(self, LANG(IllegalAccessError), "failed to access class %s from class %s (%s)",
                    name, from_name, places);
    return false;
}

bool access_check_class(Thread *self, const Class *from, const Class *cls)
{
    return access_check_package_from(self, from->loader, from, cls) &&
           (access_class_allowed(from, cls) || throw_inaccessible(self, from, class_bottom(cls)));
}

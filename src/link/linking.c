/* Linking (JVMS 5.4). Both of its steps can be repeated, so threads that race need no lock. */
#include "link/constraints.h"
#include "link/initialize.h"
#include "link/state.h"
#include "runtime/exceptions.h"

static COLD void throw_broken_selection(Thread *self, const Class *cls, const Method *selected,
                                        const Method *inherited, const char *type)
{
    const Class *owner = selected->owner, *super = inherited->owner;
    CLASS_NAME(name, cls);
    CLASS_NAME(owner_name, owner);
    CLASS_NAME(super_name, super);
    const char *owner_loader = owner->loader->host->description;
    const char *super_loader = super->loader->host->description;
    bool implements = class_is_interface(super) && !class_itable_row(cls->super, super);
    METHOD_NAME(method_name, implements ? inherited : selected);
    AUTO_FREE char *parties =
        implements
            ? text_format("in interface itable initialization for class %s: when selecting method "
                          "'%s' the class loader %s for super interface %s, and the class loader "
                          "%s of the selected method's %s, %s",
                          name, method_name, super_loader, super_name, owner_loader,
                          class_kind_name(owner), owner_name)
            : text_format("for class %s: when selecting overriding method '%s' the class loader %s "
                          "of the selected method's type %s, and the class loader %s for its super "
                          "type %s",
                          name, method_name, owner_loader, owner_name, super_loader, super_name);
    AUTO_FREE char *type_name = class_name_external(type);
    AUTO_FREE char *first_place = loader_describe_class(implements ? super : owner, true);
    AUTO_FREE char *second_place = loader_describe_class(implements ? owner : super, true);
    exception_throw(self, LANG(LinkageError),
                    "loader constraint violation %s have different Class objects for the type %s "
                    "used in the signature (%s; %s)",
                    parties, type_name, first_place, second_place);
}

/* JVMS 5.4.2: a method and one that is selected for it must mean the same by their descriptor. */
static bool constrain_selection(Thread *self, const Class *cls, const Method *selected,
                                const Method *inherited)
{
    AUTO_FREE char *type =
        constraints_impose(selected->owner->loader, inherited->owner->loader, selected->descriptor);
    if (type)
        throw_broken_selection(self, cls, selected, inherited, type);
    return !type;
}

static bool constrain_overrides(Thread *self, const Class *cls)
{
    if (cls->loader->kind == LOADER_BOOT || class_is_interface(cls))
        return true;
    const Class *super = cls->super;
    for (uint32_t i = 0; i < super->vtable_length; i++)
        if (cls->vtable[i] != super->vtable[i] &&
            !constrain_selection(self, cls, meta_unpack(cls->vtable[i]),
                                 meta_unpack(super->vtable[i])))
            return false;
    ITABLE_FOR_EACH(row, cls) {
        const Class *interface = meta_unpack(row->interface);
        const ItableRow *inherited = class_itable_row(super, interface);
        if (inherited && inherited->methods == row->methods)
            continue;
        for (uint32_t i = 0; i < interface->method_count; i++) {
            /* Where a call could only throw, no value passes from one loader to the other. */
            const Method *selected = class_select(cls, &interface->methods[i]);
            if (selected && !(selected->access & ACC_ABSTRACT) &&
                !constrain_selection(self, cls, selected, &interface->methods[i]))
                return false;
        }
    }
    return true;
}

bool link_class(Thread *self, Class *cls)
{
    if (LIKELY(LOAD_ACQUIRE(&cls->state) >= CLASS_LINKED))
        return true;
    if (!link_check_stack(self) || (cls->super && !link_class(self, cls->super)))
        return false;
    for (uint32_t i = 0; i < cls->interface_count; i++)
        if (!link_class(self, cls->interfaces[i]))
            return false;
    bool is_trusted = options.verify == VERIFY_REMOTE && cls->loader->kind == LOADER_BOOT;
    if (!(is_trusted || link_verify(self, cls, cls->image)) || !constrain_overrides(self, cls))
        return false;
    CAS(&cls->state, CLASS_LOADED, CLASS_LINKED);
    return true;
}

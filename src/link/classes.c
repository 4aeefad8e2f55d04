#include "link/classes.h"

#include "link/state.h"
#include "runtime/known.h"

KNOWN_FIELD(mirror_domain, "java/lang/Class", "protectionDomain");

bool class_own_inner_entry(const Class *cls, InnerClass *entry)
{
    if (!cls->image)
        return false;
    InnerClasses classes = image_inner_classes(cls->image);
    for (uint32_t i = 0; i < classes.count; i++) {
        *entry = inner_class_at(classes, i);
        if (entry->inner_class &&
            strcmp(image_class_name(cls->image, entry->inner_class), image_name(cls->image)) == 0)
            return true;
    }
    return false;
}

uint16_t class_modifiers(const Class *cls)
{
    const Class *bottom = class_bottom(cls);
    InnerClass entry;
    uint16_t access = class_own_inner_entry(bottom, &entry) ? entry.access : bottom->access;
    if (cls == bottom)
        return access & ~ACC_SUPER;
    return (access & (ACC_PUBLIC | ACC_PROTECTED | ACC_PRIVATE)) | ACC_ABSTRACT | ACC_FINAL;
}

Ref class_protection_domain(const Class *cls)
{
    return KNOWN(Ref, cls->mirror, mirror_domain);
}

void class_set_protection_domain(const Class *cls, Ref domain)
{
    known_set_ref(cls->mirror, &mirror_domain, domain);
}

uint64_t link_loaded_count(void)
{
    return LOAD_RELAXED(&vm->link->loaded_count);
}

void link_forget_unloaded(void)
{
    MUTEX_GUARD(&vm->link->lock);
    vm->link->loaded_count -= vm->link->unloaded_count;
    vm->link->unloaded_count = 0;
}

uint64_t link_unloaded_count(void)
{
    return LOAD_RELAXED(&vm->link->unloaded_count);
}

void link_for_each_class(void (*visit)(Class *cls, void *context), void *context)
{
    MUTEX_GUARD(&vm->link->lock);
    LOADER_FOR_EACH(loader)
        LOADER_FOR_EACH_CLASS(cls, loader)
            visit(cls, context);
}

#include "runtime/known.h"

#include "gc/allocate.h"
#include "model/upcalls.h"
#include "runtime/exceptions.h"

Class *known_class(Thread *self, KnownClass *known)
{
    Class *cls = LOAD_ACQUIRE(&known->cls);
    if (UNLIKELY(!cls)) {
        cls = link_boot_class(self, known->name);
        if (cls)
            STORE_RELEASE(&known->cls, cls);
    }
    return cls;
}

Class *known_initialized(Thread *self, KnownClass *known)
{
    Class *cls = known_class(self, known);
    return cls && class_ensure_initialized(self, cls) ? cls : NULL;
}

Ref known_new(Thread *self, KnownClass *known)
{
    const Class *cls = known_initialized(self, known);
    return cls ? gc_new_instance(self, cls) : REF_NULL;
}

Method *known_method_probe(Thread *self, KnownMethod *known)
{
    Method *method = LOAD_ACQUIRE(&known->method);
    if (UNLIKELY(!method)) {
        Class *owner = link_boot_class(self, known->owner);
        method = owner ? class_declared_method(owner, known->name, known->descriptor) : NULL;
        if (!method)
            return NULL;
        STORE_RELEASE(&known->method, method);
    }
    return class_ensure_initialized(self, method->owner) ? method : NULL;
}

Method *known_method(Thread *self, KnownMethod *known)
{
    Method *method = known_method_probe(self, known);
    if (!method && !exception_pending(self))
        exception_throw(self, LANG(NoSuchMethodError), "%s.%s%s", known->owner, known->name,
                        known->descriptor);
    return method;
}

bool known_field_exists(KnownField *known)
{
    uint32_t offset = LOAD_RELAXED(&known->offset);
    if (offset)
        return offset != KNOWN_ABSENT;
    const Class *owner = link_loaded_boot_class(known->owner);
    const Field *field = owner ? class_declared_field(owner, known->name, NULL) : NULL;
    if (owner)
        STORE_RELAXED(&known->offset, field ? field->offset : KNOWN_ABSENT);
    return field != NULL;
}

uint32_t known_field_find(KnownField *known)
{
    if (!known_field_exists(known))
        fatal("the field %s.%s is missing, or its class is not loaded", known->owner, known->name);
    return LOAD_RELAXED(&known->offset);
}

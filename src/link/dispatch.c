#include "link/dispatch.h"

#include "base/hash.h"
#include "base/vector.h"
#include "model/loader.h"

static bool is_overridable_kind(const Method *method)
{
    return !(method->access & (ACC_STATIC | ACC_PRIVATE)) && method->name[0] != '<';
}

static bool is_package_private(const Method *method)
{
    return !(method->access & (ACC_PUBLIC | ACC_PROTECTED));
}

/* The instance method, not private, that `cls` declares with the name and type of `like`. */
static Method *declared_like(const Class *cls, const Method *like)
{
    Method *method =
        class_declared_method_hashed(cls, like->name_hash, like->name, like->descriptor);
    return method && is_overridable_kind(method) ? method : NULL;
}

static bool can_override(const Class *cls, const Method *inherited)
{
    return !is_package_private(inherited) || inherited->owner->package == cls->package;
}

/* Puts `method` in each slot that it overrides, or returns the final method that forbids it. */
static const Method *override_slots(const Class *cls, Method *method, Meta32 *vtable)
{
    for (const Class *super = cls->super; super; super = super->super) {
        const Method *inherited = declared_like(super, method);
        if (!inherited)
            continue;
        bool directly = can_override(cls, inherited);
        if (directly && (inherited->access & ACC_FINAL))
            return inherited;
        int32_t slot = inherited->dispatch_index;
        if (slot == NO_DISPATCH)
            continue;
        const Method *latest = meta_unpack(cls->super->vtable[slot]);
        /* HotSpot lets a class from before Java 7 override only what it inherits in the slot. */
        bool past_latest = directly && cls->image->major_version >= MAJOR_VERSION_OF(7);
        if (!past_latest && !can_override(cls, latest))
            continue;
        vtable[slot] = meta_pack(method);
        /* Its own calls may use the slot only if whatever overrides that overrides it too. */
        bool fits = !is_package_private(method) ||
                    (is_package_private(latest) && latest->dispatch_index == slot);
        if (fits && method->dispatch_index == NO_DISPATCH)
            method->dispatch_index = slot;
    }
    return NULL;
}

const Method *dispatch_plan_vtable(Class *cls, Meta32 *vtable)
{
    if (cls->super) {
        cls->vtable_length = cls->super->vtable_length;
        memcpy(vtable, cls->super->vtable, cls->vtable_length * sizeof *vtable);
    }
    for (int32_t i = 0; i < cls->method_count; i++) {
        Method *method = &cls->methods[i];
        if (!is_overridable_kind(method))
            continue;
        if (class_is_interface(cls)) {
            const Method *of_object = declared_like(cls->super, method);
            if (of_object && (of_object->access & ACC_FINAL))
                return of_object;
            method->dispatch_index = i;
            continue;
        }
        const Method *final = override_slots(cls, method, vtable);
        if (final)
            return final;
        if (method->dispatch_index == NO_DISPATCH &&
            !((method->access | cls->access) & ACC_FINAL)) {
            method->dispatch_index = (int32_t)cls->vtable_length;
            vtable[cls->vtable_length++] = meta_pack(method);
        }
    }
    return NULL;
}

Method *dispatch_superinterface_method(const Class *cls, const char *name, const char *descriptor,
                                       Method **rival)
{
    uint16_t hash = member_name_hash(name);
    VECTOR(Method *) specific = {0};
    ITABLE_FOR_EACH(row, cls) {
        const Class *interface = meta_unpack(row->interface);
        Method *method = class_declared_method_hashed(interface, hash, name, descriptor);
        if (!method || !is_overridable_kind(method))
            continue;
        bool is_shadowed = false;
        uint32_t kept = 0;
        VECTOR_FOR_EACH(other, &specific) {
            is_shadowed |= class_itable_row((*other)->owner, interface) != NULL;
            if (!class_itable_row(interface, (*other)->owner))
                specific.items[kept++] = *other;
        }
        specific.count = kept;
        if (!is_shadowed)
            VECTOR_PUSH(&specific, method);
    }
    Method *found = NULL;
    *rival = NULL;
    VECTOR_FOR_EACH(method, &specific) {
        if (!found || (found->access & ACC_ABSTRACT))
            found = *method;
        else if (!((*method)->access & ACC_ABSTRACT))
            *rival = *method;
    }
    VECTOR_FREE(&specific);
    return found;
}

static Method *select_default(Class *cls, const Method *wanted)
{
    Method *rival;
    Method *found = dispatch_superinterface_method(cls, wanted->name, wanted->descriptor, &rival);
    if (!rival)
        return found;
    Method *conflict = loader_alloc(cls->loader, sizeof *conflict);
    *conflict = (Method){
        .result_type = wanted->result_type,
        .argument_slots = wanted->argument_slots,
        .dispatch_index = NO_DISPATCH,
        .access = ACC_PUBLIC | ACC_ABSTRACT | ACC_SYNTHETIC,
        .flags = METHOD_FAILS | METHOD_HIDDEN,
        .owner = cls,
        .name = wanted->name,
        .descriptor = wanted->descriptor,
        .name_hash = wanted->name_hash,
    };
    return conflict;
}

/* `inherited` is what the superclass selects, if its table has that. */
static Method *select_method(Class *cls, Method *wanted, Method *inherited, bool adds_interfaces)
{
    if (wanted->dispatch_index == NO_DISPATCH)
        return wanted;
    for (const Class *owner = cls; owner; owner = inherited ? NULL : owner->super) {
        Method *method = declared_like(owner, wanted);
        if (method)
            return method;
    }
    if (inherited && (!adds_interfaces ||
                      !(class_is_interface(inherited->owner) || (inherited->flags & METHOD_FAILS))))
        return inherited;
    return select_default(cls, wanted);
}

/* Returns the superclass's own array if the class selects nothing else. */
static Meta32 select_methods(Class *cls, const Class *interface, bool adds_interfaces)
{
    const ItableRow *super_row = class_itable_row(cls->super, interface);
    Meta32 *inherited = super_row ? meta_unpack(super_row->methods) : NULL;
    size_t size = MAX(interface->method_count, 1) * sizeof(Meta32);
    Meta32 *methods = inherited ? inherited : loader_alloc(cls->loader, size);
    for (uint32_t i = 0; i < interface->method_count; i++) {
        Method *old = inherited ? meta_unpack(inherited[i]) : NULL;
        Method *selected = select_method(cls, &interface->methods[i], old, adds_interfaces);
        if (!(selected->access & ACC_PUBLIC))
            selected = NULL;
        if (selected == old)
            continue;
        if (inherited && methods == inherited)
            methods = loader_copy(cls->loader, inherited, size);
        methods[i] = meta_pack(selected);
    }
    return meta_pack(methods);
}

static uint32_t row_count(const Class *cls)
{
    uint32_t count = 0;
    ITABLE_FOR_EACH(row, cls)
        count++;
    return count;
}

/* At most two thirds full, so that most look-ups end at their first row. */
static uint32_t mask_for(uint32_t count)
{
    return count ? UINT32_MAX >> __builtin_clz(count + count / 2) : 0;
}

/* Returns whether the interface is new. */
static bool add_row(ItableRow *rows, uint32_t mask, Meta32 interface)
{
    uint32_t at = ((const Class *)meta_unpack(interface))->hash;
    for (; rows[at & mask].interface; at++)
        if (rows[at & mask].interface == interface)
            return false;
    rows[at & mask].interface = interface;
    return true;
}

static uint32_t add_rows(ItableRow *rows, uint32_t mask, const Class *from)
{
    uint32_t added = 0;
    ITABLE_FOR_EACH(row, from)
        added += add_row(rows, mask, row->interface);
    return added;
}

/* Gives the class a table of all its interfaces, and returns whether its superclass has fewer. */
static bool list_interfaces(Class *cls)
{
    uint32_t inherited = cls->super ? row_count(cls->super) : 0, bound = inherited + 1, count = 0;
    for (uint32_t i = 0; i < cls->interface_count; i++)
        bound += row_count(cls->interfaces[i]);
    uint32_t mask = mask_for(bound);
    AUTO_FREE ItableRow *all = xcalloc((size_t)mask + 1, sizeof *all);
    if (class_is_interface(cls))
        count += add_row(all, mask, meta_pack(cls));
    if (cls->super)
        count += add_rows(all, mask, cls->super);
    for (uint32_t i = 0; i < cls->interface_count; i++)
        count += add_rows(all, mask, cls->interfaces[i]);

    cls->itable_mask = mask_for(count);
    ItableRow *rows = loader_alloc(cls->loader, (cls->itable_mask + 1) * sizeof *rows);
    for (uint32_t i = 0; i <= mask; i++)
        if (all[i].interface)
            add_row(rows, cls->itable_mask, all[i].interface);
    cls->itable = meta_pack(rows);
    return count > inherited;
}

static void build_display(Class *cls)
{
    uint32_t index = 0;
    if (cls->super) {
        memcpy(cls->display, cls->super->display, sizeof cls->display);
        index = cls->super->display_index + 1U;
    }
    cls->display_index = NOT_IN_DISPLAY;
    if (index < DISPLAY_SIZE && !class_is_interface(cls)) {
        cls->display_index = (uint8_t)index;
        cls->display[index] = meta_pack(cls);
    }
}

void dispatch_build_supertypes(Class *cls)
{
    /* The address tells apart interfaces of one name from many loaders. */
    uintptr_t address = (uintptr_t)cls;
    cls->hash = hash_bytes(&address, sizeof address);
    build_display(cls);
    bool adds_interfaces = list_interfaces(cls);
    if (class_is_interface(cls))
        return;
    ITABLE_FOR_EACH(row, cls)
        row->methods = select_methods(cls, meta_unpack(row->interface), adds_interfaces);
}

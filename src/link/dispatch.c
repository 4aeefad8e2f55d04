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

typedef VECTOR(Method *) Methods;

static int deepest_first(const void *left, const void *right)
{
    const Method *a = *(Method *const *)left, *b = *(Method *const *)right;
    return ORDER_OF(b->owner->depth, a->owner->depth);
}

/* Chooses among the maximally specific of methods with one name and type (JVMS 5.4.3.3). Only a
 * deeper interface can hide another's. It rearranges `candidates`. */
static Method *most_specific(Method **candidates, uint32_t count, Method **rival)
{
    Method *found = NULL;
    *rival = NULL;
    if (count > 1)
        qsort(candidates, count, sizeof *candidates, deepest_first);
    for (uint32_t i = 0, kept = 0; i < count && !*rival; i++) {
        Method *method = candidates[i];
        bool is_hidden = false;
        for (uint32_t j = 0;
             j < kept && !is_hidden && candidates[j]->owner->depth > method->owner->depth; j++)
            is_hidden = class_itable_row(candidates[j]->owner, method->owner);
        if (is_hidden)
            continue;
        candidates[kept++] = method;
        if (!found || (found->access & ACC_ABSTRACT))
            found = method;
        else if (!(method->access & ACC_ABSTRACT))
            *rival = method;
    }
    return found;
}

Method *dispatch_superinterface_method(const Class *cls, const char *name, const char *descriptor,
                                       Method **rival)
{
    uint16_t hash = member_name_hash(name);
    Methods candidates = {0};
    ITABLE_FOR_EACH(row, cls) {
        Method *method =
            class_declared_method_hashed(meta_unpack(row->interface), hash, name, descriptor);
        if (method && is_overridable_kind(method))
            VECTOR_PUSH(&candidates, method);
    }
    Method *found = most_specific(candidates.items, candidates.count, rival);
    VECTOR_FREE(&candidates);
    return found;
}

/* What one class's interfaces offer for one name and type. */
typedef struct {
    Method *found, *rival;
} Offer;

typedef struct {
    Class *cls;
    bool adds_interfaces;
    VECTOR(Offer) offers; /* all of them, sorted, if it has too many interfaces to ask each time */
} Selection;

/* Compares two Method pointers, or what starts with one. */
static int by_name_and_type(const void *left, const void *right)
{
    const Method *a = *(Method *const *)left, *b = *(Method *const *)right;
    return ORDER_OF(a->name_hash, b->name_hash) ?: strcmp(a->name, b->name) ?: strcmp(a->descriptor, b->descriptor);
}

static void list_offers(Selection *selection)
{
    Methods all = {0};
    ITABLE_FOR_EACH(row, selection->cls) {
        const Class *interface = meta_unpack(row->interface);
        for (uint32_t i = 0; i < interface->method_count; i++)
            if (is_overridable_kind(&interface->methods[i]))
                VECTOR_PUSH(&all, &interface->methods[i]);
    }
    VECTOR_SORT(&all, by_name_and_type);
    for (uint32_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && by_name_and_type(&all.items[first], &all.items[end]) == 0)
            end++;
        Offer offer;
        offer.found = most_specific(&all.items[first], end - first, &offer.rival);
        VECTOR_PUSH(&selection->offers, offer);
    }
    VECTOR_FREE(&all);
}

static Offer find_offer(Selection *selection, const Method *wanted)
{
    enum { MANY_ROWS = 128 };
    if (selection->cls->itable_mask < MANY_ROWS) {
        Offer offer;
        offer.found = dispatch_superinterface_method(selection->cls, wanted->name,
                                                     wanted->descriptor, &offer.rival);
        return offer;
    }
    if (selection->offers.count == 0)
        list_offers(selection);
    return *(const Offer *)bsearch(&wanted, selection->offers.items, selection->offers.count,
                                   sizeof(Offer), by_name_and_type);
}

static Method *select_default(Selection *selection, const Method *wanted)
{
    Class *cls = selection->cls;
    Offer offer = find_offer(selection, wanted);
    if (!offer.rival)
        return offer.found;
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
static Method *select_method(Selection *selection, Method *wanted, Method *inherited)
{
    if (wanted->dispatch_index == NO_DISPATCH)
        return wanted;
    for (const Class *owner = selection->cls; owner; owner = inherited ? NULL : owner->super) {
        Method *method = declared_like(owner, wanted);
        if (method)
            return method;
    }
    if (inherited && (!selection->adds_interfaces ||
                      !(class_is_interface(inherited->owner) || (inherited->flags & METHOD_FAILS))))
        return inherited;
    return select_default(selection, wanted);
}

/* Returns the superclass's own array if the class selects nothing else. */
static Meta32 select_methods(Selection *selection, const Class *interface)
{
    Class *cls = selection->cls;
    const ItableRow *super_row = class_itable_row(cls->super, interface);
    Meta32 *inherited = super_row ? meta_unpack(super_row->methods) : NULL;
    size_t size = MAX(interface->method_count, 1) * sizeof(Meta32);
    Meta32 *methods = inherited ? inherited : loader_alloc(cls->loader, size);
    for (uint32_t i = 0; i < interface->method_count; i++) {
        Method *old = inherited ? meta_unpack(inherited[i]) : NULL;
        Method *selected = select_method(selection, &interface->methods[i], old);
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
    Selection selection = {.cls = cls, .adds_interfaces = list_interfaces(cls)};
    if (class_is_interface(cls))
        return;
    ITABLE_FOR_EACH(row, cls)
        row->methods = select_methods(&selection, meta_unpack(row->interface));
    VECTOR_FREE(&selection.offers);
}

/* Resolution whose errors stick: classes, constants and call sites (JVMS 5.4.3). */
#include "link/resolve.h"

#include "gc/allocate.h"
#include "link/access.h"
#include "link/entries.h"
#include "link/state.h"
#include "model/events.h"
#include "model/intrinsics.h"
#include "model/upcalls.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

typedef struct {
    const char *class_name;
    const char *message;
    Cell cause;
} Failure;

/* What a repeated error says if the first said nothing. */
static const char *name_of_entry(const ClassImage *image, uint16_t index)
{
    switch (image_tag(image, index)) {
    case CONSTANT_CLASS:
    case CONSTANT_METHOD_TYPE:
        return image_utf8(image, image_entry_item(image, index, 0));
    case CONSTANT_METHOD_HANDLE:
        return image_member_ref(image, image_method_handle(image, index).member_index).name;
    case CONSTANT_DYNAMIC:
        return image_name_and_type(image, image_entry_item(image, index, 1)).name;
    default:
        return NULL;
    }
}

/* Returns an entry for the pending exception, which stays pending, or zero if it does not stick. */
static COLD uint32_t capture_failure(Thread *self, Class *from, uint16_t index)
{
    if (!exception_pending_is(self, LANG(LinkageError)))
        return 0;
    HANDLE_SCOPE(self);
    Handle thrown = handle_new(self, exception_take(self));
    const Class *cls = object_class(handle_get(thrown));
    while (cls->loader != vm->boot_loader)
        cls = cls->super;
    AUTO_FREE char *message = exception_message(handle_get(thrown));
    Failure *failure = loader_alloc(from->loader, sizeof *failure);
    const char *text = message ? message : name_of_entry(from->image, index);
    *failure = (Failure){cls->name, loader_copy_text(from->loader, text), 0};
    Ref cause = exception_cause(handle_get(thrown));
    if (!ref_is_null(cause))
        failure->cause = cell_new(self, from, handle_new(self, cause));
    self->exception = handle_get(thrown);
    return meta_pack(failure) | ENTRY_FAILED;
}

static COLD void throw_again(Thread *self, const Failure *failure)
{
    if (failure->cause) {
        self->exception = *cell_slot(failure->cause);
        exception_wrap(self, failure->class_name, failure->message);
    } else if (failure->message) {
        exception_throw(self, failure->class_name, "%s", failure->message);
    } else {
        exception_throw_bare(self, failure->class_name);
    }
}

/* Acts on the entry that stays, given this thread's own outcome. Returns zero if it has thrown. */
static uint32_t adopt(Thread *self, uint32_t stays, uint32_t own)
{
    if (stays != own) {
        exception_take(self);
        if (stays & ENTRY_FAILED)
            throw_again(self, entry_pointer(stays));
    }
    return stays & ENTRY_FAILED ? 0 : stays;
}

/* A Resolver returns a result, or zero when it has thrown. */
typedef uint32_t (*Resolver)(Thread *self, Class *from, uint16_t index);

static uint32_t resolve_entry(Thread *self, Class *from, uint16_t index, Resolver resolver)
{
    uint32_t entry = LOAD_ACQUIRE(&from->resolved[index]);
    if (entry)
        return entry & ENTRY_FAILED ? adopt(self, entry, 0) : entry;
    EVENT_SPAN(EVENT_RESOLVE, from, NULL);
    entry = resolver(self, from, index);
    if (!entry)
        entry = capture_failure(self, from, index);
    return entry ? adopt(self, entry_publish(from, index, entry), entry) : 0;
}

static uint32_t resolved_entry(const Class *from, uint16_t index)
{
    uint32_t entry = LOAD_ACQUIRE(&from->resolved[index]);
    return entry & ENTRY_TAG_MASK ? 0 : entry;
}

static uint32_t find_class(Thread *self, Class *from, uint16_t index)
{
    const char *name = image_class_name(from->image, index);
    if ((from->flags & CLASS_HIDDEN) && strcmp(name, image_name(from->image)) == 0)
        return meta_pack(from);
    Class *cls = link_load(self, from->loader, name);
    return access_check_class(self, from, cls) ? meta_pack(cls) : 0;
}

Class *resolve_class(Thread *self, Class *from, uint16_t index)
{
    return meta_unpack(resolve_entry(self, from, index, find_class));
}

Class *resolved_class(const Class *from, uint16_t index)
{
    return meta_unpack(resolved_entry(from, index));
}

static uint32_t make_constant(Thread *self, Class *from, uint16_t index)
{
    HANDLE_SCOPE(self);
    Ref value = REF_NULL;
    if (image_tag(from->image, index) == CONSTANT_STRING)
        value = string_intern_text(self, image_string(from->image, index));
    else if (link_check_stack(self)) /* A dynamic constant may need itself (JVMS 5.4.3.6). */
        value = jdk_resolve_constant(self, from, index);
    return exception_pending(self) ? 0 : cell_new(self, from, handle_new(self, value));
}

Cell resolve_constant(Thread *self, Class *from, uint16_t index)
{
    return resolve_entry(self, from, index, make_constant);
}

Cell resolved_constant(const Class *from, uint16_t index)
{
    return resolved_entry(from, index);
}

bool resolve_has_failed(const Class *from, uint16_t index)
{
    return LOAD_ACQUIRE(&from->resolved[index]) & ENTRY_FAILED;
}

void resolve_describe_failure(Text *text, const Class *from, uint16_t index)
{
    const Failure *failure = entry_pointer(LOAD_ACQUIRE(&from->resolved[index]));
    AUTO_FREE char *name = class_name_external(failure->class_name);
    text_printf(text, "%s: %s", name, failure->message);
}

void resolve_keep_failure(Thread *self, Class *from, uint16_t index)
{
    uint32_t entry = capture_failure(self, from, index);
    if (entry)
        entry_publish(from, index, entry);
}

void resolve_preset(Class *from, uint16_t index, const void *target)
{
    entry_publish(from, index, meta_pack(target));
}

static bool keep_linkage(Thread *self, Class *from, const JdkLinkage *linkage, LinkedCall *call)
{
    call->target = linkage->target;
    if (ref_is_null(handle_get(linkage->appendix)))
        return true;
    call->appendix = cell_new(self, from, linkage->appendix);
    return call->appendix != 0;
}

/* The entries of one method's invokedynamic instructions: open-addressed by bci, at most half full,
 * and guarded by the loader's lock. */
typedef struct {
    uint32_t bci, entry;
} Site;

typedef struct {
    uint32_t count, capacity;
    Site sites[];
} SiteTable;

static Site *find_site(SiteTable *table, uint32_t bci)
{
    for (uint32_t at = bci * 0x9E3779B1U >> 16;; at++) {
        Site *site = &table->sites[at & (table->capacity - 1)];
        if (!site->entry || site->bci == bci)
            return site;
    }
}

static uint32_t site_entry(const Method *method, uint32_t bci)
{
    MUTEX_GUARD(&method->owner->loader->lock);
    return method->binding ? find_site(meta_unpack(method->binding), bci)->entry : 0;
}

static SiteTable *grow_sites(Arena *arena, const SiteTable *old)
{
    uint32_t capacity = old ? 2 * old->capacity : 4;
    SiteTable *table = arena_alloc(arena, sizeof *table + capacity * sizeof(Site));
    *table = (SiteTable){old ? old->count : 0, capacity};
    for (uint32_t i = 0; old && i < old->capacity; i++)
        if (old->sites[i].entry)
            *find_site(table, old->sites[i].bci) = old->sites[i];
    return table;
}

static uint32_t site_publish(Method *method, uint32_t bci, uint32_t entry)
{
    Loader *loader = method->owner->loader;
    MUTEX_GUARD(&loader->lock);
    SiteTable *table = meta_unpack(method->binding);
    if (!table || 2 * table->count == table->capacity) {
        table = grow_sites(&loader->arena, table);
        method->binding = meta_pack(table);
    }
    Site *site = find_site(table, bci);
    if (!site->entry) {
        *site = (Site){bci, entry};
        table->count++;
    }
    return site->entry;
}

static uint32_t link_site(Thread *self, Class *from, uint16_t index)
{
    HANDLE_SCOPE(self);
    JdkLinkage linkage = {0};
    LinkedCall call = {0};
    if (!jdk_link_call_site(self, from, index, &linkage) ||
        !keep_linkage(self, from, &linkage, &call))
        return capture_failure(self, from, index);
    return meta_pack(loader_copy(from->loader, &call, sizeof call));
}

const LinkedCall *resolve_call_site(Thread *self, Method *from, uint32_t bci, uint16_t index)
{
    uint32_t entry = site_entry(from, bci);
    if (entry)
        return meta_unpack(adopt(self, entry, 0));
    EVENT_SPAN(EVENT_RESOLVE, from->owner, NULL);
    entry = link_site(self, from->owner, index);
    return entry ? meta_unpack(adopt(self, site_publish(from, bci, entry), entry)) : NULL;
}

const LinkedCall *resolved_call_site(const Method *from, uint32_t bci)
{
    uint32_t entry = site_entry(from, bci);
    return entry & ENTRY_FAILED ? NULL : meta_unpack(entry);
}

/* `key` is the name followed by the erased descriptor. */
static Method *make_handle_intrinsic(Intrinsic intrinsic, const char *name, const char *key)
{
    Loader *boot = vm->boot_loader;
    bool has_receiver = intrinsic == INTRINSIC_invokeBasic;
    key = loader_copy_text(boot, key);
    const char *descriptor = key + strlen(name);
    Method *method = loader_alloc(boot, sizeof *method);
    *method = (Method){
        .result_type = descriptor_result_type(descriptor),
        .argument_slots = (uint16_t)(descriptor_parameter_slots(descriptor) + has_receiver),
        .dispatch_index = NO_DISPATCH,
        .access = ACC_NATIVE | ACC_SYNTHETIC | ACC_FINAL | (has_receiver ? 0 : ACC_STATIC),
        .flags = METHOD_HIDDEN,
        .owner = link_loaded_boot_class("java/lang/invoke/MethodHandle"),
        .name = loader_copy_text(boot, name),
        .descriptor = descriptor,
        .intrinsic = intrinsic,
        .name_hash = member_name_hash(name),
    };
    table_put(&vm->link->handle_intrinsics, key, method);
    return method;
}

Method *link_handle_intrinsic(const char *name, const char *descriptor)
{
    Intrinsic intrinsic = intrinsics_find_polymorphic(name);
    if (intrinsic == INTRINSIC_NONE)
        return NULL;
    SCOPED_TEXT(key);
    text_append(&key, name);
    descriptor_erase(&key, descriptor);

    MUTEX_GUARD(&vm->link->lock);
    Method *method = table_get(&vm->link->handle_intrinsics, text_string(&key));
    return method ? method : make_handle_intrinsic(intrinsic, name, text_string(&key));
}

const LinkedCall *resolved_handle_call(const Class *from, uint16_t index)
{
    uint32_t entry = LOAD_ACQUIRE(&from->resolved[index]);
    return entry & ENTRY_HANDLE_CALL ? &((HandleCall *)entry_pointer(entry))->call : NULL;
}

/* The entry already holds the declared method, since resolve_method has returned it. */
const LinkedCall *resolve_handle_call(Thread *self, Class *from, uint16_t index)
{
    Method *declared = meta_unpack(resolved_entry(from, index));
    if (!declared)
        return resolved_handle_call(from, index);
    HANDLE_SCOPE(self);
    MemberRef ref = image_member_ref(from->image, index);
    LinkedCall call = {link_handle_intrinsic(ref.name, ref.descriptor), 0};
    JdkLinkage linkage = {0};
    if (!call.target && (!jdk_link_handle_call(self, from, index, declared, &linkage) ||
                         !keep_linkage(self, from, &linkage, &call)))
        return NULL;
    HandleCall *linked = loader_alloc(from->loader, sizeof *linked);
    *linked = (HandleCall){call, declared};
    CAS(&from->resolved[index], meta_pack(declared), meta_pack(linked) | ENTRY_HANDLE_CALL);
    return resolved_handle_call(from, index);
}

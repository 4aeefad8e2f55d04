#include "interp/type_sites.h"

#include "base/lock.h"
#include "base/vector.h"
#include "interp/code.h"
#include "model/upcalls.h"

/* An entry whose class may be unloaded before the site is. */
typedef struct {
    TypeEntry *entry;
    const Class *owner;
} Watch;

static Mutex lock;
static VECTOR(Watch) watches;

TypeSite *type_site_new(const Method *from, const Method *resolved, const Class *cls)
{
    TypeSite *site = code_alloc(from, sizeof *site);
    site->method = meta_pack(resolved);
    site->cls = meta_pack(cls);
    return site;
}

void type_site_fill(TypeSite *site, const Method *from, const Class *cls, Meta32 answer)
{
    MUTEX_GUARD(&lock);
    for (TypeEntry *entry = site->entries; entry < site->entries + PROFILED_TYPES; entry++) {
        if (entry->cls == meta_pack(cls))
            return;
        if (entry->cls)
            continue;
        entry->answer = answer;
        entry->count = 1;
        STORE_RELEASE(&entry->cls, meta_pack(cls));
        if ((cls->flags & CLASS_UNLOADABLE) && cls->loader != from->owner->loader)
            VECTOR_PUSH(&watches, (Watch){entry, from->owner});
        return;
    }
    site->others++;
}

void interp_forget_unloading(void)
{
    uint32_t kept = 0;
    VECTOR_FOR_EACH(watch, &watches) {
        const Class *cls = meta_unpack(watch->entry->cls);
        if (cls->flags & CLASS_UNLOADING)
            *watch->entry = (TypeEntry){0};
        else if (!(watch->owner->flags & CLASS_UNLOADING))
            watches.items[kept++] = *watch;
    }
    watches.count = kept;
}

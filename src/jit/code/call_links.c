#include "jit/code/call_links.h"

#include "jit/code/cache.h"
#include "jit/machine.h"

enum { BUCKET_BITS = 12 };

static CallLink *buckets[1 << BUCKET_BITS];

static CallLink **bucket_of(const Method *target)
{
    return &buckets[(uint32_t)(uintptr_t)target * 0x9e3779b1u >> (32 - BUCKET_BITS)];
}

void call_link_add(CallLink *link, const Method *target, uint32_t place, uint32_t entry)
{
    CallLink **bucket = bucket_of(target);
    *link = (CallLink){*bucket, bucket, target, place};
    if (link->next)
        link->next->previous = &link->next;
    *bucket = link;
    machine_set_call_target(code_cache_writable(), place, entry);
}

void call_link_remove(CallLink *link)
{
    if (!link->previous)
        return;
    *link->previous = link->next;
    if (link->next)
        link->next->previous = link->previous;
    link->previous = NULL;
}

void call_links_redirect(const Method *target, uint32_t old_entry, uint32_t entry)
{
    for (CallLink *link = *bucket_of(target); link; link = link->next) {
        if (link->target != target)
            continue;
        if (old_entry == ANY_ENTRY ||
            machine_call_target(code_cache_base(), link->place) == old_entry)
            machine_set_call_target(code_cache_writable(), link->place, entry);
    }
}

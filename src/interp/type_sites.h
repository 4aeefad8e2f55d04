/* type_sites.h - the classes that a call or a type test has met: its profile and its inline cache.
 *
 * An entry is filled once, its answer before its class, and is emptied only when that class
 * unloads.
 */
#pragma once

#include "interp/profile.h"

typedef struct {
    Meta32 cls;
    Meta32 answer; /* the Method selected; for a type test, whether the class is a subtype */
    uint32_t count;
} TypeEntry;

typedef struct {
    TypeEntry entries[PROFILED_TYPES];
    uint32_t others;
    Meta32 favourite; /* the class of most of the others, if any has a majority */
    uint32_t lead;    /* it has been seen at least this often */
    Meta32 method;    /* as resolved; zero at a type test */
    Meta32 cls; /* the class tested for, or an interface that a receiver must also implement */
    bool saw_null;
    bool by_interface; /* the call is an invokeinterface */
} TypeSite;

TypeSite *type_site_new(const Method *from, const Method *resolved, const Class *cls);

/* Counts a class that is in no entry, and gives it one if there is room. */
void type_site_fill(TypeSite *site, const Method *from, const Class *cls, Meta32 answer);

/* Counts a receiver that is in no entry, by Boyer and Moore's majority vote. */
static inline void type_site_count_other(TypeSite *site, const Class *cls)
{
    site->others++;
    uint32_t lead = site->lead;
    if (site->favourite == meta_pack(cls)) {
        site->lead = lead + 1;
    } else if (lead > 0) {
        site->lead = lead - 1;
    } else if (!(cls->flags & CLASS_UNLOADABLE)) {
        site->favourite = meta_pack(cls);
        site->lead = 1;
    }
}

static inline bool type_site_is_full(const TypeSite *site)
{
    return site->entries[0].cls && site->entries[1].cls;
}

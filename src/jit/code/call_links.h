/* call_links.h - the direct calls in compiled code, kept so that they follow their target's entry.
 *
 * A Method is only a key here, and is never read.
 *
 * Threads  The caller holds the lock of the code cache.
 */
#pragma once

#include "model/object.h"

typedef struct CallLink {
    struct CallLink *next, **previous; /* `previous` is NULL unless it is linked */
    const Method *target;
    uint32_t place; /* in the code cache */
} CallLink;

void call_link_add(CallLink *link, const Method *target, uint32_t place, uint32_t entry);
void call_link_remove(CallLink *link);

#define ANY_ENTRY UINT32_MAX

/* Sends to `entry` those calls of `target` that now go to `old_entry`. */
void call_links_redirect(const Method *target, uint32_t old_entry, uint32_t entry);

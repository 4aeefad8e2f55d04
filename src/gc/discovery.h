/* discovery.h - soft, weak, final and phantom references, for both kinds of collection.
 *
 * Tracing offers each Reference that it reaches, and does not follow the referent of one that is
 * taken. Afterwards they are settled in the order that java.lang.ref specifies. The `discovered`
 * field only ever links the pending list, and is traced like any other.
 */
#pragma once

#include "gc/spaces.h"

/* What settling asks of the collection in progress. */
typedef struct Tracer {
    Ref (*survivor)(struct Tracer *tracer, Ref object); /* where it is now; null if unreached */
    void (*revive)(struct Tracer *tracer, Ref *slot);   /* traces from a slot in the heap */
} Tracer;

typedef VECTOR(Ref) RefList;

typedef struct {
    Mutex lock;
    RefList weak, final, phantom; /* soft references that have expired count as weak */
    int64_t soft_cutoff;          /* a soft reference last used before this has expired */
    bool kept_soft;               /* whether an unexpired one was seen */
    bool is_closed;
} Discovery;

#define SOFT_KEEP_ALL INT64_MIN
#define SOFT_CLEAR_ALL INT64_MAX

/* Advances SoftReference.clock, which counts milliseconds, and returns it. */
int64_t discovery_advance_clock(void);

static inline Ref *referent_slot(char *reference)
{
    return (Ref *)(reference + vm->offsets.reference_referent);
}

/* Returns whether it takes the Reference, whose referent is not null. Any worker may call it. */
bool discovery_offer(Discovery *discovery, char *reference);

/* Clears references, revives what must be finalized, and adds to the pending list. */
void discovery_settle(Discovery *discovery, Tracer *tracer);

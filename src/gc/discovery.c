#include "gc/discovery.h"

#include "gc/barrier.h"
#include "gc/scan.h"
#include "model/upcalls.h"

static int64_t *find_clock(void)
{
    const Class *cls = link_loaded_boot_class("java/lang/ref/SoftReference");
    const Field *field = cls ? class_declared_field(cls, "clock", "J") : NULL;
    return field ? (int64_t *)cell_slot(field_static_cell(field)) : NULL;
}

/* The clock gains the time that this process has run, so it carries on from a snapshot's. */
int64_t discovery_advance_clock(void)
{
    static int64_t *clock, last_advance;
    if (!clock && !(clock = find_clock()))
        return 0;
    int64_t now = clock_monotonic_ns() / NS_PER_MS;
    *clock += last_advance ? now - last_advance : 1;
    last_advance = now;
    return *clock;
}

static RefList *list_for(Discovery *discovery, Ref reference)
{
    switch (object_class(reference)->shape) {
    case SHAPE_SOFT_REFERENCE:
        if (OBJECT_FIELD(int64_t, reference, vm->offsets.soft_timestamp) < discovery->soft_cutoff)
            return &discovery->weak;
        discovery->kept_soft = true;
        return NULL;
    case SHAPE_WEAK_REFERENCE:
        return &discovery->weak;
    case SHAPE_FINAL_REFERENCE: /* It keeps its referent once inactive, which `next` tells. */
        return ref_is_null(OBJECT_FIELD(Ref, reference, vm->offsets.reference_next))
                   ? &discovery->final
                   : NULL;
    default:
        return &discovery->phantom;
    }
}

bool discovery_offer(Discovery *discovery, char *reference)
{
    MUTEX_GUARD(&discovery->lock);
    RefList *list = discovery->is_closed ? NULL : list_for(discovery, ref_at(reference));
    if (list)
        VECTOR_PUSH(list, ref_at(reference));
    return list;
}

/* Updates the referents that survive, and leaves only the other references in the list. */
static void sift(RefList *list, Tracer *tracer)
{
    uint32_t dead = 0;
    VECTOR_FOR_EACH(reference, list) {
        Ref *slot = referent_slot(ref_address(*reference));
        Ref survivor = tracer->survivor(tracer, *slot);
        if (!ref_is_null(survivor)) {
            barrier_store(slot, survivor);
            continue;
        }
        list->items[dead++] = *reference;
    }
    list->count = dead;
}

static void make_pending(Ref reference)
{
    field_store_ref(reference, vm->offsets.reference_discovered, vm->heap->pending);
    vm->heap->pending = reference;
}

static void clear_unreached(RefList *list, Tracer *tracer)
{
    sift(list, tracer);
    VECTOR_FOR_EACH(reference, list) {
        *referent_slot(ref_address(*reference)) = REF_NULL;
        make_pending(*reference);
    }
    VECTOR_FREE(list);
}

/* All are chosen before any is revived, so objects that refer to each other go together. */
static void finalize_unreached(RefList *list, Tracer *tracer)
{
    sift(list, tracer);
    VECTOR_FOR_EACH(reference, list) {
        tracer->revive(tracer, referent_slot(ref_address(*reference)));
        field_store_ref(*reference, vm->offsets.reference_next, *reference);
        make_pending(*reference);
    }
    VECTOR_FREE(list);
}

void discovery_settle(Discovery *discovery, Tracer *tracer)
{
    discovery->is_closed = true;
    clear_unreached(&discovery->weak, tracer);
    finalize_unreached(&discovery->final, tracer);
    clear_unreached(&discovery->phantom, tracer);
}

#include "runtime/monitor_table.h"

#include "runtime/monitors.h"

enum { SMALLEST_CAPACITY_LOG2 = 5 };

static Mutex inflation_lock;
MonitorIndex *monitor_index;
static uint32_t monitor_count;

static size_t index_capacity(const MonitorIndex *index)
{
    return index ? (size_t)1 << index->capacity_log2 : 0;
}

/* Returns the row that holds the object's Monitor, or the empty one where it belongs. */
static Monitor **index_row(MonitorIndex *index, Ref object)
{
    size_t mask = index_capacity(index) - 1;
    for (size_t i = object.bits * MONITOR_HASH_FACTOR >> (32 - index->capacity_log2);; i++) {
        Monitor **row = &index->rows[i & mask];
        const Monitor *monitor = LOAD_ACQUIRE(row);
        if (!monitor || ref_equals(monitor->object, object))
            return row;
    }
}

/* Replaces the index by one with room for twice as many monitors as there are. */
static void index_rebuild(void)
{
    uint32_t log2 = SMALLEST_CAPACITY_LOG2;
    while (((size_t)1 << log2) < (size_t)monitor_count * 4)
        log2++;
    MonitorIndex *old = monitor_index;
    MonitorIndex *index = xcalloc(1, sizeof *index + (sizeof(Monitor *) << log2));
    index->outgrown = old;
    index->capacity_log2 = log2;
    for (size_t i = 0; i < index_capacity(old); i++) {
        if (old->rows[i])
            *index_row(index, old->rows[i]->object) = old->rows[i];
    }
    STORE_RELEASE(&monitor_index, index);
}

static void free_indices(MonitorIndex **first)
{
    while (*first) {
        MonitorIndex *index = *first;
        *first = index->outgrown;
        free(index);
    }
}

static Monitor *monitor_add(Ref object)
{
    Monitor *monitor = xmalloc(sizeof *monitor);
    *monitor = (Monitor){
        .object = object,
        .waiting = {&monitor->waiting, &monitor->waiting},
        .notified = {&monitor->notified, &monitor->notified},
        .unmounted = {&monitor->unmounted, &monitor->unmounted},
    };
    if (++monitor_count > index_capacity(monitor_index) / 2)
        index_rebuild();
    STORE_RELEASE(index_row(monitor_index, object), monitor);
    return monitor;
}

static bool is_inflated(const uint32_t *status)
{
    return (LOAD_ACQUIRE(status) & STATUS_LOCK_MASK) == STATUS_INFLATED;
}

static NOINLINE void inflate(Ref object)
{
    MUTEX_GUARD(&inflation_lock);
    uint32_t *status = &object_header(object)->status;
    if (is_inflated(status))
        return;

    /* Nobody looks at the Monitor until the status has changed. */
    Monitor *monitor = monitor_add(object);
    uint32_t seen;
    do {
        seen = LOAD_RELAXED(status);
        bool locked = (seen & STATUS_LOCK_MASK) == STATUS_THIN_LOCKED;
        monitor->mutex.state = locked ? MUTEX_HELD : MUTEX_FREE;
    } while (!CAS(status, seen, (seen & ~STATUS_LOCK_MASK) | STATUS_INFLATED));
}

Monitor *monitor_inflate(Ref object)
{
    if (!is_inflated(&object_header(object)->status))
        inflate(object);
    return LOAD_ACQUIRE(index_row(LOAD_ACQUIRE(&monitor_index), object));
}

void monitors_deflate_idle(void)
{
    for (size_t i = 0; i < index_capacity(monitor_index); i++) {
        Monitor *monitor = monitor_index->rows[i];
        /* Only a user can be changing the mutex now. */
        if (!monitor || monitor->users > 0 || monitor->mutex.state != MUTEX_FREE)
            continue;
        object_header(monitor->object)->status &= ~STATUS_LOCK_MASK;
        free(monitor);
        monitor_index->rows[i] = NULL;
        monitor_count--;
    }
}

static void visit_waiters(WaitLink *list, RefVisitor *visitor)
{
    for (WaitLink *link = list->next; link != list; link = link->next)
        visitor->visit(visitor, &((Waiter *)link)->virtual_thread);
}

void monitors_visit(RefVisitor *visitor)
{
    for (size_t i = 0; i < index_capacity(monitor_index); i++) {
        Monitor *monitor = monitor_index->rows[i];
        if (!monitor)
            continue;
        visitor->visit(visitor, &monitor->object);
        visit_waiters(&monitor->waiting, visitor);
        visit_waiters(&monitor->unmounted, visitor);
    }
}

void monitors_reindex(void)
{
    if (monitor_count == 0) {
        free_indices(&monitor_index);
        return;
    }
    index_rebuild();
    free_indices(&monitor_index->outgrown);
}

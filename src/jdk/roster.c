#include "jdk/roster.h"

#include "jdk/management_locks.h"
#include "jdk/threads.h"

static int compare_ids(const void *a, const void *b)
{
    int64_t left = ((const RosterEntry *)a)->id, right = ((const RosterEntry *)b)->id;
    return ORDER_OF(left, right);
}

Roster roster_open(Thread *self)
{
    threads_start_deferred();
    safepoint_begin(self);
    Roster roster = {0};
    for (Thread *thread = threads_first(); thread; thread = thread->next) {
        if (!ref_is_null(thread->object))
            VECTOR_PUSH(&roster, (RosterEntry){jdk_thread_id(thread->object), thread});
    }
    VECTOR_SORT(&roster, compare_ids);
    return roster;
}

void roster_close(Thread *self, Roster *roster)
{
    safepoint_end(self);
    VECTOR_FREE(roster);
}

/* Returns the thread's position, or the roster's count if it is not there. */
static uint32_t roster_position(const Roster *roster, int64_t id)
{
    RosterEntry key = {.id = id};
    const RosterEntry *entry = bsearch(&key, roster->items, roster->count, sizeof key, compare_ids);
    return entry ? (uint32_t)(entry - roster->items) : roster->count;
}

Thread *roster_find(const Roster *roster, int64_t id)
{
    uint32_t position = roster_position(roster, id);
    return position < roster->count ? roster->items[position].thread : NULL;
}

/* The position of the thread that the one at `position` waits for, or the roster's count. */
static uint32_t blocker_of(const Roster *roster, uint32_t position, bool monitors_only)
{
    const Thread *thread = roster->items[position].thread;
    bool parked = thread->activity == ACTIVITY_PARKED || thread->activity == ACTIVITY_TIMED_PARKED;
    if (thread->activity != ACTIVITY_BLOCKED && (monitors_only || !parked))
        return roster->count;
    Ref owner = locks_awaited(thread).owner;
    if (ref_is_null(owner) || (!parked && ref_equals(owner, thread->object)))
        return roster->count;
    return roster_position(roster, jdk_thread_id(owner));
}

/* A thread waits for at most one other, so a search is a path, and a cycle is where a path meets
 * itself. */
Deadlocks roster_deadlocks(const Roster *roster, bool monitors_only)
{
    Deadlocks found = {0};
    AUTO_FREE uint32_t *path_of = xcalloc(roster->count + 1, sizeof *path_of);
    for (uint32_t path = 1; path <= roster->count; path++) {
        uint32_t at = path - 1;
        for (; at < roster->count && !path_of[at]; at = blocker_of(roster, at, monitors_only))
            path_of[at] = path;
        if (path_of[at] != path)
            continue;
        uint32_t first = at;
        do {
            VECTOR_PUSH(&found, (Deadlocked){roster->items[at].thread, at == first});
            at = blocker_of(roster, at, monitors_only);
        } while (at != first);
    }
    return found;
}

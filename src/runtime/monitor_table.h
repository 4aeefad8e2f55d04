/* monitor_table.h - the inflated monitors, found by their object's address.
 *
 * Invariants
 *   1. An object's status says INFLATED exactly when it has a Monitor here.
 *   2. A Monitor is freed only at a safepoint, when it is unlocked and has no users. So a RUNNING
 *      thread may hold one, and a thread that is going to block first counts itself as a user.
 *   3. A Monitor does not know its owner or how often it was entered; the lock stacks do.
 *
 * Threads  Look-ups take no lock.
 */
#pragma once

#include "base/lock.h"
#include "model/thread.h"

/* A link in a circular list, whose head is a bare link. */
typedef struct WaitLink {
    struct WaitLink *previous, *next;
} WaitLink;

typedef enum { WAITER_WAITING, WAITER_NOTIFIED, WAITER_WOKEN } WaiterState;

/* One who waits: an OS thread, or else an unmounted virtual thread. It is in a list unless WOKEN.
 */
typedef struct {
    WaitLink link;
    Thread *thread;
    Ref virtual_thread;
    uint32_t state;
} Waiter;

typedef struct {
    Mutex mutex; /* held by the monitor's owner; guards `waiting` and `notified` */
    uint32_t users;
    Ref object;
    WaitLink waiting;
    WaitLink notified; /* each release wakes the first, which by then need not fight for it */

    /* Virtual threads that wait for the mutex. They mark it contended, as its sleepers do. */
    Mutex unmounted_lock;
    WaitLink unmounted;
} Monitor;

/* Open-addressed and at most half full. One that has been outgrown may still have readers, so it
 * lives until the next safepoint. */
typedef struct MonitorIndex {
    struct MonitorIndex *outgrown;
    uint32_t capacity_log2;
    Monitor *rows[];
} MonitorIndex;

/* A look-up goes on from the row that the top bits of a reference times this name. Compiled code
 * looks too, to enter and leave a monitor that nobody else wants. */
#define MONITOR_HASH_FACTOR 0x9e3779b9u
extern MonitorIndex *monitor_index __attribute__((visibility("hidden")));

/* Returns the object's Monitor, making one if need be. A thin lock's owner comes to own it. */
Monitor *monitor_inflate(Ref object);

/* roster.h - the Java threads, as they are while the world stands still. */
#pragma once

#include "base/vector.h"
#include "model/thread.h"

typedef struct {
    int64_t id;
    Thread *thread;
} RosterEntry;

/* Sorted by id. It is good until roster_close, which ends the safepoint. */
typedef VECTOR(RosterEntry) Roster;

MAY_GC Roster roster_open(Thread *self);
void roster_close(Thread *self, Roster *roster);

/* NULL if there is no such thread. */
Thread *roster_find(const Roster *roster, int64_t id);

/* Threads that wait for each other in a circle, each followed by the one that it waits for. */
typedef struct {
    Thread *thread;
    bool starts_cycle;
} Deadlocked;

/* The caller frees it with VECTOR_FREE. */
typedef VECTOR(Deadlocked) Deadlocks;

Deadlocks roster_deadlocks(const Roster *roster, bool monitors_only);

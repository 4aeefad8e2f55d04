/* installed.h - the life of compiled code, from publication to the end.
 *
 *     published -> withdrawn (no new frames) -> freed (no frames at all)
 *
 * Code that is invalidated is withdrawn too, and its frames are deoptimized.
 *
 * Threads  RUNNING ones. The caller holds compiler_lock, which no holder keeps across a safepoint.
 */
#pragma once

#include "base/lock.h"
#include "jit/compilation.h"

extern Mutex compiler_lock __attribute__((visibility("hidden")));

typedef struct Installed {
    CompiledMethod *code;
    Method *method;
    int32_t loop_bci;
    uint32_t id;
    uint32_t traps; /* deoptimizations that were its own fault */
    int64_t first_trap_ns;
    bool is_restored; /* from an earlier run */
    bool withdrawn;
    bool invalid;           /* if so, `method` may be gone */
    struct Installed *next; /* among its method's published code */
    uint32_t class_count;
    Class *classes[]; /* those that it relies on */
} Installed;

/* Makes the code its method's, in place of any other for the same entry. If the code cache is
 * nearly full, old code is evicted. */
void installed_publish(Compilation *compilation, CompiledMethod *code);

/* These return NULL if there is none. */
Installed *installed_with_id(uint32_t id);
Installed *installed_for(const Method *method, int32_t loop_bci);

void installed_withdraw(Installed *installed);

/* Invalidates code that is right, but poor. Its frames leave it after the next installed_reclaim.
 */
void installed_abandon(Installed *installed);

/* For a code cache that is full: evicts half of the code, for installed_reclaim to free. Returns
 * false if there is none. */
bool installed_make_room(void);

/* How many times classes have been redefined. It changes only at a safepoint. */
uint32_t installed_redefinitions(void);

/* Frees withdrawn code that no frame runs, if much has piled up. Called without the lock. */
MAY_GC void installed_reclaim(Thread *self);

/* Called at a safepoint, without the lock. */
void installed_forget_unloading(void);

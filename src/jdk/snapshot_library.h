/* snapshot_library.h - the class library's side of the boot snapshot.
 *
 * Whatever the library takes from its surroundings while it boots and trains is one of:
 *
 *   keyed    part of the snapshot's name, so that a run that differs has a snapshot of its own;
 *   patched  a placeholder while the snapshot is made, cleared before it is saved, and set afresh
 *            by each run;
 *   unfit    a reason to boot cold. So is any other property whose name the library has used.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "gc/heap.h"
#include "model/vm.h"

/* Stands for every patched path and name. A heap that still holds it is not saved. */
#define SNAPSHOT_PLACEHOLDER "/ibrik-placeholder"

/* Persistent; see model/vm.h. */
typedef struct SnapshotState {
    Arena arena;
    VECTOR(uint32_t) read;        /* hash_text of each property that the library may have read */
    uint32_t read_by_boot;        /* how many of them came before the training */
    VECTOR(const char *) removed; /* those that the boot took out of System.getProperties() */
} SnapshotState;

/* ---- snapshot_options.c ---- */

/* Appends what is keyed. Fails if the options are unfit for any snapshot. */
MUST_USE bool jdk_snapshot_key(Text *key, Error *error);

/* Whether the snapshot in the metaspace has read none of the properties that are left, and its
 * training none that the main class may set. */
MUST_USE bool jdk_snapshot_suits_options(Error *error);

/* What a snapshot is made with: the keyed options, placeholders, and no compiler. */
Options jdk_snapshot_neutral_options(void);

/* Not for a run with agents, whose transformers must see the library's classes load. */
bool jdk_snapshot_is_trained(void);

/* ---- snapshot_freeze.c ---- */

/* Trains a freshly booted library if asked to, clears what is patched, and returns what heap_freeze
 * does. On failure it prints why and returns zero. No Java can run afterwards. */
MAY_GC size_t jdk_snapshot_freeze(Thread *self, bool trained, HeapRange ranges[HEAP_RANGES_MAX]);

/* ---- snapshot_locales.c ---- */

MAY_GC MUST_USE bool jdk_snapshot_rehearse_locales(Thread *self);

/* After a full collection: whether nothing holds an object that belonged to the rehearsal alone. If
 * something does, it prints that. */
MAY_GC bool jdk_snapshot_forgot_rehearsal(Thread *self);

/* ---- snapshot_patch.c ---- */

/* System.getProperty. */
MAY_GC Ref jdk_snapshot_property(Thread *self, const char *name);

/* Clears what is patched. No Java but jdk_snapshot_resume can run afterwards. */
void jdk_snapshot_clear(void);

/* Makes a restored library this run's. It fails as jdk_boot does. */
MAY_GC MUST_USE bool jdk_snapshot_resume(Thread *self);

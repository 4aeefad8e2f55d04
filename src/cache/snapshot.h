/* snapshot.h - starting from the boot snapshot, which is made first if there is none.
 *
 * A snapshot is named by a hash of all that it depends on: this build, the JDK, the locale and the
 * options that shape the class library. jdk/snapshot_library.h says how the rest becomes this
 * run's. Only the starting thread calls these, once each and in this order.
 */
#pragma once

#include "cache/snapshot_maker.h"

/* Fills the reserved, empty metaspace. On failure it stays empty, and `error` says why. */
MUST_USE bool snapshot_restore_metaspace(ColdBoot boot, Error *error);

/* After heap_initialize. A failure cannot be undone. */
MUST_USE bool snapshot_restore_heap(Error *error);

/* Unmaps the snapshot's class images, if there is one, until they are next read. Any thread. */
void snapshot_release_pages(void);

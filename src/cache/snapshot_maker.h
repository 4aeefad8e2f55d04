/* snapshot_maker.h - making a boot snapshot.
 *
 * A child process boots cold with none of the application's settings, trains, saves and ends, while
 * its parent waits. So nothing of the run gets into the file, nothing that goes wrong reaches the
 * run, and a first run starts from the snapshot just as later ones do.
 */
#pragma once

#include "base/error.h"
#include "model/thread.h"

/* Boots the VM in an empty metaspace and returns its first thread, or says why not and halts. */
typedef Thread *(*ColdBoot)(void);

/* Publishes the snapshot for `options` as `name`. The metaspace is reserved and empty, and stays
 * so. */
MUST_USE bool snapshot_make(int directory, const char *name, ColdBoot boot, Error *error);

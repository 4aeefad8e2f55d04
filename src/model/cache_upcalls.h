/* cache_upcalls.h - what lower layers ask of the cache. See upcalls.h for the rules. */
#pragma once

#include "model/thread.h"

/* The program is about to exit: saves what it has added. Only the first call does anything. */
MAY_GC void cache_exit(Thread *self);

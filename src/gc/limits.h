/* limits.h - keeping the whole process within options.memory_limit, and metadata within
 * -XX:MaxMetaspaceSize.
 *
 * The process's memory is measured rather than budgeted. The heap may have what the rest leaves,
 * and whoever takes much memory outside it asks here first. A margin covers what cannot be refused:
 * the compiler's and the collector's working memory, and stacks that deepen.
 */
#pragma once

#include "model/thread.h"

/* Returns whether `size` more bytes outside the heap fit, having collected if that was needed. */
MUST_USE MAY_GC bool limits_admit_native(Thread *self, size_t size);

/* The same question, without collecting. */
MUST_USE bool limits_have_room(size_t size);

/* As limits_admit_native, for one more OS thread. */
MUST_USE MAY_GC bool limits_admit_thread(Thread *self);

/* Likewise for a class, given its file's size, but throws OutOfMemoryError if it does not fit. */
MUST_USE MAY_GC bool limits_admit_class(Thread *self, size_t file_size);

/* What class definitions may bring metaspace_in_use() up to. */
size_t limits_metaspace(void);

/* Sets heap.allowed. The caller holds heap.lock, or has stopped the world. */
void limits_update(void);

/* For a tool that loads classes and runs none of them: lets them fill most of the metaspace. */
void limits_expect_no_running(void);

/* cache_upcalls.h - what lower layers ask of the cache. See upcalls.h for the rules. */
#pragma once

#include "model/class.h"
#include "model/thread.h"

/* The program is about to exit: saves what it has added. Only the first call does anything. */
MAY_GC void cache_exit(Thread *self);

/* ---- Saved classes ----
 *
 * A class file is known by its digest (classfile_digest). What is found stays mapped for good. Any
 * thread may call these, in any state.
 */

/* The image that an earlier run parsed from that file, or NULL. */
const ClassImage *cache_find_image(uint64_t digest);

/* Offers an image that this run has had to parse. It is saved if its class is loaded at exit. */
void cache_note_image(const ClassImage *image);

/* An *origin* is a hash of facts that determine a class file without its being read, such as an
 * unchanged jar and the name of an entry. */
const ClassImage *cache_find_origin(uint64_t origin);
void cache_note_origin(uint64_t origin, uint64_t digest);

/* A *verdict* is link/verification.c's record of a success. It is 8-aligned, or empty. */
Bytes cache_find_verdict(uint64_t digest);
void cache_note_verdict(uint64_t digest, Bytes verdict);

/* What to call for a native method of the boot loader that a library implements by `function`. */
void *cache_wrap_native(const Method *method, void *function);

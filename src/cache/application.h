/* application.h - what earlier runs saved for this application, and for this JDK.
 *
 * A *layer* is a set of named *sections*, each an immutable file with one owner, who decides what
 * is in it. `ibrik prepare` saves the JDK's layer, which every application reads. Any other run may
 * save its application's layer when it exits, replacing each section whole.
 *
 * Invariants
 *   1. A section is intact, and was written by this build of Ibrik on this JDK, with the same
 *      options for verification and previews. So it needs no version and no checks of its own.
 *   2. Which application this is (its main class, and its class and module paths) is only a hint.
 *      Whatever a section says about a class must be tied to that class's key (model/class.h).
 *   3. Nothing here fails: without a usable cache, sections are empty and saving does nothing.
 *
 * Threads  Any thread, once the options are parsed.
 */
#pragma once

#include "model/thread.h"

#define CACHE_SECTION_LIMIT (256 * MB)

typedef enum { CACHE_JDK, CACHE_APPLICATION, CACHE_LAYER_COUNT } CacheLayer;

/* Maps a section for good, read-only and starting on a page boundary; empty if there is none. A
 * name has at most 20 characters. Each call costs a few system calls. */
Bytes cache_section_map(CacheLayer layer, const char *name);

/* Opens it instead, for an owner who maps it in another way or reads parts. The section is the
 * first `*size` bytes of the file. Returns -1 if there is none. */
int cache_section_open(CacheLayer layer, const char *name, size_t *size);

/* The layer that this run saves. When that is the JDK's, no application's is read. */
CacheLayer cache_saved_layer(void);

/* Replaces a section of that layer by the parts, joined. Mappings of the old one stay valid. */
void cache_section_save(const char *name, const Bytes *parts, size_t count);

/* Has `saver` called once, when the program exits or halts, unless sharing is off. The thread is
 * not SAFE, so no collection starts until it allows one; other threads may still be running Java.
 * The time counts, so a saver with little to add saves nothing, unless options.prepare asks for
 * everything. */
typedef void (*CacheSaver)(Thread *self);
void cache_at_exit(CacheSaver saver);

/* heap.h - the heap as a whole: setting it up, collecting it, asking about it.
 *
 * The collector is precise, generational and compacting, and stops the world, on the thread that
 * asked. In a full collection an object keeps its class's mirror alive; that is how classes unload.
 */
#pragma once

#include "model/class.h"
#include "model/handle.h"

/* Reserves the code cache, cards and heap for options.heap_maximum, and sets heap_base. Returns
 * false if there is no address space. Makes an empty heap unless vm->heap holds a snapshot's. */
MUST_USE bool heap_initialize(void);

/* Gives back an ending thread's allocation buffer. */
void heap_retire_thread(Thread *self);

/* A full collection, as System.gc() asks for. */
MAY_GC void heap_collect(Thread *self);

/* A program that has dropped its data, and then idles or promotes nothing, would never have a full
 * collection. So this is called at intervals, and makes one if its cost is small beside the wait.
 */
MAY_GC void heap_probe(Thread *self);

enum { HEAP_PROBE_PERIOD_NS = 2000000000 };

size_t heap_used(void);
size_t heap_committed(void);
size_t heap_object_size(Ref object);

/* Whether the object keeps its address for as long as it lives, and whether it also lives for ever.
 */
bool heap_is_fixed(Ref object);
bool heap_is_immortal(Ref object);

/* Whether a young collection may move or free the object. */
bool heap_is_young(Ref object);

/* Keeps an array where it is until it is unpinned, for a JNI critical section, without holding up
 * any collection. Returns false if it cannot, and the caller then works on a copy. */
MUST_USE bool heap_pin(Ref array);
void heap_unpin(Ref array);

/* The references that collections have found, linked through Reference.discovered. */
bool heap_has_pending_references(void);
Ref heap_take_pending_references(void);

/* For the snapshot. heap_freeze collects, and makes every survivor immortal. The heap is then the
 * returned ranges, and vm->heap. A later process calls
 * heap_initialize and maps each range back, privately. */
typedef struct {
    ptrdiff_t offset; /* from heap_base; page-aligned, like the size */
    size_t size;
} HeapRange;

enum { HEAP_RANGES_MAX = 8 };

MAY_GC size_t heap_freeze(Thread *self, HeapRange ranges[HEAP_RANGES_MAX]);

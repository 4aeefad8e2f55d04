/* memory.h - what the heap is known to hold, for a walk that comes to each block after all its
 * predecessors but latches.
 *
 * Only the latest few places are remembered, so each step takes bounded time.
 */
#pragma once

#include "jit/passes/loops.h"

enum { MEMORY_PLACES = 32, MEMORY_FRESH_OBJECTS = 4 };

/* An address, with the constant part of its index moved into the offset. */
typedef struct {
    Node *base, *index; /* roots; the index may be NULL */
    int64_t offset;
    Alias alias;
    JavaType type;
    uint8_t scale;
} Place;

typedef struct {
    Place place;
    Node *value;
} Content;

typedef struct {
    Node *allocation;
    uint64_t written; /* a bit for each two bytes that may not be zero any more */
    bool is_young;    /* there has been no safepoint since */
} FreshObject;

typedef struct {
    uint32_t fresh_count, count;
    FreshObject fresh[MEMORY_FRESH_OBJECTS];
    Content contents[MEMORY_PLACES]; /* the oldest first; a saved heap ends with its last */
} KnownHeap;

typedef struct {
    Graph *graph;
    Arena *arena;
    const LoopSummary *loops;
    const KnownHeap **at_end; /* by block id */
    const KnownHeap *same;    /* a saved heap that equals `now`, or NULL */
    KnownHeap now;
} Memory;

void memory_initialize(Memory *memory, Graph *graph, Arena *arena);

/* At a merge this may add phis, for places whose content depends on the path. */
void memory_enter(Memory *memory, Block *block);
void memory_leave(Memory *memory, const Block *block);

/* Returns the value that a LOAD must give, or else NULL. */
Node *memory_load(Memory *memory, Node *load);

/* Returns false if the STORE is not needed. It may be given NODE_NO_BARRIER. */
bool memory_store(Memory *memory, Node *store);

/* For any other node. */
void memory_pass(Memory *memory, Node *node);

/* fixed.h - the space of mirrors and cell chunks, which never move. Full collections sweep it.
 *
 * It is a sequence of blocks, each a header and then an object or a hole. The header says all that
 * scanning needs, because a mirror may outlast a class whose definition failed.
 */
#pragma once

#include "gc/spaces.h"

typedef struct {
    uint32_t size;  /* the header included */
    uint16_t count; /* a mirror's static references, or the slots taken in a cell chunk */
    bool is_hole;
} FixedBlock;

static inline FixedBlock *fixed_block_of(const char *object)
{
    return (FixedBlock *)object - 1;
}

static inline char *fixed_object_in(FixedBlock *block)
{
    return (char *)(block + 1);
}

#define FIXED_FOR_EACH(block, area)                                                  \
    for (FixedBlock *block = (FixedBlock *)(area).start; (char *)block < (area).end; \
         block = (FixedBlock *)((char *)block + block->size))

/* Returns zeroed memory, or NULL if the space is full. The caller holds heap.lock. */
char *fixed_allocate(size_t size);

void fixed_sweep(bool (*is_live)(Ref object));

/* Pads the space to a whole page, and makes all of it immortal. */
void fixed_freeze(void);

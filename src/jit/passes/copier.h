/* copier.h - copying runs of blocks, and making the graph SSA again afterwards.
 *
 * A region is a loop or a single block, entered only through its first block and free of TRYs.
 * Regions must not overlap. Blocks keep their ids and their analysis until copier_finish.
 */
#pragma once

#include "jit/passes/passes.h"

typedef struct {
    Substitution base;
    Arena *arena;
    uint32_t node_count, block_count; /* when it began */
    Node **copies;                    /* by node id: the latest */
    Block **block_copies;             /* likewise */
    Block **regions;                  /* by block id: the first block of its region, or NULL */
    Block *region;                    /* the one being copied, or whose uses are being repaired */
    Block *place;                     /* the block whose uses are being repaired */
    VECTOR(Block *) new_blocks;
    PointerMap definitions; /* from a value and a block to what stands for it at the block's end */
    VECTOR(Node *) open_phis;
} Copier;

void copier_initialize(Copier *copier, Graph *graph, Arena *arena);

/* A block that copier_finish will know of. */
Block *copier_new_block(Copier *copier);

/* Copies the blocks from `first` to `last`, for the use of one predecessor of `first`, which that
 * loses. Edges to `first` and out of the region come last among their targets' predecessors. */
void copier_copy(Copier *copier, Block *first, Block *last, uint32_t predecessor);

static inline Block *copier_latest(const Copier *copier, const Block *original)
{
    return copier->block_copies[original->id];
}

/* Gives each use outside a region the original or the copy that reaches it, with phis where they
 * meet. Returns what has changed. */
Change copier_finish(Copier *copier);

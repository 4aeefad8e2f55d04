/* flow.h - the shape of one method's bytecode: its blocks, loops, live locals and held locks.
 *
 * The parser follows regions. A region is a block, or a copy of one: control that enters a loop
 * other than by its header, as a taken-over loop's does, runs through copies until it reaches that
 * header. So the regions' graph is always reducible, and an inner loop stays a loop of its own.
 */
#pragma once

#include "base/bitset.h"
#include "base/vector.h"
#include "classfile/bytecode.h"
#include "model/class.h"

typedef struct FlowBlock FlowBlock;
typedef struct Region Region;
typedef VECTOR(FlowBlock *) FlowBlocks;

struct FlowBlock {
    uint32_t start, end;
    uint32_t index;
    FlowBlocks successors; /* the handlers of its exceptions last */
    FlowBlocks predecessors;
    uint32_t first_handler; /* among the successors */
    int32_t lock_depth;     /* monitorenters not undone on entry, or -1 if it is never reached */
    uint32_t preorder, last_descendant, walked_for;
    FlowBlock *loop; /* the header of the innermost loop that holds it, which may be itself */
    Region *copies;

    /* Of a header. */
    FlowBlock *outer_loop;
    uint32_t loop_depth;
    BitSet assigned;      /* the locals stored anywhere in the loop */
    uint32_t back_branch; /* the bci of a branch that closes the loop, plus one; or zero */
};

struct Region {
    FlowBlock *block;
    uint32_t open_loops; /* by depth: those that were entered from the side */
    uint32_t index;
    Region *next_copy;
};

typedef struct {
    Method *method;
    const ClassImage *image;
    const uint8_t *code;
    uint32_t code_length, local_count, handler_count;
    FlowBlock **block_at;     /* by bci, where one starts */
    FlowBlocks blocks;        /* by rising bci */
    VECTOR(Region *) regions; /* in reverse postorder, from the entry */
    uint64_t *live;           /* a set of locals for each bci */
    uint32_t live_words;
    const char *failure; /* why the method cannot be compiled, or NULL */
} Flow;

/* For a method that has bytecode, entered at `entry_bci`, where a block starts. */
Flow *flow_analyze(Arena *arena, Method *method, uint32_t entry_bci);

/* The region that a jump from `from` to `bci` leads to. */
Region *flow_successor(const Flow *flow, const Region *from, uint32_t bci);

/* The type that a local, which is live where the block starts, is next read as. */
JavaType flow_local_type(Arena *arena, const Flow *flow, FlowBlock *block, uint32_t local);

bool flow_loop_contains(const FlowBlock *header, const FlowBlock *block);

/* Whether the local may be read before it is written, from the instruction at `bci` on. */
static inline bool flow_is_live(const Flow *flow, uint32_t bci, uint32_t local)
{
    return flow->live[bci * flow->live_words + local / 64] >> local % 64 & 1;
}

static inline bool handler_covers(ExceptionHandler handler, uint32_t bci)
{
    return handler.start_bci <= bci && bci < handler.end_bci;
}

static inline ExceptionHandler flow_handler(const Flow *flow, uint32_t position)
{
    return image_handler(flow->image, flow->method->info, position);
}

/* layout.c - the order in which blocks are emitted.
 *
 * Blocks are chained along the heaviest edges first (Pettis and Hansen). A jump weighs more than a
 * branch, since falling through removes it altogether; that is what moves a loop's test to its
 * bottom. Cold chains go last. */
#include "jit/lir/lir.h"

#define COLD_SHARE 0.01f
#define JUMP_BONUS 1.4f
#define ALIGNED_FREQUENCY 8.0f
#define ALIGNED_TRIPS 3.0f /* fewer do not repay running the padding */

typedef struct {
    float weight;
    uint32_t from, to;
} Candidate;

typedef struct {
    LirBlock *next, *previous;
    uint32_t other_end; /* of the chain, for a block at one end of it */
    bool is_cold, is_placed;
} Link;

static bool is_empty(const LirBlock *block)
{
    const Block *source = block->block;
    bool is_header = source->loop && source->loop->header == source;
    return source->last->op == IR_JUMP && source->id > 0 && !is_header &&
           block->instructions.count + block->on_entry.count + block->on_exit.count == 0;
}

static void skip_empty_blocks(Lir *lir)
{
    for (uint32_t id = 0; id < lir->block_count; id++)
        lir->blocks[id].destination = id;
    for (uint32_t id = lir->block_count; id-- > 0;) {
        LirBlock *block = &lir->blocks[id];
        if (is_empty(block))
            block->destination = lir->blocks[block->block->successors[0].block->id].destination;
    }
}

static void find_cold_blocks(const Lir *lir, Link *links)
{
    for (uint32_t id = 0; id < lir->block_count; id++) {
        const Block *block = lir->blocks[id].block;
        const Loop *loop = block->loop;
        if (loop && loop->header == block)
            loop = loop->parent;
        const Block *start = loop ? loop->header : lir->blocks[0].block;
        links[id].other_end = id;
        links[id].is_cold = block->frequency < COLD_SHARE * MIN(start->frequency, 1) ||
                            block->last->op == IR_DEOPTIMIZE;
    }
    links[0].is_cold = false;
}

static int heaviest_first(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    /* Among equals, the edges that come first in the graph; so the one that closes a loop last. */
    return a->from != b->from ? (int)a->from - (int)b->from : (int)a->to - (int)b->to;
}

static void build_chains(Lir *lir, Link *links)
{
    VECTOR(Candidate) candidates = {0};
    for (uint32_t id = 0; id < lir->block_count; id++) {
        const Block *block = lir->blocks[id].block;
        Operation last = block->last->op;
        if (lir->blocks[id].destination != id || last == IR_SWITCH)
            continue;
        for (uint32_t i = 0; i < (last == IR_TRY ? 1 : block->successor_count); i++) {
            Edge edge = block->successors[i];
            uint32_t to = lir->blocks[edge.block->id].destination;
            float weight = block->frequency * (last == IR_JUMP ? JUMP_BONUS : edge.probability);
            if (links[id].is_cold == links[to].is_cold)
                VECTOR_PUSH_IN(lir->arena, &candidates, (Candidate){weight, id, to});
        }
    }
    VECTOR_SORT(&candidates, heaviest_first);

    VECTOR_FOR_EACH(edge, &candidates) {
        Link *from = &links[edge->from], *to = &links[edge->to];
        if (from->next || to->previous || from->other_end == edge->to)
            continue;
        from->next = &lir->blocks[edge->to];
        to->previous = &lir->blocks[edge->from];
        uint32_t head = from->other_end, tail = to->other_end;
        links[head].other_end = tail;
        links[tail].other_end = head;
    }
}

/* Chains come in the order of their earliest blocks. */
static void place_chains(Lir *lir, Link *links, bool cold)
{
    for (uint32_t id = 0; id < lir->block_count; id++) {
        LirBlock *block = &lir->blocks[id];
        if (block->destination != id || links[id].is_placed || links[id].is_cold != cold)
            continue;
        while (links[block - lir->blocks].previous)
            block = links[block - lir->blocks].previous;
        for (; block; block = links[block - lir->blocks].next) {
            links[block - lir->blocks].is_placed = true;
            VECTOR_PUSH_IN(lir->arena, &lir->order, block);
        }
    }
}

static void align_loops(Lir *lir)
{
    for (uint32_t i = 1; i < lir->order.count; i++) {
        const Block *block = lir->order.items[i]->block;
        const Loop *loop = block->loop;
        lir->order.items[i]->is_aligned =
            loop && !loop->has_inner_loop && lir->order.items[i - 1]->block->loop != loop &&
            block->frequency >= ALIGNED_FREQUENCY &&
            block->frequency >= loop->header->frequency / 4 &&
            loop->header->frequency >= ALIGNED_TRIPS * loop_preheader(loop)->frequency;
    }
}

void lir_lay_out(Lir *lir)
{
    Link *links = ARENA_ARRAY(lir->arena, Link, lir->block_count);
    skip_empty_blocks(lir);
    find_cold_blocks(lir, links);
    build_chains(lir, links);
    place_chains(lir, links, false);
    place_chains(lir, links, true);
    align_loops(lir);
}

#include "jit/parse/flow.h"

/* Limits that keep time, memory and the depth of the two recursive searches bounded. */
enum {
    MAX_BLOCKS = 4000,
    MAX_REGIONS = 6000,
    MAX_HANDLERS = 500,
    MAX_LOOP_DEPTH = 31,
    MAX_LIVE_WORDS = 1 << 18,
    MAX_LOCK_DEPTH = 30,
};

/* ---- Blocks. One also ends where a monitor is entered or left. ---- */

static void start_block(Arena *arena, Flow *flow, uint32_t bci)
{
    if (bci < flow->code_length && !flow->block_at[bci])
        flow->block_at[bci] = ARENA_NEW(arena, FlowBlock);
}

static void find_blocks(Arena *arena, Flow *flow)
{
    flow->block_at = ARENA_ARRAY(arena, FlowBlock *, flow->code_length);
    start_block(arena, flow, 0);
    for (uint32_t i = 0; i < flow->handler_count; i++) {
        ExceptionHandler handler = flow_handler(flow, i);
        start_block(arena, flow, handler.start_bci);
        start_block(arena, flow, handler.end_bci);
        start_block(arena, flow, handler.handler_bci);
    }
    for (uint32_t bci = 0; bci < flow->code_length;) {
        Instruction instruction = bytecode_decode(flow->code, bci);
        bci += instruction.length;
        bool changes_locks =
            instruction.opcode == OP_monitorenter || instruction.opcode == OP_monitorexit;
        if (!changes_locks && !opcode_has(instruction.opcode, OP_BRANCHES | OP_ENDS_FLOW))
            continue;
        if (instruction.opcode == OP_jsr || instruction.opcode == OP_jsr_w)
            flow->failure = "has a subroutine";
        for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
            start_block(arena, flow, (uint32_t)instruction_target(&instruction, i));
        start_block(arena, flow, bci);
    }
    for (uint32_t bci = 0; bci < flow->code_length; bci++) {
        FlowBlock *block = flow->block_at[bci];
        if (!block)
            continue;
        if (bci > 0)
            VECTOR_LAST(&flow->blocks)->end = bci;
        block->start = bci;
        block->end = flow->code_length;
        block->index = flow->blocks.count;
        block->lock_depth = -1;
        VECTOR_PUSH_IN(arena, &flow->blocks, block);
    }
    if (flow->blocks.count > MAX_BLOCKS)
        flow->failure = "has too many blocks";
}

static void add_edge(Arena *arena, Flow *flow, FlowBlock *from, uint32_t bci)
{
    FlowBlock *to = flow->block_at[bci];
    VECTOR_PUSH_IN(arena, &from->successors, to);
    VECTOR_PUSH_IN(arena, &to->predecessors, from);
}

static void reach(Flow *flow, FlowBlock *block, int32_t lock_depth)
{
    if (lock_depth < 0 || lock_depth > MAX_LOCK_DEPTH ||
        (block->lock_depth >= 0 && block->lock_depth != lock_depth))
        flow->failure = "has unbalanced monitors";
    block->lock_depth = lock_depth;
}

static void link_handlers(Arena *arena, Flow *flow, FlowBlock *block, int32_t lock_depth)
{
    for (uint32_t i = 0; i < flow->handler_count; i++) {
        ExceptionHandler handler = flow_handler(flow, i);
        if (!handler_covers(handler, block->start))
            continue;
        add_edge(arena, flow, block, handler.handler_bci);
        reach(flow, flow->block_at[handler.handler_bci], lock_depth);
        if (handler.catch_type == 0)
            return;
    }
    if (lock_depth != 0)
        flow->failure = "may throw while it holds a monitor";
}

/* A balanced monitorexit cannot throw, so the handler that javac gives to itself is no loop. */
static bool may_throw(Opcode opcode)
{
    return opcode_has(opcode, OP_THROWS) && opcode != OP_monitorexit;
}

static void link_block(Arena *arena, Flow *flow, FlowBlock *block)
{
    int32_t depth = block->lock_depth;
    bool throws = false;
    Instruction last = {0};
    for (uint32_t bci = block->start; bci < block->end; bci += last.length) {
        last = bytecode_decode(flow->code, bci);
        throws |= may_throw(last.opcode);
        depth += (last.opcode == OP_monitorenter) - (last.opcode == OP_monitorexit);
        if (depth < 0 || (depth > 0 && opcode_has(last.opcode, OP_RETURNS)))
            flow->failure = "has unbalanced monitors";
    }
    for (uint32_t i = 0; i < instruction_target_count(&last); i++)
        add_edge(arena, flow, block, (uint32_t)instruction_target(&last, i));
    if (!opcode_has(last.opcode, OP_ENDS_FLOW))
        add_edge(arena, flow, block, block->end);
    VECTOR_FOR_EACH(successor, &block->successors)
        reach(flow, *successor, depth);
    if (opcode_has(last.opcode, OP_BRANCHES) && (uint32_t)last.target <= last.bci)
        flow->block_at[last.target]->back_branch = last.bci + 1;
    block->first_handler = block->successors.count;
    if (throws)
        link_handlers(arena, flow, block, block->lock_depth);
}

static void explore(Arena *arena, Flow *flow, FlowBlock *block, FlowBlocks *preorder)
{
    VECTOR_PUSH_IN(arena, preorder, block);
    block->preorder = preorder->count;
    link_block(arena, flow, block);
    VECTOR_FOR_EACH(successor, &block->successors)
        if (!(*successor)->preorder && !flow->failure)
            explore(arena, flow, *successor, preorder);
    block->last_descendant = preorder->count;
}

/* ---- Live locals ---- */

static BitSet live_at(const Flow *flow, uint32_t bci)
{
    return (BitSet){flow->live + bci * flow->live_words, flow->local_count};
}

/* What an instruction does to a local. */
typedef struct {
    uint16_t bci, local;
    bool reads, writes;
} Touch;

typedef struct {
    Touch *touches;  /* one for each instruction */
    uint32_t *first; /* by block, and one more: where its touches start */
} Touches;

static Touches find_touches(Arena *arena, const Flow *flow)
{
    Touches all = {ARENA_ARRAY(arena, Touch, flow->code_length),
                   ARENA_ARRAY(arena, uint32_t, flow->blocks.count + 1)};
    uint32_t count = 0;
    for (uint32_t bci = 0; bci < flow->code_length;) {
        Instruction instruction = bytecode_decode(flow->code, bci);
        if (flow->block_at[bci])
            all.first[flow->block_at[bci]->index] = count;
        bool increments = instruction.opcode == OP_iinc;
        all.touches[count++] =
            (Touch){(uint16_t)bci, (uint16_t)instruction.index,
                    increments || opcode_has(instruction.opcode, OP_LOADS_LOCAL),
                    increments || opcode_has(instruction.opcode, OP_STORES_LOCAL)};
        bci += instruction.length;
    }
    all.first[flow->blocks.count] = count;
    return all;
}

/* Works on one word of the sets. Returns whether more became live on entry to the block. */
static bool spread_liveness(Flow *flow, const Touches *all, const FlowBlock *block, uint32_t word)
{
    uint64_t live = 0, in_handlers = 0;
    for (uint32_t i = 0; i < block->successors.count; i++)
        *(i < block->first_handler ? &live : &in_handlers) |=
            live_at(flow, block->successors.items[i]->start).words[word];
    uint64_t before = live_at(flow, block->start).words[word];
    for (uint32_t i = all->first[block->index + 1]; i-- > all->first[block->index];) {
        Touch touch = all->touches[i];
        uint64_t bit = (uint64_t)(touch.local / 64 == word) << touch.local % 64;
        live = (touch.writes ? live & ~bit : live) | (touch.reads ? bit : 0);
        if (in_handlers && may_throw(flow->code[touch.bci]))
            live |= in_handlers;
        live_at(flow, touch.bci).words[word] = live;
    }
    return live != before;
}

static void find_live_locals(Arena *arena, Flow *flow, const Touches *all)
{
    flow->live = ARENA_ARRAY(arena, uint64_t, flow->code_length * flow->live_words);
    for (uint32_t word = 0; word < flow->live_words; word++) {
        for (bool again = true; again;) {
            again = false;
            for (uint32_t i = flow->blocks.count; i-- > 0;) {
                const FlowBlock *block = flow->blocks.items[i];
                if (!block->preorder || !spread_liveness(flow, all, block, word))
                    continue;
                VECTOR_FOR_EACH(predecessor, &block->predecessors)
                    again |= (*predecessor)->index >= i;
            }
        }
    }
}

static bool reads_local(Instruction instruction)
{
    return instruction.opcode == OP_iinc || opcode_has(instruction.opcode, OP_LOADS_LOCAL);
}

/* Searches forward from `block`, along paths on which the local keeps its value. */
JavaType flow_local_type(Arena *arena, const Flow *flow, FlowBlock *block, uint32_t local)
{
    BitSet seen = bitset_new(arena, flow->blocks.count);
    FlowBlocks work = {0};
    for (;; block = VECTOR_POP(&work)) {
        bool survives = true, reaches_handlers = false;
        for (uint32_t bci = block->start; bci < block->end && survives;) {
            Instruction instruction = bytecode_decode(flow->code, bci);
            if (instruction.index == local && reads_local(instruction))
                return instruction.opcode == OP_iinc ? TYPE_INT
                                                     : opcode_value_type(instruction.opcode);
            survives =
                instruction.index != local || !opcode_has(instruction.opcode, OP_STORES_LOCAL);
            reaches_handlers |= may_throw(instruction.opcode);
            bci += instruction.length;
        }
        for (uint32_t i = 0; i < block->successors.count; i++) {
            FlowBlock *next = block->successors.items[i];
            if ((i < block->first_handler ? survives : reaches_handlers) &&
                flow_is_live(flow, next->start, local) && !bitset_test(seen, next->index)) {
                bitset_set(seen, next->index);
                VECTOR_PUSH_IN(arena, &work, next);
            }
        }
    }
}

/* ---- Loops ---- */

static bool descends_from(const FlowBlock *block, const FlowBlock *ancestor)
{
    return block->preorder >= ancestor->preorder && block->preorder <= ancestor->last_descendant;
}

static void add_to_loop(const Touches *all, FlowBlock *header, FlowBlock *block)
{
    block->loop = header;
    block->walked_for = header->preorder;
    for (uint32_t i = all->first[block->index]; i < all->first[block->index + 1]; i++)
        if (all->touches[i].writes)
            bitset_set(header->assigned, all->touches[i].local);
}

/* A header's loop is those of its descendants that lead back to it. Outer loops come first. */
static void find_loop(Arena *arena, Flow *flow, const Touches *all, FlowBlock *header)
{
    bool is_header = false;
    VECTOR_FOR_EACH(predecessor, &header->predecessors)
        is_header |= descends_from(*predecessor, header);
    if (!is_header)
        return;
    header->outer_loop = header->loop;
    header->loop_depth = header->loop ? header->loop->loop_depth + 1 : 0;
    header->assigned = bitset_new(arena, flow->local_count);
    if (header->loop_depth > MAX_LOOP_DEPTH)
        flow->failure = "has loops nested too deeply";

    FlowBlocks work = {0};
    add_to_loop(all, header, header);
    VECTOR_PUSH_IN(arena, &work, header);
    while (work.count > 0) {
        FlowBlock *block = VECTOR_POP(&work);
        VECTOR_FOR_EACH(predecessor, &block->predecessors) {
            FlowBlock *member = *predecessor;
            if (descends_from(member, header) && member->walked_for != header->preorder) {
                add_to_loop(all, header, member);
                VECTOR_PUSH_IN(arena, &work, member);
            }
        }
    }
}

bool flow_loop_contains(const FlowBlock *header, const FlowBlock *block)
{
    const FlowBlock *loop = block ? block->loop : NULL;
    while (loop && loop != header)
        loop = loop->outer_loop;
    return loop;
}

/* ---- Regions ---- */

static uint32_t open_loops_after(const Region *from, const FlowBlock *to)
{
    uint32_t open = 0;
    for (const FlowBlock *loop = to->loop; loop; loop = loop->outer_loop) {
        uint32_t bit = 1u << loop->loop_depth;
        if (loop != to)
            open |= flow_loop_contains(loop, from->block) ? from->open_loops & bit : bit;
    }
    return open;
}

static Region *find_copy(const FlowBlock *block, uint32_t open_loops)
{
    Region *region = block->copies;
    while (region && region->open_loops != open_loops)
        region = region->next_copy;
    return region;
}

Region *flow_successor(const Flow *flow, const Region *from, uint32_t bci)
{
    const FlowBlock *to = flow->block_at[bci];
    return to->copies->next_copy ? find_copy(to, open_loops_after(from, to)) : to->copies;
}

static void add_regions(Arena *arena, Flow *flow, const Region *from, FlowBlock *block,
                        uint32_t *count)
{
    uint32_t open_loops = open_loops_after(from, block);
    if (flow->failure || find_copy(block, open_loops))
        return;
    if (++*count > MAX_REGIONS)
        flow->failure = "has loops that are too tangled";
    Region *region = ARENA_NEW(arena, Region);
    *region = (Region){.block = block, .open_loops = open_loops, .next_copy = block->copies};
    block->copies = region;
    for (uint32_t i = block->successors.count; i-- > block->first_handler;)
        add_regions(arena, flow, region, block->successors.items[i], count);
    for (uint32_t i = 0; i < block->first_handler; i++)
        add_regions(arena, flow, region, block->successors.items[i], count);
    VECTOR_PUSH_IN(arena, &flow->regions, region);
}

static void order_regions(Arena *arena, Flow *flow, FlowBlock *entry)
{
    uint32_t count = 0;
    add_regions(arena, flow, &(Region){0}, entry, &count);
    Region **regions = flow->regions.items;
    for (uint32_t i = 0, k = flow->regions.count - 1; i <= k && k != UINT32_MAX; i++, k--) {
        Region *early = regions[k];
        regions[k] = regions[i];
        regions[i] = early;
        regions[i]->index = i;
        regions[k]->index = k;
    }
}

Flow *flow_analyze(Arena *arena, Method *method, uint32_t entry_bci)
{
    const MethodInfo *info = method->info;
    Flow *flow = ARENA_NEW(arena, Flow);
    flow->method = method;
    flow->image = method->owner->image;
    flow->code = image_code(flow->image, info);
    flow->code_length = info->code_length;
    flow->local_count = info->max_locals;
    flow->handler_count = image_handler_count(flow->image, info);
    flow->live_words = (uint32_t)bitset_word_count(info->max_locals);
    if (flow->handler_count > MAX_HANDLERS || flow->code_length * flow->live_words > MAX_LIVE_WORDS)
        flow->failure = "is too large";
    else
        find_blocks(arena, flow);
    if (flow->failure)
        return flow;

    FlowBlocks preorder = {0};
    flow->block_at[0]->lock_depth = 0;
    explore(arena, flow, flow->block_at[0], &preorder);
    if (!flow->failure && (!flow->block_at[entry_bci] || !flow->block_at[entry_bci]->preorder))
        flow->failure = "has no loop there";
    if (flow->failure)
        return flow;

    Touches touches = find_touches(arena, flow);
    find_live_locals(arena, flow, &touches);
    for (uint32_t i = 0; i < preorder.count && !flow->failure; i++)
        find_loop(arena, flow, &touches, preorder.items[i]);
    if (!flow->failure)
        order_regions(arena, flow, flow->block_at[entry_bci]);
    return flow;
}

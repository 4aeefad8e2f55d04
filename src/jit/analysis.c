/* analysis.c - the order of blocks, loops, dominators and frequencies. */
#include <float.h>

#include "jit/graph.h"

/* No loop is taken to run more often than this for each entry. */
#define MAX_TRIP_COUNT 1000.0f
#define MAX_FREQUENCY 1e30f

typedef struct {
    Block **blocks; /* in postorder */
    uint32_t count;
    uint32_t *number; /* by id: place in the postorder plus one, or zero if not reached */
} Postorder;

/* Likely successors are visited last, so that they come first once the order is reversed. */
static Block *successor_to_visit(const Block *block, uint32_t turn)
{
    const Edge *edges = block->successors;
    if (block->successor_count == 2 && edges[1].probability > edges[0].probability)
        return edges[turn].block;
    return edges[block->successor_count - 1 - turn].block;
}

static Postorder find_postorder(Graph *graph)
{
    typedef struct {
        Block *block;
        uint32_t turn;
    } Visit;
    Postorder order = {ARENA_ARRAY(graph->arena, Block *, graph->block_count), 0,
                       ARENA_ARRAY(graph->arena, uint32_t, graph->block_count)};
    Visit *stack = ARENA_ARRAY(graph->arena, Visit, graph->block_count);
    uint32_t depth = 0;
    stack[depth++] = (Visit){graph->entry, 0};
    order.number[graph->entry->id] = UINT32_MAX;
    while (depth > 0) {
        Visit *top = &stack[depth - 1];
        if (top->turn == top->block->successor_count) {
            order.blocks[order.count++] = top->block;
            order.number[top->block->id] = order.count;
            depth--;
            continue;
        }
        Block *next = successor_to_visit(top->block, top->turn++);
        if (!order.number[next->id]) {
            order.number[next->id] = UINT32_MAX;
            stack[depth++] = (Visit){next, 0};
        }
    }
    return order;
}

static void drop_unreachable_predecessors(const Postorder *order)
{
    for (uint32_t i = 0; i < order->count; i++) {
        Block *block = order->blocks[i];
        for (uint32_t k = block->predecessors.count; k-- > 0;)
            if (!order->number[block->predecessors.items[k]->id])
                block_remove_predecessor(block, k);
    }
}

/* An absorbed block is left empty, and is taken out of the order. */
static void join_chains(Postorder *order)
{
    for (uint32_t i = order->count; i-- > 0;) {
        Block *block = order->blocks[i];
        while (block->last && block->last->op == IR_JUMP &&
               block->successors[0].block->predecessors.count == 1)
            block_absorb_successor(block);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < order->count; i++)
        if (order->blocks[i]->last)
            order->blocks[kept++] = order->blocks[i];
    order->count = kept;
}

static bool is_back_edge(const Postorder *order, const Block *from, const Block *to)
{
    return order->number[from->id] <= order->number[to->id];
}

/* Returns one block through which all the back edges, or all the others, then reach the header.
 * What it passes to each of the header's phis goes in `values`. */
static Block *funnel(Graph *graph, const Postorder *order, Block *header, bool back, Node **values)
{
    VECTOR(uint32_t) chosen = {0};
    for (uint32_t i = 0; i < header->predecessors.count; i++)
        if (is_back_edge(order, header->predecessors.items[i], header) == back)
            VECTOR_PUSH_IN(graph->arena, &chosen, i);
    if (chosen.count == 1) {
        FOR_EACH_PHI(phi, header)
            *values++ = phi->inputs[chosen.items[0]];
        return header->predecessors.items[chosen.items[0]];
    }

    Block *block = block_new(graph);
    VECTOR_FOR_EACH(index, &chosen)
        block_link(graph, header->predecessors.items[*index], 0, block, 1);
    FOR_EACH_PHI(phi, header) {
        Node *merged = *values++ = node_new(graph, IR_PHI, phi->kind, chosen.count);
        for (uint32_t i = 0; i < chosen.count; i++)
            merged->inputs[i] = phi->inputs[chosen.items[i]];
        merged->facts = phi->facts;
        block_append(block, merged);
    }
    block_end(graph, block, node_new(graph, IR_JUMP, KIND_VOID, 0), 1);
    block->successors[0] = (Edge){header, 1};
    return block;
}

/* Returns whether that took a change. */
static bool shape_if_header(Graph *graph, const Postorder *order, Block *block)
{
    Block **predecessors = block->predecessors.items;
    uint32_t back_edges = 0;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        back_edges += is_back_edge(order, predecessors[i], block);
    if (back_edges == 0 ||
        (block->predecessors.count == 2 && is_back_edge(order, predecessors[1], block)))
        return false;

    uint32_t phi_count = 0;
    FOR_EACH_PHI(phi, block)
        phi_count++;
    Node **entering = ARENA_ARRAY(graph->arena, Node *, phi_count);
    Node **returning = ARENA_ARRAY(graph->arena, Node *, phi_count);
    Block *preheader = funnel(graph, order, block, false, entering);
    Block *latch = funnel(graph, order, block, true, returning);
    predecessors[0] = preheader;
    predecessors[1] = latch;
    block->predecessors.count = 2;
    FOR_EACH_PHI(phi, block) {
        phi->inputs[0] = *entering++;
        phi->inputs[1] = *returning++;
        phi->input_count = 2;
    }
    return true;
}

/* A loop, with what is needed to place its blocks. */
typedef struct {
    Loop loop;
    uint32_t size, next_place;
    float trip_count;
    float
        exit_factor; /* makes up for a trip count that was capped, so that all that enters leaves */
} Nest;

static Nest *nest_of(Loop *loop)
{
    return (Nest *)loop;
}

/* Walks back from the latch. Inner loops have been found already, and are stepped over. */
static void find_loop(Graph *graph, Block *header, Block **work)
{
    Nest *nest = ARENA_NEW(graph->arena, Nest);
    Loop *loop = header->loop = &nest->loop;
    loop->header = header;
    nest->size = 1;
    uint32_t pending = 0;
    work[pending++] = loop_latch(loop);
    while (pending > 0) {
        Block *block = work[--pending];
        Loop *inner = block->loop;
        if (!inner) {
            block->loop = loop;
            nest->size++;
            VECTOR_FOR_EACH(predecessor, &block->predecessors)
                work[pending++] = *predecessor;
            continue;
        }
        while (inner->parent)
            inner = inner->parent;
        if (inner != loop) {
            inner->parent = loop;
            loop->has_inner_loop = true;
            nest->size += nest_of(inner)->size;
            work[pending++] = loop_preheader(inner);
        }
    }
}

static void find_loops(Graph *graph, const Postorder *order)
{
    uint32_t edge_count = 0;
    for (uint32_t i = 0; i < order->count; i++) {
        order->blocks[i]->loop = NULL;
        edge_count += order->blocks[i]->predecessors.count;
    }
    Block **work = NULL;
    for (uint32_t i = 0; i < order->count; i++) {
        Block *block = order->blocks[i];
        if (block->predecessors.count != 2 ||
            !is_back_edge(order, block->predecessors.items[1], block))
            continue;
        if (!work)
            work = ARENA_ARRAY(graph->arena, Block *, edge_count);
        find_loop(graph, block, work);
    }
}

static bool is_header(const Block *block)
{
    return block->loop && block->loop->header == block;
}

/* Each loop reserves, where its header stands in the reverse postorder, room for all its blocks. */
static void place_blocks(Graph *graph, const Postorder *order)
{
    Nest outside = {0};
    graph->blocks.items = ARENA_ARRAY(graph->arena, Block *, order->count);
    graph->blocks.count = graph->blocks.capacity = graph->block_count = order->count;
    for (uint32_t i = order->count; i-- > 0;) {
        Block *block = order->blocks[i];
        Nest *nest = block->loop ? nest_of(block->loop) : &outside;
        if (is_header(block)) {
            Nest *parent = nest->loop.parent ? nest_of(nest->loop.parent) : &outside;
            nest->loop.depth = parent->loop.depth + 1;
            nest->next_place = parent->next_place;
            parent->next_place += nest->size;
        }
        block->id = nest->next_place++;
        graph->blocks.items[block->id] = block;
    }
    memset(&graph->loops, 0, sizeof graph->loops);
    FOR_EACH_BLOCK(block, graph)
        if (is_header(block))
            VECTOR_PUSH_IN(graph->arena, &graph->loops, block->loop);
}

static void find_dominators(Graph *graph)
{
    FOR_EACH_BLOCK(block, graph) {
        Block *dominator = NULL;
        VECTOR_FOR_EACH(predecessor, &block->predecessors)
            if ((*predecessor)->id < block->id)
                dominator =
                    dominator ? block_common_dominator(dominator, *predecessor) : *predecessor;
        block_set_dominator(block, dominator);
    }
}

/* Gives the blocks from `first` to `last` their frequencies for one run of the first. */
static void spread_frequency(Graph *graph, uint32_t first, uint32_t last)
{
    Block **blocks = graph->blocks.items;
    for (uint32_t id = first; id <= last; id++)
        blocks[id]->frequency = id == first;
    for (uint32_t id = first; id <= last; id++) {
        Block *block = blocks[id];
        if (id != first && is_header(block))
            block->frequency =
                MIN(block->frequency * nest_of(block->loop)->trip_count, MAX_FREQUENCY);
        for (uint32_t i = 0; i < block->successor_count; i++) {
            Edge edge = block->successors[i];
            if (edge.block->id <= id || edge.block->id > last)
                continue;
            float flow = block->frequency * edge.probability;
            for (Loop *left = block->loop; left && !loop_contains(left, edge.block);
                 left = left->parent)
                flow *= nest_of(left)->exit_factor;
            edge.block->frequency += flow;
        }
    }
}

static void find_frequencies(Graph *graph)
{
    for (uint32_t i = graph->loops.count; i-- > 0;) {
        Loop *loop = graph->loops.items[i];
        spread_frequency(graph, loop->header->id, loop_latch(loop)->id);
        float leaving = 1 - loop_latch(loop)->frequency;
        nest_of(loop)->trip_count = 1 / MAX(leaving, 1 / MAX_TRIP_COUNT);
        nest_of(loop)->exit_factor = MAX(1, 1 / MAX_TRIP_COUNT / MAX(leaving, FLT_EPSILON));
    }
    spread_frequency(graph, 0, graph->blocks.count - 1);
}

void graph_analyze(Graph *graph)
{
    Postorder order = find_postorder(graph);
    drop_unreachable_predecessors(&order);
    join_chains(&order);

    bool reshaped = false;
    for (uint32_t i = 0; i < order.count; i++)
        reshaped |= shape_if_header(graph, &order, order.blocks[i]);
    if (reshaped)
        order = find_postorder(graph);

    find_loops(graph, &order);
    place_blocks(graph, &order);
    find_dominators(graph);
    find_frequencies(graph);
}

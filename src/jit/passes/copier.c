#include "jit/passes/copier.h"

void copier_initialize(Copier *copier, Graph *graph, Arena *arena)
{
    *copier = (Copier){
        .base.graph = graph,
        .arena = arena,
        .node_count = graph->node_count,
        .block_count = graph->block_count,
    };
}

Block *copier_new_block(Copier *copier)
{
    Block *block = block_new(copier->base.graph);
    VECTOR_PUSH_IN(copier->arena, &copier->new_blocks, block);
    return block;
}

static Block *region_of(const Copier *copier, const Block *block)
{
    return block && block->id < copier->block_count ? copier->regions[block->id] : NULL;
}

static Block *region_defining(const Copier *copier, const Node *value)
{
    return value->id < copier->node_count ? region_of(copier, value->block) : NULL;
}

static const void *definition_key(const Node *value, const Block *block)
{
    return (const void *)(((uintptr_t)block->id + 1) << 32 | value->id);
}

static void define(Copier *copier, const Node *value, const Block *block, Node *definition)
{
    pointer_map_enter(copier->arena, &copier->definitions, definition_key(value, block))->pointer =
        definition;
}

/* ---- Copying ---- */

static Node *apply_copy(Substitution *self, Node *value)
{
    Copier *copier = (Copier *)self;
    return region_defining(copier, value) == copier->region ? copier->copies[value->id] : value;
}

static Node *copy_of(Copier *copier, Node *value)
{
    return apply_copy(&copier->base, node_resolved(value));
}

static void copy_nodes(Copier *copier, const Block *block, Block *copy, uint32_t predecessor)
{
    for (Node *node = block->first; node; node = node->next) {
        Node *twin = node_copy(copier->base.graph, node);
        if (node->op == IR_PHI && block == copier->region) {
            twin->inputs[0] = node->inputs[predecessor];
            twin->input_count = 1;
        } else {
            for (uint32_t i = 0; i < twin->input_count; i++)
                twin->inputs[i] = copy_of(copier, twin->inputs[i]);
        }
        twin->state = state_substituted(&copier->base, node->state);
        block_append(copy, twin);
        if (node->id < copier->node_count)
            copier->copies[node->id] = twin;
        if (node->kind != KIND_VOID)
            define(copier, node, copy, twin);
    }
}

/* Puts an empty block on an edge. */
static Block *split_edge(Copier *copier, Block *from, uint32_t successor)
{
    Graph *graph = copier->base.graph;
    Edge edge = from->successors[successor];
    Block *middle = copier_new_block(copier);
    block_end(graph, middle, node_new(graph, IR_JUMP, KIND_VOID, 0), 1);
    middle->successors[0] = (Edge){edge.block, 1};
    edge.block->predecessors.items[block_predecessor_index(edge.block, from)] = middle;
    block_link(graph, from, successor, middle, edge.probability);
    return middle;
}

static void copy_exit(Copier *copier, Block *block, uint32_t successor)
{
    Graph *graph = copier->base.graph;
    Edge edge = block->successors[successor];
    Block *copy = copier_latest(copier, block);
    uint32_t index = block_predecessor_index(edge.block, block);
    FOR_EACH_PHI(phi, edge.block)
        phi_add_input(graph, phi, copy_of(copier, phi->inputs[index]));
    block_link(graph, copy, successor, edge.block, edge.probability);
    if (block->successor_count > 1) {
        split_edge(copier, block, successor);
        split_edge(copier, copy, successor);
    }
}

static void copy_edges(Copier *copier, Block *block)
{
    Graph *graph = copier->base.graph;
    Block *copy = copier_latest(copier, block);
    copy->successors = ARENA_ARRAY(graph->arena, Edge, block->successor_count);
    copy->successor_count = block->successor_count;
    for (uint32_t i = 0; i < block->successor_count; i++) {
        Edge edge = block->successors[i];
        if (edge.block != copier->region && region_of(copier, edge.block) == copier->region)
            copy->successors[i] = (Edge){copier_latest(copier, edge.block), edge.probability};
        else
            copy_exit(copier, block, i);
    }
    if (block != copier->region)
        VECTOR_FOR_EACH(predecessor, &block->predecessors)
            VECTOR_PUSH_IN(graph->arena, &copy->predecessors, copier_latest(copier, *predecessor));
}

void copier_copy(Copier *copier, Block *first, Block *last, uint32_t predecessor)
{
    Graph *graph = copier->base.graph;
    if (!copier->copies) {
        copier->copies = ARENA_ARRAY(copier->arena, Node *, copier->node_count);
        copier->block_copies = ARENA_ARRAY(copier->arena, Block *, copier->block_count);
        copier->regions = ARENA_ARRAY(copier->arena, Block *, copier->block_count);
    }
    copier->region = first;
    copier->base = (Substitution){.apply = apply_copy, .graph = graph};
    Block **blocks = graph->blocks.items;
    for (uint32_t id = first->id; id <= last->id; id++) {
        copier->regions[id] = first;
        copier->block_copies[id] = copier_new_block(copier);
        copy_nodes(copier, blocks[id], copier->block_copies[id], predecessor);
    }
    block_link(graph, first->predecessors.items[predecessor], 0, copier_latest(copier, first), 1);
    block_remove_predecessor(first, predecessor);
    for (uint32_t id = first->id; id <= last->id; id++)
        copy_edges(copier, blocks[id]);
}

/* ---- Repairing ---- */

static Node *find_definition(const Copier *copier, Node *value, const Block *block)
{
    if (block == value->block)
        return value;
    const PointerEntry *entry =
        pointer_map_find(&copier->definitions, definition_key(value, block));
    return entry ? entry->pointer : NULL;
}

/* Until it is closed, each input of the phi is the value that it merges. */
static Node *open_phi(Copier *copier, Node *value, Block *block)
{
    Node *phi = node_new(copier->base.graph, IR_PHI, value->kind, block->predecessors.count);
    for (uint32_t i = 0; i < phi->input_count; i++)
        phi->inputs[i] = value;
    phi->facts = value->facts;
    block_prepend(block, phi);
    define(copier, value, block, phi);
    VECTOR_PUSH_IN(copier->arena, &copier->open_phis, phi);
    return phi;
}

/* A block that nothing reaches gets a phi of no inputs, which goes when it does. */
static Node *definition_at_end(Copier *copier, Node *value, Block *block)
{
    Block *top = block;
    Node *definition;
    while (!(definition = find_definition(copier, value, top)) && top->predecessors.count == 1)
        top = top->predecessors.items[0];
    if (!definition)
        definition = open_phi(copier, value, top);
    for (; block != top; block = block->predecessors.items[0])
        define(copier, value, block, definition);
    return definition;
}

static Node *repaired(Copier *copier, Node *value, Block *place)
{
    const Block *region = region_defining(copier, value);
    if (!region || region == region_of(copier, place))
        return value;
    return definition_at_end(copier, value, place);
}

static Node *apply_repair(Substitution *self, Node *value)
{
    Copier *copier = (Copier *)self;
    return repaired(copier, value, copier->place);
}

static void repair_phi(Copier *copier, Node *phi)
{
    for (uint32_t i = 0; i < phi->input_count; i++)
        phi->inputs[i] =
            repaired(copier, node_resolved(phi->inputs[i]), phi->block->predecessors.items[i]);
}

static void repair_block(Copier *copier, Block *block)
{
    copier->place = block;
    copier->base.states = (PointerMap){0};
    for (Node *node = block->first; node; node = node->next) {
        if (node->op == IR_PHI) {
            repair_phi(copier, node);
            continue;
        }
        for (uint32_t i = 0; i < node->input_count; i++)
            node->inputs[i] = repaired(copier, node_resolved(node->inputs[i]), block);
        node->state = state_substituted(&copier->base, node->state);
    }
}

Change copier_finish(Copier *copier)
{
    if (!copier->copies)
        return CHANGED_NOTHING;
    copier->base.apply = apply_repair;
    uint32_t first = 0;
    while (!copier->regions[first])
        first++;
    const Graph *graph = copier->base.graph;
    for (const Loop *loop = graph->blocks.items[first]->loop; loop; loop = loop->parent)
        first = loop->header->id;
    for (uint32_t id = first; id < graph->blocks.count; id++)
        repair_block(copier, graph->blocks.items[id]);
    VECTOR_FOR_EACH(block, &copier->new_blocks)
        repair_block(copier, *block);
    while (copier->open_phis.count > 0)
        repair_phi(copier, VECTOR_POP(&copier->open_phis));
    return CHANGED_EDGES;
}

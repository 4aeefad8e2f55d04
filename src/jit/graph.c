#include "jit/graph.h"

#include "jit/pointer_map.h"

#define AS_FLAGS(name, flags) flags,
const uint16_t operation_flags[IR_OPERATION_COUNT] = {IR_OPERATIONS(AS_FLAGS)};
#undef AS_FLAGS

enum { FIRST_CONSTANT_CAPACITY = 64 };

Kind kind_of_type(JavaType type)
{
    switch (type) {
    case TYPE_LONG:
        return KIND_I64;
    case TYPE_FLOAT:
        return KIND_F32;
    case TYPE_DOUBLE:
        return KIND_F64;
    case TYPE_REFERENCE:
        return KIND_REF;
    case TYPE_VOID:
        return KIND_VOID;
    default:
        return KIND_I32;
    }
}

void graph_initialize(Graph *graph, Compilation *compilation, Arena *arena)
{
    *graph = (Graph){
        .compilation = compilation,
        .arena = arena,
        .alias_count = ALIAS_FIELDS,
        .constants = ARENA_ARRAY(arena, Node *, FIRST_CONSTANT_CAPACITY),
        .constant_mask = FIRST_CONSTANT_CAPACITY - 1,
    };
    graph->entry = block_new(graph);
}

/* ---- Constants ---- */

static Node **find_floating(Graph *graph, Operation op, Kind kind, int64_t bits)
{
    for (uint32_t i = hash_word((uint64_t)(bits ^ bits >> 32) * 64 + op * 8u + kind);; i++) {
        Node **at = &graph->constants[i & graph->constant_mask];
        if (!*at || ((*at)->bits == bits && (*at)->op == op && (*at)->kind == kind))
            return at;
    }
}

static void grow_constants(Graph *graph)
{
    Node **old = graph->constants;
    uint32_t old_capacity = graph->constant_mask + 1;
    graph->constants = ARENA_ARRAY(graph->arena, Node *, 2 * old_capacity);
    graph->constant_mask = 2 * old_capacity - 1;
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i])
            *find_floating(graph, old[i]->op, old[i]->kind, old[i]->bits) = old[i];
}

Node *graph_floating(Graph *graph, Operation op, Kind kind, int64_t bits)
{
    Node **at = find_floating(graph, op, kind, bits);
    if (*at)
        return *at;
    Node *node = *at = node_new(graph, op, kind, 0);
    node->bits = bits;
    if (op == IR_CONSTANT && kind_is_integer(kind))
        node->facts.min = node->facts.max = bits;
    else if (op == IR_CONSTANT && kind == KIND_REF)
        node->facts.is_null = true;
    if (2 * ++graph->constant_count > graph->constant_mask)
        grow_constants(graph);
    return node;
}

Node *graph_constant(Graph *graph, Kind kind, int64_t bits)
{
    if (kind == KIND_I32)
        bits = (int32_t)bits;
    else if (kind == KIND_F32)
        bits = (uint32_t)bits;
    return graph_floating(graph, IR_CONSTANT, kind, bits);
}

/* ---- Nodes ---- */

Node *node_new(Graph *graph, Operation op, Kind kind, uint32_t input_count)
{
    Node *node = arena_alloc(graph->arena, sizeof(Node) + input_count * sizeof(Node *));
    node->op = op;
    node->kind = kind;
    node->id = graph->node_count++;
    node->input_count = input_count;
    node->inputs = (Node **)(node + 1);
    node->facts = facts_of_kind(kind);
    return node;
}

Node *node_new_unary(Graph *graph, Operation op, Kind kind, Node *a)
{
    Node *node = node_new(graph, op, kind, 1);
    node->inputs[0] = a;
    return node;
}

Node *node_new_binary(Graph *graph, Operation op, Kind kind, Node *a, Node *b)
{
    Node *node = node_new(graph, op, kind, 2);
    node->inputs[0] = a;
    node->inputs[1] = b;
    return node;
}

Node *node_copy(Graph *graph, const Node *node)
{
    Node *copy = node_new(graph, node->op, node->kind, node->input_count);
    memcpy(copy->inputs, node->inputs, node->input_count * sizeof(Node *));
    copy->test = node->test;
    copy->flags = node->flags;
    copy->state = node->state;
    copy->facts = node->facts;
    copy->bits = node->bits;
    copy->alias = node->alias;
    copy->lane = node->lane;
    copy->lane_op = node->lane_op;
    return copy;
}

static void link_between(Block *block, Node *previous, Node *node, Node *next)
{
    node->block = block;
    node->previous = previous;
    node->next = next;
    *(previous ? &previous->next : &block->first) = node;
    *(next ? &next->previous : &block->last) = node;
}

void block_append(Block *block, Node *node)
{
    link_between(block, block->last, node, NULL);
}

void block_prepend(Block *block, Node *node)
{
    link_between(block, NULL, node, block->first);
}

void node_insert_before(Node *position, Node *node)
{
    link_between(position->block, position->previous, node, position);
}

void node_remove(Node *node)
{
    Block *block = node->block;
    *(node->previous ? &node->previous->next : &block->first) = node->next;
    *(node->next ? &node->next->previous : &block->last) = node->previous;
    node->block = NULL;
}

void node_replace(Node *node, Node *replacement)
{
    ASSERT(node_resolved(replacement) != node);
    if (node->block)
        node_remove(node);
    node->replacement = replacement;
}

/* Inputs that have moved out of the node have room up to the next power of two. */
void phi_add_input(Graph *graph, Node *phi, Node *input)
{
    uint32_t count = phi->input_count;
    if (phi->inputs == (Node **)(phi + 1) || (count & (count - 1)) == 0) {
        uint32_t capacity = 2;
        while (capacity <= count)
            capacity *= 2;
        Node **inputs = ARENA_ARRAY(graph->arena, Node *, capacity);
        memcpy(inputs, phi->inputs, count * sizeof(Node *));
        phi->inputs = inputs;
    }
    phi->inputs[phi->input_count++] = input;
}

State *state_copy(Graph *graph, const State *state)
{
    size_t size = sizeof(State) + state_value_count(state) * sizeof(Node *);
    State *copy = arena_copy(graph->arena, state, size);
    copy->mark = 0;
    return copy;
}

/* ---- Blocks ---- */

Block *block_new(Graph *graph)
{
    enum { USUAL_PREDECESSORS = 2 };
    Block *block = arena_alloc(graph->arena, sizeof(Block) + USUAL_PREDECESSORS * sizeof(Block *));
    block->id = graph->block_count++;
    block->predecessors.items = (Block **)(block + 1);
    block->predecessors.capacity = USUAL_PREDECESSORS;
    block->ancestor = block;
    return block;
}

void block_end(Graph *graph, Block *block, Node *last, uint32_t successor_count)
{
    block_append(block, last);
    block->successors = ARENA_ARRAY(graph->arena, Edge, successor_count);
    block->successor_count = successor_count;
}

void block_link(Graph *graph, Block *from, uint32_t successor, Block *to, float probability)
{
    from->successors[successor] = (Edge){to, probability};
    VECTOR_PUSH_IN(graph->arena, &to->predecessors, from);
}

void block_jump(Graph *graph, Block *from, Block *to)
{
    block_end(graph, from, node_new(graph, IR_JUMP, KIND_VOID, 0), 1);
    block_link(graph, from, 0, to, 1);
}

uint32_t block_predecessor_index(const Block *block, const Block *predecessor)
{
    uint32_t index = 0;
    while (block->predecessors.items[index] != predecessor)
        index++;
    ASSERT(index < block->predecessors.count);
    return index;
}

void block_remove_predecessor(Block *block, uint32_t index)
{
    Block **items = block->predecessors.items;
    uint32_t after = --block->predecessors.count - index;
    memmove(items + index, items + index + 1, after * sizeof(Block *));
    FOR_EACH_PHI(phi, block) {
        memmove(phi->inputs + index, phi->inputs + index + 1, after * sizeof(Node *));
        phi->input_count--;
    }
}

static void unlink_successors(Block *block, const Block *except)
{
    for (uint32_t i = 0; i < block->successor_count; i++) {
        Block *successor = block->successors[i].block;
        if (successor != except)
            block_remove_predecessor(successor, block_predecessor_index(successor, block));
    }
}

void block_keep_successor(Graph *graph, Block *block, uint32_t successor)
{
    Block *kept = block->successors[successor].block;
    unlink_successors(block, kept);
    node_remove(block->last);
    block_append(block, node_new(graph, IR_JUMP, KIND_VOID, 0));
    block->successors[0] = (Edge){kept, 1};
    block->successor_count = 1;
}

void block_truncate(Graph *graph, Node *node, Node *last)
{
    Block *block = node->block;
    unlink_successors(block, NULL);
    while (node->block)
        node_remove(block->last);
    block_end(graph, block, last, 0);
}

/* Moves `first`, the nodes after it and their block's successors to the end of `to`. */
static void move_tail(Node *first, Block *to)
{
    Block *from = first->block;
    for (Node *node = first, *next; node; node = next) {
        next = node->next;
        node_remove(node);
        block_append(to, node);
    }
    to->successors = from->successors;
    to->successor_count = from->successor_count;
    from->successors = NULL;
    from->successor_count = 0;
    for (uint32_t i = 0; i < to->successor_count; i++) {
        Block *successor = to->successors[i].block;
        successor->predecessors.items[block_predecessor_index(successor, from)] = to;
    }
}

void block_absorb_successor(Block *block)
{
    Block *successor = block->successors[0].block;
    FOR_EACH_PHI(phi, successor)
        node_replace(phi, phi->inputs[0]);
    node_remove(block->last);
    move_tail(successor->first, block);
    successor->predecessors.count = 0;
}

/* ---- Dominators ---- */

/* The jumps to ancestors have the lengths of a skew binary number's digits. */
void block_set_dominator(Block *block, Block *dominator)
{
    block->dominator = dominator;
    if (!dominator) {
        block->depth = 0;
        block->ancestor = block;
        return;
    }
    Block *far = dominator->ancestor;
    bool equal_jumps = dominator->depth - far->depth == far->depth - far->ancestor->depth;
    block->depth = dominator->depth + 1;
    block->ancestor = equal_jumps ? far->ancestor : dominator;
}

static Block *dominator_at_depth(const Block *block, uint32_t depth)
{
    while (block->depth > depth)
        block = block->ancestor->depth >= depth ? block->ancestor : block->dominator;
    return (Block *)block;
}

bool block_dominates(const Block *dominator, const Block *block)
{
    return dominator_at_depth(block, dominator->depth) == dominator;
}

Block *block_common_dominator(Block *a, Block *b)
{
    a = dominator_at_depth(a, b->depth);
    b = dominator_at_depth(b, a->depth);
    while (a != b) {
        bool can_jump = a->ancestor != b->ancestor;
        a = can_jump ? a->ancestor : a->dominator;
        b = can_jump ? b->ancestor : b->dominator;
    }
    return a;
}

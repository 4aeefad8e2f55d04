/* simplify.c - one walk down the dominator tree that folds, numbers and decides all it can.
 *
 * Children are visited in the order of their ids, so a block comes after all its predecessors but
 * a latch. Edges are only ever removed, so the dominators that the walk began with stay right.
 */
#include "jit/passes/conditions.h"
#include "jit/passes/memory.h"

enum { MAX_BUCKET_SEARCH = 16 };

typedef struct {
    Node *node;
    uint32_t hash;
    uint32_t older; /* the next in its bucket, counting from 1 */
} Numbered;

typedef struct {
    Graph *graph;
    Arena *arena;
    Conditions conditions;
    Memory memory;
    VECTOR(Numbered) numbered; /* of the blocks that dominate */
    uint32_t *buckets, bucket_mask;
    bool *reached; /* by block id */
    Change change;
} Simplifier;

/* ---- Value numbering ---- */

static uint32_t hash_of(const Node *node)
{
    return node_hash(node) + (node->op == IR_PHI ? node->block->id : 0);
}

static Node *find_equal(const Simplifier *s, const Node *node, uint32_t hash)
{
    uint32_t at = s->buckets[hash & s->bucket_mask];
    for (int i = 0; at && i < MAX_BUCKET_SEARCH; i++) {
        const Numbered *entry = &s->numbered.items[at - 1];
        if (entry->hash == hash && node_equals(entry->node, node) &&
            (node->op != IR_PHI || entry->node->block == node->block))
            return entry->node;
        at = entry->older;
    }
    return NULL;
}

static void add_numbered(Simplifier *s, Node *node, uint32_t hash)
{
    uint32_t *bucket = &s->buckets[hash & s->bucket_mask];
    VECTOR_PUSH_IN(s->arena, &s->numbered, (Numbered){node, hash, *bucket});
    *bucket = s->numbered.count;
}

static void rewind_numbered(Simplifier *s, uint32_t count)
{
    while (s->numbered.count > count) {
        Numbered entry = VECTOR_POP(&s->numbered);
        s->buckets[entry.hash & s->bucket_mask] = entry.older;
    }
}

/* ---- Values ---- */

/* The newest refinement if it knows more; taking one for nothing would only pin the user. */
static Node *sharpest(const Simplifier *s, Node *value)
{
    Node *newest = conditions_newest(&s->conditions, value);
    return newest == value || facts_imply(value->kind, value->facts, newest->facts) ? value
                                                                                    : newest;
}

static void sharpen_inputs(const Simplifier *s, Node *node)
{
    for (uint32_t i = 0; i < node->input_count; i++)
        node->inputs[i] = sharpest(s, node->inputs[i]);
}

static void replace(Simplifier *s, Node *node, Node *value)
{
    value = sharpest(s, value);
    if (!facts_imply(node->kind, value->facts, node->facts))
        value = conditions_newest(&s->conditions, value);
    Node *replacement = replace_keeping_facts(s->graph, node, value);
    if (replacement != value)
        conditions_add_refinement(&s->conditions, replacement);
}

static void number(Simplifier *s, Node *node)
{
    uint32_t hash = hash_of(node);
    Node *earlier = find_equal(s, node, hash);
    if (earlier)
        replace(s, node, earlier);
    else
        add_numbered(s, node, hash);
}

static void simplify_pure(Simplifier *s, Node *node)
{
    sharpen_inputs(s, node);
    Node *folded = node_fold(s->graph, node);
    int64_t offset = 0;
    if (folded == node && is_offset(node)) {
        Node *base = without_offset(node, &offset);
        folded = offset == 0 ? base : node;
    }
    if (folded != node)
        replace(s, node, folded);
    else
        number(s, node);
}

/* A phi's inputs may stand for checks that an equal phi's do not, so what replaces it is pinned. */
static void simplify_phi(Simplifier *s, Node *phi)
{
    node_resolve_inputs(phi);
    Node *only = phi->inputs[0];
    for (uint32_t i = 1; only && i < phi->input_count; i++)
        if (phi->inputs[i] != only && phi->inputs[i] != phi)
            only = NULL;
    if (only) {
        /* It may come from a path that dominates only now that the others are dead. */
        if (node_has(only, IR_REFINES) && !block_dominates(only->block, phi->block))
            conditions_add_refinement(&s->conditions, only);
        node_replace(phi, only);
        return;
    }
    node_fold(s->graph, phi);
    uint32_t hash = hash_of(phi);
    Node *earlier = find_equal(s, phi, hash);
    if (!earlier) {
        add_numbered(s, phi, hash);
        return;
    }
    Node *pinned = node_new_unary(s->graph, IR_REFINE, phi->kind, earlier);
    pinned->facts = phi->facts;
    node_insert_before(block_first_after_phis(phi->block), pinned);
    node_replace(phi, pinned);
}

static void simplify_load(Simplifier *s, Node *load)
{
    if (load->alias == ALIAS_NONE && load->memory.order == ORDER_PLAIN) {
        number(s, load);
        return;
    }
    Node *value = memory_load(&s->memory, load);
    if (value)
        replace(s, load, value);
}

/* ---- Tests ---- */

static void simplify_refinement(Simplifier *s, Node *node)
{
    Node *value = node->inputs[0] = conditions_newest(&s->conditions, node->inputs[0]);
    if (node->flags & NODE_ONLY_FACTS &&
        (node_has(value, IR_FLOATS) || facts_imply(node->kind, value->facts, node->facts))) {
        node_replace(node, value);
        return;
    }
    node_fold(s->graph, node);
    conditions_add_refinement(&s->conditions, node);
}

static void deoptimize_at(Simplifier *s, Node *guard)
{
    Node *last = node_new(s->graph, IR_DEOPTIMIZE, KIND_VOID, 0);
    last->reason = guard->reason;
    last->state = guard->state;
    block_truncate(s->graph, guard, last);
    s->change = CHANGED_EDGES;
}

/* Leaves a REFINE for the guard's users, and returns a new guard that makes the simpler test. */
static Node *guard_with_simpler_test(Simplifier *s, Node *guard)
{
    Test test = guard->test;
    Node *a = guard->inputs[0], *b = guard->inputs[1];
    if (node_root(a)->op != IR_SELECT || !node_has(b, IR_FLOATS))
        return NULL;
    test_simplify(s->graph, &test, &a, &b);
    if (node_root(a) == node_root(guard))
        return NULL;
    Node *simpler = node_new_binary(s->graph, IR_GUARD, a->kind, a, b);
    simpler->test = test;
    simpler->reason = guard->reason;
    simpler->state = guard->state;
    node_insert_before(guard, simpler);
    guard_make_refinement(guard);
    return simpler;
}

/* Whether an equal guard has been passed, which `guard` has then given way to. */
static bool repeats_guard(Simplifier *s, Node *guard)
{
    Node *earlier = find_equal(s, guard, hash_of(guard)), *value = guard->inputs[0];
    if (earlier && node_has(value, IR_FLOATS))
        node_replace(guard, earlier);
    else if (earlier && !node_has(node_root(value), IR_FLOATS))
        replace(s, guard, value);
    return !guard->block;
}

static void simplify_guard(Simplifier *s, Node *guard)
{
    Node **in = guard->inputs;
    in[0] = conditions_newest(&s->conditions, in[0]);
    in[1] = sharpest(s, in[1]);
    if (repeats_guard(s, guard))
        return;
    Node *folded = node_fold(s->graph, guard);
    if (folded != guard) {
        replace(s, guard, folded);
        return;
    }
    if (guard->op == IR_GUARD) {
        Truth truth = conditions_decide(&s->conditions, guard->test, in[0], in[1]);
        if (truth == TRUTH_NEVER) {
            deoptimize_at(s, guard);
            return;
        }
        if (truth == TRUTH_ALWAYS)
            guard_make_refinement(guard);
        else
            add_numbered(s, guard, hash_of(guard));
    }
    conditions_add_refinement(&s->conditions, guard);
}

static void simplify_guard_or_its_test(Simplifier *s, Node *guard)
{
    Node *simpler = guard_with_simpler_test(s, guard);
    simplify_guard(s, simpler ? simpler : guard);
    if (simpler && guard->block)
        simplify_refinement(s, guard);
}

static void keep_successor(Simplifier *s, Block *block, uint32_t successor)
{
    block_keep_successor(s->graph, block, successor);
    s->change = CHANGED_EDGES;
}

static void simplify_branch(Simplifier *s, Node *branch)
{
    node_fold(s->graph, branch);
    Truth truth =
        conditions_decide(&s->conditions, branch->test, branch->inputs[0], branch->inputs[1]);
    if (truth != TRUTH_UNKNOWN)
        keep_successor(s, branch->block, truth == TRUTH_NEVER);
}

static void simplify_switch(Simplifier *s, Node *node)
{
    const Node *key = sharpest(s, node->inputs[0]);
    if (!node_is_known(key))
        return;
    uint32_t successor = 0;
    for (uint32_t i = 0; i < node->cases->count; i++)
        if (node->cases->items[i].key == key->facts.min)
            successor = node->cases->items[i].successor;
    keep_successor(s, node->block, successor);
}

/* ---- The walk ---- */

static void simplify_node(Simplifier *s, Node *node)
{
    node_resolve_inputs(node);
    switch (node->op) {
    case IR_REFINE:
        simplify_refinement(s, node);
        break;
    case IR_GUARD:
        simplify_guard_or_its_test(s, node);
        break;
    case IR_BRANCH:
        simplify_branch(s, node);
        break;
    case IR_SWITCH:
        simplify_switch(s, node);
        break;
    case IR_LOAD:
        simplify_load(s, node);
        break;
    case IR_STORE:
        if (!memory_store(&s->memory, node))
            node_remove(node);
        break;
    default:
        if (node_has(node, IR_PURE))
            simplify_pure(s, node);
        else if (node_has(node, IR_WRITES | IR_STOPS))
            memory_pass(&s->memory, node);
    }
}

/* Drops the predecessors that have turned out dead, and says whether a way in is left. */
static bool is_still_reached(const Simplifier *s, Block *block)
{
    bool reached = block == s->graph->entry;
    for (uint32_t i = block->predecessors.count; i-- > 0;) {
        const Block *predecessor = block->predecessors.items[i];
        if (s->reached[predecessor->id])
            reached = true;
        else if (predecessor->id < block->id)
            block_remove_predecessor(block, i);
    }
    return reached;
}

static void assume_way_in(Simplifier *s, const Block *block)
{
    if (block->predecessors.count != 1)
        return;
    const Block *from = block->predecessors.items[0];
    const Node *branch = from->last;
    if (branch->op == IR_BRANCH)
        conditions_assume(&s->conditions,
                          from->successors[0].block == block ? branch->test
                                                             : test_negated(branch->test),
                          branch->inputs[0], branch->inputs[1]);
}

static void simplify_block(Simplifier *s, Block *block)
{
    s->reached[block->id] = true;
    assume_way_in(s, block);
    FOR_EACH_PHI(phi, block)
        simplify_phi(s, phi);
    memory_enter(&s->memory, block);
    for (Node *node = block_first_after_phis(block), *next; node && node->block; node = next) {
        next = node->next;
        simplify_node(s, node);
    }
    memory_leave(&s->memory, block);
}

typedef struct {
    Block *first_child, *next_sibling;
    uint32_t numbered_count, change_count; /* before the block */
} TreeEntry;

static void walk_dominator_tree(Simplifier *s)
{
    Graph *graph = s->graph;
    TreeEntry *tree = ARENA_ARRAY(s->arena, TreeEntry, graph->blocks.count);
    for (uint32_t id = graph->blocks.count; id-- > 1;) {
        Block *block = graph->blocks.items[id];
        tree[id].next_sibling = tree[block->dominator->id].first_child;
        tree[block->dominator->id].first_child = block;
    }
    for (Block *block = graph->entry; block;) {
        TreeEntry *entry = &tree[block->id];
        entry->numbered_count = s->numbered.count;
        entry->change_count = s->conditions.changes.count;
        if (is_still_reached(s, block)) {
            simplify_block(s, block);
            if (entry->first_child) {
                block = entry->first_child;
                continue;
            }
        }
        while (block->dominator && !tree[block->id].next_sibling)
            block = block->dominator;
        rewind_numbered(s, tree[block->id].numbered_count);
        conditions_rewind(&s->conditions, tree[block->id].change_count);
        block = tree[block->id].next_sibling;
    }
}

Change simplify(Graph *graph)
{
    SCRATCH_ARENA(arena);
    uint32_t bucket_count = 16;
    while (bucket_count < graph->node_count / 4)
        bucket_count *= 2;
    Simplifier s = {
        .graph = graph,
        .arena = &arena,
        .conditions = {.graph = graph, .arena = &arena},
        .buckets = ARENA_ARRAY(&arena, uint32_t, bucket_count),
        .bucket_mask = bucket_count - 1,
        .reached = ARENA_ARRAY(&arena, bool, graph->block_count),
        .change = CHANGED_NODES,
    };
    memory_initialize(&s.memory, graph, &arena);
    walk_dominator_tree(&s);
    return s.change;
}

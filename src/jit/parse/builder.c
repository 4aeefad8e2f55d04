/* builder.c - making nodes, states and blocks. */
#include "jit/parse/parser.h"

/* Searches are cut short here, which only loses a chance to simplify. */
enum { MAX_SEARCH = 12, FIRST_BUCKET_COUNT = 128 };

void fail(Parser *p, const char *why)
{
    p->compilation->failure = why;
    abandon_block(p);
}

/* ---- Refinements ---- */

struct Refinement {
    Node *node;
    Refinement *older;
};

static void note_refinement(Parser *p, Node *node)
{
    Node *root = node_root(node);
    if (node_has(root, IR_FLOATS))
        return;
    VECTOR_RESERVE_IN(p->arena, &p->refinements, root->id + 1);
    while (p->refinements.count <= root->id)
        p->refinements.items[p->refinements.count++] = NULL;
    Refinement *refinement = ARENA_NEW(p->arena, Refinement);
    *refinement = (Refinement){node, p->refinements.items[root->id]};
    p->refinements.items[root->id] = refinement;
}

static Node *refined_in(Parser *p, const Block *block, Node *value)
{
    uint32_t id = node_root(value)->id;
    const Refinement *refinement = id < p->refinements.count ? p->refinements.items[id] : NULL;
    for (int i = 0; refinement && i < MAX_SEARCH; i++, refinement = refinement->older)
        if (refinement->node == value || block_dominates(refinement->node->block, block))
            return refinement->node;
    return value;
}

Node *refined(Parser *p, Node *value)
{
    return refined_in(p, p->block, value);
}

static Node *append_refinement(Parser *p, Block *block, Node *value, Facts facts)
{
    Node *node = node_new_unary(p->graph, IR_REFINE, value->kind, value);
    node->facts = facts;
    node->flags = NODE_ONLY_FACTS;
    block_append(block, node);
    note_refinement(p, node);
    return node;
}

Node *emit_pinned(Parser *p, Node *value)
{
    Node *pinned = append_refinement(p, p->block, value, value->facts);
    pinned->flags = 0;
    return pinned;
}

/* ---- Value numbering ---- */

struct Numbered {
    Numbered *next;
    Node *key, *value;
    Block *block;
    uint32_t hash;
};

static void grow_numbered(Parser *p)
{
    uint32_t old_count = p->numbered ? p->numbered_mask + 1 : 0;
    uint32_t count = MAX(FIRST_BUCKET_COUNT, 2 * old_count);
    Numbered **buckets = ARENA_ARRAY(p->arena, Numbered *, count);
    for (uint32_t i = 0; i < old_count; i++) {
        Numbered **ends[] = {&buckets[i], &buckets[i + old_count]};
        for (Numbered *entry = p->numbered[i]; entry; entry = entry->next) {
            Numbered ***end = &ends[(entry->hash & old_count) != 0];
            **end = entry;
            *end = &entry->next;
        }
        *ends[0] = *ends[1] = NULL;
    }
    p->numbered = buckets;
    p->numbered_mask = count - 1;
}

static Node *find_numbered(Parser *p, const Node *key, uint32_t hash)
{
    const Numbered *entry = p->numbered ? p->numbered[hash & p->numbered_mask] : NULL;
    for (int i = 0; entry && i < MAX_SEARCH; i++, entry = entry->next)
        if (entry->hash == hash && node_equals(entry->key, key) &&
            block_dominates(entry->block, p->block))
            return entry->value;
    return NULL;
}

static void add_numbered(Parser *p, Node *key, uint32_t hash, Node *value)
{
    if (p->numbered_count++ >= p->numbered_mask)
        grow_numbered(p);
    Numbered **bucket = &p->numbered[hash & p->numbered_mask];
    Numbered *entry = ARENA_NEW(p->arena, Numbered);
    *entry = (Numbered){*bucket, key, value, p->block, hash};
    *bucket = entry;
}

/* ---- Nodes ---- */

Node *append(Parser *p, Node *node)
{
    block_append(p->block, node);
    return node;
}

static Node *number(Parser *p, Node *node)
{
    uint32_t hash = node_hash(node);
    Node *earlier = find_numbered(p, node, hash);
    if (earlier)
        return refined(p, earlier);
    add_numbered(p, node, hash, node);
    if (node->op == IR_GUARD)
        node->state = state_before(p);
    append(p, node);
    if (node->op == IR_GUARD)
        note_refinement(p, node);
    return node;
}

Node *emit(Parser *p, Node *node)
{
    Node *folded = node_fold(p->graph, node);
    if (folded != node)
        return folded;
    return node->op == IR_REFINE ? append(p, node) : number(p, node);
}

Node *emit_unary(Parser *p, Operation op, Kind kind, Node *a)
{
    Node *length = op == IR_LENGTH ? constant_length(p, a) : NULL;
    return length ? length : emit(p, node_new_unary(p->graph, op, kind, a));
}

Node *emit_binary(Parser *p, Operation op, Node *a, Node *b)
{
    return emit(p, node_new_binary(p->graph, op, a->kind, a, b));
}

Node *emit_select(Parser *p, Test test, Node *a, Node *b, Node *if_true, Node *if_false)
{
    Node *node = node_new(p->graph, IR_SELECT, if_true->kind, 4);
    node->test = test;
    memcpy(node->inputs, (Node *[]){a, b, if_true, if_false}, 4 * sizeof(Node *));
    return emit(p, node);
}

Node *emit_test(Parser *p, Test test, Node *a, Node *b)
{
    return emit_select(p, test, a, b, int_constant(p, 1), int_constant(p, 0));
}

Node *emit_narrowed(Parser *p, JavaType type, Node *value)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return emit_binary(p, IR_AND, value, int_constant(p, 1));
    case TYPE_BYTE:
        return emit_unary(p, IR_TO_BYTE, KIND_I32, value);
    case TYPE_CHAR:
        return emit_unary(p, IR_TO_CHAR, KIND_I32, value);
    case TYPE_SHORT:
        return emit_unary(p, IR_TO_SHORT, KIND_I32, value);
    default:
        return value;
    }
}

/* ---- Memory ---- */

static Node *new_access(Parser *p, Operation op, Kind kind, Address address, uint32_t value_count)
{
    Node *node = node_new(p->graph, op, kind, 2 + value_count);
    node->inputs[0] = address.base;
    node->inputs[1] = address.index ? address.index : int_constant(p, 0);
    node->memory = address.access;
    node->alias = address.alias;
    return node;
}

Node *emit_access(Parser *p, Operation op, Kind kind, Address address, Node *value, Node *expected)
{
    Node *node = new_access(p, op, kind, address, (value != NULL) + (expected != NULL));
    if (value)
        node->inputs[2] = value;
    if (expected)
        node->inputs[3] = expected;
    return append(p, node);
}

Node *emit_load(Parser *p, Address address)
{
    JavaType type = address.access.type;
    Node *load = emit_access(p, IR_LOAD, kind_of_type(type), address, NULL, NULL);
    load->facts = facts_of_type(type);
    return load;
}

void emit_store(Parser *p, Address address, Node *value)
{
    Node *store = emit_access(p, IR_STORE, KIND_VOID, address, value, NULL);
    if (value->kind == KIND_REF && value->facts.is_null)
        store->flags |= NODE_NO_BARRIER;
}

Node *emit_fixed_load(Parser *p, Kind kind, JavaType type, Node *base, size_t offset)
{
    Address address = {.base = base, .access = {.offset = (int32_t)offset, .type = type}};
    Node *load = new_access(p, IR_LOAD, kind, address, 0);
    if (kind == KIND_I32)
        load->facts = facts_of_type(type);
    return number(p, load);
}

void remember_load(Parser *p, Address address, Node *value)
{
    Node *key = new_access(p, IR_LOAD, value->kind, address, 0);
    add_numbered(p, key, node_hash(key), value);
}

Node *remembered_load(Parser *p, Address address)
{
    Node *key = new_access(p, IR_LOAD, kind_of_type(address.access.type), address, 0);
    return find_numbered(p, key, node_hash(key));
}

/* ---- States ---- */

/* A state names roots, so that it keeps no refinement alive. */
static Node *value_for_state(Node *value)
{
    return value ? node_root(value) : NULL;
}

static State *new_state(Parser *p, uint32_t bci, uint32_t stack_count)
{
    const Scope *scope = p->scope;
    uint32_t local_count = scope->flow->local_count;
    uint32_t count = local_count + stack_count + scope->lock_count;
    State *state = arena_alloc(p->arena, sizeof(State) + count * sizeof(Node *));
    state->caller = scope->caller_state;
    state->method = scope->method;
    state->bci = bci;
    state->local_count = (uint16_t)local_count;
    state->stack_count = (uint16_t)stack_count;
    state->lock_count = (uint8_t)scope->lock_count;
    for (uint32_t i = 0; i < local_count; i++)
        if (flow_is_live(scope->flow, bci, i))
            state->values[i] = value_for_state(scope->values[i]);
    for (uint32_t i = 0; i < stack_count; i++)
        state->values[local_count + i] = value_for_state(scope->stack[i]);
    for (uint32_t i = 0; i < scope->lock_count; i++)
        state_locks(state)[i] = value_for_state(scope->locks[i]);
    return state;
}

State *state_at(Parser *p, uint32_t bci)
{
    return new_state(p, bci, p->scope->stack_count);
}

State *state_before(Parser *p)
{
    Scope *scope = p->scope;
    if (!scope->state_before)
        scope->state_before = new_state(p, scope->instruction.bci, scope->stack_count_before);
    return scope->state_before;
}

State *state_in_call(Parser *p)
{
    State *state = state_at(p, p->scope->instruction.bci);
    state->in_call = true;
    return state;
}

/* ---- Guards and blocks ---- */

bool may_speculate(const Parser *p, DeoptReason reason)
{
    return compilation_may_speculate_at(p->compilation, p->scope->method, p->scope->instruction.bci,
                                        reason);
}

Node *emit_guard(Parser *p, Test test, Node *a, Node *b, DeoptReason reason)
{
    Truth truth = test_decide(p->graph, test, a, b);
    if (truth == TRUTH_NEVER)
        emit_deoptimize(p, reason);
    if (truth == TRUTH_NEVER || (truth == TRUTH_ALWAYS && node_has(b, IR_FLOATS)))
        return a;
    Node *guard = node_new_binary(p->graph, IR_GUARD, a->kind, a, b);
    guard->test = test;
    guard->reason = reason;
    return emit(p, guard);
}

void emit_deoptimize(Parser *p, DeoptReason reason)
{
    Node *node = node_new(p->graph, IR_DEOPTIMIZE, KIND_VOID, 0);
    node->reason = reason;
    node->state = state_before(p);
    emit_end(p, node);
}

static Block *new_unreachable_block(Parser *p)
{
    Block *block = block_new(p->graph);
    block->unreachable = true;
    block_set_dominator(block, p->block);
    return block;
}

void abandon_block(Parser *p)
{
    if (is_alive(p) || p->block->last)
        p->block = new_unreachable_block(p);
}

void emit_end(Parser *p, Node *last)
{
    block_end(p->graph, p->block, last, 0);
    abandon_block(p);
}

Block *new_successor(Parser *p, Block *from, uint32_t index, float probability)
{
    Block *block = block_new(p->graph);
    block->unreachable = from->unreachable;
    block_link(p->graph, from, index, block, probability);
    block_set_dominator(block, from);
    return block;
}

/* Ranges are refined only against constants; the passes reason about the rest. */
static void refine_after_test(Parser *p, Block *block, Test test, Node *a, Node *b)
{
    if (node_has(a, IR_FLOATS) || (!node_has(b, IR_FLOATS) && !test_is_of_type(test)))
        return;
    Facts facts = facts_after_test(p->graph, test, a, b);
    if (!facts_equal(a->kind, facts, a->facts) || (test_is_of_type(test) && !(test & 1)))
        append_refinement(p, block, a, facts);
}

Block *emit_branch(Parser *p, Test test, Node *a, Node *b, float probability)
{
    test_simplify(p->graph, &test, &a, &b);
    a = refined(p, a);
    Block *from = p->block;
    Truth truth = test_decide(p->graph, test, a, b);
    if (truth == TRUTH_ALWAYS)
        return new_unreachable_block(p);
    if (truth == TRUTH_NEVER) {
        p->block = new_unreachable_block(p);
        return from;
    }
    Node *branch = node_new_binary(p->graph, IR_BRANCH, KIND_VOID, a, b);
    branch->test = test;
    block_end(p->graph, from, branch, 2);
    p->block = new_successor(p, from, 0, probability);
    Block *otherwise = new_successor(p, from, 1, 1 - probability);
    refine_after_test(p, otherwise, test_negated(test), a, b);
    refine_after_test(p, p->block, test, a, b);
    return otherwise;
}

/* ---- Joins ---- */

void add_path(Parser *p, Paths *paths, Node *value)
{
    if (is_alive(p))
        VECTOR_PUSH_IN(p->arena, paths, (Path){p->block, value});
    abandon_block(p);
}

void join_blocks(Parser *p, const Paths *paths)
{
    if (paths->count == 1) {
        p->block = paths->items[0].block;
        return;
    }
    p->block = block_new(p->graph);
    Block *dominator = paths->items[0].block;
    VECTOR_FOR_EACH(path, paths) {
        dominator = block_common_dominator(dominator, path->block);
        block_jump(p->graph, path->block, p->block);
    }
    block_set_dominator(p->block, dominator);
}

Node *join_values(Parser *p, const Paths *paths)
{
    Node *first = paths->items[0].value;
    bool same = true, same_root = true;
    for (uint32_t i = 1; i < paths->count; i++) {
        same &= paths->items[i].value == first;
        same_root &= node_root(paths->items[i].value) == node_root(first);
    }
    if (same)
        return first;

    Node *phi = node_new(p->graph, IR_PHI, first->kind, paths->count);
    for (uint32_t i = 0; i < paths->count; i++)
        phi->inputs[i] = refined_in(p, paths->items[i].block, paths->items[i].value);
    Facts facts = facts_infer(p->graph, phi);
    if (same_root) {
        Node *known = refined(p, node_root(first));
        return append_refinement(p, p->block, known, facts_both(known->kind, known->facts, facts));
    }
    phi->facts = facts;
    block_prepend(p->block, phi);
    return phi;
}

Node *join_paths(Parser *p, const Paths *paths, Kind kind)
{
    if (paths->count > 0)
        join_blocks(p, paths);
    if (kind == KIND_VOID)
        return NULL;
    return paths->count > 0 ? join_values(p, paths) : graph_constant(p->graph, kind, 0);
}

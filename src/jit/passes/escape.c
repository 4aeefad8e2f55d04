#include "jit/passes/escape.h"

enum { MAX_ARRAY_LENGTH = 16, MAX_EXIT_SEARCH = 16 };

typedef struct {
    Graph *graph;
    Arena *arena;
    Candidates found;
    bool has_phis;
} Analysis;

/* ---- Fields ---- */

/* Zero unless the access is to one whole field or element. */
static uint32_t offset_accessed(const Family *family, const Node *access)
{
    const Node *index = node_resolved(access->inputs[1]);
    const Class *cls = family->cls;
    MemoryAccess at = access->memory;
    if (!node_is_known(index) || !fits_int(index->facts.min))
        return 0;
    int64_t offset = at.offset + index->facts.min * (1 << at.scale);
    if (!class_is_array(cls)) {
        bool is_field = access->alias >= ALIAS_FIELDS && offset > 0 && offset < cls->instance_size;
        return is_field ? (uint32_t)offset : 0;
    }
    int64_t position = offset - ARRAY_DATA_OFFSET, size = 1 << cls->element_log2;
    JavaType element = cls->element_type == TYPE_BOOLEAN ? TYPE_BYTE : cls->element_type;
    bool is_element = at.type == element && position >= 0 && position % size == 0 &&
                      position / size < family->length;
    return is_element ? (uint32_t)offset : 0;
}

TrackedField *family_field(Family *family, const Node *access)
{
    uint32_t offset = offset_accessed(family, access);
    for (uint32_t i = 0; i < family->field_count; i++)
        if (family->fields[i].offset == offset)
            return family->fields[i].type == access->memory.type ? &family->fields[i] : NULL;
    if (offset == 0 || family->field_count == ESCAPE_MAX_FIELDS)
        return NULL;
    TrackedField *field = &family->fields[family->field_count++];
    *field = (TrackedField){offset, access->memory.type, UINT32_MAX, 0};
    return field;
}

/* ---- Candidates ---- */

static Candidate *add_candidate(Analysis *a, Node *node, Family *family)
{
    Candidates *found = &a->found;
    if (!found->by_node) {
        found->node_count = a->graph->node_count;
        found->by_node = ARENA_ARRAY(a->arena, Candidate *, found->node_count);
    }
    Candidate *candidate = found->by_node[node->id] = ARENA_NEW(a->arena, Candidate);
    candidate->node = node;
    candidate->family = family;
    VECTOR_PUSH_IN(a->arena, &found->all, candidate);
    return candidate;
}

static Family *new_family(Analysis *a, Class *cls)
{
    Family *family = ARENA_NEW(a->arena, Family);
    family->cls = cls;
    return family;
}

static void consider_allocation(Analysis *a, Node *node)
{
    Class *cls = node_as_class(a->graph, node->inputs[0]);
    if (node->op == IR_NEW) {
        if (cls->shape == SHAPE_PLAIN && !(cls->flags & CLASS_HAS_FINALIZER))
            add_candidate(a, node, new_family(a, cls));
    } else if (node_is_known(node->inputs[1]) && node->inputs[1]->facts.max <= MAX_ARRAY_LENGTH) {
        add_candidate(a, node, new_family(a, cls))->family->length =
            (int32_t)node->inputs[1]->facts.max;
    }
}

/* The phi of a shared box and a new one stands for a box of the value that the new one is given. */
static void consider_box(Analysis *a, Node *phi)
{
    uint32_t fresh = node_root(phi->inputs[1])->op == IR_NEW;
    const Node *made = node_root(phi->inputs[fresh]), *shared = node_root(phi->inputs[1 - fresh]);
    if (made->op != IR_NEW || shared->op != IR_LOAD)
        return;
    const Node *store = made->next;
    if (store->op != IR_STORE || store->inputs[0] != made || shared->inputs[0]->op != IR_OBJECT)
        return;
    Node *value = node_root(store->inputs[2]);
    if (value->block && (value->block == phi->block || !block_dominates(value->block, phi->block)))
        return;
    Family *family = new_family(a, node_as_class(a->graph, made->inputs[0]));
    family->cache = shared->inputs[0];
    if (family_field(family, store))
        add_candidate(a, phi, family)->boxed = value;
}

/* What a latch brings has not been looked at yet. */
static bool may_all_be_candidates(const Analysis *a, Node *phi)
{
    for (uint32_t i = 1; i < phi->input_count; i++) {
        Operation op = node_root(phi->inputs[i])->op;
        if (block_is_header(phi->block) ? op != IR_NEW && op != IR_PHI
                                        : !candidate_of(&a->found, phi->inputs[i]))
            return false;
    }
    return true;
}

static void consider_phi(Analysis *a, Node *phi)
{
    if (phi->flags & NODE_BOXES && phi->input_count == 2) {
        consider_box(a, phi);
        return;
    }
    const Candidate *first = candidate_of(&a->found, phi->inputs[0]);
    if (first && !class_is_array(first->family->cls) && may_all_be_candidates(a, phi)) {
        add_candidate(a, phi, first->family);
        a->has_phis = true;
    }
}

static void find_candidates(Analysis *a)
{
    FOR_EACH_BLOCK(block, a->graph) {
        FOR_EACH_NODE(node, block) {
            if (node->kind != KIND_REF)
                continue;
            if (node_is_allocation(node))
                consider_allocation(a, node);
            else if (node->op == IR_PHI)
                consider_phi(a, node);
            else if (node_has(node, IR_REFINES) && a->found.by_node)
                a->found.by_node[node->id] = a->found.by_node[node->inputs[0]->id];
        }
    }
}

/* ---- Phis ---- */

static Family *family_of(Candidate *candidate)
{
    Family *family = candidate->family;
    for (; family->joined; family = family->joined)
        if (family->joined->joined)
            family->joined = family->joined->joined;
    return candidate->family = family;
}

/* The last block of the loop from which `block` may be reached without another trip. */
static const Block *last_block_before(const Loop *loop, const Block *block)
{
    if (loop_contains(loop, block))
        return block;
    for (int i = 0; i < MAX_EXIT_SEARCH; i++, block = block->dominator)
        if (loop_contains(loop, block->dominator))
            return block->predecessors.count == 1 ? block->dominator : loop_latch(loop);
    return loop_latch(loop);
}

static void mention(const Analysis *a, const Node *value, const Block *block)
{
    Candidate *object = candidate_of(&a->found, value);
    if (!object)
        return;
    const Loop *loop = object->node->block->loop;
    object->last_use = MAX(object->last_use, block->id);
    if (loop)
        object->last_use_in_trip =
            MAX(object->last_use_in_trip, last_block_before(loop, block)->id);
}

static void mention_state(const Analysis *a, State *state, const Block *block, uint32_t mark)
{
    for (; state && state->mark != mark; state = state->caller) {
        state->mark = mark;
        for (uint32_t i = 0, count = state_value_count(state); i < count; i++)
            mention(a, state->values[i], block);
        for (const VirtualObject *object = state->objects; object; object = object->next)
            for (uint32_t i = 0; i < object->field_count; i++)
                mention(a, object->fields[i].value, block);
    }
}

static void find_last_uses(const Analysis *a)
{
    FOR_EACH_BLOCK(block, a->graph) {
        uint32_t mark = graph_new_mark(a->graph);
        FOR_EACH_NODE(node, block) {
            for (uint32_t i = 0; i < node->input_count; i++)
                mention(a, node->inputs[i],
                        node->op == IR_PHI ? block->predecessors.items[i] : block);
            mention_state(a, node->state, block, mark);
        }
    }
}

/* Whether, once it has passed along that edge, the object can be reached through that phi alone. */
static bool is_handed_over(Candidate *object, const Node *phi, uint32_t path)
{
    const Block *merge = phi->block, *from = merge->predecessors.items[path];
    const Block *home = object->node->block;
    if (from->loop && !loop_contains(from->loop, home))
        return false;
    FOR_EACH_PHI(other, merge)
        if (other != phi && other->kind == KIND_REF &&
            node_root(other->inputs[path]) == object->node)
            return false;
    bool ends_trip = from->id >= merge->id;
    bool in_same_trip = home->loop && loop_contains(home->loop, merge);
    return ends_trip || !block_dominates(home, merge) ||
           (in_same_trip ? object->last_use_in_trip : object->last_use) < merge->id;
}

static void join_inputs(const Analysis *a, Candidate *merged)
{
    const Node *phi = merged->node;
    for (uint32_t i = 0; i < phi->input_count; i++) {
        Candidate *input = candidate_of(&a->found, phi->inputs[i]);
        Family *ours = family_of(merged), *theirs = input ? family_of(input) : ours;
        ours->escapes |= !input || theirs->escapes || theirs->cls != ours->cls ||
                         theirs->cache != ours->cache || !is_handed_over(input, phi, i);
        if (theirs != ours)
            theirs->joined = ours;
    }
}

/* ---- Uses ---- */

static bool always_passes(Graph *graph, const Family *family, const Node *guard)
{
    Node any_member = {.op = IR_VIRTUAL, .kind = KIND_REF};
    any_member.facts = (Facts){.cls = family->cls, .exact = true, .non_null = true};
    return (test_is_of_type(guard->test) || node_is_constant(guard->inputs[1], 0)) &&
           test_decide(graph, guard->test, &any_member, guard->inputs[1]) == TRUTH_ALWAYS;
}

static bool is_harmless_access(Family *family, const Node *access)
{
    TrackedField *field = family_field(family, access);
    if (field && access->op == IR_STORE) {
        field->first_store = MIN(field->first_store, access->block->id);
        field->last_store = access->block->id;
    }
    return field && (!family->cache || (access->op == IR_LOAD && field == family->fields));
}

static bool is_harmless_use(const Analysis *a, Family *family, const Node *user, uint32_t input)
{
    switch (user->op) {
    case IR_REFINE:
        return true;
    case IR_GUARD:
        return input == 0 && always_passes(a->graph, family, user);
    case IR_PHI:
        return candidate_of(&a->found, user) && !candidate_of(&a->found, user)->boxed;
    case IR_MONITOR_ENTER:
    case IR_MONITOR_EXIT:
        return !family->cache;
    case IR_LOAD:
    case IR_STORE:
        return input == 0 && is_harmless_access(family, user);
    default:
        return false;
    }
}

static void find_escapes(const Analysis *a)
{
    FOR_EACH_BLOCK(block, a->graph) {
        FOR_EACH_NODE(node, block) {
            for (uint32_t i = 0; i < node->input_count; i++) {
                const Candidate *object = a->found.by_node[node->inputs[i]->id];
                if (object && !object->family->escapes)
                    object->family->escapes = !is_harmless_use(a, object->family, node, i);
            }
        }
    }
}

Candidates escape_analyze(Graph *graph, Arena *arena)
{
    Analysis a = {.graph = graph, .arena = arena};
    find_candidates(&a);
    if (a.has_phis)
        find_last_uses(&a);
    VECTOR_FOR_EACH(candidate, &a.found.all)
        if ((*candidate)->node->op == IR_PHI && !(*candidate)->boxed)
            join_inputs(&a, *candidate);
    VECTOR_FOR_EACH(candidate, &a.found.all)
        family_of(*candidate)->member_count++;
    if (a.found.by_node)
        find_escapes(&a);
    return a.found;
}

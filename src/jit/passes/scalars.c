/* scalars.c - replacing objects that do not escape by the values of their fields. */
#include "jit/passes/escape.h"

enum { MAX_OBJECTS = 64, MAX_CELLS = 2 << 20 };

typedef uint64_t ObjectSet;

typedef struct {
    Graph *graph;
    Arena *arena;
    Candidates candidates;
    Candidate *chosen[MAX_OBJECTS];
    uint32_t chosen_count, slot_count;

    /* A slot holds a field's value, or NULL where its object does not exist. */
    Node ***at_end, ***at_header; /* by block id */
    Node **slots;
    bool owns_slots;
    PointerMap named; /* from a state to the objects that its chain names */
} Replacer;

static void choose_objects(Replacer *r)
{
    size_t objects = 0, slots = 0;
    VECTOR_FOR_EACH(at, &r->candidates.all) {
        Candidate *object = *at;
        Family *family = object->family;
        if (family->fate == FAMILY_UNDECIDED && !family->escapes) {
            objects += family->member_count;
            slots += (size_t)family->member_count * family->field_count;
            bool fits = objects <= MAX_OBJECTS && slots * r->graph->blocks.count <= MAX_CELLS;
            family->fate = fits ? FAMILY_REPLACED : FAMILY_KEPT;
        }
        if (family->fate != FAMILY_REPLACED)
            continue;
        object->name = node_new(r->graph, IR_VIRTUAL, KIND_REF, 0);
        object->number = r->chosen_count;
        object->first_slot = r->slot_count;
        r->chosen[r->chosen_count++] = object;
        r->slot_count += family->field_count;
    }
}

static Candidate *chosen_object(const Replacer *r, const Node *value)
{
    Candidate *object = candidate_of(&r->candidates, value);
    return object && object->name ? object : NULL;
}

/* ---- Fields' values ---- */

static void set_slot(Replacer *r, uint32_t slot, Node *value)
{
    if (!r->owns_slots)
        r->slots = arena_copy(r->arena, r->slots, r->slot_count * sizeof(Node *));
    r->owns_slots = true;
    r->slots[slot] = value;
}

static uint32_t slot_accessed(const Candidate *object, const Node *access)
{
    Family *family = object->family;
    return object->first_slot + (uint32_t)(family_field(family, access) - family->fields);
}

static void merge_slot(Replacer *r, Block *block, uint32_t slot)
{
    bool differ = false;
    VECTOR_FOR_EACH(predecessor, &block->predecessors) {
        const Node *value = r->at_end[(*predecessor)->id][slot];
        if (!value) {
            set_slot(r, slot, NULL);
            return;
        }
        differ |= value != r->slots[slot];
    }
    if (!differ)
        return;
    Node *phi = node_new(r->graph, IR_PHI, r->slots[slot]->kind, block->predecessors.count);
    for (uint32_t i = 0; i < phi->input_count; i++)
        phi->inputs[i] = node_resolved(r->at_end[block->predecessors.items[i]->id][slot]);
    phi->facts = facts_infer(r->graph, phi);
    block_prepend(block, phi);
    set_slot(r, slot, phi);
}

static void open_loop(Replacer *r, Block *header)
{
    Node **phis = r->at_header[header->id] = ARENA_ARRAY(r->arena, Node *, r->slot_count);
    for (uint32_t i = 0; i < r->chosen_count; i++) {
        const Candidate *object = r->chosen[i];
        for (uint32_t k = 0, slot = object->first_slot; k < object->family->field_count;
             k++, slot++) {
            const TrackedField *field = &object->family->fields[k];
            Node *value = r->slots[slot];
            if (!value || field->last_store < header->id ||
                field->first_store > loop_latch(header->loop)->id)
                continue;
            phis[slot] = node_new_binary(r->graph, IR_PHI, value->kind, value, NULL);
            block_prepend(header, phis[slot]);
            set_slot(r, slot, phis[slot]);
        }
    }
}

/* The value that a phi's field has on one path. */
static Node *field_on_path(const Replacer *r, const Node *phi, uint32_t field, uint32_t path)
{
    const Block *from = phi->block->predecessors.items[path];
    return node_resolved(
        r->at_end[from->id][chosen_object(r, phi->inputs[path])->first_slot + field]);
}

static void merge_objects(Replacer *r, const Candidate *object)
{
    Block *block = object->node->block;
    for (uint32_t i = 0; i < object->family->field_count; i++) {
        Kind kind = kind_of_type(object->family->fields[i].type);
        Node *phi = node_new(r->graph, IR_PHI, kind, block->predecessors.count);
        for (uint32_t path = 0; path < (block_is_header(block) ? 1 : phi->input_count); path++)
            phi->inputs[path] = field_on_path(r, object->node, i, path);
        if (block_is_header(block))
            r->at_header[block->id][object->first_slot + i] = phi;
        block_prepend(block, phi);
        set_slot(r, object->first_slot + i, phi);
    }
}

static void enter_block(Replacer *r, Block *block)
{
    r->owns_slots = false;
    if (block->predecessors.count > 0)
        r->slots = r->at_end[block->predecessors.items[0]->id];
    if (block_is_header(block))
        open_loop(r, block);
    else if (block->predecessors.count > 1)
        for (uint32_t slot = 0; slot < r->slot_count; slot++)
            if (r->slots[slot])
                merge_slot(r, block, slot);
    FOR_EACH_PHI(phi, block) {
        const Candidate *object = chosen_object(r, phi);
        if (object && object->boxed)
            set_slot(r, object->first_slot, object->boxed);
        else if (object)
            merge_objects(r, object);
    }
}

static void close_loop(Replacer *r, const Block *header)
{
    Node **phis = r->at_header[header->id];
    for (uint32_t slot = 0; slot < r->slot_count; slot++)
        if (phis[slot])
            phis[slot]->inputs[1] = r->slots[slot];
    FOR_EACH_PHI(phi, header) {
        const Candidate *object = chosen_object(r, phi);
        for (uint32_t i = 0; object && i < object->family->field_count; i++)
            phis[object->first_slot + i]->inputs[1] = field_on_path(r, phi, i, 1);
    }
}

static void leave_block(Replacer *r, Block *block)
{
    r->at_end[block->id] = r->slots;
    if (block->loop && block == loop_latch(block->loop))
        close_loop(r, block->loop->header);
}

/* ---- States ---- */

static ObjectSet set_of(const Replacer *r, const Node *value)
{
    const Candidate *object = chosen_object(r, value);
    return object ? (ObjectSet)1 << object->number : 0;
}

/* Also marks their locks as elided, which is right for every user of the state. */
static ObjectSet objects_named(Replacer *r, State *state)
{
    if (!state)
        return 0;
    const PointerEntry *known = pointer_map_find(&r->named, state);
    if (known)
        return known->number;
    ObjectSet named = objects_named(r, state->caller);
    for (uint32_t i = 0, count = state_value_count(state); i < count; i++)
        named |= set_of(r, state->values[i]);
    for (uint32_t i = 0; i < state->lock_count; i++)
        if (set_of(r, state_locks(state)[i]))
            state->elided_locks |= 1u << i;
    for (const VirtualObject *object = state->objects; object; object = object->next)
        for (uint32_t i = 0; i < object->field_count; i++)
            named |= set_of(r, object->fields[i].value);
    pointer_map_enter(r->arena, &r->named, state)->number = named;
    return named;
}

static VirtualObject *describe(Replacer *r, const Candidate *object, VirtualObject *next)
{
    const Family *family = object->family;
    size_t size = sizeof(VirtualObject) + (family->field_count + 1) * sizeof(VirtualField);
    VirtualObject *described = arena_alloc(r->graph->arena, size);
    *described = (VirtualObject){next, object->name, family->cls, family->length, 0};
    if (family->cache)
        described->fields[described->field_count++] =
            (VirtualField){BOX_CACHE_OFFSET, TYPE_REFERENCE, family->cache};
    for (uint32_t i = 0; i < family->field_count; i++) {
        Node *value = node_root(r->slots[object->first_slot + i]);
        if (family->cache || !node_is_constant(value, 0))
            described->fields[described->field_count++] =
                (VirtualField){family->fields[i].offset, family->fields[i].type, value};
    }
    return described;
}

static void describe_objects(Replacer *r, Node *node)
{
    ObjectSet named = objects_named(r, node->state);
    if (named)
        node->state = state_copy(r->graph, node->state);
    for (; named; named &= named - 1)
        node->state->objects = describe(r, r->chosen[__builtin_ctzll(named)], node->state->objects);
}

/* ---- Rewriting ---- */

static void clear_fields(Replacer *r, const Candidate *object)
{
    for (uint32_t i = 0; i < object->family->field_count; i++)
        set_slot(r, object->first_slot + i,
                 graph_constant(r->graph, kind_of_type(object->family->fields[i].type), 0));
}

/* Uses still name the nodes that were found, as only a sweep follows replacements. */
static void rewrite(Replacer *r, Node *node)
{
    Candidate *object = node->input_count > 0 ? chosen_object(r, node->inputs[0]) : NULL;
    if (node_is_allocation(node) && chosen_object(r, node)) {
        clear_fields(r, chosen_object(r, node));
    } else if (!object) {
        describe_objects(r, node);
    } else if (node->op == IR_LOAD) {
        replace_keeping_facts(r->graph, node, node_resolved(r->slots[slot_accessed(object, node)]));
    } else if (node_has(node, IR_REFINES)) {
        node_replace(node, object->name);
    } else {
        if (node->op == IR_STORE)
            set_slot(r, slot_accessed(object, node), value_stored(r->graph, node));
        node_remove(node);
    }
}

Change replace_allocations(Graph *graph)
{
    SCRATCH_ARENA(arena);
    Replacer r = {.graph = graph, .arena = &arena, .candidates = escape_analyze(graph, &arena)};
    choose_objects(&r);
    if (r.chosen_count == 0)
        return CHANGED_NOTHING;

    r.at_end = ARENA_ARRAY(&arena, Node **, graph->blocks.count);
    r.at_header = ARENA_ARRAY(&arena, Node **, graph->blocks.count);
    r.slots = ARENA_ARRAY(&arena, Node *, r.slot_count);
    FOR_EACH_BLOCK(block, graph) {
        enter_block(&r, block);
        FOR_EACH_NODE(node, block)
            if (node->op != IR_PHI)
                rewrite(&r, node);
        leave_block(&r, block);
    }
    for (uint32_t i = 0; i < r.chosen_count; i++)
        node_replace(r.chosen[i]->node, r.chosen[i]->name);
    return CHANGED_NODES;
}

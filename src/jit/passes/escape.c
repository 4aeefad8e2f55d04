/* escape.c - escape analysis and scalar replacement.
 *
 * An object is replaced if all that is ever done with it is to read and write fixed places in it,
 * to lock it and to name it in states. Paths that were never taken are only states, so an escape on
 * one of those costs nothing: deoptimizing makes the object.
 */
#include "jit/passes/loops.h"

enum { MAX_OBJECTS = 64, MAX_FIELDS = 24, MAX_ARRAY_LENGTH = 16, MAX_CELLS = 2 << 20 };

typedef uint64_t ObjectSet;

typedef struct {
    uint32_t offset;
    JavaType type;
    uint32_t first_store, last_store; /* bounds on the ids of the blocks that write it */
} TrackedField;

typedef struct {
    Node *allocation;
    Class *cls;
    bool escapes;
    uint32_t field_count;
    TrackedField fields[MAX_FIELDS];

    /* Once it has been chosen. */
    uint32_t number, first_slot;
    Node *name;
} Candidate;

typedef struct {
    Graph *graph;
    Arena *arena;
    uint32_t node_count;
    Candidate **candidates; /* by the id of an allocation or a refinement of one */
    VECTOR(Candidate *) all;
    Candidate *chosen[MAX_OBJECTS];
    uint32_t chosen_count, slot_count;

    /* A slot holds a field's value, or NULL where its object does not exist. */
    Node ***at_end, ***at_header; /* by block id */
    Node **slots;
    bool owns_slots;
    PointerMap named; /* from a state to the objects that its chain names */
} Escape;

static Candidate *candidate_of(const Escape *e, const Node *value)
{
    return value && value->id < e->node_count ? e->candidates[value->id] : NULL;
}

/* ---- Finding what does not escape ---- */

static bool is_replaceable(const Graph *graph, const Node *node)
{
    if (node->op == IR_NEW_ARRAY)
        return node_is_known(node->inputs[1]) && node->inputs[1]->facts.max <= MAX_ARRAY_LENGTH;
    if (node->op != IR_NEW)
        return false;
    const Class *cls = node_as_class(graph, node->inputs[0]);
    return cls->shape == SHAPE_PLAIN && !(cls->flags & CLASS_HAS_FINALIZER);
}

static int32_t length_of(const Candidate *object)
{
    const Node *node = object->allocation;
    return node->op == IR_NEW_ARRAY ? (int32_t)node->inputs[1]->facts.max : 0;
}

/* Returns zero unless the access is to one whole field or element. */
static uint32_t offset_accessed(const Candidate *object, const Node *access)
{
    const Node *index = node_resolved(access->inputs[1]);
    const Class *cls = object->cls;
    MemoryAccess at = access->memory;
    if (!node_is_known(index) || !fits_int(index->facts.min))
        return 0;
    int64_t offset = at.offset + index->facts.min * (1 << at.scale);
    if (!class_is_array(cls))
        return access->alias >= ALIAS_FIELDS && offset > 0 && offset < cls->instance_size
                   ? (uint32_t)offset
                   : 0;
    int64_t position = offset - ARRAY_DATA_OFFSET, size = 1 << cls->element_log2;
    JavaType element = cls->element_type == TYPE_BOOLEAN ? TYPE_BYTE : cls->element_type;
    bool is_element = at.type == element && position >= 0 && position % size == 0 &&
                      position / size < length_of(object);
    return is_element ? (uint32_t)offset : 0;
}

static TrackedField *field_accessed(Candidate *object, const Node *access)
{
    uint32_t offset = offset_accessed(object, access);
    for (uint32_t i = 0; i < object->field_count; i++)
        if (object->fields[i].offset == offset)
            return object->fields[i].type == access->memory.type ? &object->fields[i] : NULL;
    if (offset == 0 || object->field_count == MAX_FIELDS)
        return NULL;
    TrackedField *field = &object->fields[object->field_count++];
    *field = (TrackedField){offset, access->memory.type, UINT32_MAX, 0};
    return field;
}

static bool is_harmless_use(Candidate *object, const Node *user, uint32_t input)
{
    if (user->op != IR_LOAD && user->op != IR_STORE)
        return user->op == IR_REFINE || user->op == IR_MONITOR_ENTER || user->op == IR_MONITOR_EXIT;
    TrackedField *field = input == 0 ? field_accessed(object, user) : NULL;
    if (field && user->op == IR_STORE) {
        field->first_store = MIN(field->first_store, user->block->id);
        field->last_store = user->block->id;
    }
    return field;
}

static void find_candidates(Escape *e)
{
    FOR_EACH_BLOCK(block, e->graph) {
        FOR_EACH_NODE(node, block) {
            if (node->op == IR_REFINE && e->candidates) {
                e->candidates[node->id] = e->candidates[node->inputs[0]->id];
            } else if (is_replaceable(e->graph, node)) {
                if (!e->candidates)
                    e->candidates = ARENA_ARRAY(e->arena, Candidate *, e->node_count);
                Candidate *object = e->candidates[node->id] = ARENA_NEW(e->arena, Candidate);
                object->allocation = node;
                object->cls = node_as_class(e->graph, node->inputs[0]);
                VECTOR_PUSH_IN(e->arena, &e->all, object);
            }
        }
    }
}

static void find_escapes(Escape *e)
{
    FOR_EACH_BLOCK(block, e->graph) {
        FOR_EACH_NODE(node, block) {
            for (uint32_t i = 0; i < node->input_count; i++) {
                Candidate *object = e->candidates[node->inputs[i]->id];
                if (object && !object->escapes)
                    object->escapes = !is_harmless_use(object, node, i);
            }
        }
    }
}

static void choose_objects(Escape *e)
{
    VECTOR_FOR_EACH(at, &e->all) {
        Candidate *object = *at;
        size_t cells = (size_t)(e->slot_count + object->field_count) * e->graph->blocks.count;
        if (object->escapes || e->chosen_count == MAX_OBJECTS || cells > MAX_CELLS)
            continue;
        object->name = node_new(e->graph, IR_VIRTUAL, KIND_REF, 0);
        object->name->facts = object->allocation->facts;
        object->number = e->chosen_count;
        object->first_slot = e->slot_count;
        e->chosen[e->chosen_count++] = object;
        e->slot_count += object->field_count;
    }
}

static Candidate *chosen_object(const Escape *e, const Node *value)
{
    Candidate *object = candidate_of(e, value);
    return object && object->name ? object : NULL;
}

/* ---- Fields' values ---- */

static void set_slot(Escape *e, uint32_t slot, Node *value)
{
    if (!e->owns_slots)
        e->slots = arena_copy(e->arena, e->slots, e->slot_count * sizeof(Node *));
    e->owns_slots = true;
    e->slots[slot] = value;
}

static uint32_t slot_accessed(Candidate *object, const Node *access)
{
    return object->first_slot + (uint32_t)(field_accessed(object, access) - object->fields);
}

static void merge_slot(Escape *e, Block *block, uint32_t slot)
{
    bool differ = false;
    VECTOR_FOR_EACH(predecessor, &block->predecessors) {
        const Node *value = e->at_end[(*predecessor)->id][slot];
        if (!value) {
            set_slot(e, slot, NULL);
            return;
        }
        differ |= value != e->slots[slot];
    }
    if (!differ)
        return;
    Node *phi = node_new(e->graph, IR_PHI, e->slots[slot]->kind, block->predecessors.count);
    for (uint32_t i = 0; i < phi->input_count; i++)
        phi->inputs[i] = node_resolved(e->at_end[block->predecessors.items[i]->id][slot]);
    phi->facts = facts_infer(e->graph, phi);
    block_prepend(block, phi);
    set_slot(e, slot, phi);
}

static void open_loop(Escape *e, Block *header)
{
    Node **phis = e->at_header[header->id] = ARENA_ARRAY(e->arena, Node *, e->slot_count);
    for (uint32_t i = 0; i < e->chosen_count; i++) {
        const Candidate *object = e->chosen[i];
        for (uint32_t k = 0, slot = object->first_slot; k < object->field_count; k++, slot++) {
            const TrackedField *field = &object->fields[k];
            Node *value = e->slots[slot];
            if (!value || field->last_store < header->id ||
                field->first_store > loop_latch(header->loop)->id)
                continue;
            phis[slot] = node_new_binary(e->graph, IR_PHI, value->kind, value, NULL);
            block_prepend(header, phis[slot]);
            set_slot(e, slot, phis[slot]);
        }
    }
}

static void enter_block(Escape *e, Block *block)
{
    e->owns_slots = false;
    if (block->predecessors.count > 0)
        e->slots = e->at_end[block->predecessors.items[0]->id];
    if (block_is_header(block))
        open_loop(e, block);
    else if (block->predecessors.count > 1)
        for (uint32_t slot = 0; slot < e->slot_count; slot++)
            if (e->slots[slot])
                merge_slot(e, block, slot);
}

static void leave_block(Escape *e, Block *block)
{
    e->at_end[block->id] = e->slots;
    if (!block->loop || block != loop_latch(block->loop))
        return;
    Node **phis = e->at_header[block->loop->header->id];
    for (uint32_t slot = 0; slot < e->slot_count; slot++)
        if (phis[slot])
            phis[slot]->inputs[1] = e->slots[slot];
}

/* ---- States ---- */

static ObjectSet set_of(const Escape *e, const Node *value)
{
    const Candidate *object = chosen_object(e, value);
    return object ? (ObjectSet)1 << object->number : 0;
}

/* Also marks their locks as elided, which is right for every user of the state. */
static ObjectSet objects_named(Escape *e, State *state)
{
    if (!state)
        return 0;
    const PointerEntry *known = pointer_map_find(&e->named, state);
    if (known)
        return known->number;
    ObjectSet named = objects_named(e, state->caller);
    for (uint32_t i = 0, count = state_value_count(state); i < count; i++)
        named |= set_of(e, state->values[i]);
    for (uint32_t i = 0; i < state->lock_count; i++)
        if (set_of(e, state_locks(state)[i]))
            state->elided_locks |= 1u << i;
    for (const VirtualObject *object = state->objects; object; object = object->next)
        for (uint32_t i = 0; i < object->field_count; i++)
            named |= set_of(e, object->fields[i].value);
    pointer_map_enter(e->arena, &e->named, state)->number = named;
    return named;
}

static VirtualObject *describe(Escape *e, const Candidate *object, VirtualObject *next)
{
    size_t size = sizeof(VirtualObject) + object->field_count * sizeof(VirtualField);
    VirtualObject *described = arena_alloc(e->graph->arena, size);
    *described = (VirtualObject){next, object->name, object->cls, length_of(object), 0};
    for (uint32_t i = 0; i < object->field_count; i++) {
        Node *value = node_root(e->slots[object->first_slot + i]);
        if (!node_is_constant(value, 0))
            described->fields[described->field_count++] =
                (VirtualField){object->fields[i].offset, object->fields[i].type, value};
    }
    return described;
}

static void describe_objects(Escape *e, Node *node)
{
    ObjectSet named = objects_named(e, node->state);
    if (named)
        node->state = state_copy(e->graph, node->state);
    for (; named; named &= named - 1)
        node->state->objects = describe(e, e->chosen[__builtin_ctzll(named)], node->state->objects);
}

/* ---- Rewriting ---- */

static void replace_allocation(Escape *e, const Candidate *object)
{
    for (uint32_t i = 0; i < object->field_count; i++)
        set_slot(e, object->first_slot + i,
                 graph_constant(e->graph, kind_of_type(object->fields[i].type), 0));
    node_replace(object->allocation, object->name);
}

/* Uses still name the nodes that were found, as only a sweep follows replacements. */
static void rewrite(Escape *e, Node *node)
{
    Candidate *object = node->input_count > 0 ? chosen_object(e, node->inputs[0]) : NULL;
    if (node_is_allocation(node) && chosen_object(e, node)) {
        replace_allocation(e, chosen_object(e, node));
    } else if (!object) {
        describe_objects(e, node);
    } else if (node->op == IR_LOAD) {
        replace_keeping_facts(e->graph, node, node_resolved(e->slots[slot_accessed(object, node)]));
    } else if (node->op == IR_REFINE) {
        node_replace(node, object->name);
    } else {
        if (node->op == IR_STORE)
            set_slot(e, slot_accessed(object, node), value_stored(e->graph, node));
        node_remove(node);
    }
}

Change replace_allocations(Graph *graph)
{
    SCRATCH_ARENA(arena);
    Escape e = {.graph = graph, .arena = &arena, .node_count = graph->node_count};
    find_candidates(&e);
    if (!e.candidates)
        return CHANGED_NOTHING;
    find_escapes(&e);
    choose_objects(&e);
    if (e.chosen_count == 0)
        return CHANGED_NOTHING;

    e.at_end = ARENA_ARRAY(&arena, Node **, graph->blocks.count);
    e.at_header = ARENA_ARRAY(&arena, Node **, graph->blocks.count);
    e.slots = ARENA_ARRAY(&arena, Node *, e.slot_count);
    FOR_EACH_BLOCK(block, graph) {
        enter_block(&e, block);
        FOR_EACH_NODE(node, block)
            if (node->op != IR_PHI)
                rewrite(&e, node);
        leave_block(&e, block);
    }
    return CHANGED_NODES;
}

#include "jit/passes/memory.h"

enum { GRANULE = 2, GRANULE_COUNT = 64, MAX_MERGED_PATHS = 8 };

static size_t heap_size(const KnownHeap *heap)
{
    return offsetof(KnownHeap, contents) + heap->count * sizeof(Content);
}

static KnownHeap *change_heap(Memory *memory)
{
    memory->same = NULL;
    return &memory->now;
}

static void forget_everything(Memory *memory)
{
    static const KnownHeap empty;
    memory->now.count = memory->now.fresh_count = 0;
    memory->same = &empty;
}

void memory_initialize(Memory *memory, Graph *graph, Arena *arena)
{
    memory->graph = graph;
    memory->arena = arena;
    memory->loops = loops_summarize(graph, arena);
    memory->at_end = ARENA_ARRAY(arena, const KnownHeap *, graph->block_count);
    forget_everything(memory);
}

/* ---- Places ---- */

static Place place_of(Node *access)
{
    MemoryAccess at = access->memory;
    Place place = {node_root(access->inputs[0]), NULL, at.offset, access->alias, at.type, at.scale};
    int64_t constant = 0;
    Node *index = without_offset(access->inputs[1], &constant);
    if (index->op == IR_CONSTANT)
        constant += index->bits;
    else
        place.index = index;
    if (index->kind == KIND_I32)
        constant = (int32_t)constant;
    place.offset += constant * (1 << at.scale);
    return place;
}

static int64_t end_of(const Place *place)
{
    return place->offset + (1 << type_size_log2(place->type));
}

static bool have_same_index(const Place *a, const Place *b)
{
    return a->index == b->index && (!a->index || a->scale == b->scale);
}

static bool are_same_place(const Place *a, const Place *b)
{
    return a->base == b->base && a->offset == b->offset && a->alias == b->alias &&
           a->type == b->type && have_same_index(a, b);
}

static bool was_known_before_allocation(const Node *value, const Node *allocation)
{
    return node_is_allocation(allocation) && value->block && value->block != allocation->block &&
           block_dominates(value->block, allocation->block);
}

static bool may_be_same_object(Graph *graph, Node *a, Node *b)
{
    return a == b || a->kind != b->kind ||
           !(test_decide(graph, TEST_EQ, a, b) == TRUTH_NEVER ||
             was_known_before_allocation(a, b) || was_known_before_allocation(b, a));
}

static bool may_overlap(Graph *graph, const Place *a, const Place *b)
{
    if (a->alias != b->alias)
        return false;
    if (have_same_index(a, b) && (end_of(a) <= b->offset || end_of(b) <= a->offset))
        return false;
    return may_be_same_object(graph, a->base, b->base);
}

/* All of them, if the place has no fixed position among them. */
static uint64_t granules_of(const Place *place)
{
    if (place->index || place->offset < 0 || end_of(place) > GRANULE * GRANULE_COUNT)
        return UINT64_MAX;
    int64_t first = place->offset / GRANULE, last = (end_of(place) - 1) / GRANULE;
    return UINT64_MAX << first & UINT64_MAX >> (GRANULE_COUNT - 1 - last);
}

/* ---- One heap ---- */

static const FreshObject *find_fresh(const KnownHeap *heap, const Node *object)
{
    for (uint32_t i = 0; i < heap->fresh_count; i++)
        if (heap->fresh[i].allocation == object)
            return &heap->fresh[i];
    return NULL;
}

static Node *find_content(Graph *graph, const KnownHeap *heap, const Place *place)
{
    for (uint32_t i = heap->count; i-- > 0;)
        if (are_same_place(&heap->contents[i].place, place))
            return node_resolved(heap->contents[i].value);
    const FreshObject *fresh = find_fresh(heap, place->base);
    if (fresh && !(fresh->written & granules_of(place)))
        return graph_constant(graph, kind_of_type(place->type), 0);
    return NULL;
}

static void remember(Memory *memory, const Place *place, Node *value)
{
    KnownHeap *heap = change_heap(memory);
    if (heap->count == MEMORY_PLACES) {
        enum { DROPPED = MEMORY_PLACES / 4 };
        heap->count -= DROPPED;
        memmove(heap->contents, heap->contents + DROPPED, heap->count * sizeof(Content));
    }
    heap->contents[heap->count++] = (Content){*place, value};
}

static void forget_place(Memory *memory, const Place *place)
{
    KnownHeap *heap = change_heap(memory);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < heap->count; i++)
        if (!may_overlap(memory->graph, &heap->contents[i].place, place))
            heap->contents[kept++] = heap->contents[i];
    heap->count = kept;
    for (uint32_t i = 0; i < heap->fresh_count; i++)
        if (may_be_same_object(memory->graph, heap->fresh[i].allocation, place->base))
            heap->fresh[i].written |= granules_of(place);
}

static void forget_aliases(Memory *memory, const AliasSet *aliases)
{
    KnownHeap *heap = change_heap(memory);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < heap->count; i++)
        if (!alias_set_has(aliases, heap->contents[i].place.alias))
            heap->contents[kept++] = heap->contents[i];
    heap->count = kept;
    heap->fresh_count = 0;
}

/* ---- Nodes ---- */

void memory_pass(Memory *memory, Node *node)
{
    Alias clobbered = node_clobbers(node);
    if (clobbered == ALIAS_ANY) {
        forget_everything(memory);
    } else if (clobbered != ALIAS_NONE) {
        AliasSet aliases = {0};
        alias_set_add(&aliases, clobbered);
        forget_aliases(memory, &aliases);
    }
    for (uint32_t i = 0; node_has(node, IR_STOPS) && i < memory->now.fresh_count; i++)
        change_heap(memory)->fresh[i].is_young = false;

    if (node_is_allocation(node)) {
        KnownHeap *heap = change_heap(memory);
        if (heap->fresh_count == MEMORY_FRESH_OBJECTS)
            memmove(heap->fresh, heap->fresh + 1, --heap->fresh_count * sizeof(FreshObject));
        heap->fresh[heap->fresh_count++] = (FreshObject){.allocation = node, .is_young = true};
    }
}

static bool is_tracked(const Node *access, Kind kind)
{
    return access->memory.order == ORDER_PLAIN && access->alias >= ALIAS_THREAD && kind < KIND_V128;
}

Node *memory_load(Memory *memory, Node *load)
{
    if (!is_tracked(load, load->kind)) {
        memory_pass(memory, load);
        return NULL;
    }
    Place place = place_of(load);
    Node *value = find_content(memory->graph, &memory->now, &place);
    if (!value)
        remember(memory, &place, load);
    return value && value->kind == load->kind ? value : NULL;
}

bool memory_store(Memory *memory, Node *store)
{
    Node *value = store->inputs[2];
    const FreshObject *fresh = find_fresh(&memory->now, node_root(store->inputs[0]));
    if (value->kind == KIND_REF && (value->facts.is_null || (fresh && fresh->is_young)))
        store->flags |= NODE_NO_BARRIER;
    if (!is_tracked(store, value->kind)) {
        memory_pass(memory, store);
        return true;
    }
    Place place = place_of(store);
    Node *old = find_content(memory->graph, &memory->now, &place);
    if (old && node_root(old) == node_root(value))
        return false;
    forget_place(memory, &place);
    remember(memory, &place, value_stored(memory->graph, store));
    return true;
}

/* ---- Blocks ---- */

static const KnownHeap *heap_from(const Memory *memory, const Block *block, uint32_t index)
{
    return memory->at_end[block->predecessors.items[index]->id];
}

/* Returns NULL unless every path knows the content. */
static Node *merge_content(Memory *memory, Block *block, const Content *content)
{
    uint32_t count = block->predecessors.count;
    Node *values[MAX_MERGED_PATHS] = {node_resolved(content->value)};
    bool differ = false;
    for (uint32_t i = 1; i < count; i++) {
        values[i] = find_content(memory->graph, heap_from(memory, block, i), &content->place);
        if (!values[i] || values[i]->kind != values[0]->kind)
            return NULL;
        differ |= values[i] != values[0];
    }
    if (!differ)
        return values[0];
    Node *phi = node_new(memory->graph, IR_PHI, values[0]->kind, count);
    memcpy(phi->inputs, values, count * sizeof(Node *));
    phi->facts = facts_infer(memory->graph, phi);
    block_prepend(block, phi);
    return phi;
}

static bool is_available_in(const Node *value, const Block *block)
{
    return !value || !value->block || block_dominates(value->block, block);
}

static void merge_contents(Memory *memory, Block *block)
{
    KnownHeap *heap = change_heap(memory);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < heap->count; i++) {
        Content content = heap->contents[i];
        if (is_available_in(content.place.index, block) &&
            (content.value = merge_content(memory, block, &content)))
            heap->contents[kept++] = content;
    }
    heap->count = kept;
}

static void merge_fresh_objects(Memory *memory, const KnownHeap *other)
{
    KnownHeap *heap = change_heap(memory);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < heap->fresh_count; i++) {
        FreshObject ours = heap->fresh[i];
        const FreshObject *theirs = find_fresh(other, ours.allocation);
        if (theirs)
            heap->fresh[kept++] = (FreshObject){ours.allocation, ours.written | theirs->written,
                                                ours.is_young && theirs->is_young};
    }
    heap->fresh_count = kept;
}

void memory_enter(Memory *memory, Block *block)
{
    uint32_t count = block->predecessors.count;
    if (count == 0 || count > MAX_MERGED_PATHS) {
        forget_everything(memory);
        return;
    }
    const KnownHeap *first = heap_from(memory, block, 0);
    if (memory->same != first)
        memcpy(&memory->now, first, heap_size(first));
    memory->same = first;
    if (block_is_header(block)) {
        forget_aliases(memory, &memory->loops[block->id].clobbers);
        return;
    }
    bool all_alike = true;
    for (uint32_t i = 1; i < count; i++)
        all_alike &= heap_from(memory, block, i) == first;
    if (all_alike)
        return;
    merge_contents(memory, block);
    for (uint32_t i = 1; i < count; i++)
        merge_fresh_objects(memory, heap_from(memory, block, i));
}

void memory_leave(Memory *memory, const Block *block)
{
    if (!memory->same && block->successor_count > 0)
        memory->same = arena_copy(memory->arena, &memory->now, heap_size(&memory->now));
    memory->at_end[block->id] = memory->same;
}

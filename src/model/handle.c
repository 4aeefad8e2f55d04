#include "model/handle.h"

#include "model/vm.h"

enum { HANDLE_BLOCK_SLOTS = 254, TABLE_FIRST_SLOTS = 256 };

/* A thread's handles. Only the newest block is not full. */
struct HandleBlock {
    HandleBlock *previous;
    Ref slots[HANDLE_BLOCK_SLOTS];
};

static void visit_slots(Ref *first, const Ref *end, RefVisitor *visitor)
{
    for (Ref *slot = first; slot != end; slot++) {
        if (!ref_is_null(*slot))
            visitor->visit(visitor, slot);
    }
}

void handle_area_grow(Thread *self)
{
    while (self->handle_top != self->handle_end)
        *self->handle_top++ = REF_NULL;
    HandleBlock *block = xmalloc(sizeof *block);
    block->previous = self->handle_block;
    self->handle_block = block;
    self->handle_top = block->slots;
    self->handle_end = block->slots + HANDLE_BLOCK_SLOTS;
}

void handle_area_shrink(const HandleMark *mark)
{
    Thread *thread = mark->thread;
    while (thread->handle_block != mark->block) {
        HandleBlock *block = thread->handle_block;
        thread->handle_block = block->previous;
        free(block);
    }
    thread->handle_top = mark->top;
    thread->handle_end = mark->block ? mark->block->slots + HANDLE_BLOCK_SLOTS : NULL;
}

Ref *handle_block_start(const Thread *thread)
{
    return thread->handle_block ? thread->handle_block->slots : NULL;
}

void handle_area_visit(Thread *thread, RefVisitor *visitor)
{
    for (HandleBlock *block = thread->handle_block; block; block = block->previous) {
        bool is_newest = block == thread->handle_block;
        visit_slots(block->slots,
                    is_newest ? thread->handle_top : block->slots + HANDLE_BLOCK_SLOTS, visitor);
    }
}

/* Each segment is twice the size of the one before. After its slots come as many links, which chain
 * the free slots; those hold null. */
typedef struct Segment {
    struct Segment *previous;
    uint32_t capacity;
    uint32_t used;
    Ref slots[];
} Segment;

typedef struct {
    Segment *newest;
    Ref *first_free;
} SlotTable;

typedef struct HandleTables {
    SlotTable tables[HANDLES_WEAK + 1];
} HandleTables;

static Mutex tables_lock;

static Segment *segment_of(const SlotTable *table, const Ref *slot)
{
    Segment *segment = table->newest;
    while (segment && !(segment->slots <= slot && slot < segment->slots + segment->used))
        segment = segment->previous;
    return segment;
}

static Meta32 *free_link(const SlotTable *table, Ref *slot)
{
    return (Meta32 *)(slot + segment_of(table, slot)->capacity);
}

static Ref *take_slot(SlotTable *table)
{
    Ref *slot = table->first_free;
    if (slot) {
        table->first_free = meta_unpack(*free_link(table, slot));
        return slot;
    }
    Segment *newest = table->newest;
    if (!newest || newest->used == newest->capacity) {
        uint32_t capacity = newest ? 2 * newest->capacity : TABLE_FIRST_SLOTS;
        table->newest = meta_alloc(sizeof(Segment) + capacity * (sizeof(Ref) + sizeof(Meta32)));
        *table->newest = (Segment){.previous = newest, .capacity = capacity};
    }
    return &table->newest->slots[table->newest->used++];
}

Handle handle_table_add(HandleTable table, Ref ref)
{
    MUTEX_GUARD(&tables_lock);
    if (!vm->handles)
        vm->handles = meta_alloc(sizeof(HandleTables));
    Ref *slot = take_slot(&vm->handles->tables[table]);
    *slot = ref;
    return (Handle){slot};
}

void handle_table_remove(HandleTable table, Handle handle)
{
    if (!handle.slot)
        return;
    MUTEX_GUARD(&tables_lock);
    SlotTable *slots = &vm->handles->tables[table];
    *handle.slot = REF_NULL;
    *free_link(slots, handle.slot) = meta_pack(slots->first_free);
    slots->first_free = handle.slot;
}

bool handle_table_contains(HandleTable table, Handle handle)
{
    MUTEX_GUARD(&tables_lock);
    return vm->handles && segment_of(&vm->handles->tables[table], handle.slot);
}

void handle_table_visit(HandleTable table, RefVisitor *visitor)
{
    if (!vm->handles)
        return;
    for (Segment *at = vm->handles->tables[table].newest; at; at = at->previous)
        visit_slots(at->slots, at->slots + at->used, visitor);
}

/* The young collection. It copies depth first, so that a parent and its children end up together,
 * from a stack of slots whose targets are prefetched when they are pushed.
 *
 * A copied object's class becomes zero and its status word says where it went. When several workers
 * share the copying, each fills buffers of its own, and of two that copy one object the first to
 * change its header wins. The loops are compiled twice, so that a lone worker pays for none of it.
 */
#include "gc/barrier.h"
#include "gc/cards.h"
#include "gc/collectors.h"
#include "gc/discovery.h"
#include "gc/large.h"
#include "gc/scan.h"
#include "gc/workers.h"
#include "model/upcalls.h"

#define SHARED_BUFFER_SIZE (32 * KB)
#define BUFFERED_COPY_MAXIMUM (SHARED_BUFFER_SIZE / 16)

enum { TO_SURVIVORS, TO_OLD, DESTINATIONS };

enum {
    PUSH_BATCH = 1024,
    BATCH_FLAG = 1, /* in a slot's address: the item stands for PUSH_BATCH slots from there */
    GROUP_SLOTS = 16,
    STRIPES_PER_WORKER = 64,
    CARDED_SLOTS_PER_ROUND = 64 * 1024,
};

/* What the workers have in common. */
typedef struct {
    WorkPool pool;
    Mutex lock; /* guards `room` and `result` */
    Area room[DESTINATIONS];
    ScavengeResult result;
    Discovery discovery;
    CardSurvey cards;
} Scavenge;

/* What the inner loop keeps in registers. */
typedef struct {
    char *base;
    uint32_t floor; /* the least Ref that may be young */
    WorkItem *top;
} Cursor;

typedef struct {
    RefVisitor visitor;
    Tracer tracer;
    Scavenge *shared;
    WorkStack stack; /* of the slots' addresses */
    Area buffers[DESTINATIONS];
    uint32_t floor;
    uint32_t nursery; /* the least Ref in the nursery */
    uint32_t tenuring_status;
    size_t copied_again;
} Scavenger;

typedef union {
    ObjectHeader header;
    uint64_t bits;
} HeaderWord;

static ALWAYS_INLINE Cursor cursor_of(const Scavenger *scavenger)
{
    return (Cursor){heap_base, scavenger->floor, scavenger->stack.top};
}

/* ---- Room for copies ---- */

static void abandon(Area area)
{
    if (area.start < heap.nursery)
        covers_pad(area);
}

/* The caller holds the lock, or works alone. */
static void retire_buffer(Scavenger *scavenger, int destination)
{
    Area *buffer = &scavenger->buffers[destination], *room = &scavenger->shared->room[destination];
    if (buffer->end == room->start)
        room->start = buffer->start;
    else
        abandon(*buffer);
    *buffer = (Area){0};
}

static Area take_room(Area *room, size_t size)
{
    Area taken = {room->start, room->start + MIN(size, area_size(*room))};
    room->start = taken.end;
    return taken;
}

/* For a lone worker. */
static void take_all_room(Scavenger *scavenger)
{
    for (int to = 0; to < DESTINATIONS; to++)
        scavenger->buffers[to] = take_room(&scavenger->shared->room[to], SIZE_MAX);
}

static void retire(Scavenger *scavenger)
{
    MUTEX_GUARD(&scavenger->shared->lock);
    for (int to = 0; to < DESTINATIONS; to++)
        retire_buffer(scavenger, to);
    scavenger->shared->result.copied_again += EXCHANGE(&scavenger->copied_again, 0);
    work_pool_add(&scavenger->shared->pool, &scavenger->stack);
    work_stack_free(&scavenger->stack);
}

static NOINLINE char *place_slowly(Scavenger *scavenger, int destination, size_t size)
{
    MUTEX_GUARD(&scavenger->shared->lock);
    Area *room = scavenger->shared->room;
    if (destination == TO_SURVIVORS && area_size(room[TO_SURVIVORS]) < size) {
        destination = TO_OLD;
        if (size <= BUFFERED_COPY_MAXIMUM)
            scavenger->tenuring_status = 0;
    }
    Area *buffer = &scavenger->buffers[destination];
    if (area_size(*buffer) < size) {
        if (size > BUFFERED_COPY_MAXIMUM)
            return take_room(&room[destination], size).start;
        retire_buffer(scavenger, destination);
        *buffer = take_room(&room[destination], SHARED_BUFFER_SIZE);
    }
    return take_room(buffer, size).start;
}

static ALWAYS_INLINE char *place(Scavenger *scavenger, int destination, size_t size)
{
    Area *buffer = &scavenger->buffers[destination];
    if (UNLIKELY(size > area_size(*buffer)))
        return place_slowly(scavenger, destination, size);
    buffer->start += size;
    return buffer->start - size;
}

/* ---- Copying ---- */

/* Pushes the last slot first, so that targets are copied in the order of their slots. */
static ALWAYS_INLINE void push_run(void *context, Ref *first, Ref *end)
{
    Cursor *cursor = context;
    while (end != first) {
        uint32_t target = (--end)->bits;
        if (target >= cursor->floor) {
            __builtin_prefetch(cursor->base + ((size_t)target << REF_SHIFT), 1);
            *cursor->top++ = (uintptr_t)end;
        }
    }
}

/* Most of a dirty card of an array is old. The compiler vectorizes this. */
static ALWAYS_INLINE bool group_is_old(const Ref *first, uint32_t floor)
{
    uint32_t highest = 0;
    for (int i = 0; i < GROUP_SLOTS; i++)
        highest = MAX(highest, first[i].bits);
    return highest < floor;
}

static void push_batch(Scavenger *scavenger, Ref *first, size_t count)
{
    work_stack_reserve(&scavenger->stack, count);
    Cursor cursor = cursor_of(scavenger);
    Ref *end = first + count;
    for (; end - first >= GROUP_SLOTS; end -= GROUP_SLOTS) {
        if (!group_is_old(end - GROUP_SLOTS, cursor.floor))
            push_run(&cursor, end - GROUP_SLOTS, end);
    }
    push_run(&cursor, first, end);
    scavenger->stack.top = cursor.top;
}

/* Most of a long run is read only when its turn comes, so that the stack stays small. */
static void reserve_and_push_run(void *context, Ref *first, Ref *end)
{
    Scavenger *scavenger = context;
    while (end - first > PUSH_BATCH) {
        end -= PUSH_BATCH;
        work_stack_reserve(&scavenger->stack, 1);
        *scavenger->stack.top++ = (uintptr_t)end | BATCH_FLAG;
    }
    push_batch(scavenger, first, (size_t)(end - first));
}

/* The general way to push an object's slots. It takes and returns the stack's top. */
static NOINLINE WorkItem *push_unusual(Scavenger *scavenger, WorkItem *top, char *object)
{
    const Class *cls = class_at(object);
    scavenger->stack.top = top;
    if (shape_is_reference(cls->shape) && referent_slot(object)->bits >= scavenger->floor &&
        discovery_offer(&scavenger->shared->discovery, object))
        scan_all_but_referent(object, cls, reserve_and_push_run, scavenger);
    else
        scan_runs(object, cls, reserve_and_push_run, scavenger);
    return scavenger->stack.top;
}

static ALWAYS_INLINE void push_slots(Scavenger *scavenger, Cursor *cursor, char *object,
                                     const Class *cls, size_t size)
{
    if (LIKELY((cls->shape == SHAPE_PLAIN || cls->shape == SHAPE_REFERENCE_ARRAY) &&
               size / sizeof(Ref) <= (size_t)(scavenger->stack.end - cursor->top)))
        scan_runs(object, cls, push_run, cursor);
    else if (cls->shape != SHAPE_PRIMITIVE_ARRAY)
        cursor->top = push_unusual(scavenger, cursor->top, object);
}

/* Returns the Ref of the copy. `seen` is the object's header. */
static ALWAYS_INLINE uint32_t copy(Scavenger *scavenger, Cursor *cursor, char *object,
                                   HeaderWord seen, bool is_shared)
{
    const Class *cls = meta_unpack(seen.header.cls);
    size_t size = scan_size(object, cls);
    uint32_t age = seen.header.status & STATUS_AGE_MASK;
    char *moved = place(scavenger, age < scavenger->tenuring_status ? TO_SURVIVORS : TO_OLD, size);
    uint32_t bits = (uint32_t)((moved - cursor->base) >> REF_SHIFT);

    /* Nobody but the winner reads the copy, so it can be filled afterwards. */
    HeaderWord forward = {.header = {0, bits}};
    if (!is_shared) {
        *(HeaderWord *)object = forward;
    } else if (UNLIKELY(!CAS((uint64_t *)object, seen.bits, forward.bits))) {
        abandon((Area){moved, moved + size});
        return ((ObjectHeader *)object)->status;
    }

    if (bits >= cursor->floor)
        seen.header.status += 1 << STATUS_AGE_SHIFT;
    else
        covers_record(moved, size);
    scavenger->copied_again += age ? size : 0;
    __builtin_prefetch(moved + 256, 1);
    *(HeaderWord *)moved = seen;
    copy_words(moved + sizeof seen, object + sizeof seen, size - sizeof seen);
    push_slots(scavenger, cursor, moved, cls, size);
    return bits;
}

/* Keeps the slot's target, which is at or above the floor. Returns whether it is still young. */
static ALWAYS_INLINE bool evacuate(Scavenger *scavenger, Cursor *cursor, Ref *slot, bool is_shared)
{
    char *object = cursor->base + ref_heap_offset(*slot);
    if (UNLIKELY(slot->bits < scavenger->nursery)) {
        LargeBlock *block = large_block_of(object);
        if (block->age < LARGE_OLD_AGE && !EXCHANGE(&block->reached, true))
            cursor->top = push_unusual(scavenger, cursor->top, object);
        return block->age + 1 < LARGE_OLD_AGE;
    }
    HeaderWord seen = {.bits = LOAD_RELAXED((uint64_t *)object)};
    uint32_t moved = seen.header.status;
    if (seen.header.cls)
        moved = copy(scavenger, cursor, object, seen, is_shared);
    slot->bits = moved;
    return moved >= cursor->floor;
}

static ALWAYS_INLINE void drain(Scavenger *scavenger, bool is_shared)
{
    Cursor cursor = cursor_of(scavenger);
    const Ref *nursery = (Ref *)heap.nursery;
    for (uint32_t done = 1; cursor.top != scavenger->stack.bottom; done++) {
        WorkItem item = *--cursor.top;
        Ref *slot = (Ref *)item;
        if (UNLIKELY(item & BATCH_FLAG)) {
            scavenger->stack.top = cursor.top;
            push_batch(scavenger, (Ref *)(item - BATCH_FLAG), PUSH_BATCH);
            cursor.top = scavenger->stack.top;
        } else if (evacuate(scavenger, &cursor, slot, is_shared) && slot < nursery) {
            barrier_mark(slot);
        }
        if (is_shared && done % WORK_SHARING_PERIOD == 0) {
            scavenger->stack.top = cursor.top;
            work_pool_share(&scavenger->shared->pool, &scavenger->stack);
            cursor.top = scavenger->stack.top;
        }
    }
    scavenger->stack.top = cursor.top;
}

static void drain_alone(void *scavenger)
{
    drain(scavenger, false);
}

static void drain_shared(void *scavenger)
{
    drain(scavenger, true);
}

/* ---- Roots and references, which are the collecting thread's alone ---- */

static bool is_copy(Ref object)
{
    Area reserve = {heap.reserve.start, heap.reserve.start + heap.survivor_capacity};
    return area_contains(reserve, ref_address(object));
}

static void visit_root(RefVisitor *visitor, Ref *slot)
{
    Scavenger *scavenger = (Scavenger *)visitor;
    if (slot->bits < scavenger->floor || is_copy(*slot))
        return;
    Cursor cursor = cursor_of(scavenger);
    evacuate(scavenger, &cursor, slot, false);
    scavenger->stack.top = cursor.top;
}

static Scavenger *scavenger_of(Tracer *tracer)
{
    return (Scavenger *)((char *)tracer - offsetof(Scavenger, tracer));
}

static Ref survivor(Tracer *tracer, Ref object)
{
    Scavenger *scavenger = scavenger_of(tracer);
    if (object.bits < scavenger->floor || is_copy(object))
        return object;
    if (object.bits < scavenger->nursery) {
        const LargeBlock *block = large_block_of(ref_address(object));
        return block->reached || block->age == LARGE_OLD_AGE ? object : REF_NULL;
    }
    const ObjectHeader *header = object_header(object);
    return header->cls ? REF_NULL : (Ref){header->status};
}

static void revive(Tracer *tracer, Ref *slot)
{
    reserve_and_push_run(scavenger_of(tracer), slot, slot + 1);
    drain_alone(scavenger_of(tracer));
}

static void visit_weak(RefVisitor *visitor, Ref *slot)
{
    Scavenger *scavenger = (Scavenger *)visitor;
    if (slot->bits >= scavenger->floor)
        *slot = survivor(&scavenger->tracer, *slot);
}

/* ---- The whole ---- */

static Scavenger new_scavenger(Scavenge *shared)
{
    return (Scavenger){
        .visitor = {visit_root},
        .tracer = {survivor, revive},
        .shared = shared,
        .floor = ref_at(heap.large_floor).bits,
        .nursery = ref_at(heap.nursery).bits,
        .tenuring_status = heap.tenuring_age << STATUS_AGE_SHIFT,
    };
}

static void take_cards(void *context)
{
    Scavenge *shared = context;
    Scavenger scavenger = new_scavenger(shared);
    while (work_stack_count(&scavenger.stack) < CARDED_SLOTS_PER_ROUND &&
           cards_take_stripe(&shared->cards, reserve_and_push_run, &scavenger)) {
    }
    retire(&scavenger);
}

static void copy_in_company(void *context)
{
    Scavenge *shared = context;
    Scavenger scavenger = new_scavenger(shared);
    work_pool_serve(&shared->pool, &scavenger.stack, drain_shared, &scavenger);
    retire(&scavenger);
}

/* Finds the slots of some dirty cards, and leaves them in the pool. */
static void start_round(Scavenge *shared)
{
    workers_run(workers_for(shared->cards.stripes.count, STRIPES_PER_WORKER), take_cards, shared);
    cards_end_round(&shared->cards);
}

/* Copies all that the pool's and the leader's slots lead to. */
static void finish_round(Scavenger *leader, uint32_t workers)
{
    Scavenge *shared = leader->shared;
    if (workers > 1) {
        retire(leader);
        workers_run(workers, copy_in_company, shared);
        take_all_room(leader);
    }
    drain_alone(leader);
    work_pool_serve(&shared->pool, &leader->stack, drain_alone, leader);
}

static void flip_spaces(Scavenge *shared)
{
    Space filled = heap.reserve;
    filled.top = shared->room[TO_SURVIVORS].start;
    shared->result.copied =
        space_used(&filled) + (size_t)(shared->room[TO_OLD].start - heap.old.top);
    heap.old.top = shared->room[TO_OLD].start;
    space_shrink(&heap.eden, heap.eden.start);
    space_shrink(&heap.survivors, heap.survivors.start);
    heap.reserve = heap.survivors;
    heap.survivors = filled;
}

ScavengeResult scavenge(uint32_t workers)
{
    Scavenge shared = {
        .room = {[TO_SURVIVORS] = {heap.reserve.start, heap.reserve.start + heap.survivor_capacity},
                 [TO_OLD] = {heap.old.top, heap.large_floor}},
        .discovery = {.soft_cutoff = SOFT_KEEP_ALL},
        .cards = cards_survey(),
    };
    /* Buffers' ends and lost races waste room, at worst a nursery's worth for each worker. */
    workers = MIN(workers, workers_for(area_size(shared.room[TO_OLD]), 2 * nursery_used() + MB));

    /* Rounds keep the stacks small, however many cards are dirty. Nearly always one is enough. */
    start_round(&shared);
    Scavenger leader = new_scavenger(&shared);
    take_all_room(&leader);
    heap_visit_young_roots(&leader.visitor);
    finish_round(&leader, workers);
    while (shared.cards.stripes.count) {
        start_round(&shared);
        finish_round(&leader, workers);
    }
    discovery_settle(&shared.discovery, &leader.tracer);

    leader.visitor.visit = visit_weak;
    handle_table_visit(HANDLES_WEAK, &leader.visitor);
    runtime_visit_weak(&leader.visitor, false);

    retire(&leader);
    flip_spaces(&shared);
    large_sweep(COLLECTION_YOUNG, 2 * heap.eden_capacity + 16 * MB);
    return shared.result;
}

/* The young collection. It copies depth first, so that a parent and its children end up together,
 * from a stack of slots whose targets are prefetched when they are pushed.
 *
 * A copied object's class becomes zero and its status word says where it went. All state is in the
 * Scavenger, so that each of several workers could have its own.
 */
#include "gc/barrier.h"
#include "gc/cards.h"
#include "gc/collectors.h"
#include "gc/discovery.h"
#include "gc/large.h"
#include "gc/scan.h"
#include "model/upcalls.h"

/* What the inner loop keeps in registers. */
typedef struct {
    char *base;
    uint32_t floor; /* the least Ref that may be young */
    Ref **top;
    char *survivor_top;
    char *old_top;
} Cursor;

typedef struct {
    RefVisitor visitor;
    Tracer tracer;
    Cursor cursor;
    Ref **stack, **stack_end;
    char *survivor_end;
    uint32_t nursery; /* the least Ref in the nursery */
    uint32_t tenuring_status;
    Discovery discovery;
} Scavenger;

enum { STACK_INITIAL_SLOTS = 4096 };

static Scavenger *scavenger_of(Tracer *tracer)
{
    return (Scavenger *)((char *)tracer - offsetof(Scavenger, tracer));
}

static NOINLINE Ref **grow_stack(Scavenger *scavenger, Ref **top, size_t more)
{
    size_t count = (size_t)(top - scavenger->stack), capacity = 2 * count + more;
    scavenger->stack = xrealloc(scavenger->stack, capacity * sizeof *top);
    scavenger->stack_end = scavenger->stack + capacity;
    return scavenger->stack + count;
}

static ALWAYS_INLINE void reserve_stack(Scavenger *scavenger, Cursor *cursor, size_t slots)
{
    if (UNLIKELY(cursor->top + slots > scavenger->stack_end))
        cursor->top = grow_stack(scavenger, cursor->top, slots);
}

/* Pushes the last slot first, so that targets are copied in the order of their slots. */
static ALWAYS_INLINE void push_run(void *context, Ref *first, Ref *end)
{
    Cursor *cursor = context;
    while (end != first) {
        uint32_t target = (--end)->bits;
        if (target >= cursor->floor) {
            __builtin_prefetch(cursor->base + ((size_t)target << REF_SHIFT), 1);
            *cursor->top++ = end;
        }
    }
}

static void reserve_and_push_run(void *context, Ref *first, Ref *end)
{
    Scavenger *scavenger = context;
    Cursor cursor = scavenger->cursor;
    while (end != first) {
        size_t count = MIN((size_t)(end - first), STACK_INITIAL_SLOTS);
        reserve_stack(scavenger, &cursor, count);
        push_run(&cursor, end - count, end);
        end -= count;
    }
    scavenger->cursor.top = cursor.top;
}

/* The general way to push an object's slots. It takes and returns the stack's top. */
static NOINLINE Ref **push_unusual(Scavenger *scavenger, Ref **top, char *object)
{
    const Class *cls = class_at(object);
    scavenger->cursor.top = top;
    if (shape_is_reference(cls->shape) && referent_slot(object)->bits >= scavenger->cursor.floor &&
        discovery_offer(&scavenger->discovery, object))
        scan_all_but_referent(object, cls, reserve_and_push_run, scavenger);
    else
        scan_runs(object, cls, reserve_and_push_run, scavenger);
    return scavenger->cursor.top;
}

static ALWAYS_INLINE char *copy(Scavenger *scavenger, Cursor *cursor, char *object)
{
    ObjectHeader header = *(ObjectHeader *)object;
    const Class *cls = meta_unpack(header.cls);
    size_t size = scan_size(object, cls);
    char *moved = cursor->survivor_top;
    if ((header.status & STATUS_AGE_MASK) < scavenger->tenuring_status &&
        LIKELY(moved + size <= scavenger->survivor_end)) {
        cursor->survivor_top += size;
        header.status += 1 << STATUS_AGE_SHIFT;
    } else {
        moved = cursor->old_top;
        cursor->old_top += size;
        covers_record(moved, size);
    }
    __builtin_prefetch(moved + 256, 1);
    copy_object(moved, object, size);
    ((ObjectHeader *)moved)->status = header.status;
    *(ObjectHeader *)object = (ObjectHeader){0, (uint32_t)((moved - cursor->base) >> REF_SHIFT)};

    if (LIKELY(cls->shape == SHAPE_PLAIN || cls->shape == SHAPE_REFERENCE_ARRAY)) {
        reserve_stack(scavenger, cursor, size / sizeof(Ref));
        scan_runs(moved, cls, push_run, cursor);
    } else if (cls->shape != SHAPE_PRIMITIVE_ARRAY) {
        cursor->top = push_unusual(scavenger, cursor->top, moved);
    }
    return moved;
}

/* Keeps the slot's target, which is at or above the floor. Returns whether it is still young. */
static ALWAYS_INLINE bool evacuate(Scavenger *scavenger, Cursor *cursor, Ref *slot)
{
    char *object = cursor->base + ref_heap_offset(*slot);
    if (UNLIKELY(slot->bits < scavenger->nursery)) {
        LargeBlock *block = large_block_of(object);
        if (block->age < LARGE_OLD_AGE && !block->reached) {
            block->reached = true;
            cursor->top = push_unusual(scavenger, cursor->top, object);
        }
        return block->age + 1 < LARGE_OLD_AGE;
    }
    const ObjectHeader *header = (ObjectHeader *)object;
    uint32_t moved = header->status;
    if (header->cls)
        moved = (uint32_t)((copy(scavenger, cursor, object) - cursor->base) >> REF_SHIFT);
    slot->bits = moved;
    return moved >= cursor->floor;
}

static void drain(Scavenger *scavenger)
{
    Cursor cursor = scavenger->cursor;
    const Ref *nursery = (Ref *)heap.nursery;
    while (cursor.top != scavenger->stack) {
        Ref *slot = *--cursor.top;
        if (evacuate(scavenger, &cursor, slot) && slot < nursery)
            barrier_mark(slot);
    }
    scavenger->cursor = cursor;
}

static bool is_copy(const Scavenger *scavenger, Ref object)
{
    return area_contains((Area){heap.reserve.start, scavenger->survivor_end}, ref_address(object));
}

static void visit_root(RefVisitor *visitor, Ref *slot)
{
    Scavenger *scavenger = (Scavenger *)visitor;
    if (slot->bits < scavenger->cursor.floor || is_copy(scavenger, *slot))
        return;
    Cursor cursor = scavenger->cursor;
    evacuate(scavenger, &cursor, slot);
    scavenger->cursor = cursor;
}

static Ref survivor(Tracer *tracer, Ref object)
{
    Scavenger *scavenger = scavenger_of(tracer);
    if (object.bits < scavenger->cursor.floor || is_copy(scavenger, object))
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
    drain(scavenger_of(tracer));
}

static void visit_weak(RefVisitor *visitor, Ref *slot)
{
    Scavenger *scavenger = (Scavenger *)visitor;
    if (slot->bits >= scavenger->cursor.floor)
        *slot = survivor(&scavenger->tracer, *slot);
}

static void flip_spaces(const Cursor *cursor)
{
    heap.old.top = cursor->old_top;
    space_shrink(&heap.eden, heap.eden.start);
    space_shrink(&heap.survivors, heap.survivors.start);
    Space filled = heap.reserve;
    filled.top = cursor->survivor_top;
    heap.reserve = heap.survivors;
    heap.survivors = filled;
}

void scavenge(void)
{
    Ref **stack = xmalloc(STACK_INITIAL_SLOTS * sizeof *stack);
    Scavenger scavenger = {
        .visitor = {visit_root},
        .tracer = {survivor, revive},
        .cursor = {heap_base, ref_at(heap.large_floor).bits, stack, heap.reserve.start,
                   heap.old.top},
        .stack = stack,
        .stack_end = stack + STACK_INITIAL_SLOTS,
        .survivor_end = heap.reserve.start + heap.survivor_capacity,
        .nursery = ref_at(heap.nursery).bits,
        .tenuring_status = heap.tenuring_age << STATUS_AGE_SHIFT,
        .discovery = {.soft_cutoff = SOFT_KEEP_ALL},
    };

    /* Cards come before any copying, which dirties cards of its own. */
    cards_take_dirty(reserve_and_push_run, &scavenger);
    heap_visit_roots(&scavenger.visitor);
    drain(&scavenger);
    discovery_settle(&scavenger.discovery, &scavenger.tracer);

    scavenger.visitor.visit = visit_weak;
    handle_table_visit(HANDLES_WEAK, &scavenger.visitor);
    runtime_visit_weak(&scavenger.visitor, false);

    free(scavenger.stack);
    flip_spaces(&scavenger.cursor);
    large_sweep(COLLECTION_YOUNG, 2 * heap.eden_capacity + 32 * MB);
}

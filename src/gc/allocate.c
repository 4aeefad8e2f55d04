#include "gc/allocate.h"

#include "gc/barrier.h"
#include "gc/fixed.h"
#include "gc/heap.h"
#include "gc/large.h"
#include "gc/policy.h"
#include "model/upcalls.h"

/* A buffer is zeroed when it is taken, and is small enough to be in the first-level cache still
 * when it is used. A thread's buffers double from the least size, so that many threads which each
 * allocate a little do not use up eden. An object too big to be worth a new buffer is placed in
 * eden by itself. */
#define BUFFER_MINIMUM KB
#define BUFFER_MAXIMUM (32 * KB)
#define BUFFERED_OBJECT_MAXIMUM (BUFFER_MAXIMUM / 8)

/* The end of the heap is kept for threads that have allocated less than this in their lives. One
 * such is the library's reference handler, which must not die of another thread's greed. */
#define FRUGAL_MAXIMUM MB
#define RESERVE_MAXIMUM MB

enum {
    ARRAY_LENGTH_MAXIMUM = INT32_MAX - 2,
    CELL_CHUNK_MINIMUM = 8,
    CELL_CHUNK_MAXIMUM = 1024,
};

typedef struct {
    const Class *cls;
    size_t size;
    uint32_t length; /* of an array */
    bool is_fixed;
} Request;

static bool is_frugal(const Thread *self)
{
    return self->allocated_bytes < FRUGAL_MAXIMUM;
}

static size_t reserve_from(const Thread *self)
{
    return is_frugal(self) ? 0 : MIN(heap.allowed / 128, RESERVE_MAXIMUM);
}

static size_t room_for(const Thread *self)
{
    size_t room = heap_room();
    return room - MIN(reserve_from(self), room);
}

/* Takes between `least` and `most` zeroed bytes from eden, or nothing. */
static Area take_from_eden(const Thread *self, size_t least, size_t most)
{
    mutex_lock(&heap.lock);
    size_t used = space_used(&heap.eden);
    size_t room = MIN(heap.eden_capacity - MIN(used, heap.eden_capacity), room_for(self));
    size_t size = room < least ? 0 : align_down(MIN(most, room), OBJECT_ALIGNMENT);
    Area area = {heap.eden.top, heap.eden.top + size};
    heap.eden.top = area.end;
    mutex_unlock(&heap.lock);

    if (area.start < heap.eden.touched)
        memset(area.start, 0, size);
    return area;
}

static char *place_young(Thread *self, size_t size)
{
    bool refills = size <= BUFFERED_OBJECT_MAXIMUM && !options.stress_gc;
    size_t buffer_size = MIN(MAX(2 * MAX(self->tlab_size, size), BUFFER_MINIMUM), BUFFER_MAXIMUM);
    Area area = take_from_eden(self, size, refills ? buffer_size : size);
    if (!area_size(area))
        return NULL;
    if (refills) {
        heap_retire_thread(self);
        self->tlab_top = area.start + size;
        self->tlab_end = area.end;
        self->tlab_size = (uint32_t)buffer_size;
        self->allocated_bytes += area_size(area) - size;
    }
    return area.start;
}

static char *place_large(const Thread *self, size_t size)
{
    bool is_zero = false;
    mutex_lock(&heap.lock);
    bool fits =
        !policy_large_is_due(size) && heap_used() + size <= heap.allowed - reserve_from(self);
    char *object = fits ? large_allocate(size, &is_zero) : NULL;
    mutex_unlock(&heap.lock);
    if (object && !is_zero)
        memset(object, 0, size);
    return object;
}

static char *place_fixed(const Thread *self, size_t size)
{
    MUTEX_GUARD(&heap.lock);
    return size > room_for(self) ? NULL : fixed_allocate(size);
}

static Ref try_allocate(Thread *self, const Request *request)
{
    char *object = request->is_fixed                    ? place_fixed(self, request->size)
                   : request->size >= LARGE_OBJECT_SIZE ? place_large(self, request->size)
                                                        : place_young(self, request->size);
    if (!object)
        return REF_NULL;
    self->allocated_bytes += request->size;
    *(ObjectHeader *)object = (ObjectHeader){meta_pack(request->cls), 0};
    if (class_is_array(request->cls))
        *(uint32_t *)(object + ARRAY_LENGTH_OFFSET) = request->length;
    return ref_at(object);
}

/* Failing while a little is still free ends a slow death, and leaves the handler something. */
static Ref try_unless_starved(Thread *self, const Request *request)
{
    return policy_is_starved() && !is_frugal(self) ? REF_NULL : try_allocate(self, request);
}

/* Collects ever harder until the request fits. The world is stopped, so nobody takes the room. */
static Ref collect_and_allocate(Thread *self, const Request *request, Effort least)
{
    static const char cause[] = "Allocation Failure";
    Ref object = REF_NULL;
    if (least == EFFORT_YOUNG) {
        policy_collect(EFFORT_YOUNG, cause);
        if (!policy_wants_full())
            object = try_allocate(self, request);
    }
    if (ref_is_null(object)) {
        policy_collect(EFFORT_FULL, cause);
        object = try_unless_starved(self, request);
    }
    /* Resident holes do not merge with the others, so a large request may fit once they go. */
    bool may_fit = request->size >= LARGE_OBJECT_SIZE && heap_used() + request->size < heap.allowed;
    if (ref_is_null(object) && (may_fit || policy_has_last_resort())) {
        policy_collect(EFFORT_LAST_RESORT, cause);
        object = try_unless_starved(self, request);
    }
    return object;
}

MAY_GC static NOINLINE Ref allocate(Thread *self, const Request *request)
{
    Effort effort = EFFORT_YOUNG;
    bool is_forced = options.stress_gc && policy_stress_is_due(&effort);
    Ref object = is_forced ? REF_NULL : try_allocate(self, request);
    if (LIKELY(!ref_is_null(object)))
        return object;

    uint64_t seen = collection_count();
    safepoint_begin(self);
    if (collection_count() != seen) /* Another thread's came first. */
        object = try_allocate(self, request);
    if (ref_is_null(object))
        object = collect_and_allocate(self, request, effort);
    safepoint_end(self);

    if (heap_has_pending_references())
        jdk_references_pending(self);
    if (ref_is_null(object))
        exception_throw_out_of_memory(self, "Java heap space");
    return object;
}

MAY_GC Ref gc_new_instance(Thread *self, const Class *cls)
{
    Ref object = gc_try_new(self, cls, cls->instance_size);
    if (LIKELY(!ref_is_null(object)))
        return object;
    return allocate(self, &(Request){.cls = cls, .size = cls->instance_size});
}

MAY_GC Ref gc_new_array(Thread *self, const Class *cls, int32_t length)
{
    Ref array = gc_try_new_array(self, cls, (uint32_t)length);
    if (LIKELY(!ref_is_null(array)))
        return array;
    if (length > ARRAY_LENGTH_MAXIMUM) {
        exception_throw_out_of_memory(self, "Requested array size exceeds VM limit");
        return REF_NULL;
    }
    size_t size = array_size(cls, (uint32_t)length);
    return allocate(self, &(Request){.cls = cls, .size = size, .length = (uint32_t)length});
}

MAY_GC Ref gc_new_mirror(Thread *self, Class *cls)
{
    Request request = {.cls = vm->class_class, .size = cls->mirror_size, .is_fixed = true};
    Ref mirror = allocate(self, &request);
    if (ref_is_null(mirror))
        return REF_NULL;
    fixed_block_of(ref_address(mirror))->count = cls->static_ref_count;
    OBJECT_FIELD(Meta32, mirror, vm->offsets.mirror_class) = meta_pack(cls);

    /* Marking an element's mirror keeps its array class, but an immortal one is never marked. */
    if ((cls->flags & CLASS_UNLOADABLE) && cls->element && heap_is_immortal(cls->element->mirror))
        handle_table_add(HANDLES_GLOBAL, mirror);
    return mirror;
}

/* Cells are the elements of Object[] chunks, each of which holds the one before in element 0. */

static Ref *cell_anchor(const Class *owner)
{
    if (owner->flags & CLASS_UNLOADABLE)
        return &OBJECT_FIELD(Ref, owner->mirror, vm->offsets.mirror_cells);
    return &vm->heap->shared_cells;
}

/* Returns the next free slot of the newest chunk, which is `fresh` unless that is null. */
static Ref *claim_cell(Ref *anchor, Ref fresh)
{
    MUTEX_GUARD(&heap.lock);
    if (!ref_is_null(fresh)) {
        array_store_ref(fresh, 0, *anchor);
        fixed_block_of(ref_address(fresh))->count = 1;
        STORE_RELEASE(&anchor->bits, fresh.bits);
        if (anchor != &vm->heap->shared_cells)
            barrier_mark(anchor);
    }
    if (ref_is_null(*anchor))
        return NULL;
    FixedBlock *block = fixed_block_of(ref_address(*anchor));
    return block->count < array_length(*anchor) ? &ARRAY_DATA(Ref, *anchor)[block->count++] : NULL;
}

MAY_GC static Ref new_cell_chunk(Thread *self, Ref previous)
{
    uint32_t length = ref_is_null(previous)
                          ? CELL_CHUNK_MINIMUM
                          : MIN(2 * (uint32_t)array_length(previous), CELL_CHUNK_MAXIMUM);
    const Class *cls = vm->object_array_class;
    return allocate(self, &(Request){cls, array_size(cls, length), length, .is_fixed = true});
}

MAY_GC Cell cell_new(Thread *self, Class *owner, Handle value)
{
    Ref *anchor = cell_anchor(owner);
    Ref *slot = claim_cell(anchor, REF_NULL);
    if (!slot) {
        Ref chunk = new_cell_chunk(self, (Ref){LOAD_ACQUIRE(&anchor->bits)});
        if (ref_is_null(chunk))
            return 0;
        slot = claim_cell(anchor, chunk);
    }
    barrier_store(slot, handle_get(value));
    return (Cell)((char *)slot - heap_base);
}

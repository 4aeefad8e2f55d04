/* deoptimize.c - turns a compiled frame back into the interpreted ones that it stands for.
 *
 * Everything is first read out of the frame, each reference into a handle. Only then are virtual
 * objects made and elided locks taken, which may collect; so a guard's site needs no roots. */
#include "jit/code/frames.h"

#include "gc/allocate.h"
#include "jit/code/cache.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/objects.h"

/* A value on its way: a reference if it has a handle. */
typedef struct {
    Slot bits;
    Handle handle;
} Held;

typedef struct {
    Scope scope;
    uint32_t local_count, stack_count, lock_count, elided_locks;
    Held *values;
} HeldScope;

typedef struct {
    Handle object;
    uint32_t offset;
    JavaType type;
    Held value;
} HeldField;

typedef struct {
    Class *cls;
    int32_t length;
    uint32_t field_count;
    Handle handle; /* holds null until the object is made */
} HeldObject;

typedef struct {
    Thread *self;
    Arena *arena;
    const CompiledMethod *code;
    Slot *fp;
    VECTOR(HeldScope) scopes; /* the innermost first */
    VECTOR(HeldObject) objects;
    VECTOR(HeldField) fields;
} Deoptimization;

static Held hold_reference(Deoptimization *d, Ref ref)
{
    return (Held){.handle = handle_new(d->self, ref)};
}

static Slot held_value(Held held)
{
    return held.handle.slot ? slot_of_ref(*held.handle.slot) : held.bits;
}

static Held read_source(Deoptimization *d, const uint8_t **at)
{
    uint64_t source = read_number(at), payload = source >> SOURCE_KIND_BITS;
    switch ((SourceKind)(source & ((1 << SOURCE_KIND_BITS) - 1))) {
    case SOURCE_SMALL:
        return (Held){.bits.bits = payload};
    case SOURCE_BITS:
        return (Held){.bits.bits = read_number(at)};
    case SOURCE_PRIMITIVE:
        return (Held){.bits = *frame_storage(d->code, d->fp, payload)};
    case SOURCE_REFERENCE:
        return hold_reference(d, frame_storage(d->code, d->fp, payload)->ref);
    case SOURCE_OBJECT: {
        CodeSlot slot = d->code->slots[payload];
        return hold_reference(d, slot.in_cell ? *cell_slot(slot.bits) : (Ref){slot.bits});
    }
    case SOURCE_VIRTUAL:
        return (Held){.handle = d->objects.items[payload].handle};
    }
    UNREACHABLE();
}

static void read_objects(Deoptimization *d, const uint8_t *at)
{
    for (uint64_t count = read_number(&at); count > 0; count--) {
        HeldObject object = {.cls = meta_unpack(d->code->slots[read_number(&at)].bits)};
        object.length = (int32_t)read_number(&at);
        object.field_count = (uint32_t)read_number(&at);
        object.handle = handle_new(d->self, REF_NULL);
        VECTOR_PUSH_IN(d->arena, &d->objects, object);
    }
    VECTOR_FOR_EACH(object, &d->objects) {
        for (uint32_t i = 0; i < object->field_count; i++) {
            HeldField field = {.object = object->handle, .offset = (uint32_t)read_number(&at)};
            field.type = (JavaType)read_number(&at);
            field.value = read_source(d, &at);
            VECTOR_PUSH_IN(d->arena, &d->fields, field);
        }
    }
}

static void read_scopes(Deoptimization *d, uint32_t offset)
{
    while (offset) {
        HeldScope held = {.scope = scope_read(d->code, offset)};
        const uint8_t *at = held.scope.rest;
        held.local_count = (uint32_t)read_number(&at);
        held.stack_count = (uint32_t)read_number(&at);
        held.lock_count = (uint32_t)read_number(&at);
        held.elided_locks = (uint32_t)read_number(&at);
        uint32_t count = held.local_count + held.stack_count + held.lock_count;
        held.values = ARENA_ARRAY(d->arena, Held, count);
        for (uint32_t i = 0; i < count; i++)
            held.values[i] = read_source(d, &at);
        VECTOR_PUSH_IN(d->arena, &d->scopes, held);
        offset = held.scope.caller;
    }
}

static void read_site(Deoptimization *d, Site site)
{
    if (site.objects)
        read_objects(d, d->code->descriptions + site.objects);
    read_scopes(d, site.scope);
}

/* Gives a box from valueOf the shared object that it would have been, if there is one. */
static void find_shared_boxes(Deoptimization *d)
{
    VECTOR_FOR_EACH(field, &d->fields) {
        if (field->offset != BOX_CACHE_OFFSET)
            continue;
        Ref cache = held_value(field->value).ref;
        JavaType type = field[1].type;
        Slot value = held_value(field[1].value);
        int64_t index =
            (type == TYPE_LONG ? value.j : value.i) - (type == TYPE_CHAR ? 0 : INT8_MIN);
        if (index >= 0 && index < array_length(cache))
            *field->object.slot = ARRAY_DATA(Ref, cache)[index];
    }
}

/* If the heap runs out, the rest stay null and the frames resume by throwing OutOfMemoryError. */
MAY_GC static void make_objects(Deoptimization *d)
{
    find_shared_boxes(d);
    VECTOR_FOR_EACH(object, &d->objects) {
        if (!ref_is_null(handle_get(object->handle)))
            continue;
        Ref made = class_is_array(object->cls) ? gc_new_array(d->self, object->cls, object->length)
                                               : gc_new_instance(d->self, object->cls);
        if (ref_is_null(made))
            break;
        *object->handle.slot = made;
    }
    VECTOR_FOR_EACH(field, &d->fields) {
        Ref object = handle_get(field->object);
        if (!ref_is_null(object) && field->offset != BOX_CACHE_OFFSET)
            value_store(ref_address(object) + field->offset, field->type, held_value(field->value));
    }
}

static Ref locked_object(const HeldScope *held, uint32_t lock)
{
    return held_value(held->values[held->local_count + held->stack_count + lock]).ref;
}

static bool lacks_a_locked_object(const Deoptimization *d)
{
    VECTOR_FOR_EACH(held, &d->scopes) {
        for (uint32_t lock = 0; lock < held->lock_count; lock++) {
            if (ref_is_null(locked_object(held, lock)))
                return true;
        }
    }
    return false;
}

/* A frame could never get past unlocking an object that there was no room for: the handler that
 * unlocks covers itself. So the OutOfMemoryError goes straight to the compiled frame's caller. */
static Resumption abandon_frames(Deoptimization *d)
{
    VECTOR_FOR_EACH(held, &d->scopes) {
        for (uint32_t lock = held->lock_count; lock-- > 0;) {
            bool is_elided = lock < 32 && (held->elided_locks >> lock & 1);
            if (!is_elided)
                CHECK(monitor_exit(d->self, locked_object(held, lock)));
        }
    }
    return interp_rebuild_frames(d->self, d->fp, NULL, 0, RESUME_AFTER_CALL, SLOT_ZERO);
}

MAY_GC static void take_elided_locks(Deoptimization *d)
{
    for (uint32_t depth = d->scopes.count; depth-- > 0;) {
        const HeldScope *held = &d->scopes.items[depth];
        for (uint32_t elided = held->elided_locks; elided; elided &= elided - 1)
            monitor_enter(d->self, locked_object(held, (uint32_t)__builtin_ctz(elided)));
    }
}

static FrameState frame_state(Deoptimization *d, const HeldScope *held)
{
    uint32_t count = held->local_count + held->stack_count;
    Slot *slots = ARENA_ARRAY(d->arena, Slot, count);
    for (uint32_t i = 0; i < count; i++)
        slots[i] = held_value(held->values[i]);
    Method *method = held->scope.method;
    bool locked = (method->access & ACC_SYNCHRONIZED) && held->lock_count > 0;
    return (FrameState){
        .method = method,
        .bci = held->scope.bci,
        .stack_depth = held->stack_count,
        .locals = slots,
        .stack = slots + held->local_count,
        .locked = locked ? held_value(held->values[count]).ref : REF_NULL,
    };
}

static DeoptReason reason_at(const Thread *self, const CompiledMethod *code, Site site)
{
    if (site.kind != SITE_CALL)
        return site.reason;
    return exception_pending(self) && !code->diverted ? REASON_EXCEPTION : REASON_INVALIDATED;
}

Resumption frame_deoptimize(Thread *self)
{
    HANDLE_SCOPE(self);
    SCRATCH_ARENA(arena);
    const CompiledMethod *code = code_cache_find(self->anchor.pc);
    Deoptimization d = {.self = self, .arena = &arena, .code = code, .fp = self->anchor.fp};
    Site site = site_read(code, site_find(code, self->anchor.pc));
    DeoptReason reason = reason_at(self, code, site);

    read_site(&d, site);
    Held result = {.bits = *frame_storage(code, d.fp, machine.result)};
    if (exception_pending(self))
        result.bits = SLOT_ZERO;
    else if (site.flags & SITE_RETURNS_REFERENCE)
        result = hold_reference(&d, result.bits.ref);
    Handle exception = handle_new(self, exception_take(self));

    const Scope *innermost = &d.scopes.items[0].scope;
    jit_deoptimized(code->id, innermost->method, innermost->bci, reason);
    make_objects(&d);
    if (exception_pending(self) && lacks_a_locked_object(&d))
        return abandon_frames(&d);
    if (exception_pending(self))
        exception = handle_new(self, exception_take(self));
    take_elided_locks(&d);
    self->exception = handle_get(exception);

    uint32_t count = d.scopes.count;
    FrameState *states = ARENA_ARRAY(&arena, FrameState, count);
    for (uint32_t i = 0; i < count; i++)
        states[count - 1 - i] = frame_state(&d, &d.scopes.items[i]);
    ResumeKind kind = innermost->in_call ? RESUME_AFTER_CALL : RESUME_AT_INSTRUCTION;
    return interp_rebuild_frames(self, d.fp, states, count, kind, held_value(result));
}

void jit_frame_locals(Thread *self, Frame frame, uint32_t depth, LocalValue *locals)
{
    HANDLE_SCOPE(self);
    SCRATCH_ARENA(arena);
    const CompiledMethod *code = code_cache_find(frame.pc);
    Deoptimization d = {.self = self, .arena = &arena, .code = code, .fp = frame.fp};
    Site site = site_read(code, site_find(code, frame.pc));
    if (site.kind != SITE_CALL)
        return;
    read_site(&d, site);
    const HeldScope *held = &d.scopes.items[depth];
    for (uint32_t i = 0; i < held->local_count; i++)
        locals[i] = (LocalValue){held_value(held->values[i]), held->values[i].handle.slot != NULL};
}

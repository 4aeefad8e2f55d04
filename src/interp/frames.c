/* frames.c - reading interpreted frames, and making them from compiled ones. */
#include "interp/crossing.h"
#include "interp/sites.h"
#include "interp/slow_paths.h"
#include "model/upcalls.h"
#include "runtime/frozen_layout.h"

/* A position that is no bci is a pc's offset in threaded code, which is decoded only if asked. */
#define POSITION_THREADED (1u << 31)
#define POSITION_PLAIN (1u << 30)

static bool is_native_frame(Frame frame)
{
    return frame.pc == (uintptr_t)&interp_stubs.native;
}

bool interp_frame_activation(Frame frame, Activation *activation)
{
    if (!pc_is_in_method(frame.pc)) {
        if (is_native_frame(frame))
            *activation = (Activation){frame.fp[ADAPTER_METHOD].pointer, 0};
        return is_native_frame(frame);
    }
    const Code *code = frame_code(frame.fp);
    uint32_t kind = POSITION_THREADED | (code->flags & CODE_PLAIN ? POSITION_PLAIN : 0);
    *activation = (Activation){code_method(code), kind | code_pc_offset(code, frame.pc)};
    return true;
}

int32_t interp_position_bci(Method *method, uint32_t position)
{
    if (method->access & ACC_NATIVE)
        return -1;
    if (!(position & POSITION_THREADED))
        return (int32_t)position;
    if ((position & PC_TAGS) == PC_ENTRY)
        return 0;
    Code *code = position & POSITION_PLAIN ? code_plain(method) : code_fused(method);
    return site_of_pc(code, position & ~(POSITION_THREADED | POSITION_PLAIN))->bci;
}

static void visit_arguments(const Method *method, Slot *slot, RefVisitor *visitor)
{
    if (!method_is_static(method))
        visitor->visit(visitor, &slot--->ref);
    for (Parameter at = parameters_of(method->descriptor); parameter_next(&at);) {
        if (at.type == TYPE_REFERENCE)
            visitor->visit(visitor, &slot->ref);
        slot -= type_slots(at.type);
    }
}

static void visit_locals(Code *code, const Site *site, Slot *fp, RefVisitor *visitor)
{
    if (code->flags & CODE_HAS_SHADOWS) {
        for (uint32_t i = 0; i < code_method(code)->info->max_locals; i++)
            visitor->visit(visitor, &fp[LINK_SLOTS + i].ref);
        return;
    }
    const SiteTable *table = sites_of(code);
    Slot *locals = fp + code->locals_span;
    for (uint32_t word = 0; word * 64 < table->tracked_locals; word++) {
        for (uint64_t bits = table->local_bits[site->locals + word]; bits; bits &= bits - 1)
            visitor->visit(visitor, &(locals - word * 64 - __builtin_ctzll(bits))->ref);
    }
}

static void visit_operands(Code *code, const Site *site, Frame frame, RefVisitor *visitor)
{
    const StackRef *refs = sites_of(code)->stack_refs;
    int32_t bottom = code_stack_bottom(code->flags);
    int32_t first_argument = frame.pc & PC_TAGS ? INT32_MIN : code->words[site->word].a;
    for (uint32_t at = site->stack; at; at = refs[at].below) {
        int32_t slot = bottom - refs[at].position;
        if (slot > first_argument && refs[at].type == TYPE_REFERENCE)
            visitor->visit(visitor, &frame.fp[slot].ref);
    }
}

static void visit_slots(Frame frame, const Method *method, RefVisitor *visitor)
{
    if (is_native_frame(frame)) {
        visit_arguments(method, frame.fp + LINK_SLOTS + method->argument_slots - 1, visitor);
        return;
    }

    Code *code = frame_code(frame.fp);
    if ((frame.pc & PC_TAGS) == PC_ENTRY) {
        visit_arguments(method, frame.fp + code->locals_span, visitor);
        return;
    }
    const Site *site = site_of_pc(code, code_pc_offset(code, frame.pc));
    if (code->flags & CODE_SYNCHRONIZED)
        visitor->visit(visitor, &frame.fp[FRAME_LOCKED].ref);
    visit_locals(code, site, frame.fp, visitor);
    visit_operands(code, site, frame, visitor);
}

void interp_visit_frame(Frame frame, RefVisitor *visitor)
{
    Activation activation;
    if (!interp_frame_activation(frame, &activation))
        return;
    Ref mirror = activation.method->owner->mirror;
    visitor->visit(visitor, &mirror);
    visit_slots(frame, activation.method, visitor);
}

typedef struct {
    RefVisitor visitor;
    const Slot *first; /* local 0 */
    uint32_t count;
    LocalValue *locals;
} LocalReader;

static void read_reference(RefVisitor *visitor, Ref *slot)
{
    const LocalReader *reader = (const LocalReader *)visitor;
    size_t index = (size_t)(reader->first - (const Slot *)slot);
    if (index < reader->count)
        reader->locals[index] = (LocalValue){slot_of_ref(*slot), true};
}

void interp_frame_locals(Frame frame, LocalValue *locals)
{
    const Code *code = frame_code(frame.fp);
    const Method *method = code_method(code);
    LocalReader reader = {
        {.visit = read_reference}, frame.fp + code->locals_span, method->info->max_locals, locals};
    for (uint32_t i = 0; i < reader.count; i++) {
        locals[i].value = *(reader.first - i);
        if (code->flags & CODE_HAS_SHADOWS && (frame.pc & PC_TAGS) != PC_ENTRY) {
            Ref shadow = frame.fp[LINK_SLOTS + reader.count - 1 - i].ref;
            if (!ref_is_null(shadow))
                locals[i] = (LocalValue){slot_of_ref(shadow), true};
        }
    }
    visit_slots(frame, method, &reader.visitor);
}

typedef struct {
    RefVisitor visitor;
    Freezer *freezer;
    FrozenKind kind;
} ReferenceMarker;

static void mark_reference(RefVisitor *visitor, Ref *slot)
{
    const ReferenceMarker *marker = (const ReferenceMarker *)visitor;
    freezer_mark(marker->freezer, (const Slot *)slot, marker->kind);
}

/* Once its call has begun, an adapter needs only the arguments. */
static void freeze_adapter(Frame frame, Freezer *freezer)
{
    int32_t unused = !pc_is_in_stubs(frame.pc) ? ADAPTER_SLOTS
                     : frame.pc == (uintptr_t)&interp_stubs.from_compiled[CALL_WORDS] ? 1
                                                                                      : 0;
    for (int32_t i = 1; i <= unused; i++)
        freezer_mark(freezer, frame.fp - i, FROZEN_UNUSED);
}

void interp_freeze_frame(Frame frame, Freezer *freezer)
{
    Activation activation;
    if (!interp_frame_activation(frame, &activation)) {
        freeze_adapter(frame, freezer);
        return;
    }
    const Class *owner = activation.method->owner;
    if (owner->flags & CLASS_UNLOADABLE)
        freezer_keep(freezer, owner->mirror);

    uint32_t flags = is_native_frame(frame) ? 0 : frame_code(frame.fp)->flags;
    FrozenKind kind = flags & CODE_HAS_SHADOWS ? FROZEN_REFERENCE_AND_BITS : FROZEN_REFERENCE;
    ReferenceMarker marker = {{mark_reference}, freezer, kind};
    visit_slots(frame, activation.method, &marker.visitor);
    if (flags & CODE_COUNTS_LOCKS)
        freezer_mark(freezer, &frame.fp[FRAME_LOCK_COUNT], FROZEN_LOCK_DEPTH);
}

/* Makes the frame for `state` where a call from `caller` would have. */
static Slot *push_frame(Frame caller, Code *code, const FrameState *state)
{
    const Word *call = (const Word *)caller.pc - CALL_WORDS;
    Slot *locals = caller.fp + call->a;
    Slot *fp = locals - code->locals_span;
    for (uint32_t i = 0; i < state->method->info->max_locals; i++)
        *(locals - i) = state->locals[i];
    frame_link(fp, caller);
    memset(fp - code->stack_span, 0, code->stack_span * sizeof(Slot));
    fp[FRAME_CODE].pointer = code;
    if (code->flags & (CODE_SYNCHRONIZED | CODE_COUNTS_LOCKS)) {
        fp[FRAME_LOCKED] = slot_of_ref(state->locked);
        fp[FRAME_LOCK_COUNT].j = LOCKS_BALANCED;
    }
    for (uint32_t i = 0; i < state->stack_depth; i++)
        fp[code_stack_bottom(code->flags) - (int32_t)i] = state->stack[i];
    return fp;
}

/* The compiled frame turns into an adapter, unless the interpreter called it: then its adapter goes
 * too, so that going in and out of compiled code in a loop does not use up the stack. */
static Frame rebuilt_caller(Slot *fp)
{
    Frame caller = frame_caller((Frame){fp, 0});
    if (pc_is_in_code_cache(caller.pc))
        return (Frame){fp, (uintptr_t)&interp_stubs.from_compiled[CALL_WORDS]};
    return frame_caller(caller);
}

Resumption interp_rebuild_frames(Thread *self, Slot *fp, const FrameState *states, size_t count,
                                 ResumeKind kind, Slot result)
{
    Frame frame = rebuilt_caller(fp);
    bool throws = exception_pending(self);
    for (size_t i = 0; i < count; i++) {
        const FrameState *state = &states[i];
        Code *code = code_plain(state->method);
        bool in_call = kind == RESUME_AFTER_CALL || i + 1 < count;
        const Site *site =
            in_call ? site_at(code, state->bci, SITE_CALL) : site_resuming(code, state->bci);
        CHECK(site);
        frame.fp = push_frame(frame, code, state);
        frame.pc = (uintptr_t)&code->words[site->word];
        frame.pc += in_call ? CALL_WORDS * sizeof(Word) : throws ? PC_AT : 0;
    }

    if (throws) {
        Slot *end = count ? frame.fp - frame_code(frame.fp)->stack_span : fp - ADAPTER_SLOTS;
        Slot *thrower = frame_link(end - LINK_SLOTS, frame);
        return (Resumption){thrower, (uintptr_t)&interp_stubs.unwind};
    }
    if (kind == RESUME_AFTER_CALL)
        frame.fp[((const Word *)frame.pc)[-1].call.result] = result;
    return (Resumption){frame.fp, frame.pc};
}

#include "interp/bridges.h"

#include "interp/stubs.h"

enum {
    LONGEST_LIVE_SLICE = 192, /* slots */
    BRIDGE_BELOW_TOP = SLICE_TOP_SLOTS + LINK_SLOTS,
    ADAPTER_BELOW_BRIDGE = 2 + LINK_SLOTS,
    LARGEST_SHIFT = 16,
};

/* Returns the first frame from the middle on whose caller is no adapter, or NULL. */
static Slot *find_callee(const Thread *self, const Slice *slice)
{
    const Slot *middle = self->anchor.sp + (slice->base - self->anchor.sp) / 2;
    for (Slot *fp = self->anchor.fp[LINK_FP].pointer; fp != slice->base; fp = fp[LINK_FP].pointer) {
        Frame caller = frame_caller((Frame){fp, 0});
        if (fp >= middle && (pc_is_in_code_cache(caller.pc) || pc_is_in_method(caller.pc)))
            return fp;
    }
    return NULL;
}

/* Moves down all below `end`, which includes `callee` and its link. */
static void shift_frames(Thread *self, const Slot *callee, const Slot *end, ptrdiff_t shift)
{
    for (Slot *fp = self->anchor.fp, *next; fp != callee; fp = next) {
        next = fp[LINK_FP].pointer;
        fp[LINK_FP].pointer = next - shift;
    }
    memmove(self->anchor.sp - shift, self->anchor.sp,
            (size_t)(end - self->anchor.sp) * sizeof(Slot));
    self->anchor.fp -= shift;
    self->anchor.sp -= shift;
}

/* A callee that returns as compiled code does gets a third adapter. It has long since copied any
 * arguments out of its caller's frame. */
static Slot *insert_bridge(Thread *self, Slot *callee)
{
    Frame caller = frame_caller((Frame){callee, 0});
    bool is_compiled = !pc_is_in_method(caller.pc);
    const Slot *end = is_compiled ? callee + LINK_SLOTS
                                  : caller.fp + ((const Word *)caller.pc - CALL_WORDS)->a + 1;
    Slot *top = (Slot *)align_down((uintptr_t)end, 2 * sizeof(Slot)) - LINK_SLOTS;
    Slot *bridge = top - BRIDGE_BELOW_TOP, *adapter = bridge - ADAPTER_BELOW_BRIDGE;
    const Slot *new_end = is_compiled ? adapter - ADAPTER_SLOTS : bridge + ADAPTER_METHOD;
    ptrdiff_t shift = (ptrdiff_t)align_up((size_t)(end - new_end), 2);
    ASSERT(shift <= LARGEST_SHIFT);
    shift_frames(self, callee, end, shift);

    frame_link(top, caller);
    frame_link(bridge, (Frame){top, (uintptr_t)&interp_stubs.unwind});
    Frame returns_to = {bridge, (uintptr_t)&interp_stubs.continuation[CALL_WORDS]};
    if (is_compiled) {
        frame_link(adapter, returns_to);
        returns_to = (Frame){adapter, arch_return_to_interpreter()};
    }
    frame_link(callee - shift, returns_to);
    return bridge;
}

bool bridges_shorten(Thread *self, Slice *slice)
{
    while (slice->base - self->anchor.sp > LONGEST_LIVE_SLICE &&
           (uintptr_t)(self->anchor.sp - LARGEST_SHIFT) >= self->java_stack_limit) {
        Slot *callee = find_callee(self, slice);
        if (!callee || slice->base - callee < LONGEST_LIVE_SLICE / 4)
            break;
        Slot *bridge = insert_bridge(self, callee);
        Ref older = frozen_stack_of_frames(self, slice, frame_caller((Frame){bridge, 0}));
        if (ref_is_null(older))
            return false;
        slice->older = older;
        slice->base = bridge;
        bridge[LINK_FP].pointer = slice->origin;
    }
    return true;
}

/* A bridge is not the base if there was no room to freeze what is above it. */
Slot *bridge_cross(Thread *self, Slice *slice, const Slot *bridge)
{
    return bridge == slice->base ? frozen_stack_thaw(self, slice->older, slice)
                                 : bridge[LINK_FP].pointer;
}

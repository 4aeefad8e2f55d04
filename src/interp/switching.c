/* switching.c - a continuation that stops gets one more adapter, the suspension, as its newest
 * frame. That records what must be finished, after thawing, before the frame above it goes on. */
#include "interp/switching.h"

#include "interp/slow_paths.h"
#include "model/intrinsics.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"

enum { SUSPENSION_WAITER = -1, SUSPENSION_RESUME = -2 };
_Static_assert(-SUSPENSION_RESUME == SLICE_TOP_SLOTS, "as a frozen stack has it");

/* Slots. A stack that was full when it froze may be thawed under a carrier that is a little deeper,
 * so it is let into the headroom by this much. Its next call overflows as usual. */
enum { THAW_ALLOWANCE = 2048 };

static Slot *push_link(Slot *below, Frame caller)
{
    Slot *fp = below - LINK_SLOTS;
    fp[LINK_FP].pointer = caller.fp;
    fp[LINK_PC].bits = caller.pc;
    return fp;
}

/* Goes on after the call that the anchored frame has made, which returns or has thrown. */
static Frame finish_call(Thread *self, int32_t result)
{
    Frame caller = {self->anchor.fp, self->anchor.pc};
    if (exception_pending(self))
        return (Frame){push_link(self->anchor.sp, caller), (uintptr_t)&interp_stubs.unwind};
    caller.fp[((const Word *)caller.pc)[-1].call.result] = slot_of_int(result);
    return caller;
}

/* ---- Suspending ---- */

static void anchor_suspension(Thread *self, Slot *suspension)
{
    self->anchor =
        (Anchor){suspension, (uintptr_t)&interp_stubs.unwind, suspension - SLICE_TOP_SLOTS};
}

static void push_suspension(Thread *self, MonitorWaiter *waiter, uintptr_t compiled_resume)
{
    Slot *suspension = push_link(self->anchor.sp, (Frame){self->anchor.fp, self->anchor.pc});
    suspension[SUSPENSION_WAITER].pointer = waiter;
    suspension[SUSPENSION_RESUME].bits = compiled_resume;
    anchor_suspension(self, suspension);
}

static void pop_suspension(Thread *self)
{
    Frame caller = frame_caller((Frame){self->anchor.fp, 0});
    self->anchor = (Anchor){caller.fp, caller.pc, self->anchor.fp + LINK_SLOTS};
}

/* Drops the frames that have just been frozen, and anchors their entry as if it had returned. */
static Frame unmount(Thread *self, Ref frozen)
{
    ContinuationEntry *entry = self->continuation;
    continuation_set_stack(entry->object, frozen);
    self->lock_top = MIN(self->lock_top, self->lock_base + entry->lock_depth);
    self->blocked_on = REF_NULL;
    Frame frame = {entry->link, (uintptr_t)&interp_stubs.continuation[CALL_WORDS]};
    self->anchor = (Anchor){frame.fp, frame.pc, frame.fp + ADAPTER_METHOD};
    return frame;
}

MAY_GC static Frame yield(Thread *self)
{
    Pinned pinned = continuation_pinned(self, self->continuation);
    if (pinned)
        return finish_call(self, (int32_t)pinned);
    push_suspension(self, NULL, 0);
    Ref frozen = frozen_stack_new(self, continuation_base(self->continuation));
    if (!ref_is_null(frozen))
        return unmount(self, frozen);
    pop_suspension(self);
    return finish_call(self, 0);
}

/* ---- Monitors ---- */

static bool can_block_unmounted(const Thread *self)
{
    const ContinuationEntry *entry = self->continuation;
    return entry && entry->is_virtual_thread && jdk_virtual_thread_can_block(self->current) &&
           !continuation_pinned(self, entry);
}

/* Without room in the heap a virtual thread blocks its carrier, which needs none. */
MAY_GC static Ref freeze_if_possible(Thread *self)
{
    Ref frozen = frozen_stack_new(self, continuation_base(self->continuation));
    exception_take(self);
    return frozen;
}

/* The suspension is anchored. Returns true with the monitor, or false with the thread unmounted. */
MAY_GC static bool contend(Thread *self, MonitorWaiter *waiter)
{
    if (!monitor_waiter_try(waiter)) {
        Ref frozen = freeze_if_possible(self);
        if (!ref_is_null(frozen) && monitor_waiter_queue(self, waiter)) {
            unmount(self, frozen);
            return false;
        }
    }
    pop_suspension(self);
    monitor_waiter_finish(self, waiter);
    return true;
}

bool switch_enter_monitor(Thread *self, Ref object, uintptr_t compiled_resume)
{
    if (self->continuation && monitor_try_enter(self, object))
        return true;
    if (!can_block_unmounted(self)) {
        monitor_enter(self, object);
        return true;
    }
    push_suspension(self, monitor_waiter_new(self, object), compiled_resume);
    return contend(self, self->anchor.fp[SUSPENSION_WAITER].pointer);
}

MAY_GC static Frame wait_on(Thread *self, Slot *fp, const Word *call, Method *method)
{
    Ref object = fp[call->a].ref;
    int64_t milliseconds = fp[call->a - 1].j;
    if (can_block_unmounted(self) && monitor_would_wait(self, object, milliseconds)) {
        anchor_native_frame(self, fp, call, method);
        MonitorWaiter *waiter = monitor_waiter_new(self, object);
        push_suspension(self, waiter, 0);
        Ref frozen = freeze_if_possible(self);
        if (!ref_is_null(frozen)) {
            monitor_waiter_wait(self, waiter, milliseconds);
            return unmount(self, frozen);
        }
        monitor_waiter_free(self, waiter);
    }
    call_native(self, fp, call, method);
    anchor_in_call(self, fp, call);
    return finish_call(self, 0);
}

/* ---- Entering and resuming ---- */

MAY_GC static Frame resume(Thread *self, Slot *suspension)
{
    anchor_suspension(self, suspension);
    MonitorWaiter *waiter = suspension[SUSPENSION_WAITER].pointer;
    uintptr_t compiled_resume = suspension[SUSPENSION_RESUME].bits;
    if (!waiter)
        pop_suspension(self);
    else if (!contend(self, waiter))
        return (Frame){self->anchor.fp, self->anchor.pc};

    Frame frame = {self->anchor.fp, self->anchor.pc};
    if (compiled_resume)
        return (Frame){push_link(self->anchor.sp, (Frame){frame.fp, compiled_resume}),
                       (uintptr_t)&interp_stubs.from_compiled[CALL_WORDS]};
    if (frame.pc & PC_AT)
        return (Frame){frame.fp, frame.pc - PC_AT + sizeof(Word)};
    if (frame.pc == (uintptr_t)&interp_stubs.native) {
        frame = frame_caller(frame);
        anchor_in_call(self, frame.fp, (const Word *)frame.pc - CALL_WORDS);
    }
    return finish_call(self, 0);
}

/* The entry frame takes the place of enterSpecial's arguments. */
MAY_GC static Frame enter(Thread *self, Slot *fp, const Word *call, Method *method)
{
    anchor_native_frame(self, fp, call, method);
    Method *start = continuation_start_method(self);
    anchor_in_call(self, fp, call);
    if (!start)
        return finish_call(self, 0);

    Slot *arguments = fp + call->a;
    ContinuationEntry record = {
        .link = {[LINK_FP].pointer = fp, [LINK_PC].bits = self->anchor.pc},
        .parent = self->continuation,
        .object = arguments[0].ref,
        .lock_depth = (uint32_t)(self->lock_top - self->lock_base),
        .java_calls = self->java_calls,
        .is_virtual_thread = arguments[-2].i,
    };
    ContinuationEntry *entry =
        (ContinuationEntry *)align_down((uintptr_t)(arguments + 1), _Alignof(ContinuationEntry)) -
        1;
    Ref frozen = continuation_stack(record.object);
    if (!ref_is_null(frozen) && (intptr_t)frozen_stack_slots(frozen) >
                                    entry->link - (Slot *)self->java_stack_limit + THAW_ALLOWANCE) {
        exception_throw_stack_overflow(self);
        return finish_call(self, 0);
    }

    *entry = record;
    self->continuation = entry;
    if (!ref_is_null(frozen)) {
        continuation_set_stack(entry->object, REF_NULL);
        return resume(self, frozen_stack_thaw(self, frozen, continuation_base(entry)));
    }
    Slot *adapter = entry->link;
    adapter[ADAPTER_METHOD].pointer = start;
    adapter[ADAPTER_ARGUMENTS] = slot_of_ref(entry->object);
    adapter[ADAPTER_ARGUMENTS - 1] = slot_of_int(false);
    return (Frame){adapter, (uintptr_t)interp_stubs.continuation};
}

Frame switch_call(Thread *self, Slot *fp, const Word *call, Method *method)
{
    switch (method->intrinsic) {
    case INTRINSIC_enterSpecial:
        return enter(self, fp, call, method);
    case INTRINSIC_doYield:
        anchor_in_call(self, fp, call);
        return yield(self);
    default:
        return wait_on(self, fp, call, method);
    }
}

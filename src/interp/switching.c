/* switching.c - a continuation that stops gets one more adapter, the suspension, as its newest
 * frame. That records what must be finished, after thawing, before the frame above it goes on. */
#include "interp/switching.h"

#include "interp/bridges.h"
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

/* Pushes an adapter that runs that stub, or resumes there. */
static void push_adapter(Thread *self, Frame caller, const Word *stub)
{
    Slot *fp = frame_link(self->anchor.sp - LINK_SLOTS, caller);
    self->anchor = (Anchor){fp, (uintptr_t)stub, fp - SLICE_TOP_SLOTS};
}

static void anchor_caller_of(Thread *self, Slot *fp)
{
    Frame caller = frame_caller((Frame){fp, 0});
    self->anchor = (Anchor){caller.fp, caller.pc, fp + LINK_SLOTS};
}

/* Goes on after the call that the anchored frame has made, which returns or has thrown. */
static void finish_call(Thread *self, Slot result)
{
    if (!pc_is_in_method(self->anchor.pc) && !pc_is_in_stubs(self->anchor.pc))
        push_adapter(self, thread_newest_frame(self), &interp_stubs.from_compiled[CALL_WORDS]);
    if (exception_pending(self))
        push_adapter(self, thread_newest_frame(self), &interp_stubs.unwind);
    else
        self->anchor.fp[((const Word *)self->anchor.pc)[-1].call.result] = result;
}

/* ---- Suspending ---- */

static void push_suspension(Thread *self, MonitorWaiter *waiter, uintptr_t compiled_resume)
{
    push_adapter(self, thread_newest_frame(self), &interp_stubs.unwind);
    self->anchor.fp[SUSPENSION_WAITER].pointer = waiter;
    self->anchor.fp[SUSPENSION_RESUME].bits = compiled_resume;
}

/* The suspension is anchored. Even if this fails, frames may have moved. */
MAY_GC static Ref freeze(Thread *self)
{
    Slice *slice = &self->continuation->slice;
    return bridges_shorten(self, slice) ? frozen_stack_new(self, slice) : REF_NULL;
}

static void return_from_entry(Thread *self)
{
    anchor_caller_of(self, self->continuation->link);
    self->continuation = self->continuation->parent;
    finish_call(self, SLOT_ZERO);
}

/* Drops the frames that have just been frozen. */
static void unmount(Thread *self, Ref frozen)
{
    const ContinuationEntry *entry = self->continuation;
    continuation_set_stack(entry->object, frozen);
    self->lock_top = MIN(self->lock_top, self->lock_base + entry->slice.lock_depth);
    self->blocked_on = REF_NULL;
    return_from_entry(self);
}

MAY_GC static void yield(Thread *self)
{
    Pinned pinned = continuation_pinned(self, self->continuation);
    if (!pinned) {
        push_suspension(self, NULL, 0);
        Ref frozen = freeze(self);
        if (!ref_is_null(frozen)) {
            unmount(self, frozen);
            return;
        }
        anchor_caller_of(self, self->anchor.fp);
    }
    finish_call(self, slot_of_int((int32_t)pinned));
}

/* ---- Resuming ---- */

/* Without room in the heap a virtual thread blocks its carrier, which needs none. */
MAY_GC static Ref freeze_if_possible(Thread *self)
{
    Ref frozen = freeze(self);
    exception_take(self);
    return frozen;
}

/* Returns false if it has unmounted the thread instead. */
MAY_GC static bool contend(Thread *self, MonitorWaiter *waiter)
{
    if (!monitor_waiter_try(waiter)) {
        Ref frozen = freeze_if_possible(self);
        if (!ref_is_null(frozen) && monitor_waiter_queue(self, waiter)) {
            unmount(self, frozen);
            return false;
        }
    }
    monitor_waiter_finish(self, waiter);
    return true;
}

/* Finishes what the anchored suspension records. */
MAY_GC static void resume(Thread *self)
{
    MonitorWaiter *waiter = self->anchor.fp[SUSPENSION_WAITER].pointer;
    uintptr_t compiled_resume = self->anchor.fp[SUSPENSION_RESUME].bits;
    if (waiter && !contend(self, waiter))
        return;

    anchor_caller_of(self, self->anchor.fp);
    if (compiled_resume) {
        push_adapter(self, (Frame){self->anchor.fp, compiled_resume},
                     &interp_stubs.from_compiled[CALL_WORDS]);
    } else if (self->anchor.pc & PC_AT) {
        self->anchor.pc += sizeof(Word) - PC_AT;
    } else {
        if (self->anchor.pc == (uintptr_t)&interp_stubs.native)
            anchor_caller_of(self, self->anchor.fp);
        finish_call(self, SLOT_ZERO);
    }
}

/* ---- Monitors ---- */

static bool can_block_unmounted(const Thread *self)
{
    const ContinuationEntry *entry = self->continuation;
    return entry && entry->is_virtual_thread && jdk_virtual_thread_can_block(self->current) &&
           !continuation_pinned(self, entry);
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
    resume(self);
    return false;
}

MAY_GC static void wait_on(Thread *self, Slot *fp, const Word *call, Method *method)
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
            unmount(self, frozen);
            return;
        }
        monitor_waiter_free(self, waiter);
        Frame caller = frame_caller(frame_caller(thread_newest_frame(self)));
        fp = caller.fp;
        call = (const Word *)caller.pc - CALL_WORDS;
    }
    call_native(self, fp, call, method);
    anchor_in_call(self, fp, call);
    finish_call(self, SLOT_ZERO);
}

/* ---- Entering and leaving ---- */

/* The entry frame takes the place of enterSpecial's arguments. */
static ContinuationEntry *push_entry(Thread *self, Slot *arguments)
{
    ContinuationEntry *entry =
        (ContinuationEntry *)align_down((uintptr_t)(arguments + 1), _Alignof(ContinuationEntry)) -
        1;
    Ref object = arguments[0].ref;
    bool is_virtual_thread = arguments[-2].i;
    *entry = (ContinuationEntry){
        .parent = self->continuation,
        .slice = {entry->link, entry->link, REF_NULL, (uint32_t)(self->lock_top - self->lock_base)},
        .object = object,
        .java_calls = self->java_calls,
        .is_virtual_thread = is_virtual_thread,
    };
    frame_link(entry->link, thread_newest_frame(self));
    return self->continuation = entry;
}

MAY_GC static void start(Thread *self, Slot *fp, const Word *call, Method *method)
{
    anchor_native_frame(self, fp, call, method);
    Method *first = continuation_start_method(self);
    anchor_in_call(self, fp, call);
    if (!first) {
        finish_call(self, SLOT_ZERO);
        return;
    }
    ContinuationEntry *entry = push_entry(self, fp + call->a);
    Slot *adapter = entry->slice.origin;
    adapter[ADAPTER_METHOD].pointer = first;
    adapter[ADAPTER_ARGUMENTS] = slot_of_ref(entry->object);
    adapter[ADAPTER_ARGUMENTS - 1] = slot_of_int(false);
    self->anchor =
        (Anchor){adapter, (uintptr_t)interp_stubs.continuation, adapter + ADAPTER_ARGUMENTS - 1};
}

MAY_GC static void thaw(Thread *self, Slot *arguments, Ref frozen)
{
    if ((intptr_t)frozen_stack_slots(frozen) >
        arguments - (Slot *)self->java_stack_limit + THAW_ALLOWANCE) {
        exception_throw_stack_overflow(self);
        finish_call(self, SLOT_ZERO);
        return;
    }
    ContinuationEntry *entry = push_entry(self, arguments);
    continuation_set_stack(entry->object, REF_NULL);
    Slot *suspension = frozen_stack_thaw(self, frozen, &entry->slice);
    self->anchor =
        (Anchor){suspension, (uintptr_t)&interp_stubs.unwind, suspension - SLICE_TOP_SLOTS};
    resume(self);
}

void switch_call(Thread *self, Slot *fp, const Word *call, Method *method)
{
    anchor_in_call(self, fp, call);
    if (method->intrinsic == INTRINSIC_doYield) {
        yield(self);
    } else if (method->intrinsic == INTRINSIC_wait0) {
        wait_on(self, fp, call, method);
    } else {
        Ref frozen = continuation_stack(fp[call->a].ref);
        if (ref_is_null(frozen))
            start(self, fp, call, method);
        else
            thaw(self, fp + call->a, frozen);
    }
}

void switch_return(Thread *self, Slot *base)
{
    Slice *slice = &self->continuation->slice;
    if (base == slice->origin) {
        return_from_entry(self);
        return;
    }
    Slot result = base[ADAPTER_METHOD];
    anchor_caller_of(self, bridge_cross(self, slice, base));
    finish_call(self, result);
}

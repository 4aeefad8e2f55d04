/* continuations.h - the continuations that are mounted on a thread, and the stacks of the rest.
 *
 * A mounted continuation's frames lie on its carrier's Java stack, below an entry frame. To yield
 * is to freeze them and go on in the entry frame; to continue is to thaw them below a new one, on
 * any thread. interp/switching.h moves control.
 */
#pragma once

#include "model/intrinsics.h"
#include "runtime/frozen_stack.h"

/* The entry frame: an adapter whose frame pointer is this record's address. */
struct ContinuationEntry {
    _Alignas(16) Slot link[LINK_SLOTS];
    ContinuationEntry *parent;
    Slice slice;
    Ref object;          /* its jdk.internal.vm.Continuation */
    uint32_t java_calls; /* the thread's, on entry */
    uint32_t pins;       /* critical sections that have begun and not ended */
    bool is_virtual_thread;
};

/* Why a continuation cannot yield, as Continuation.doYield reports it. */
typedef enum {
    NOT_PINNED = 0,
    PINNED_BY_CRITICAL_SECTION = 2,
    PINNED_BY_NATIVE_FRAME = 3,
    PINNED_BY_MONITOR = 4,
} Pinned;

/* Whether the continuations from the innermost out to `last` could all yield. */
Pinned continuation_pinned(const Thread *self, const ContinuationEntry *last);

/* The innermost mounted continuation with that scope, or that is a virtual thread's; or NULL. */
ContinuationEntry *continuation_with_scope(const Thread *thread, Ref scope);
ContinuationEntry *continuation_of_virtual_thread(const Thread *thread);

/* The frames of the virtual thread that is mounted, or all if none is; and the carrier's own. */
StackWalk stack_walk_current(const Thread *thread);
StackWalk stack_walk_carrier(const Thread *thread);

/* Likewise, the monitors. */
LockView locks_of_current(const Thread *thread);
LockView locks_of_carrier(const Thread *thread);

/* Runs once, when the library's Continuation class is initialized. */
MAY_GC void continuations_prepare(Thread *self);

/* Continuation.enter, which a continuation's oldest frame runs. */
MAY_GC Method *continuation_start_method(Thread *self);

/* A continuation's frozen stack is null unless it has yielded and not been continued. */
Ref continuation_stack(Ref continuation);
void continuation_set_stack(Ref continuation, Ref frozen);

#include "runtime/continuations.h"

#include "runtime/known.h"
#include "runtime/state.h"

#define STACK_CHUNK_CLASS "jdk/internal/vm/StackChunk"

KNOWN_CLASS(chunk_class, STACK_CHUNK_CLASS);
KNOWN_FIELD(chunk_bottom, STACK_CHUNK_CLASS, "bottom");
KNOWN_FIELD(continuation_frozen, CONTINUATION_CLASS, "vm.frozen");
KNOWN_FIELD(continuation_scope, CONTINUATION_CLASS, "scope");
KNOWN_FIELD(continuation_tail, CONTINUATION_CLASS, "tail");
KNOWN_METHOD(continuation_enter, CONTINUATION_CLASS, "enter", "(L" CONTINUATION_CLASS ";Z)V");

Pinned continuation_pinned(const Thread *self, const ContinuationEntry *last)
{
    size_t lock_depth = (size_t)(self->lock_top - self->lock_base);
    for (const ContinuationEntry *entry = self->continuation;; entry = entry->parent) {
        if (entry->pins > 0)
            return PINNED_BY_CRITICAL_SECTION;
        if (self->java_calls != entry->java_calls)
            return PINNED_BY_NATIVE_FRAME;
        if (lock_depth > entry->slice.lock_depth && !jdk_continuations_own_monitors())
            return PINNED_BY_MONITOR;
        if (entry == last)
            return NOT_PINNED;
    }
}

ContinuationEntry *continuation_with_scope(const Thread *thread, Ref scope)
{
    ContinuationEntry *entry = thread->continuation;
    while (entry && !ref_equals(KNOWN(Ref, entry->object, continuation_scope), scope))
        entry = entry->parent;
    return entry;
}

ContinuationEntry *continuation_of_virtual_thread(const Thread *thread)
{
    ContinuationEntry *entry = thread->continuation;
    while (entry && !entry->is_virtual_thread)
        entry = entry->parent;
    return entry;
}

StackWalk stack_walk_current(const Thread *thread)
{
    StackWalk walk = stack_walk(thread);
    walk.end = (const Slot *)continuation_of_virtual_thread(thread);
    return walk;
}

StackWalk stack_walk_carrier(const Thread *thread)
{
    ContinuationEntry *entry = continuation_of_virtual_thread(thread);
    return entry
               ? (StackWalk){.frame = frame_caller((Frame){entry->link, 0}), .entry = entry->parent}
               : stack_walk(thread);
}

LockView locks_of_current(const Thread *thread)
{
    const ContinuationEntry *entry = continuation_of_virtual_thread(thread);
    const Ref *base =
        MIN(thread->lock_base + (entry ? entry->slice.lock_depth : 0), thread->lock_top);
    return (LockView){base, thread->lock_top, thread->blocked_on};
}

LockView locks_of_carrier(const Thread *thread)
{
    LockView current = locks_of_current(thread);
    if (!continuation_of_virtual_thread(thread))
        return current;
    return (LockView){thread->lock_base, current.base, REF_NULL};
}

/* The library takes a continuation for suspended if its `tail` is a chunk that is not empty, and
 * reads no more of it. So one chunk serves them all. */
void continuations_prepare(Thread *self)
{
    Ref chunk = known_new(self, &chunk_class);
    if (ref_is_null(chunk))
        return;
    KNOWN(int32_t, chunk, chunk_bottom) = 1;
    vm->runtime->shared_chunk = handle_table_add(HANDLES_GLOBAL, chunk);
}

Method *continuation_start_method(Thread *self)
{
    return known_method(self, &continuation_enter);
}

Ref continuation_stack(Ref continuation)
{
    return (Ref){LOAD_ACQUIRE(&KNOWN(uint32_t, continuation, continuation_frozen))};
}

void continuation_set_stack(Ref continuation, Ref frozen)
{
    if (ref_is_null(frozen)) {
        STORE_RELAXED(&KNOWN(uint32_t, continuation, continuation_frozen), 0);
        KNOWN(Ref, continuation, continuation_tail) = REF_NULL;
        return;
    }
    known_set_ref(continuation, &continuation_frozen, frozen);
    known_set_ref(continuation, &continuation_tail, handle_get(vm->runtime->shared_chunk));
}

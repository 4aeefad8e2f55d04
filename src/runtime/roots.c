/* roots.c - the references that the runtime holds, for the collector. */
#include "gc/heap.h"
#include "model/upcalls.h"
#include "runtime/continuations.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

static void visit_all_but_frames(Thread *thread, RefVisitor *visitor)
{
    visitor->visit(visitor, &thread->object);
    visitor->visit(visitor, &thread->current);
    visitor->visit(visitor, &thread->exception);
    visitor->visit(visitor, &thread->stop_with);
    visitor->visit(visitor, &thread->blocked_on);
    visitor->visit(visitor, &thread->scoped_value_cache);
    for (Ref *entry = thread->lock_base; entry != thread->lock_top; entry++)
        visitor->visit(visitor, entry);
    for (ContinuationEntry *entry = thread->continuation; entry; entry = entry->parent) {
        visitor->visit(visitor, &entry->object);
        visitor->visit(visitor, &entry->slice.older);
    }
    handle_area_visit(thread, visitor);
}

typedef struct {
    RefVisitor visitor;
    RefVisitor *collector;
    bool saw_young;
} FrameWatcher;

static void visit_and_watch(RefVisitor *visitor, Ref *slot)
{
    FrameWatcher *watcher = (FrameWatcher *)visitor;
    watcher->collector->visit(watcher->collector, slot);
    watcher->saw_young |= heap_is_young(*slot);
}

static void visit_frames_unless_dormant(Thread *thread, RefVisitor *visitor)
{
    if (LOAD_RELAXED(&thread->state) == THREAD_DORMANT)
        return;
    FrameWatcher watcher = {{visit_and_watch}, visitor, false};
    stack_visit(thread, &watcher.visitor);
    if (!watcher.saw_young)
        CAS(&thread->state, THREAD_SAFE, THREAD_DORMANT);
}

void runtime_visit_roots(RefVisitor *visitor, bool all)
{
    for (Thread *thread = threads_first(); thread; thread = thread->next) {
        visit_all_but_frames(thread, visitor);
        if (all)
            stack_visit(thread, visitor);
        else
            visit_frames_unless_dormant(thread, visitor);
    }
    monitors_visit(visitor);
}

void runtime_visit_weak(RefVisitor *visitor, bool all)
{
    strings_visit_weak(visitor, all);
    frozen_layouts_visit_weak(visitor);
}

/* roots.c - the references that the runtime holds, for the collector. */
#include "model/upcalls.h"
#include "runtime/continuations.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

static void visit_thread(Thread *thread, RefVisitor *visitor)
{
    visitor->visit(visitor, &thread->object);
    visitor->visit(visitor, &thread->current);
    visitor->visit(visitor, &thread->exception);
    visitor->visit(visitor, &thread->blocked_on);
    visitor->visit(visitor, &thread->scoped_value_cache);
    for (Ref *entry = thread->lock_base; entry != thread->lock_top; entry++)
        visitor->visit(visitor, entry);
    for (ContinuationEntry *entry = thread->continuation; entry; entry = entry->parent) {
        visitor->visit(visitor, &entry->object);
        visitor->visit(visitor, &entry->slice.older);
    }
    handle_area_visit(thread, visitor);
    stack_visit(thread, visitor);
}

void runtime_visit_roots(RefVisitor *visitor)
{
    for (Thread *thread = threads_first(); thread; thread = thread->next)
        visit_thread(thread, visitor);
    monitors_visit(visitor);
}

void runtime_visit_weak(RefVisitor *visitor, bool all)
{
    strings_visit_weak(visitor, all);
    frozen_layouts_visit_weak(visitor);
}

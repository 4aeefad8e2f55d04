/* scoped_memory.c - closing a shared arena while other threads may be using it.
 *
 * The library marks the scope as closed, calls closeScope0, and frees the memory afterwards. Every
 * access tests the mark and then touches the memory within one @Scoped method, and the compiler
 * never lets a safepoint come between the two unless it is in that method. So only a thread that is
 * inside such a method right now can still reach the memory, and it is enough to wait until each
 * has been seen outside. Nothing is deoptimized or interrupted.
 *
 * Releases 17 and 21 would let the close fail instead, and 25 passes an error to throw in the
 * other threads. Waiting meets all three contracts: each access either finishes first or throws.
 */
#include "jdk/natives.h"

#include "base/os.h"
#include "base/vector.h"
#include "runtime/stack_walk.h"
#include "runtime/threads.h"

enum { SHORTEST_PAUSE_NS = 10 * 1000, LONGEST_PAUSE_NS = NS_PER_MS };

typedef struct {
    RefVisitor visitor;
    Ref wanted;
    bool found;
} RefSearch;

static void compare_slot(RefVisitor *visitor, Ref *slot)
{
    RefSearch *search = (RefSearch *)visitor;
    search->found |= ref_equals(*slot, search->wanted);
}

/* Compiled code may have the scope as a constant, which its frame does not show. */
static bool may_hold(Frame frame, Ref scope)
{
    if (pc_is_in_code_cache(frame.pc))
        return true;
    RefSearch search = {{compare_slot}, scope, false};
    interp_visit_frame(frame, &search.visitor);
    return search.found;
}

/* A @Scoped method may load classes or run a vector's lanes in Java, so no depth is too great. */
static bool may_be_accessing(const Thread *thread, Ref scope)
{
    for (StackWalk walk = stack_walk(thread); stack_walk_next(&walk);) {
        if ((walk.at.method->flags & METHOD_SCOPED) && may_hold(walk.frame, scope))
            return true;
    }
    return false;
}

typedef VECTOR(const Thread *) Suspects;

/* Called at a safepoint. The record of a thread that has ended stays readable, with no frames. */
static void drop_cleared(Suspects *suspects, Ref scope)
{
    uint32_t kept = 0;
    VECTOR_FOR_EACH(thread, suspects) {
        if (may_be_accessing(*thread, scope))
            suspects->items[kept++] = *thread;
    }
    suspects->count = kept;
}

VM_NATIVE(close_scope, "jdk/internal/misc/ScopedMemoryAccess", "closeScope0", NULL)
{
    Suspects suspects = {0};
    safepoint_begin(self);
    for (const Thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread != self && may_be_accessing(thread, ARG(1).ref))
            VECTOR_PUSH(&suspects, thread);
    }
    safepoint_end(self);

    for (int64_t pause = SHORTEST_PAUSE_NS; suspects.count > 0;) {
        thread_block(self, thread_ticket(self), clock_monotonic_ns() + pause);
        pause = MIN(2 * pause, LONGEST_PAUSE_NS);
        safepoint_begin(self);
        drop_cleared(&suspects, ARG(1).ref);
        safepoint_end(self);
    }
    VECTOR_FREE(&suspects);
    return slot_of_int(true);
}

#include "runtime/reserved_stack.h"

#include "model/class.h"
#include "runtime/exceptions.h"
#include "runtime/stack_walk.h"

enum { RESERVE = 32 * KB };

_Static_assert(RESERVE <= JAVA_STACK_HEADROOM / 4, "the reserve is part of the headroom");

static bool admits(const Thread *self, const Slot *fp)
{
    if ((uintptr_t)fp + RESERVE < self->java_stack_limit)
        return false;
    for (StackWalk walk = stack_walk(self); stack_walk_next(&walk);) {
        if (walk.at.method->flags & METHOD_RESERVED_STACK)
            return true;
        if ((uintptr_t)walk.frame.fp > self->java_stack_limit + RESERVE)
            break;
    }
    return false;
}

bool reserved_stack_check(Thread *self, const Slot *fp)
{
    if (admits(self, fp))
        return true;
    exception_throw_stack_overflow(self);
    return false;
}

#include "runtime/stack_walk.h"

#include <unistd.h>

#include "classfile/attributes.h"
#include "runtime/continuations.h"

enum { LINE_UNKNOWN = -1, LINE_NATIVE = -2 };

static bool frame_activation(Frame frame, uint32_t depth, Activation *activation)
{
    if (pc_is_in_code_cache(frame.pc))
        return jit_frame_activation(frame, depth, activation);
    return depth == 0 && interp_frame_activation(frame, activation);
}

StackWalk stack_walk(const Thread *thread)
{
    return (StackWalk){.frame = thread_newest_frame(thread), .entry = thread->continuation};
}

static void step_to_caller(StackWalk *walk)
{
    walk->frame = frame_caller(walk->frame);
    walk->inline_depth = 0;
    const ContinuationEntry *entry = walk->entry;
    if (LIKELY(!entry || walk->frame.fp != entry->link))
        return;
    walk->entry = entry->parent;
    if (!ref_is_null(entry->slice.older))
        walk->frame = frozen_stack_show(entry->slice.older, entry->slice.origin);
}

bool stack_walk_next(StackWalk *walk)
{
    walk->inline_depth += walk->started;
    walk->started = true;
    for (; walk->frame.fp != walk->end; step_to_caller(walk)) {
        if (frame_activation(walk->frame, walk->inline_depth, &walk->at))
            return true;
    }
    return false;
}

int32_t activation_bci(Activation activation)
{
    return interp_position_bci(activation.method, activation.position);
}

int32_t activation_line(Activation activation)
{
    const Method *method = activation.method;
    if (method->access & ACC_NATIVE)
        return LINE_NATIVE;
    int32_t bci = activation_bci(activation);
    if (!method->info || bci < 0)
        return LINE_UNKNOWN;
    return image_line_number(method->owner->image, method->info, (uint32_t)bci);
}

void activation_print(int fd, Activation activation)
{
    const Class *owner = activation.method->owner;
    char name[256];
    snprintf(name, sizeof name, "%s", owner->name);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';

    const char *file = owner->image ? image_source_file(owner->image) : NULL;
    int32_t line = activation_line(activation);
    if (line >= 0 && file)
        dprintf(fd, "\tat %s.%s(%s:%d)\n", name, activation.method->name, file, line);
    else
        dprintf(fd, "\tat %s.%s(%s)\n", name, activation.method->name,
                line == LINE_NATIVE ? "Native Method" : "Unknown Source");
}

void stack_visit(const Thread *thread, RefVisitor *visitor)
{
    for (Frame frame = thread_newest_frame(thread); frame.fp; frame = frame_caller(frame)) {
        if (pc_is_in_code_cache(frame.pc))
            jit_visit_frame(frame, visitor);
        else
            interp_visit_frame(frame, visitor);
    }
}

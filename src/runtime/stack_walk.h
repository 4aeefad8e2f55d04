/* stack_walk.h - a thread's activations, newest first, inlined and native ones included.
 *
 * The thread is the caller's own or is stopped at a safepoint. A walk holds no reference, so a
 * walk of one's own stack stays good across collections and calls to Java. It shows the frames of
 * a mounted continuation that are still frozen as copies, whose references no collection updates.
 */
#pragma once

#include "model/frame.h"
#include "model/thread.h"

typedef struct {
    Activation at;
    Frame frame;
    const Slot *end;                /* the frame pointer at which it stops */
    const ContinuationEntry *entry; /* the next that it will come to, or NULL */
    uint32_t inline_depth;
    bool started;
} StackWalk;

/* for (StackWalk walk = stack_walk(thread); stack_walk_next(&walk);) use(walk.at.method); */
StackWalk stack_walk(const Thread *thread);
bool stack_walk_next(StackWalk *walk);

/* The bci, or -1 in a native method. */
int32_t activation_bci(Activation activation);

/* The source line; -1 if unknown and -2 in a native method, as StackTraceElement has it. */
int32_t activation_line(Activation activation);

/* Writes a line of a stack trace to a file descriptor, allocating nothing. */
void activation_print(int fd, Activation activation);

/* Visits the references in all the thread's frames. */
void stack_visit(const Thread *thread, RefVisitor *visitor);

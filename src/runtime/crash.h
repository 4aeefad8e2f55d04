/* crash.h - faults. One that compiled code does not claim goes to the application's own handler.
 * Without one it ends the process with a report of the Java and C stacks on standard error, and so
 * does abort(). */
#pragma once

void crash_install_handlers(void);

/* For each thread that will run Java: a fault that is blocked kills the process. */
void crash_unblock_faults(void);

enum { CRASH_STACK_SIZE = 64 << 10 };

/* Makes the calling thread handle faults on `stack`, so that even one that has overflowed its C
 * stack gets a report. A thread that an application has given such a stack keeps that one. */
void crash_lend_stack(void *stack);
void crash_reclaim_stack(const void *stack);

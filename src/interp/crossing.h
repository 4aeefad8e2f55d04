/* crossing.h - how control passes between the interpreter and compiled code.
 *
 * The interpreter never calls compiled code. interp_run returns to a driver, arch_run_java, which
 * makes the call on the Java stack, and calls interp_run afresh whenever there is something to
 * interpret. So Java calls never nest on the C stack, and every machine call pairs with its return.
 * An adapter frame, which holds no references, stands wherever the tiers meet.
 */
#pragma once

#include "model/frame.h"
#include "model/thread.h"

/* Makes calls of `method` go to the code at that offset in the code cache; zero undoes it. */
void interp_set_entry(Method *method, uint32_t entry);

/* The state of one activation, as the specification has it. Both arrays are in rising order. A
 * local that is dead may be given as zero. */
typedef struct {
    Method *method;
    uint32_t bci;
    uint32_t stack_depth;
    const Slot *locals;
    const Slot *stack;
    Ref locked; /* what a synchronized method will unlock */
} FrameState;

typedef enum {
    RESUME_AT_INSTRUCTION, /* run the instruction at bci, or throw the pending exception from it */
    RESUME_AFTER_CALL,     /* the call at bci has returned, or has thrown the pending exception */
} ResumeKind;

typedef struct {
    Slot *fp;
    uintptr_t ip;
} Resumption;

/* Overwrites the compiled frame at `fp`, which is the newest, with interpreted ones. `states` is
 * outermost first and lies outside the Java stack. Each state is within the invoke at its bci, with
 * the arguments popped, except the last if RESUME_AT_INSTRUCTION. `result` is what the call
 * returned. With no states, the pending exception is thrown to the caller. Reaches no safepoint,
 * and runs on the C stack. */
Resumption interp_rebuild_frames(Thread *self, Slot *fp, const FrameState *states, size_t count,
                                 ResumeKind kind, Slot result);

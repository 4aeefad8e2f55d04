/* frame.h - frames on the Java stack, which grows down and holds both tiers' frames.
 *
 * Every frame starts with a link: fp[0] is the caller's fp and fp[1] is where the caller goes on,
 * an address in threaded code or in the code cache. So a frame's kind follows from its pc.
 * Arguments and locals lie in falling order: given the address of slot 0, slot k is at [-k]. Once
 * a call has begun, its arguments are the callee's to report to the collector.
 */
#pragma once

#include "model/class.h"
#include "model/thread.h"

enum { LINK_FP, LINK_PC, LINK_SLOTS };

typedef struct {
    Slot *fp;
    uintptr_t pc;
} Frame;

static inline Frame frame_caller(Frame frame)
{
    return (Frame){frame.fp[LINK_FP].pointer, frame.fp[LINK_PC].bits};
}

static inline Slot *frame_link(Slot *fp, Frame caller)
{
    fp[LINK_FP].pointer = caller.fp;
    fp[LINK_PC].bits = caller.pc;
    return fp;
}

/* As of the thread's anchor. */
static inline Frame thread_newest_frame(const Thread *thread)
{
    return (Frame){thread->anchor.fp, thread->anchor.pc};
}

static inline bool pc_is_in_code_cache(uintptr_t pc)
{
    return pc - (uintptr_t)(heap_base + CODE_CACHE_FROM_HEAP) < CODE_CACHE_SIZE;
}

/* One Java-level activation within a frame. A compiled frame has one for each inlined call. */
typedef struct {
    Method *method;
    uint32_t position; /* a bci, or a token that interp_position_bci turns into one */
} Activation;

/* A local variable as a tool sees it. The bits of one that is dead mean nothing. */
typedef struct {
    Slot value;
    bool is_reference;
} LocalValue;

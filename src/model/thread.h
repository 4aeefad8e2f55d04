/* thread.h - the VM's record of a thread. runtime/threads.h says how it lives and dies.
 *
 * A thread is RUNNING while it executes Java or VM code: it may hold raw references, and a
 * safepoint waits for it to poll. It is SAFE in native code or while blocked: it must not touch the
 * heap, and its anchor describes its Java stack.
 */
#pragma once

#include "model/object.h"

/* DORMANT is SAFE with nothing young in the frames. A young collection sets it, and passes over the
 * stack until the thread has run again and so overwritten it. */
typedef enum { THREAD_RUNNING, THREAD_SAFE, THREAD_DORMANT } ThreadState;

/* Bytes that stay usable below the Java stack's limit: for a small frame whose size was not
 * checked, leaf helpers, deoptimization and signal frames. */
enum { JAVA_STACK_HEADROOM = 192 << 10 };

/* What `stack_limit` holds while the thread is asked to stop, so that every stack check fails. */
#define STACK_LIMIT_POLL UINTPTR_MAX

/* The newest frame on the Java stack, set whenever C code that may reach a safepoint or call Java
 * is entered. `fp` is NULL if there is none. */
typedef struct {
    Slot *fp;
    uintptr_t pc;
    Slot *sp; /* everything below is free */
} Anchor;

/* What a thread is doing, in the JVMTI bits that Thread.threadStatus holds. */
typedef enum {
    ACTIVITY_NEW = 0,
    ACTIVITY_ALIVE = 0x1, /* a bit of all but NEW and TERMINATED */
    ACTIVITY_TERMINATED = 0x2,
    ACTIVITY_RUNNABLE = 0x5,
    ACTIVITY_BLOCKED = 0x401,
    ACTIVITY_SLEEPING = 0xe1,
    ACTIVITY_WAITING = 0x191,
    ACTIVITY_TIMED_WAITING = 0x1a1,
    ACTIVITY_PARKED = 0x291,
    ACTIVITY_TIMED_PARKED = 0x2a1,
} ThreadActivity;

/* How often, and for how long in all, a thread has blocked or waited. */
typedef struct {
    uint64_t count;
    uint64_t nanoseconds;
} ThreadDelays;

typedef struct ContinuationEntry ContinuationEntry;
typedef struct HandleBlock HandleBlock;

struct Thread {
    const void *jni_functions; /* first, so that a JNIEnv * is a Thread * */
    uintptr_t stack_limit;     /* java_stack_limit, or STACK_LIMIT_POLL */
    char *tlab_top;            /* the rest of the allocation buffer, already zeroed */
    char *tlab_end;
    Anchor anchor;
    void *c_stack; /* where the C stack continues while compiled code runs */

    /* One entry for each monitorenter not yet undone, oldest first. The entry before the first
     * can be read, and is null. */
    Ref *lock_top;
    Ref *lock_end;
    Ref *lock_base;

    Ref exception; /* pending, or null */
    Ref object;    /* its java.lang.Thread */
    uint32_t state;
    uint32_t hash_seed;

    Ref *handle_top;
    Ref *handle_end;
    HandleBlock *handle_block;

    uintptr_t java_stack_limit; /* a frame may start at or above this */
    Slot *java_stack_base;      /* the high end */
    uintptr_t c_stack_limit;    /* Java is not entered with the C stack below this */

    uint64_t allocated_bytes; /* in retired buffers and outside them */
    uint32_t tlab_size;       /* what the next buffer's size follows from */
    Thread *next;

    Ref *jni_result;            /* the slot for the result of the innermost JNI function */
    struct JniFrame *jni_frame; /* the innermost frame of local references */

    uint32_t activity;    /* ThreadActivity */
    Ref blocked_on;       /* the object whose monitor it is entering or waiting on, or null */
    ThreadDelays blocked; /* entering monitors */
    ThreadDelays waited;  /* in wait, park and sleep */
    uint32_t throw_depth; /* exceptions under construction */
    uint32_t wake_up;     /* the word it sleeps on; see runtime/parking.c */
    uint32_t permit;      /* LockSupport's */
    bool out_of_memory;   /* an OutOfMemoryError is under construction */
    bool daemon;

    Ref current;                     /* `object`, or the virtual thread that it carries */
    ContinuationEntry *continuation; /* the innermost that is mounted, or NULL */
    uint32_t java_calls;             /* from C, in progress */
    Ref scoped_value_cache;          /* the library's Object[], or null */

    /* Orders from other threads; see runtime/thread_control.h. */
    Ref stop_with;
    bool suspended;

    /* For thread dumps. */
    int32_t os_id;
    const struct Class *awaited_class; /* whose initialization by another it waits for, or NULL */
};

static inline bool exception_pending(const Thread *self)
{
    return !ref_is_null(self->exception);
}

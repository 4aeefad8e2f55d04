/* threads.h - how the VM's threads live and die. Their java.lang.Thread side is in jdk/threads.h.
 *
 * Invariants
 *   1. A thread is in the list from before it first runs until it detaches.
 *   2. Thread records are reused but never freed, so waking a stale one is harmless.
 *   3. The VM's own threads have a null `object`, and do not keep the VM from ending.
 */
#pragma once

#include "base/lock.h"
#include "model/upcalls.h"

/* Makes vm->runtime unless a snapshot holds it, and installs the fault handlers. Once in every
 * process, after `vm` and `options` are set and before the first thread_attach. */
void runtime_initialize(void);

extern __thread Thread *current_thread __attribute__((visibility("hidden")));

/* NULL if the calling OS thread is not attached. */
static inline Thread *thread_current(void)
{
    return current_thread;
}

static inline bool thread_is_attached(void)
{
    return current_thread != NULL;
}

/* Makes the calling OS thread one of the VM's, RUNNING and with no Java object. It needs no heap.
 * Returns NULL if there is no memory for its Java stack. */
Thread *thread_attach(void);

/* Undoes it. `self` is RUNNING and has no Java frames. */
void thread_detach(Thread *self);

/* A body starts RUNNING, and its thread detaches when it returns. */
typedef void (*ThreadBody)(Thread *self, void *argument);

/* Starting in two steps lets the caller, who is RUNNING, fill in the record before it runs. A
 * `stack_size` of zero means -Xss. Both fail, without throwing, when the system has no room; the
 * second then disposes of the record. */
Thread *thread_new(size_t stack_size);
MUST_USE bool thread_launch(Thread *thread, ThreadBody body, void *argument);

/* Starts a thread of the VM's own, with a large C stack. `name` is a literal. Any thread may call
 * this. A helper must be SAFE whenever it blocks, and poll while it works. */
MUST_USE bool thread_start_helper(const char *name, ThreadBody body, void *argument);

/* False for a helper that has not been given a java.lang.Thread. */
bool thread_can_run_java(const Thread *thread);

/* Names the calling thread for ps and debuggers. */
void thread_set_os_name(const char *name);

/* The processor time that a thread has used, in nanoseconds, or -1. The thread is the caller's own,
 * or the caller holds a safepoint. */
int64_t thread_cpu_time(const Thread *thread, bool user_only);

/* Keeps threads from joining and leaving the list. The holder reaches no safepoint. */
void threads_lock(void);
void threads_unlock(void);

/* ---- What the runtime must know of java.lang.Thread ---- */

typedef struct {
    uint32_t interrupted;
    uint32_t status_holder; /* of the object that holds the status; zero if the Thread does */
    uint32_t status;
} ThreadOffsets;

/* Called before any thread has an object. The offsets are persistent. */
void threads_set_offsets(ThreadOffsets offsets);

/* Sets `activity`, and the status in the thread's object. */
void thread_set_activity(Thread *thread, ThreadActivity activity);

/* Reads the interrupt status in the caller's object, and clears it if asked to. */
bool thread_test_interrupt(Thread *self, bool clear);

/* Sets the status of a thread that is stopped at a safepoint, and wakes it. */
void thread_set_interrupt(Thread *thread);

/* ---- Blocking (parking.c). Deadlines are on clock_monotonic_ns, or NO_DEADLINE. ---- */

/* The time `count` units of `unit_ns` from now. However far off, it is not NO_DEADLINE. */
int64_t deadline_after(int64_t count, int64_t unit_ns);

/* LockSupport's permit. */
MAY_GC void thread_park(Thread *self, int64_t deadline_ns);
void thread_unpark(Thread *thread);

/* Throws InterruptedException. */
MAY_GC void thread_sleep(Thread *self, int64_t deadline_ns);

/* Wakes a thread whose interrupt status has just been set. */
void thread_interrupt(Thread *thread);

/* What all blocking is made of. To wait for a condition: take a ticket, test the condition, and
 * block with the ticket if it is false. Whoever makes it true then calls thread_wake. thread_block
 * may return early, and returns false once the deadline has passed. */
uint32_t thread_ticket(Thread *self);
MAY_GC bool thread_block(Thread *self, uint32_t ticket, int64_t deadline_ns);
void thread_wake(Thread *thread);

/* How many spin_pause steps are worth trying before sleeping: a few microseconds, or none on one
 * processor. */
uint32_t spin_limit(void);

/* Bracket a stretch of blocking, to show the activity and to count it in `blocked` or `waited`. */
typedef struct {
    ThreadDelays *delays;
    int64_t start_ns;
} Delay;

Delay thread_begin_delay(Thread *self, ThreadActivity activity);
void thread_end_delay(Thread *self, Delay delay);

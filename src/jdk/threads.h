/* threads.h - the life of java.lang.Thread objects, and signals.
 *
 * Thread.eetop is zero unless the thread is alive. It then holds the VM's record, or a mark that
 * the start is deferred: the library's reference handler, finalizer and cleaners have nothing to do
 * until a collection finds references, so they get no OS thread before then.
 */
#pragma once

#include "runtime/threads.h"

/* Steps 3 and 4 of a cold boot: makes the "system" and "main" groups and the object of `self`.
 * String, System and Class are initialized. */
MAY_GC bool jdk_threads_boot(Thread *self);

/* After a snapshot has been restored, makes `self` the thread of the saved main Thread object. */
void jdk_threads_restore(Thread *self);

/* Gives an attached thread its object. `name` may be NULL, and a null `group` is "main". */
MAY_GC bool jdk_thread_attach(Thread *self, const char *name, Handle group, bool daemon);

/* Thread.start0. */
MAY_GC void jdk_thread_start(Thread *self, Ref object);

/* The last steps of a Java thread: dispatches the pending exception, calls Thread.exit, releases
 * monitors and wakes joiners. Afterwards `self` has no object, and is ready for thread_detach. */
MAY_GC void jdk_thread_exit(Thread *self);

/* Waits until no non-daemon thread other than the caller is alive. */
MAY_GC void jdk_threads_await_non_daemons(Thread *self);

Handle jdk_system_thread_group(void);

/* Really starts the deferred threads; cheap if there are none. It runs no Java code, cannot collect
 * and never throws. Call it when references are pending, and before looking at all threads. */
void threads_start_deferred(void);

/* While `held`, threads_start_deferred does nothing. For making a snapshot. */
void threads_hold_deferred(bool held);

/* The record of a Thread object, or NULL unless it is alive. A deferred thread is started. The
 * record is that thread's only while the caller holds a safepoint. */
Thread *jdk_thread_of(Ref object);

/* Returns a Thread[] of the live threads. */
MAY_GC Ref jdk_all_threads(Thread *self);

/* Thread.getId of a thread's object. */
int64_t jdk_thread_id(Ref object);

int32_t jdk_thread_priority(Ref object);

/* Thread.getName of a thread's object, in memory that the caller frees. */
char *jdk_thread_name(Ref object);

typedef struct {
    uint32_t live, daemons, peak;
    uint64_t started;
} ThreadCounts;

ThreadCounts jdk_thread_counts(void);
void jdk_threads_reset_peak(void);

/* Before the boot that makes a snapshot. That registers only the signals that are not ignored, and
 * must then receive none. */
void signals_shut_out(void);

/* After a snapshot has been restored, installs the signal handlers that the boot registered. */
void signals_restore(void);

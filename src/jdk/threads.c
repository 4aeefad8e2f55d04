#include "jdk/threads.h"

#include <jni.h>
#include <unistd.h>

#include "gc/allocate.h"
#include "gc/limits.h"
#include "jdk/natives.h"
#include "link/loading.h"
#include "model/inspect_upcalls.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/objects.h"
#include "runtime/safepoint.h"
#include "runtime/state.h"
#include "runtime/strings.h"

enum { EETOP_DEFERRED = 1, MAX_DEFERRED = 8, NORMAL_PRIORITY = 5 };

typedef struct LibraryThreads {
    Handle system_group, main_group;
    Handle main_thread; /* holds null once it has ended */
    int64_t next_id;    /* the library counts here, through the address */

    Mutex lock; /* guards the rest; never held across a safepoint */
    Condition non_daemon_ended;
    ThreadCounts counts;
    uint32_t deferred_count;
    Handle deferred[MAX_DEFERRED];
} LibraryThreads;

#define THREAD LANG(Thread)
#define GROUP LANG(ThreadGroup)
#define HOLDER THREAD "$FieldHolder"

/* A field that only platform threads need. It lies in the Thread, or in its holder if it has one.
 */
#define PLATFORM_FIELD(variable, own_name, held_name)                    \
    static KnownField variable[] = {{.owner = THREAD, .name = own_name}, \
                                    {.owner = HOLDER, .name = held_name}}
#define PLATFORM(type, object, field) KNOWN(type, platform_fields(object), field[has_holders()])

KNOWN_CLASS(thread_class, THREAD);
KNOWN_CLASS(holder_class, HOLDER);
KNOWN_FIELD(thread_eetop, THREAD, "eetop");
KNOWN_FIELD(thread_holder, THREAD, "holder");
KNOWN_FIELD(thread_interrupted, THREAD, "interrupted");
KNOWN_FIELD(thread_name, THREAD, "name");
KNOWN_FIELD(thread_id, THREAD, "tid");
PLATFORM_FIELD(thread_status, "threadStatus", "threadStatus");
PLATFORM_FIELD(thread_daemon, "daemon", "daemon");
PLATFORM_FIELD(thread_priority, "priority", "priority");
PLATFORM_FIELD(thread_stack_size, "stackSize", "stackSize");
PLATFORM_FIELD(thread_task, "target", "task");
KNOWN_METHOD(new_named_thread, THREAD, "<init>", "(L" GROUP ";Ljava/lang/String;)V");
KNOWN_METHOD(new_unnamed_thread, THREAD, "<init>", "(L" GROUP ";Ljava/lang/Runnable;)V");
KNOWN_METHOD(thread_run, THREAD, "run", "()V");
KNOWN_METHOD(thread_dispatch, THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
KNOWN_METHOD(thread_exit, THREAD, "exit", "()V");
KNOWN_METHOD(new_system_group, GROUP, "<init>", "()V");
KNOWN_METHOD(new_group, GROUP, "<init>", "(L" GROUP ";Ljava/lang/String;)V");
KNOWN_METHOD(group_add, GROUP, "add", "(L" THREAD ";)V");

static bool deferred_are_held;

static LibraryThreads *library(void)
{
    return vm->runtime->library_threads;
}

static bool has_holders(void)
{
    return known_field_exists(&thread_holder);
}

/* Null for a virtual thread, and until the constructor has made the holder. */
static Ref platform_fields(Ref object)
{
    return has_holders() ? KNOWN(Ref, object, thread_holder) : object;
}

static ThreadActivity status_of(Ref object)
{
    return ref_is_null(platform_fields(object)) ? ACTIVITY_NEW
                                                : PLATFORM(uint32_t, object, thread_status);
}

static uintptr_t eetop_of(Ref object)
{
    return __atomic_load_n(&KNOWN(uintptr_t, object, thread_eetop), __ATOMIC_SEQ_CST);
}

static void set_eetop(Ref object, uintptr_t eetop)
{
    (void)EXCHANGE(&KNOWN(uintptr_t, object, thread_eetop), eetop);
}

static void set_status(Ref object, ThreadActivity activity)
{
    STORE_RELEASE(&PLATFORM(uint32_t, object, thread_status), activity);
}

static bool is_daemon(Ref object)
{
    return PLATFORM(uint8_t, object, thread_daemon);
}

static void pair(Thread *thread, Ref object, bool daemon)
{
    thread->object = thread->current = object;
    thread->daemon = daemon;
    set_eetop(object, (uintptr_t)thread);
}

int64_t jdk_thread_id(Ref object)
{
    return KNOWN(int64_t, object, thread_id);
}

int32_t jdk_thread_priority(Ref object)
{
    return PLATFORM(int32_t, object, thread_priority);
}

char *jdk_thread_name(Ref object)
{
    Ref name = KNOWN(Ref, object, thread_name);
    return ref_is_null(name) ? xstrdup("") : string_to_text(name);
}

JVM_EXPORT jlong JVM_GetNextThreadIdOffset(UNUSED JNIEnv *env, UNUSED jclass cls)
{
    return (jlong)(uintptr_t)&library()->next_id;
}

Handle jdk_system_thread_group(void)
{
    return library()->system_group;
}

/* ---- Counting ---- */

static void count_start(bool daemon)
{
    MUTEX_GUARD(&library()->lock);
    ThreadCounts *counts = &library()->counts;
    counts->started++;
    counts->live++;
    counts->daemons += daemon;
    counts->peak = MAX(counts->peak, counts->live);
}

static void count_end(bool daemon)
{
    MUTEX_GUARD(&library()->lock);
    library()->counts.live--;
    library()->counts.daemons -= daemon;
    if (!daemon)
        condition_broadcast(&library()->non_daemon_ended);
}

ThreadCounts jdk_thread_counts(void)
{
    MUTEX_GUARD(&library()->lock);
    return library()->counts;
}

void jdk_threads_reset_peak(void)
{
    MUTEX_GUARD(&library()->lock);
    library()->counts.peak = library()->counts.live;
}

void jdk_threads_await_non_daemons(Thread *self)
{
    LibraryThreads *threads = library();
    uint32_t own = !ref_is_null(self->object) && !self->daemon;
    thread_enter_safe(self);
    mutex_lock(&threads->lock);
    while (threads->counts.live - threads->counts.daemons > own)
        condition_wait(&threads->non_daemon_ended, &threads->lock);
    mutex_unlock(&threads->lock);
    thread_leave_safe(self);
}

/* ---- Threads that were running before they had an object ---- */

/* The constructor takes the current thread for its parent, so the object is that before it runs. */
MAY_GC static bool make_own_object(Thread *self, const char *name, Handle group, bool daemon)
{
    HANDLE_SCOPE(self);
    Method *constructor = known_method(self, name ? &new_named_thread : &new_unnamed_thread);
    if (!constructor)
        return false;
    Handle text = name ? handle_new(self, string_from_text(self, name)) : HANDLE_NULL;
    Ref object = exception_pending(self) ? REF_NULL : object_allocate(self, constructor->owner);
    if (ref_is_null(object))
        return false;

    if (!has_holders())
        PLATFORM(int32_t, object, thread_priority) = NORMAL_PRIORITY;
    pair(self, object, daemon);
    call_java(self, constructor, (Handle){&self->object}, group, text);
    if (exception_pending(self))
        return false;
    PLATFORM(uint8_t, self->object, thread_daemon) = daemon;
    return true;
}

static void become_live(Thread *self)
{
    thread_set_activity(self, ACTIVITY_RUNNABLE);
    count_start(self->daemon);
}

MAY_GC static bool make_groups(Thread *self, LibraryThreads *threads)
{
    HANDLE_SCOPE(self);
    Ref group = call_new(self, known_method(self, &new_system_group));
    if (ref_is_null(group))
        return false;
    threads->system_group = handle_table_add(HANDLES_GLOBAL, group);

    Handle name = handle_new(self, string_from_text(self, "main"));
    if (exception_pending(self))
        return false;
    group = call_new(self, known_method(self, &new_group), threads->system_group, name);
    if (ref_is_null(group))
        return false;
    threads->main_group = handle_table_add(HANDLES_GLOBAL, group);
    return true;
}

bool jdk_threads_boot(Thread *self)
{
    LibraryThreads *threads = vm->runtime->library_threads = meta_alloc(sizeof *threads);
    if (!make_groups(self, threads) || !known_class(self, &thread_class))
        return false;
    if (has_holders() && !known_class(self, &holder_class))
        return false;
    threads_set_offsets((ThreadOffsets){
        .interrupted = known_offset(&thread_interrupted),
        .status_holder = has_holders() ? known_offset(&thread_holder) : 0,
        .status = known_offset(&thread_status[has_holders()]),
    });

    /* Where groups list their threads, System.initPhase1 adds this one. */
    if (!make_own_object(self, "main", threads->main_group, false))
        return false;
    threads->main_thread = handle_table_add(HANDLES_GLOBAL, self->object);
    threads->next_id = jdk_thread_id(self->object) + 1;
    become_live(self);
    return true;
}

void jdk_threads_restore(Thread *self)
{
    pair(self, handle_get(library()->main_thread), false);
}

bool jdk_thread_attach(Thread *self, const char *name, Handle group, bool daemon)
{
    if (ref_is_null(handle_get(group)))
        group = library()->main_group;
    Method *add =
        make_own_object(self, name, group, daemon) ? known_method_probe(self, &group_add) : NULL;
    if (add)
        call_java(self, add, group, (Handle){&self->object});
    if (!exception_pending(self)) {
        become_live(self);
        return true;
    }
    if (!ref_is_null(self->object))
        set_eetop(self->object, 0);
    self->object = self->current = REF_NULL;
    return false;
}

/* ---- Ending ---- */

MAY_GC static void dispatch_uncaught(Thread *self)
{
    HANDLE_SCOPE(self);
    Handle exception = handle_new(self, exception_take(self));
    call_virtual(self, known_method(self, &thread_dispatch), (Handle){&self->object}, exception);
    if (!exception_pending(self)) {
        inspect_explain_uncaught(self, exception);
        return;
    }
    AUTO_FREE char *thrown = class_external_name(object_class(exception_take(self)));
    AUTO_FREE char *name = jdk_thread_name(self->object);
    dprintf(STDERR_FILENO,
            "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n", thrown,
            name);
}

void jdk_thread_exit(Thread *self)
{
    if (ref_is_null(self->object))
        return;
    if (exception_pending(self))
        dispatch_uncaught(self);
    call_java(self, known_method(self, &thread_exit), (Handle){&self->object});
    exception_take(self);
    monitors_exit_all(self);

    /* Thread.join waits on the object for as long as it is alive. */
    monitor_enter(self, self->object);
    thread_set_activity(self, ACTIVITY_TERMINATED);
    set_eetop(self->object, 0);
    count_end(self->daemon);
    monitor_notify(self, self->object, true);
    monitors_exit_all(self);

    if (ref_equals(self->object, handle_get(library()->main_thread)))
        *library()->main_thread.slot = REF_NULL;
    self->object = self->current = REF_NULL;
}

/* ---- Starting ---- */

static void run_java_thread(Thread *self, UNUSED void *argument)
{
    char *name = jdk_thread_name(self->object);
    thread_set_os_name(name);
    free(name);
    call_virtual(self, known_method(self, &thread_run), (Handle){&self->object});
    jdk_thread_exit(self);
}

/* Leaves eetop as it was on failure. */
static bool launch(Ref object)
{
    int64_t stack_size = PLATFORM(int64_t, object, thread_stack_size);
    Thread *thread = thread_new((size_t)MAX(stack_size, 0));
    if (!thread)
        return false;
    uintptr_t earlier = eetop_of(object);
    pair(thread, object, is_daemon(object));
    thread_set_activity(thread, ACTIVITY_RUNNABLE);
    if (thread_launch(thread, run_java_thread, NULL))
        return true;
    set_eetop(object, earlier);
    return false;
}

static bool is_instance_of(Ref object, const char *boot_class)
{
    return !ref_is_null(object) && class_is_boot(object_class(object), boot_class);
}

/* If the thread serves references, returns what it would show while idle; otherwise NEW. */
static ThreadActivity idle_activity(Ref object)
{
    if (is_instance_of(object, "java/lang/ref/Reference$ReferenceHandler"))
        return ACTIVITY_RUNNABLE;
    if (is_instance_of(object, "java/lang/ref/Finalizer$FinalizerThread"))
        return ACTIVITY_WAITING;
    if (is_instance_of(object, "jdk/internal/misc/InnocuousThread") &&
        is_instance_of(PLATFORM(Ref, object, thread_task), "jdk/internal/ref/CleanerImpl"))
        return ACTIVITY_TIMED_WAITING;
    return ACTIVITY_NEW;
}

static bool defer(Ref object)
{
    ThreadActivity activity = idle_activity(object);
    if (activity == ACTIVITY_NEW)
        return false;
    LibraryThreads *threads = library();
    MUTEX_GUARD(&threads->lock);
    if (threads->deferred_count == MAX_DEFERRED)
        return false;
    threads->deferred[threads->deferred_count] = handle_table_add(HANDLES_GLOBAL, object);
    STORE_RELEASE(&threads->deferred_count, threads->deferred_count + 1);
    set_status(object, activity);
    set_eetop(object, EETOP_DEFERRED);
    return true;
}

void jdk_thread_start(Thread *self, Ref object)
{
    HANDLE_SCOPE(self);
    Handle thread = handle_new(self, object);
    bool fits = limits_admit_thread(self);
    object = handle_get(thread);
    if (eetop_of(object) || status_of(object) != ACTIVITY_NEW) {
        exception_throw_bare(self, LANG(IllegalThreadStateException));
        return;
    }
    bool daemon = is_daemon(object);
    count_start(daemon);
    if (defer(object) || (fits && launch(object)))
        return;
    set_status(object, ACTIVITY_NEW);
    count_end(daemon);
    exception_throw(self, LANG(OutOfMemoryError),
                    "unable to create native thread: possibly out of memory or process/resource "
                    "limits reached");
}

void threads_hold_deferred(bool held)
{
    STORE_RELAXED(&deferred_are_held, held);
}

/* One that cannot be started now stays deferred, for the next occasion. */
void threads_start_deferred(void)
{
    LibraryThreads *threads = library();
    if (!threads || !LOAD_ACQUIRE(&threads->deferred_count) || LOAD_RELAXED(&deferred_are_held))
        return;
    MUTEX_GUARD(&threads->lock);
    while (threads->deferred_count > 0) {
        Handle last = threads->deferred[threads->deferred_count - 1];
        if (!launch(handle_get(last)))
            return;
        handle_table_remove(HANDLES_GLOBAL, last);
        STORE_RELEASE(&threads->deferred_count, threads->deferred_count - 1);
    }
}

/* ---- Looking at threads ---- */

Thread *jdk_thread_of(Ref object)
{
    if (eetop_of(object) == EETOP_DEFERRED)
        threads_start_deferred();
    uintptr_t eetop = eetop_of(object);
    return eetop == EETOP_DEFERRED ? NULL : (Thread *)eetop;
}

Ref jdk_all_threads(Thread *self)
{
    const Class *array_class = link_array_class(self, known_class(self, &thread_class));
    if (!array_class)
        return REF_NULL;
    threads_start_deferred();

    HANDLE_SCOPE(self);
    VECTOR(Handle) found = {0};
    threads_lock();
    for (const Thread *thread = threads_first(); thread; thread = thread->next) {
        Ref object = {LOAD_RELAXED(&thread->object.bits)};
        if (!ref_is_null(object) && (status_of(object) & ACTIVITY_ALIVE))
            VECTOR_PUSH(&found, handle_new(self, object));
    }
    threads_unlock();

    Ref array = gc_new_array(self, array_class, (int32_t)found.count);
    for (int32_t oldest = 0; !ref_is_null(array) && found.count > 0; oldest++)
        array_store_ref(array, oldest, handle_get(VECTOR_POP(&found)));
    VECTOR_FREE(&found);
    return array;
}

/* threads_snapshot.c - a look at one other thread, platform or virtual, mounted or not: for
 * Thread.getStackTrace, and for the library's thread dumps. */
#include "gc/allocate.h"
#include "jdk/management_locks.h"
#include "jdk/natives.h"
#include "jdk/object_arrays.h"
#include "jdk/stack_traces.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "runtime/call.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"

#define ELEMENTS "[Ljava/lang/StackTraceElement;"
#define SNAPSHOT "jdk/internal/vm/ThreadSnapshot"
#define SNAPSHOT_LOCK SNAPSHOT "$ThreadLock"

KNOWN_FIELD(thread_continuation, VIRTUAL_THREAD_CLASS, "cont");
KNOWN_FIELD(thread_name, LANG(Thread), "name");
KNOWN_FIELD(thread_park_blocker, LANG(Thread), "parkBlocker");
KNOWN_METHOD(thread_state, LANG(Thread), "threadState", "()Ljava/lang/Thread$State;");
KNOWN_FIELD(enum_ordinal, LANG(Enum), "ordinal");
KNOWN_METHOD(finish_elements, LANG(StackTraceElement), "of", "(" ELEMENTS ")" ELEMENTS);
KNOWN_CLASS(snapshot_class, SNAPSHOT);
KNOWN_FIELD(snapshot_name, SNAPSHOT, "name");
KNOWN_FIELD(snapshot_status, SNAPSHOT, "threadStatus");
KNOWN_FIELD(snapshot_carrier, SNAPSHOT, "carrierThread");
KNOWN_FIELD(snapshot_trace, SNAPSHOT, "stackTrace");
KNOWN_FIELD(snapshot_locks, SNAPSHOT, "locks");
KNOWN_FIELD(snapshot_blocker_type, SNAPSHOT, "blockerTypeOrdinal");
KNOWN_FIELD(snapshot_blocker, SNAPSHOT, "blockerObject");
KNOWN_CLASS(lock_class, SNAPSHOT_LOCK);
KNOWN_FIELD(lock_depth, SNAPSHOT_LOCK, "depth");
KNOWN_FIELD(lock_object, SNAPSHOT_LOCK, "obj");

/* ThreadSnapshot.BlockerLockType */
enum { BLOCKER_PARKED, BLOCKER_ENTERING, BLOCKER_WAITING };

/* The handles are in the taker's scope. */
typedef struct {
    bool found;
    StackCopy stack;
    HeldLocks locks;
    Handle blocked_on, carrier;
} Sighting;

static void sighting_free(Sighting *sighting)
{
    VECTOR_FREE(&sighting->stack);
    VECTOR_FREE(&sighting->locks);
}

#define AUTO_FREE_SIGHTING __attribute__((cleanup(sighting_free)))

/* Leaves out hidden frames. A lock that one of them holds goes to the next frame that is shown. */
static Sighting sighting_of(Thread *self, StackWalk walk, LockView locks)
{
    Sighting sighting = {
        .found = true,
        .stack = stack_copy(self, walk, UINT32_MAX),
        .locks = locks_held_monitors(self, walk, locks, UINT32_MAX),
        .blocked_on = handle_new(self, locks.blocked_on),
    };
    AUTO_FREE int32_t *shown_depths = xcalloc(sighting.stack.count + 1, sizeof *shown_depths);
    uint32_t shown = 0;
    for (uint32_t i = 0; i < sighting.stack.count; i++) {
        shown_depths[i] = (int32_t)shown;
        if (!(sighting.stack.items[i].method->flags & METHOD_HIDDEN))
            sighting.stack.items[shown++] = sighting.stack.items[i];
    }
    sighting.stack.count = shown;
    VECTOR_FOR_EACH(held, &sighting.locks) {
        if (held->depth >= 0)
            held->depth = shown_depths[held->depth];
    }
    return sighting;
}

/* It needs no safepoint, so a dump of very many virtual threads stops the world very few times. */
static Sighting look_unmounted(Thread *self, Ref object)
{
    Ref frozen = jdk_thread_is_virtual(object)
                     ? continuation_stack(KNOWN(Ref, object, thread_continuation))
                     : REF_NULL;
    if (ref_is_null(frozen))
        return (Sighting){0};
    AUTO_FREE Slot *copy = NULL;
    return sighting_of(self, frozen_stack_walk(frozen, &copy), frozen_stack_locks(frozen));
}

static Sighting look_while_stopped(Thread *self, Ref object)
{
    if (!jdk_thread_is_virtual(object)) {
        const Thread *thread = jdk_thread_of(object);
        return thread ? sighting_of(self, stack_walk_carrier(thread), locks_of_carrier(thread))
                      : (Sighting){0};
    }
    for (const Thread *thread = threads_first(); thread; thread = thread->next) {
        const ContinuationEntry *entry = continuation_of_virtual_thread(thread);
        if (entry && ref_equals(entry->object, KNOWN(Ref, object, thread_continuation))) {
            Sighting sighting =
                sighting_of(self, stack_walk_current(thread), locks_of_current(thread));
            sighting.carrier = handle_new(self, thread->object);
            return sighting;
        }
    }
    return look_unmounted(self, object);
}

/* Finds nothing unless the thread has begun to run and has not ended. */
MAY_GC static Sighting look_at(Thread *self, Handle object)
{
    Sighting sighting = look_unmounted(self, handle_get(object));
    if (sighting.found)
        return sighting;
    threads_start_deferred();
    safepoint_begin(self);
    sighting = look_while_stopped(self, handle_get(object));
    safepoint_end(self);
    return sighting;
}

JVM_EXPORT jobject JVM_GetStackTrace(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    AUTO_FREE_SIGHTING Sighting sighting = look_at(self, jni_handle(object));
    return sighting.found ? jni_local(self, stack_copy_elements(self, &sighting.stack)) : NULL;
}

/* ---- ThreadSnapshot ---- */

MAY_GC static ThreadActivity activity_of(Thread *self, Handle object)
{
    static const ThreadActivity by_state[] = {
        ACTIVITY_NEW,     ACTIVITY_RUNNABLE,      ACTIVITY_BLOCKED,
        ACTIVITY_WAITING, ACTIVITY_TIMED_WAITING, ACTIVITY_TERMINATED,
    };
    Ref state = call_virtual(self, known_method(self, &thread_state), object).ref;
    return ref_is_null(state) ? ACTIVITY_NEW : by_state[KNOWN(int32_t, state, enum_ordinal)];
}

MAY_GC static Ref new_lock_array(Thread *self, const HeldLocks *locks)
{
    Class *cls = known_initialized(self, &lock_class);
    if (!cls)
        return REF_NULL;
    Handle array = handle_new(self, object_array_new(self, cls, locks->count));
    for (uint32_t i = 0; i < locks->count && !exception_pending(self); i++) {
        Ref lock = gc_new_instance(self, cls);
        if (ref_is_null(lock))
            break;
        KNOWN(int32_t, lock, lock_depth) = locks->items[i].depth;
        known_set_ref(lock, &lock_object, handle_get(locks->items[i].object));
        array_store_ref(handle_get(array), (int32_t)i, lock);
    }
    return handle_get(array);
}

static void set_blocker(Ref snapshot, Ref thread, const Sighting *sighting, ThreadActivity activity)
{
    Ref blocker = handle_get(sighting->blocked_on);
    int32_t type = activity == ACTIVITY_BLOCKED ? BLOCKER_ENTERING : BLOCKER_WAITING;
    if (ref_is_null(blocker)) {
        blocker = KNOWN(Ref, thread, thread_park_blocker);
        type = BLOCKER_PARKED;
    }
    known_set_ref(snapshot, &snapshot_blocker, blocker);
    KNOWN(int32_t, snapshot, snapshot_blocker_type) = type;
}

/* Returns null if the thread is not alive. */
JVM_EXPORT jobject JVM_CreateThreadSnapshot(JNIEnv *env, jobject object)
{
    JNI_ENTER(env);
    const Class *cls = known_initialized(self, &snapshot_class);
    ThreadActivity activity = cls ? activity_of(self, jni_handle(object)) : ACTIVITY_NEW;
    if (!(activity & ACTIVITY_ALIVE))
        return NULL;
    AUTO_FREE_SIGHTING Sighting sighting = look_at(self, jni_handle(object));
    Handle trace = handle_new(self, stack_copy_elements(self, &sighting.stack));
    if (!exception_pending(self))
        call_java(self, known_method(self, &finish_elements), trace);
    if (exception_pending(self))
        return NULL;
    Handle locks = handle_new(self, new_lock_array(self, &sighting.locks));
    Ref snapshot = exception_pending(self) ? REF_NULL : gc_new_instance(self, cls);
    if (ref_is_null(snapshot))
        return NULL;

    known_set_ref(snapshot, &snapshot_name, KNOWN(Ref, jni_ref(object), thread_name));
    KNOWN(int32_t, snapshot, snapshot_status) = (int32_t)activity;
    known_set_ref(snapshot, &snapshot_carrier, handle_get(sighting.carrier));
    known_set_ref(snapshot, &snapshot_trace, handle_get(trace));
    known_set_ref(snapshot, &snapshot_locks, handle_get(locks));
    set_blocker(snapshot, jni_ref(object), &sighting, activity);
    return jni_local(self, snapshot);
}

/* management_threads.c - ThreadMXBean. Other threads are read during a safepoint, and the objects
 * that describe them are made after it. */
#include "gc/allocate.h"
#include "jdk/management.h"
#include "jdk/management_locks.h"
#include "jdk/object_arrays.h"
#include "jdk/roster.h"
#include "jdk/stack_traces.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "runtime/call.h"
#include "runtime/continuations.h"
#include "runtime/exceptions.h"
#include "runtime/stack_walk.h"

#define THREAD_INFO "java/lang/management/ThreadInfo"

KNOWN_CLASS(thread_class, LANG(Thread));
KNOWN_CLASS(info_class, THREAD_INFO);
KNOWN_METHOD(info_constructor, THREAD_INFO, "<init>",
             "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ"
             "[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V");

enum { STATE_SUSPENDED = 0x100000, STATE_IN_NATIVE = 0x400000 };

bool management_shows_contention;

/* ---- Time and memory ---- */

typedef int64_t (*Meter)(const Thread *thread);

static int64_t total_time(const Thread *thread)
{
    return thread_cpu_time(thread, false);
}

static int64_t user_time(const Thread *thread)
{
    return thread_cpu_time(thread, true);
}

static int64_t allocated_bytes(const Thread *thread)
{
    return (int64_t)heap_allocated_by(thread);
}

static jlong measure_one(JNIEnv *env, jlong id, Meter meter)
{
    JNI_ENTER(env);
    if (id == 0 || id == jdk_thread_id(self->object))
        return meter(self);
    Roster roster = roster_open(self);
    const Thread *thread = roster_find(&roster, id);
    jlong value = thread ? meter(thread) : -1;
    roster_close(self, &roster);
    return value;
}

static void measure_each(JNIEnv *env, jlongArray ids, jlongArray values, Meter meter)
{
    JNI_ENTER(env);
    Roster roster = roster_open(self);
    int32_t count = MIN(array_length(jni_ref(ids)), array_length(jni_ref(values)));
    for (int32_t i = 0; i < count; i++) {
        const Thread *thread = roster_find(&roster, ARRAY_DATA(int64_t, jni_ref(ids))[i]);
        ARRAY_DATA(int64_t, jni_ref(values))[i] = thread ? meter(thread) : -1;
    }
    roster_close(self, &roster);
}

jlong management_cpu_time(JNIEnv *env, jlong id, jboolean with_system)
{
    return measure_one(env, id, with_system ? total_time : user_time);
}

void management_cpu_times(JNIEnv *env, jlongArray ids, jlongArray times, jboolean with_system)
{
    measure_each(env, ids, times, with_system ? total_time : user_time);
}

jlong management_allocated(JNIEnv *env, jlong id)
{
    return measure_one(env, id, allocated_bytes);
}

void management_allocated_each(JNIEnv *env, jlongArray ids, jlongArray sizes)
{
    measure_each(env, ids, sizes, allocated_bytes);
}

void management_reset_contention(JNIEnv *env, jlong id)
{
    JNI_ENTER(env);
    Roster roster = roster_open(self);
    VECTOR_FOR_EACH(entry, &roster) {
        if (id == 0 || id == entry->id)
            entry->thread->blocked.nanoseconds = entry->thread->waited.nanoseconds = 0;
    }
    roster_close(self, &roster);
}

/* ---- ThreadInfo ---- */

typedef struct {
    Handle ids; /* null for all threads */
    uint32_t depth;
    bool monitors, synchronizers;
} DumpRequest;

typedef struct {
    Handle object; /* null if there is no such thread */
    Handle lock, lock_owner;
    int32_t state;
    ThreadDelays blocked, waited;
    StackCopy stack;
    HeldLocks monitors, synchronizers;
} Sample;

typedef VECTOR(Sample) Samples;

static bool runs_native_code(const Thread *self, const Thread *thread)
{
    StackWalk walk = stack_walk(thread);
    return thread != self && thread->activity == ACTIVITY_RUNNABLE && stack_walk_next(&walk) &&
           (walk.at.method->access & ACC_NATIVE);
}

static Sample sample_of(Thread *self, const Thread *thread, const DumpRequest *request,
                        const HeldLocks *all_synchronizers)
{
    /* A carrier is shown as waiting for its virtual thread, which is also that lock's owner. */
    bool carries = !ref_is_null(thread->current) && !ref_equals(thread->current, thread->object);
    AwaitedLock awaited =
        carries ? (AwaitedLock){thread->current, thread->current} : locks_awaited(thread);
    Sample sample = {
        .object = handle_new(self, thread->object),
        .lock = handle_new(self, awaited.object),
        .lock_owner = handle_new(self, awaited.owner),
        .state = (int32_t)(carries ? ACTIVITY_WAITING : thread->activity) |
                 (runs_native_code(self, thread) ? STATE_IN_NATIVE : 0) |
                 (thread->suspended ? STATE_SUSPENDED : 0),
        .blocked = thread->blocked,
        .waited = thread->waited,
        .stack = stack_copy(self, stack_walk_carrier(thread), request->depth),
    };
    if (request->monitors)
        sample.monitors = locks_held_monitors(self, stack_walk_carrier(thread),
                                              locks_of_carrier(thread), request->depth);
    VECTOR_FOR_EACH(held, all_synchronizers) {
        if (ref_equals(locks_synchronizer_owner(handle_get(held->object)), thread->object))
            VECTOR_PUSH(&sample.synchronizers, *held);
    }
    return sample;
}

MAY_GC static Samples take_samples(Thread *self, const DumpRequest *request)
{
    Roster roster = roster_open(self);
    HeldLocks synchronizers =
        request->synchronizers ? locks_held_synchronizers(self) : (HeldLocks){0};
    Ref ids = handle_get(request->ids);
    uint32_t count = ref_is_null(ids) ? roster.count : (uint32_t)array_length(ids);
    Samples samples = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Thread *thread = ref_is_null(ids) ? roster.items[i].thread
                                                : roster_find(&roster, ARRAY_DATA(int64_t, ids)[i]);
        VECTOR_PUSH(&samples,
                    thread ? sample_of(self, thread, request, &synchronizers) : (Sample){0});
    }
    VECTOR_FREE(&synchronizers);
    roster_close(self, &roster);
    return samples;
}

/* These two return a handle in the caller's scope, and do nothing if an exception is pending. */
MAY_GC static Handle lock_objects(Thread *self, const HeldLocks *locks)
{
    if (exception_pending(self))
        return HANDLE_NULL;
    Ref array = gc_new_array(self, vm->object_array_class, (int32_t)locks->count);
    for (uint32_t i = 0; !ref_is_null(array) && i < locks->count; i++)
        array_store_ref(array, (int32_t)i, handle_get(locks->items[i].object));
    return handle_new(self, array);
}

MAY_GC static Handle lock_depths(Thread *self, const HeldLocks *locks)
{
    if (exception_pending(self))
        return HANDLE_NULL;
    Ref array = gc_new_array(self, vm->primitive_array_classes[TYPE_INT], (int32_t)locks->count);
    for (uint32_t i = 0; !ref_is_null(array) && i < locks->count; i++)
        ARRAY_DATA(int32_t, array)[i] = locks->items[i].depth;
    return handle_new(self, array);
}

static int64_t delay_milliseconds(ThreadDelays delays)
{
    return LOAD_RELAXED(&management_shows_contention) ? (int64_t)(delays.nanoseconds / NS_PER_MS)
                                                      : -1;
}

MAY_GC static Ref info_new(Thread *self, const Sample *sample)
{
    HANDLE_SCOPE(self);
    Handle trace = handle_new(self, stack_copy_elements(self, &sample->stack));
    Handle monitors = lock_objects(self, &sample->monitors);
    Handle depths = lock_depths(self, &sample->monitors);
    Handle synchronizers = lock_objects(self, &sample->synchronizers);
    if (exception_pending(self))
        return REF_NULL;
    Method *constructor = known_method(self, &info_constructor);
    return call_new(self, constructor, sample->object, sample->state, sample->lock,
                    sample->lock_owner, (int64_t)sample->blocked.count,
                    delay_milliseconds(sample->blocked), (int64_t)sample->waited.count,
                    delay_milliseconds(sample->waited), trace, monitors, depths, synchronizers);
}

/* Returns a ThreadInfo[], with null for each thread that is not alive. */
MAY_GC static Ref dump_threads(Thread *self, const DumpRequest *request)
{
    HANDLE_SCOPE(self);
    Class *cls = known_class(self, &info_class);
    if (!cls)
        return REF_NULL;
    Samples samples = take_samples(self, request);
    Handle infos = handle_new(self, object_array_new(self, cls, samples.count));
    VECTOR_FOR_EACH(sample, &samples) {
        if (!ref_is_null(handle_get(sample->object)) && !exception_pending(self)) {
            Ref info = info_new(self, sample);
            array_store_ref(handle_get(infos), (int32_t)(sample - samples.items), info);
        }
        VECTOR_FREE(&sample->stack);
        VECTOR_FREE(&sample->monitors);
        VECTOR_FREE(&sample->synchronizers);
    }
    VECTOR_FREE(&samples);
    return exception_pending(self) ? REF_NULL : handle_get(infos);
}

/* A depth of -1 asks for whole stacks, and so it does as an unsigned number. */
jobjectArray management_dump_threads(JNIEnv *env, jlongArray ids, jboolean monitors,
                                     jboolean synchronizers, jint depth)
{
    JNI_ENTER(env);
    DumpRequest request = {jni_handle(ids), (uint32_t)depth, monitors, synchronizers};
    return jni_local(self, dump_threads(self, &request));
}

jint management_thread_infos(JNIEnv *env, jlongArray ids, jint depth, jobjectArray infos)
{
    JNI_ENTER(env);
    Ref dumped = dump_threads(self, &(DumpRequest){jni_handle(ids), (uint32_t)depth, false, false});
    if (ref_is_null(dumped))
        return -1;
    for (int32_t i = 0; i < MIN(array_length(dumped), array_length(jni_ref(infos))); i++)
        array_store_ref(jni_ref(infos), i, ARRAY_DATA(Ref, dumped)[i]);
    return 0;
}

/* ---- Deadlocks ---- */

jobjectArray management_deadlocks(JNIEnv *env, jboolean monitors_only)
{
    JNI_ENTER(env);
    Class *cls = known_class(self, &thread_class);
    Roster roster = roster_open(self);
    Deadlocks deadlocks = roster_deadlocks(&roster, monitors_only);
    VECTOR(Handle) found = {0};
    VECTOR_FOR_EACH(deadlocked, &deadlocks)
        VECTOR_PUSH(&found, handle_new(self, deadlocked->thread->object));
    VECTOR_FREE(&deadlocks);
    roster_close(self, &roster);

    Ref array = found.count > 0 ? object_array_new(self, cls, found.count) : REF_NULL;
    for (uint32_t i = 0; !ref_is_null(array) && i < found.count; i++)
        array_store_ref(array, (int32_t)i, handle_get(found.items[i]));
    VECTOR_FREE(&found);
    return jni_local(self, array);
}

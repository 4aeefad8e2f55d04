/* management_events.c - the record of each collector's last run, and the notifications of
 * collections and of crossed thresholds.
 *
 * The collector only files a record. A daemon thread, started for the first listener or threshold,
 * runs the Java code. It also looks at the pools now and then while one has a usage threshold,
 * since a pool can fill without a collection.
 */
#include "base/os.h"
#include "gc/workers.h"
#include "jdk/management.h"
#include "jdk/management_memory.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "runtime/call.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

#define COLLECTOR "com/sun/management/internal/GarbageCollectorExtImpl"
#define GC_INFO "Lcom/sun/management/GcInfo;"

KNOWN_METHOD(last_info, COLLECTOR, "getLastGcInfo", "()" GC_INFO);
KNOWN_METHOD(notify_listeners, COLLECTOR, "createGCNotification",
             "(J" STRING_TYPE STRING_TYPE STRING_TYPE GC_INFO ")V");
KNOWN_METHOD(sensor_trigger, "sun/management/Sensor", "trigger",
             "(ILjava/lang/management/MemoryUsage;)V");
KNOWN_METHOD(sensor_clear, "sun/management/Sensor", "clear", "()V");

enum { LOOK_AGAIN_MS = 100 };

/* If the listeners fall this far behind, they miss the oldest collections. */
enum { BACKLOG = 128 };

/* The library's numbers. It gives each high threshold a low one of the same value. */
enum { USAGE_HIGH = 901, USAGE_LOW, COLLECTION_HIGH, COLLECTION_LOW };

typedef struct {
    int collector; /* a bean */
    const char *cause;
    CollectionTotals totals;
    PoolUsage before[BEAN_POOLS], after[BEAN_POOLS];
} Collection;

typedef struct {
    Handle object;
    int64_t threshold; /* zero for none */
    bool is_on;
} Sensor;

/* The layout is the library's. */
struct CollectionRecord {
    jlong number, start_ms, end_ms;
    jobjectArray before, after;
    jint attribute_room;
    jvalue *attributes;
    jint attribute_count;
};

/* These change only while the world is stopped. */
static Collection last[COLLECTION_KINDS];
static uint64_t filed;

static Collection *backlog; /* a ring; NULL until the thread is started */
static Thread *notifier;
static bool has_listeners[BEAN_COUNT];
static Sensor usage_sensors[BEAN_POOLS], collection_sensors[BEAN_POOLS];

/* While the notifier asks a bean for its last collection, it is given this one. */
static __thread const Collection *announced;

static void wake_notifier(void)
{
    Thread *thread = LOAD_ACQUIRE(&notifier);
    if (thread)
        thread_wake(thread);
}

static void observe(CollectionKind kind, const char *cause, bool has_ended)
{
    Collection *collection = &last[kind];
    for (int pool = 0; pool < BEAN_POOLS; pool++)
        (has_ended ? collection->after : collection->before)[pool] = bean_usage(pool);
    if (!has_ended)
        return;
    collection->collector = kind == COLLECTION_YOUNG ? BEAN_YOUNG_COLLECTOR : BEAN_FULL_COLLECTOR;
    collection->cause = cause;
    collection->totals = heap_collection_totals(kind);
    if (backlog) {
        backlog[filed++ % BACKLOG] = *collection;
        wake_notifier();
    }
}

/* A program may ask about a collection that ran before it first used the beans. */
__attribute__((constructor)) static void observe_from_start(void)
{
    heap_set_observer(observe);
}

/* ---- The notifier ---- */

MAY_GC static void sensor_update(Thread *self, Sensor *sensor, PoolUsage usage, bool repeats)
{
    int64_t threshold = LOAD_ACQUIRE(&sensor->threshold);
    bool was_on = sensor->is_on;
    sensor->is_on = threshold > 0 && usage.used >= (size_t)threshold;
    if (sensor->is_on && (repeats || !was_on)) {
        HANDLE_SCOPE(self);
        Handle figures = handle_new(self, bean_usage_object(self, usage));
        if (!exception_pending(self))
            call_virtual(self, known_method(self, &sensor_trigger), sensor->object, 1, figures);
    } else if (was_on && !sensor->is_on) {
        call_virtual(self, known_method(self, &sensor_clear), sensor->object);
    }
    exception_take(self);
}

MAY_GC static Handle text_handle(Thread *self, const char *text)
{
    return exception_pending(self) ? HANDLE_NULL : handle_new(self, string_from_text(self, text));
}

MAY_GC static void tell_listeners(Thread *self, const Collection *collection)
{
    HANDLE_SCOPE(self);
    bool is_young = collection->collector == BEAN_YOUNG_COLLECTOR;
    Handle bean = handle_new(self, bean_instance(self, collection->collector));
    announced = collection;
    Handle info = handle_new(self, call_java(self, known_method(self, &last_info), bean).ref);
    announced = NULL;
    Handle name = text_handle(self, bean_name(collection->collector));
    Handle action = text_handle(self, is_young ? "end of minor GC" : "end of major GC");
    Handle cause = text_handle(self, collection->cause);
    int64_t ago_ns = clock_monotonic_ns() - collection->totals.last_end;
    if (!exception_pending(self))
        call_java(self, known_method(self, &notify_listeners), bean,
                  (clock_realtime_ns() - ago_ns) / NS_PER_MS, name, action, cause, info);
    exception_take(self);
}

MAY_GC static void announce(Thread *self, Collection collection)
{
    for (int pool = 0; pool < BEAN_POOLS; pool++) {
        sensor_update(self, &usage_sensors[pool], collection.before[pool], false);
        sensor_update(self, &usage_sensors[pool], collection.after[pool], false);
        if (bean_manages(collection.collector, pool))
            sensor_update(self, &collection_sensors[pool], collection.after[pool], true);
    }
    if (LOAD_RELAXED(&has_listeners[collection.collector]))
        tell_listeners(self, &collection);
}

/* Returns when to look again. */
MAY_GC static int64_t look_at_pools(Thread *self)
{
    bool is_watching = false;
    for (int pool = 0; pool < BEAN_POOLS; pool++) {
        sensor_update(self, &usage_sensors[pool], bean_usage(pool), false);
        is_watching |= LOAD_RELAXED(&usage_sensors[pool].threshold) > 0;
    }
    return is_watching ? deadline_after(LOOK_AGAIN_MS, NS_PER_MS) : NO_DEADLINE;
}

static void notify(Thread *self, UNUSED void *argument)
{
    while (!jdk_thread_attach(self, "Notification Thread", jdk_system_thread_group(), true)) {
        exception_take(self);
        thread_block(self, thread_ticket(self), deadline_after(LOOK_AGAIN_MS, NS_PER_MS));
    }
    (void)EXCHANGE(&notifier, self);
    for (uint64_t next = 0;;) {
        uint32_t ticket = thread_ticket(self);
        for (; next < filed; next++) {
            next += filed - next > BACKLOG ? filed - next - BACKLOG : 0;
            announce(self, backlog[next % BACKLOG]);
        }
        thread_block(self, ticket, look_at_pools(self));
    }
}

MAY_GC static void rouse_notifier(Thread *self)
{
    static Mutex lock;
    mutex_lock(&lock);
    if (!backlog && thread_start_helper("Notification", notify, NULL))
        backlog = xcalloc(BACKLOG, sizeof *backlog);
    mutex_unlock(&lock);
    if (!backlog)
        exception_throw(self, LANG(OutOfMemoryError), "unable to start the notification thread");
    wake_notifier();
}

/* ---- What the library calls ---- */

void management_enable_notifications(JNIEnv *env, jobject collector, jboolean enabled)
{
    JNI_ENTER(env);
    STORE_RELAXED(&has_listeners[bean_number(collector)], enabled);
    rouse_notifier(self);
}

static Sensor *sensor_of(jobject pool, jint which)
{
    return &(which < COLLECTION_HIGH ? usage_sensors : collection_sensors)[bean_number(pool)];
}

void management_set_sensor(JNIEnv *env, jobject pool, jint which, jobject sensor)
{
    JNI_ENTER(env);
    sensor_of(pool, which)->object = handle_table_add(HANDLES_GLOBAL, jni_ref(sensor));
}

jlong management_set_threshold(JNIEnv *env, jobject pool, jint which, jlong threshold)
{
    JNI_ENTER(env);
    jlong previous = EXCHANGE(&sensor_of(pool, which)->threshold, threshold);
    rouse_notifier(self);
    return previous;
}

MAY_GC static bool fill_usages(Thread *self, jobjectArray array, const PoolUsage *usages)
{
    for (int pool = 0; pool < BEAN_POOLS && !exception_pending(self); pool++) {
        Ref usage = bean_usage_object(self, usages[pool]);
        array_store_ref(jni_ref(array), pool, usage);
    }
    return !exception_pending(self);
}

/* A number of zero says that the collector has not run, and getLastGcInfo then returns null. */
void management_last_collection(JNIEnv *env, jobject collector, CollectionRecord *record)
{
    JNI_ENTER(env);
    bool is_young = bean_number(collector) == BEAN_YOUNG_COLLECTOR;
    Collection collection =
        announced ? *announced : last[is_young ? COLLECTION_YOUNG : COLLECTION_FULL];
    record->number = 0;
    if (!fill_usages(self, record->before, collection.before) ||
        !fill_usages(self, record->after, collection.after))
        return;
    record->number = (jlong)collection.totals.count;
    record->start_ms = management_uptime_at(collection.totals.last_start);
    record->end_ms = management_uptime_at(collection.totals.last_end);
    record->attributes[0].i = (jint)workers_for(SIZE_MAX, 1);
    record->attribute_count = 1;
}

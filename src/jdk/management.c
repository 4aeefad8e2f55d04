/* management.c - JVM_GetManagement's table, and its entries about the VM as a whole. */
#include "jdk/management.h"

#include <unistd.h>

#include "base/os.h"
#include "jdk/natives.h"
#include "jdk/threads.h"
#include "jni/entry.h"
#include "link/classes.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

enum { VERSION_3 = 0x20030000, VERSION_4 = 0x20040000 };

enum {
    SUPPORTS_THRESHOLDS = 1 << 0,
    SUPPORTS_COMPILE_TIME = 1 << 1,
    SUPPORTS_CONTENTION_MONITORING = 1 << 2,
    SUPPORTS_OWN_CPU_TIME = 1 << 3,
    SUPPORTS_OTHERS_CPU_TIME = 1 << 4,
    SUPPORTS_MONITOR_USAGE = 1 << 5,
    SUPPORTS_SYNCHRONIZER_USAGE = 1 << 6,
    SUPPORTS_ALLOCATED_BYTES = 1 << 7,
    SUPPORTS_DIAGNOSTIC_COMMANDS = 1 << 8,
};

enum {
    NUMBER_CLASSES_LOADED = 1,
    NUMBER_CLASSES_UNLOADED,
    NUMBER_THREADS_STARTED,
    NUMBER_THREADS_LIVE,
    NUMBER_THREADS_PEAK,
    NUMBER_THREADS_DAEMON,
    NUMBER_START_TIME,
    NUMBER_COMPILE_TIME,
    NUMBER_COLLECTION_TIME,
    NUMBER_COLLECTIONS,
    NUMBER_UPTIME,
    NUMBER_FLAGS = 104,
    NUMBER_INTERNAL_THREADS = 109,
    NUMBER_PROCESS_ID = 201,
    NUMBER_PHYSICAL_MEMORY,
    NUMBER_COLLECTOR_ATTRIBUTES = 401,
};

enum {
    SWITCH_VERBOSE_GC = 21,
    SWITCH_VERBOSE_CLASS,
    SWITCH_CONTENTION_MONITORING,
    SWITCH_CPU_TIME,
    SWITCH_ALLOCATED_BYTES,
};

enum { RESET_THREAD_PEAK = 801, RESET_CONTENTION_TIME = 803, RESET_POOL_PEAK = 805 };

static struct {
    int64_t monotonic_ns, realtime_ns;
} started;

/* The launcher loads this library as its first act, so that is when the VM starts. */
__attribute__((constructor)) static void note_start(void)
{
    started.monotonic_ns = clock_monotonic_ns();
    started.realtime_ns = clock_realtime_ns();
}

jlong management_uptime_at(int64_t monotonic_ns)
{
    return (monotonic_ns - started.monotonic_ns) / NS_PER_MS;
}

static void throw_illegal_argument(JNIEnv *env, const char *message)
{
    JNI_ENTER(env);
    exception_throw(self, LANG(IllegalArgumentException), "%s", message);
}

static jint get_version_3(UNUSED JNIEnv *env)
{
    return VERSION_3;
}

static jint get_version_4(UNUSED JNIEnv *env)
{
    return VERSION_4;
}

static jint get_optional_support(UNUSED JNIEnv *env, uint32_t *support)
{
    *support = SUPPORTS_THRESHOLDS | SUPPORTS_COMPILE_TIME | SUPPORTS_CONTENTION_MONITORING |
               SUPPORTS_OWN_CPU_TIME | SUPPORTS_OTHERS_CPU_TIME | SUPPORTS_MONITOR_USAGE |
               SUPPORTS_SYNCHRONIZER_USAGE | SUPPORTS_ALLOCATED_BYTES |
               SUPPORTS_DIAGNOSTIC_COMMANDS;
    return 0;
}

/* ---- Numbers, switches and statistics ---- */

/* Returns -1 for a number that the VM does not keep. */
static jlong get_number(JNIEnv *env, jobject collector, jint which)
{
    switch (which) {
    case NUMBER_CLASSES_LOADED:
        return (jlong)link_loaded_count();
    case NUMBER_CLASSES_UNLOADED:
        return (jlong)link_unloaded_count();
    case NUMBER_THREADS_STARTED:
        return (jlong)jdk_thread_counts().started;
    case NUMBER_THREADS_LIVE:
        return jdk_thread_counts().live;
    case NUMBER_THREADS_PEAK:
        return jdk_thread_counts().peak;
    case NUMBER_THREADS_DAEMON:
        return jdk_thread_counts().daemons;
    case NUMBER_START_TIME:
        return started.realtime_ns / NS_PER_MS;
    case NUMBER_UPTIME:
        return management_uptime_at(clock_monotonic_ns());
    case NUMBER_COMPILE_TIME:
        return jit_compile_time() / NS_PER_MS;
    case NUMBER_COLLECTION_TIME:
        return management_collector_totals(env, collector).nanoseconds / NS_PER_MS;
    case NUMBER_COLLECTIONS:
        return (jlong)management_collector_totals(env, collector).count;
    case NUMBER_FLAGS:
        return management_flag_count();
    case NUMBER_INTERNAL_THREADS: /* The library sizes an array by it, and none is shown. */
        return 0;
    case NUMBER_PROCESS_ID:
        return getpid();
    case NUMBER_PHYSICAL_MEMORY:
        return (jlong)os_physical_memory();
    case NUMBER_COLLECTOR_ATTRIBUTES:
        return 1;
    default:
        return -1;
    }
}

static jint get_numbers(JNIEnv *env, jobject collector, const jint *which, jint count,
                        jlong *values)
{
    jint known = 0;
    for (jint i = 0; i < count; i++) {
        values[i] = get_number(env, collector, which[i]);
        known += values[i] != -1;
    }
    return known;
}

static bool *find_switch(jint which)
{
    /* Measuring these two is free, so only the library heeds their switches. */
    static bool shows_cpu_time = true, shows_allocated_bytes = true;
    switch (which) {
    case SWITCH_VERBOSE_GC:
        return &options.log_gc;
    case SWITCH_VERBOSE_CLASS:
        return &options.log_class_loading;
    case SWITCH_CONTENTION_MONITORING:
        return &management_shows_contention;
    case SWITCH_CPU_TIME:
        return &shows_cpu_time;
    case SWITCH_ALLOCATED_BYTES:
        return &shows_allocated_bytes;
    default:
        return NULL;
    }
}

static jboolean get_switch(UNUSED JNIEnv *env, jint which)
{
    const bool *value = find_switch(which);
    return value && LOAD_RELAXED(value);
}

static jboolean set_switch(UNUSED JNIEnv *env, jint which, jboolean on)
{
    bool *value = find_switch(which);
    return value && EXCHANGE(value, on != JNI_FALSE);
}

static jboolean reset_statistic(JNIEnv *env, jvalue subject, jint which)
{
    if (which == RESET_THREAD_PEAK)
        jdk_threads_reset_peak();
    else if (which == RESET_CONTENTION_TIME)
        management_reset_contention(env, subject.j);
    else if (which == RESET_POOL_PEAK)
        management_reset_pool_peak(env, subject.l);
    else
        return JNI_FALSE;
    return JNI_TRUE;
}

/* ---- Threads ---- */

static jobjectArray find_monitor_deadlocks(JNIEnv *env)
{
    return management_deadlocks(env, JNI_TRUE);
}

static jlong get_cpu_time(JNIEnv *env, jlong id)
{
    return management_cpu_time(env, id, JNI_TRUE);
}

static jint get_internal_thread_times(UNUSED JNIEnv *env, UNUSED jobjectArray names,
                                      UNUSED jlongArray times)
{
    return 0;
}

static jlong get_total_allocated(JNIEnv *env)
{
    JNI_ENTER(env);
    safepoint_begin(self);
    uint64_t total = heap_allocated_by_ended_threads();
    for (const Thread *thread = threads_first(); thread; thread = thread->next)
        total += heap_allocated_by(thread);
    safepoint_end(self);
    return (jlong)total;
}

/* ---- Collections ---- */

typedef struct {
    const char *name;
    char type;
    const char *description;
} CollectorAttribute;

/* The library refuses a collector that has no attribute of its own. */
static jint get_collector_attributes(UNUSED JNIEnv *env, UNUSED jobject collector,
                                     CollectorAttribute *attributes, jint count)
{
    if (count < 1)
        return 0;
    attributes[0] = (CollectorAttribute){"GcThreadCount", 'I', "The most threads that may collect"};
    return 1;
}

/* ---- Diagnostics ---- */

static jint dump_heap(JNIEnv *env, jstring file)
{
    JNI_ENTER(env);
    if (!file) {
        exception_throw(self, LANG(NullPointerException), "Output file name cannot be null.");
        return -1;
    }
    AUTO_FREE char *path = string_to_text(jni_ref(file));
    Error error;
    service_dump_heap(self, path, &error);
    if (error.kind == ERROR_NONE)
        return 0;
    exception_throw(self, "java/io/IOException", "%s", error.message);
    return -1;
}

static void set_flag(JNIEnv *env)
{
    throw_illegal_argument(env, "This flag is not writeable.");
}

/* The set of commands never changes, so their bean has nothing to announce. */
static void announce_commands(UNUSED JNIEnv *env)
{
}

/* ---- The table ---- */

/* The order is the library's. A function may leave out trailing parameters that it ignores. */
/* clang-format off */
#define FIRST_FUNCTIONS \
    get_optional_support, management_thread_infos, management_pools, management_managers, \
    management_pool_usage, management_pool_peak_usage

#define MIDDLE_FUNCTIONS \
    management_allocated, management_allocated_each, management_memory_usage, \
    get_number, get_switch, set_switch, get_numbers, find_monitor_deadlocks, get_cpu_time, \
    management_flag_names, management_flags, get_internal_thread_times, reset_statistic, \
    management_set_sensor, management_set_threshold, management_pool_collection_usage, \
    get_collector_attributes, management_last_collection, management_cpu_time, \
    management_cpu_times, dump_heap, management_deadlocks, set_flag

#define LAST_FUNCTIONS \
    management_dump_threads, management_enable_notifications, management_commands, \
    management_describe_commands, management_describe_arguments, management_run_command, \
    announce_commands

static void *const table_3[] = {
    [2] = get_version_3, FIRST_FUNCTIONS, MIDDLE_FUNCTIONS, get_total_allocated, LAST_FUNCTIONS,
};
static void *const table_4[] = {
    [2] = get_version_4, FIRST_FUNCTIONS, get_total_allocated, MIDDLE_FUNCTIONS, NULL, LAST_FUNCTIONS,
};
/* clang-format on */

JVM_EXPORT const void *JVM_GetManagement(jint version)
{
    return version == VERSION_3 ? table_3 : version == VERSION_4 ? table_4 : NULL;
}

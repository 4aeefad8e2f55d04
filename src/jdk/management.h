/* management.h - the VM's side of java.lang.management.
 *
 * libmanagement reaches the VM through one table of functions, which management.c puts together
 * from those below. All are entered from native code. No snapshot holds a management bean, so their
 * state is kept in C statics.
 */
#pragma once

#include <jni.h>

#include "gc/statistics.h"

/* The milliseconds from the start of the VM to a time on clock_monotonic_ns. */
jlong management_uptime_at(int64_t monotonic_ns);

/* ---- management_memory.c. A null manager or pool asks for all the pools or managers. ---- */

jobjectArray management_pools(JNIEnv *env, jobject manager);
jobjectArray management_managers(JNIEnv *env, jobject pool);
jobject management_memory_usage(JNIEnv *env, jboolean of_heap);
jobject management_pool_usage(JNIEnv *env, jobject pool);
jobject management_pool_peak_usage(JNIEnv *env, jobject pool);
jobject management_pool_collection_usage(JNIEnv *env, jobject pool);
void management_reset_pool_peak(JNIEnv *env, jobject pool);
CollectionTotals management_collector_totals(JNIEnv *env, jobject collector);

/* ---- management_events.c ---- */

typedef struct CollectionRecord CollectionRecord;

void management_last_collection(JNIEnv *env, jobject collector, CollectionRecord *record);
void management_enable_notifications(JNIEnv *env, jobject collector, jboolean enabled);
void management_set_sensor(JNIEnv *env, jobject pool, jint which, jobject sensor);
jlong management_set_threshold(JNIEnv *env, jobject pool, jint which, jlong threshold);

/* ---- management_threads.c. Threads go by Thread.getId; a lone id of zero is the caller. ---- */

/* Whether a ThreadInfo tells how long its thread has been blocked and has waited. */
extern bool management_shows_contention;

jint management_thread_infos(JNIEnv *env, jlongArray ids, jint depth, jobjectArray infos);
jobjectArray management_dump_threads(JNIEnv *env, jlongArray ids, jboolean monitors,
                                     jboolean synchronizers, jint depth);
jobjectArray management_deadlocks(JNIEnv *env, jboolean monitors_only);
jlong management_cpu_time(JNIEnv *env, jlong id, jboolean with_system);
void management_cpu_times(JNIEnv *env, jlongArray ids, jlongArray times, jboolean with_system);
jlong management_allocated(JNIEnv *env, jlong id);
void management_allocated_each(JNIEnv *env, jlongArray ids, jlongArray sizes);

/* Here zero means all threads. */
void management_reset_contention(JNIEnv *env, jlong id);

/* ---- management_flags.c ---- */

typedef struct FlagRecord FlagRecord;

jint management_flag_count(void);
jobjectArray management_flag_names(JNIEnv *env);

/* Describes the flags named, or all if `names` is null, and returns how many it has described. */
jint management_flags(JNIEnv *env, jobjectArray names, FlagRecord *records, jint count);

/* ---- management_commands.c ---- */

typedef struct CommandRecord CommandRecord;
typedef struct ArgumentRecord ArgumentRecord;

jobjectArray management_commands(JNIEnv *env);
void management_describe_commands(JNIEnv *env, jobjectArray names, CommandRecord *records);
void management_describe_arguments(JNIEnv *env, jstring name, ArgumentRecord *records);
jstring management_run_command(JNIEnv *env, jstring line);

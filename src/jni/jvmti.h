/* jvmti.h - the part of the JVM Tool Interface that java.lang.instrument is built on.
 *
 * It has the class-file hook, redefinition, the loaded classes, the class paths, and the events of
 * the VM's own life. Any other function returns JVMTI_ERROR_NOT_AVAILABLE, and no other capability
 * can be had.
 */
#pragma once

#include <jvmti.h>
#include <pthread.h>

#include "jni/entry.h"

typedef struct Tool {
    const struct jvmtiInterface_1_ *functions; /* first, so that a jvmtiEnv * is a Tool * */
    struct Tool *next;
    const void *storage;
    pthread_key_t thread_storage;
    jvmtiCapabilities capabilities;
    jvmtiEventCallbacks callbacks;
    uint64_t enabled_events; /* a bit for each, from JVMTI_MIN_EVENT_TYPE_VAL */
    char **native_prefixes;  /* ends with NULL */
} Tool;

/* What GetEnv returns for a version of this interface; NULL for any other. */
jvmtiEnv *jvmti_new_environment(jint version);

/* Oldest first, through `next`. A Tool is never freed. */
Tool *jvmti_tools(void);

static inline bool tool_listens_to(const Tool *tool, jvmtiEvent event)
{
    return LOAD_RELAXED(&tool->enabled_events) >> (event - JVMTI_MIN_EVENT_TYPE_VAL) & 1;
}

/* Until the first of these, the VM is in the OnLoad phase. The second is called SAFE. */
MAY_GC void jvmti_post_start(Thread *self);
void jvmti_post_death(void);

bool jvmti_is_live(void);

/* jvmti_classes.c */
void jvmti_install_classes(struct jvmtiInterface_1_ *table);
void jvmti_hook_class_files(void);

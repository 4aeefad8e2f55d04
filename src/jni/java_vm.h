/* java_vm.h - the JavaVM, and what the layers above must supply to JNI. */
#pragma once

#include "jni/entry.h"

/* What depends on the class library's release or on the VM as a whole. Each is called RUNNING. */
typedef struct {
    /* As jdk_thread_attach and jdk_thread_exit. */
    bool (*thread_attach)(Thread *self, const char *name, Handle group, bool daemon);
    void (*thread_exit)(Thread *self);

    /* DestroyJavaVM, on an attached thread with an object: waits for the other threads and runs the
     * shutdown hooks. It returns with the thread still attached and RUNNING. */
    void (*destroy)(Thread *self);
} JniHooks;

/* Once in every process, before any native is called. Makes vm->jni unless a snapshot holds it. */
void jni_initialize(const JniHooks *hooks);

JavaVM *jni_java_vm(void);

/* Makes the JavaVM refuse the calling thread, which is about to exit the process. */
void jni_leave_for_good(void);

/* Whether `version` is a JNI version that this release has. */
bool jni_supports_version(jint version);

/* The static natives without arguments, named init*, that libraries have run, oldest first; NULL
 * past the last. They cache IDs in C globals, so a process restored from a snapshot runs them again
 * (with call_java), which adds nothing to the log. */
Method *jni_logged_initializer(uint32_t index);

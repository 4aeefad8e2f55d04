/* libraries.h - the native libraries that the class library loads.
 *
 * Java keeps the handle of each library in the heap. It is given a Library, which is persistent,
 * and a process that has not opened that library yet does so when it first looks into it.
 */
#pragma once

#include "model/handle.h"

/* vm->jdk->libraries lists those that are loaded, oldest first. */
typedef struct Library {
    struct Library *next;
    uint32_t number; /* of this process's dlopen handle */
    char path[];
} Library;

/* The dlopen handle of the JDK's libjava, which is opened on first use. If it is NULL, dlerror says
 * why. */
void *libraries_java(void);

/* Once after a snapshot has been restored. The libraries that it had loaded run their JNI_OnLoad
 * and the natives that fill their C globals again: libjava now, the others when first needed. */
MAY_GC MUST_USE bool libraries_resume(Thread *self);

/* Makes a String of text in the platform's encoding, once libjava has learnt what that is. */
MAY_GC Ref string_from_platform(Thread *self, const char *text);

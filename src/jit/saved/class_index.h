/* class_index.h - finding a loaded class by its key, which names it across runs.
 *
 * Classes of several loaders, or hidden ones, may have the same key. They are called twins. The
 * index lies in the metaspace, so a snapshot keeps it.
 *
 * Threads  RUNNING ones. Nothing here reaches a safepoint.
 */
#pragma once

#include "model/class.h"

/* The key that a class, not an array, was loaded with: redefinition does not change its layout. */
static inline uint64_t saved_class_key(const Class *cls)
{
    return cls->image ? cls->key : 2 * (cls->element_type + 1u); /* other keys are odd */
}

/* Zero for a method that cannot be named, or whose class has been redefined. */
uint64_t saved_method_key(const Method *method);

/* Called with no lock held, once the class has joined the hierarchy. */
void class_index_add(Class *cls);

/* Of twins, prefers one in the name space of `near`. Returns NULL if there is none. */
Class *class_index_find(uint64_t key, const Class *near);

/* Called at a safepoint. */
void class_index_forget_unloading(void);

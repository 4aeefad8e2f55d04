/* object_arrays.h - making the arrays that natives return.
 * Each function returns null with an exception pending on failure. */
#pragma once

#include "model/class.h"
#include "model/handle.h"

MAY_GC Ref object_array_new(Thread *self, Class *element, uint32_t length);

/* A Class[]. The caller keeps the classes loaded. */
MAY_GC Ref mirror_array_of(Thread *self, Class *const *classes, uint32_t count);

/* The data lies outside the heap. */
MAY_GC Ref byte_array_of(Thread *self, const void *data, size_t size);

/* Turns C text into a String, as string_from_text does. */
typedef Ref (*StringMaker)(Thread *self, const char *text);

MAY_GC Ref string_array_of(Thread *self, const char *const *texts, uint32_t count,
                           StringMaker make);

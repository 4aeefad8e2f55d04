/* native_lookup.h - asking the class library for a function in the libraries that it has loaded. */
#pragma once

#include "model/class.h"
#include "model/thread.h"

/* Searches the libraries of the loader of `method`. NULL if none has it, or if Java threw. */
MAY_GC void *native_lookup_in_loader(Thread *self, Method *method, const char *symbol);

/* reports.h - what the VM tells an operator about itself, in the forms that HotSpot's tools and
 * the analysers made for them read. Each stops the world while it looks. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/thread.h"

/* Every Java thread's stack and locks, then any deadlocks. Finding the owned synchronizers of
 * java.util.concurrent takes a trace of the heap. */
MAY_GC void report_threads(Thread *self, Text *out, bool with_synchronizers);

/* The count and size of the live instances of each class, largest first. */
MAY_GC void report_histogram(Thread *self, Text *out);

/* Writes the live objects to a new file, in the HPROF format, and says so in `out`. */
MAY_GC MUST_USE bool report_heap(Thread *self, Text *out, const char *path, bool overwrite,
                                 Error *error);

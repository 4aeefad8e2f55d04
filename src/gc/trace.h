/* trace.h - visiting every reachable object, for diagnostics. Call only during a safepoint. */
#pragma once

#include "model/object.h"

typedef void (*ObjectVisitor)(Ref object, void *context);

/* Visits each object once. A referent counts as reachable, and an object reaches its class. */
void heap_trace(ObjectVisitor visit, void *context);

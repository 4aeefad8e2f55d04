/* call_plan.h - how a native method's arguments reach its C function, worked out once. */
#pragma once

#include <jni.h>

#include "model/class.h"

typedef struct CallPlan CallPlan;

/* The plan lasts as long as the method's class. */
CallPlan *call_plan_new(const Method *method);

/* Calls `function`, with the thread SAFE for just that long. `target` is the receiver or the class,
 * and slot k of the arguments is arguments[-k]. A reference is passed as its slot's address. */
MAY_GC jvalue call_plan_run(const CallPlan *plan, Thread *self, void *function, jobject target,
                            Slot *arguments);

/* access.h - who may use what (JVMS 5.4.4). */
#pragma once

#include "model/class.h"
#include "model/thread.h"

bool access_same_package(const Class *a, const Class *b);

/* Public and exported to a module that reads it, or in the same run-time package. */
bool access_class_allowed(const Class *from, const Class *cls);

/* A class whose NestHost does not hold up is its own host. NULL only on a VirtualMachineError. */
MAY_GC Class *access_nest_host(Thread *self, Class *cls);

/* exceptions.h - throwing from C. A throw leaves the exception pending in the thread, and the
 * caller returns its failure value. If making the exception fails, that error is pending instead.
 */
#pragma once

#include "model/class.h"
#include "model/handle.h"

#define LANG(simple_name) "java/lang/" #simple_name

/* Readies StackOverflowError and the spare OutOfMemoryErrors. Once, in a cold boot, after
 * System.initPhase1. */
MAY_GC bool exceptions_prepare(Thread *self);

/* `class_name` is a boot class. The message is modified UTF-8. */
MAY_GC COLD PRINTF_LIKE(3, 4) void exception_throw(Thread *self, const char *class_name,
                                                   const char *format, ...);
MAY_GC COLD void exception_throw_bare(Thread *self, const char *class_name);

/* The message is the name of `subject`. */
MAY_GC COLD void exception_throw_about(Thread *self, const char *class_name, const Class *subject);

/* Throws a new instance of any Throwable class. `message` may be NULL. */
MAY_GC COLD void exception_throw_new(Thread *self, Class *cls, const char *message);

/* Replaces the pending exception by a new one that has it as its cause. `message` may be NULL. */
MAY_GC COLD void exception_wrap(Thread *self, const char *class_name, const char *message);

/* What instructions throw, with HotSpot's messages. */
MAY_GC COLD void exception_throw_null_pointer(Thread *self);
MAY_GC COLD void exception_throw_index(Thread *self, int32_t index, int32_t length);
MAY_GC COLD void exception_throw_division_by_zero(Thread *self);
MAY_GC COLD void exception_throw_negative_size(Thread *self, int32_t length);
MAY_GC COLD void exception_throw_array_store(Thread *self, const Class *value);
MAY_GC COLD void exception_throw_class_cast(Thread *self, const Class *from, const Class *to);
MAY_GC COLD void exception_throw_not_implemented(Thread *self, const Class *receiver,
                                                 const Class *interface);

/* Runs no Java code, and needs little stack. */
MAY_GC COLD void exception_throw_stack_overflow(Thread *self);

/* Clears the pending exception and returns it. */
static inline Ref exception_take(Thread *self)
{
    Ref exception = self->exception;
    self->exception = REF_NULL;
    return exception;
}

/* Whether an instance of that boot class is pending. */
bool exception_pending_is(const Thread *self, const char *class_name);

/* Read from a Throwable's fields, so no override runs. The caller frees the message, or it is NULL.
 */
char *exception_message(Ref throwable);
Ref exception_cause(Ref throwable);

/* Prints the pending exception with its stack trace on standard error, and clears it. It works even
 * before the class library can print. */
MAY_GC void exception_describe(Thread *self);

/* null_message.h - the message of a NullPointerException that an instruction raised (JEP 358). */
#pragma once

#include "classfile/image.h"

/* Says what the instruction at `bci` could not do and, where the code shows it, what was null.
 * Returns a string that the caller frees, or NULL if that instruction raises no such exception (as
 * when it constructs one). The method's code must be verifiable. */
MUST_USE char *null_message(const ClassImage *image, const MethodInfo *method, uint32_t bci);

/* native_call.h - calling a C function whose signature is known only at run time (System V ABI). */
#pragma once

#include "base/base.h"

enum { NATIVE_INTEGER_REGISTERS = 6, NATIVE_FLOAT_REGISTERS = 8 };

/* Both result registers, which is also how the ABI returns this struct. */
typedef struct {
    uint64_t rax;
    double xmm0;
} NativeResult;

/* `words` holds the integer registers, the floating-point ones, then the stack arguments. */
NativeResult x64_native_call(void *function, const uint64_t *words, size_t stack_count);

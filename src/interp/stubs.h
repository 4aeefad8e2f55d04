/* stubs.h - the threaded code of the frames that run no bytecode.
 *
 * An adapter for a call from C or from compiled code has the Method in fp[-1], where the result
 * also goes, and the arguments below. Its code has the shape of a call, so returning to it is no
 * special case. A native method's frame has the Method in fp[-1] too.
 */
#pragma once

#include "interp/code.h"
#include "model/thread.h"

enum { ADAPTER_METHOD = -1, ADAPTER_ARGUMENTS = -2 };

/* In the adapter for a call to compiled code, beside the Method. */
enum { ADAPTER_ENTRY = -2, ADAPTER_SOURCE = -3, ADAPTER_SLOTS = 4 };

/* The argument slots that compiled code takes in registers. */
enum { REGISTER_SLOTS = 6 };

typedef struct {
    Word from_compiled[CALL_WORDS + 1];
    Word unwind; /* pops the frame, and throws the pending exception in its caller */
    Word from_c[CALL_WORDS + 1];
    Word continuation[CALL_WORDS + 1]; /* a continuation's entry frame, or a bridge */
    Word native;
} Stubs;

extern const Stubs interp_stubs __attribute__((visibility("hidden")));

static inline bool pc_is_in_stubs(uintptr_t pc)
{
    return pc - (uintptr_t)&interp_stubs < sizeof interp_stubs;
}

/* In a method's threaded code, that is. What is in neither is machine code. */
static inline bool pc_is_in_method(uintptr_t pc)
{
    return metaspace_contains((const void *)pc);
}

typedef enum {
    EXIT_CALL_COMPILED,
    EXIT_RETURN_TO_COMPILED,
    EXIT_THROW_TO_COMPILED,
    EXIT_TO_C
} ExitKind;

typedef struct {
    uintptr_t frame_and_kind; /* the adapter's address plus an ExitKind */
    Slot value;               /* the result; for a call, the stack pointer to make it with */
} Exit;

/* Interprets until something else must run. Only arch_run_java calls it. */
MAY_GC Exit interp_run(Thread *self, Slot *fp, Word *ip);

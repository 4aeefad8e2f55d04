/* routines.h - the stubs that compiled code reaches through a table at the code cache's start.
 *
 * A slow path keeps every register. Its arguments are in the frame's outgoing area, the first at
 * [rsp + 8] and the second at [rsp], and its result replaces the first. If it throws, the frame is
 * deoptimized. stubs.S includes this file too.
 */
#pragma once

#define THREAD_ANCHOR_FP 32
#define THREAD_ANCHOR_PC 40
#define THREAD_ANCHOR_SP 48
#define THREAD_EXCEPTION 88
#define SAVE_AREA_SIZE 264 /* a Slot for each register, and padding */
#define HANDLER_DEOPTIMIZES 1

#ifndef __ASSEMBLER__

#include "arch/x64/assembler.h"
#include "model/thread.h"

/* clang-format off */
#define X64_ROUTINES(X) \
    X(INTERPRET, x64_interpret) \
    X(UNWIND, x64_unwind) \
    X(DEOPTIMIZE, x64_deoptimize)   /* called from a site */ \
    X(CALL_HELPER, x64_call_helper) /* the Helper is in rax, its arguments' address in rsi */ \
    /* The slow paths. */ \
    X(POLL, x64_poll) \
    X(NEW, x64_new)                 /* (class) */ \
    X(NEW_ARRAY, x64_new_array)     /* (class, length) */ \
    X(MONITOR_ENTER, x64_monitor_enter) \
    X(MONITOR_EXIT, x64_monitor_exit) \
    X(IS_SUBTYPE, x64_is_subtype)   /* (class, a supertype in no display): 1 or 0 */

/* Plain C functions, which run on the Java stack. */
#define X64_FUNCTIONS(X) X(COPY_BYTES, x64_best_byte_copy()) X(COPY_ELEMENTS, x64_copy_elements)
/* clang-format on */

#define AS_ENUM(name, stub) ROUTINE_##name,
typedef enum { X64_ROUTINES(AS_ENUM) X64_FUNCTIONS(AS_ENUM) ROUTINE_COUNT } Routine;
#undef AS_ENUM

enum { ROUTINE_TABLE_OFFSET = 64, SLOW_PATH_ARGUMENTS = 2 };

/* The memory that holds the routine's address. */
static inline Arg arg_routine(Routine routine)
{
    return arg_memory(R14, CODE_CACHE_FROM_HEAP + ROUTINE_TABLE_OFFSET + 8 * (int32_t)routine);
}

/* The size is in bytes, and the ranges may overlap. The second splits no element. */
typedef void Copy(char *to, const char *from, size_t size);
Copy *x64_best_byte_copy(void);
Copy x64_copy_elements;

/* The C side of each slow path, for stubs.S. */
MAY_GC Slot x64_poll_slowly(Thread *self, const Slot *arguments);
MAY_GC Slot x64_new_slowly(Thread *self, const Slot *arguments);
MAY_GC Slot x64_new_array_slowly(Thread *self, const Slot *arguments);
MAY_GC Slot x64_monitor_enter_slowly(Thread *self, const Slot *arguments);
Slot x64_monitor_exit_slowly(Thread *self, const Slot *arguments);
Slot x64_is_subtype_slowly(Thread *self, const Slot *arguments);

#endif

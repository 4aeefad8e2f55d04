/* state.h - what the runtime keeps in a snapshot, under the contract of model/vm.h. */
#pragma once

#include "model/vm.h"
#include "runtime/threads.h"

typedef struct RuntimeState {
    ThreadOffsets thread_offsets;
    Class *stack_overflow_class; /* these three are set by exceptions_prepare */
    Class *out_of_memory_class;
    Handle spare_out_of_memory;
    Handle shared_chunk; /* see continuations.c */

    struct LibraryThreads *library_threads; /* jdk/threads.c's */
    uint64_t java_signals;                  /* jdk/signals.c's: bit n - 1 sends signal n to Java */
} RuntimeState;

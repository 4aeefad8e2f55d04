/* foreign_upcalls.h - what the upcalls of every release share: their stubs, and entering Java from
 * a C function that any thread may call.
 *
 * A thread that the VM does not know is attached as a daemon until it ends. An exception has no
 * caller to go to, so one that the class library has not dealt with ends the process.
 */
#pragma once

#include "arch/foreign.h"
#include "model/handle.h"

#define FOREIGN_ABI(simple_name) "jdk/internal/foreign/abi/" #simple_name

/* The head of a block from malloc, which is freed with the stub. */
typedef struct Upcall {
    ForeignUpcall entry;
    Handle target; /* global, to the MethodHandle */

    /* Runs RUNNING, in a handle scope. Once it has called Java, `upcall` may have been freed. */
    void (*call)(Thread *self, const struct Upcall *upcall, ForeignRegisters *registers);
} Upcall;

/* Takes the block, in which `call` is set, and returns the address of a C function. */
MAY_GC Slot upcall_publish(Thread *self, Upcall *upcall, Ref target);

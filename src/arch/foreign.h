/* foreign.h - machine code for the foreign linker: calls to C functions, and back from them.
 *
 * The class library has already classified each argument, so all that is left here is to move
 * values. Stubs lie in the code cache, which is never both writable and executable. No frame is
 * ever seen in one: a downcall anchors its caller, and an upcall's stub only jumps.
 *
 * Threads  Any RUNNING thread, except where noted. Nothing here reaches a safepoint.
 */
#pragma once

#include "classfile/descriptor.h"

/* False on a machine with no compiler, where nothing else here may be called. */
bool foreign_is_supported(void);

typedef enum __attribute__((packed)) {
    FOREIGN_INTEGER, /* `index` is the processor's number for the register */
    FOREIGN_VECTOR,  /* likewise */
    FOREIGN_STACK,   /* `index` is the offset among the stack arguments */
    FOREIGN_TARGET,  /* the function to call */
    FOREIGN_RESULTS, /* the address of the buffer for results in several registers */
    FOREIGN_ERRNO,   /* the address at which to store errno after the call */
} ForeignPlaceKind;

/* Where one value is on the C side. */
typedef struct {
    ForeignPlaceKind kind;
    uint16_t index;
} ForeignPlace;

enum { FOREIGN_MAX_RESULTS = 2, FOREIGN_VECTOR_SIZE = 16 };

/* The registers of a result. If there are several, Java finds them in a buffer, in this order. */
typedef struct {
    uint32_t count;
    ForeignPlace places[FOREIGN_MAX_RESULTS];
} ForeignResults;

/* The room that a register takes in a buffer. */
static inline uint32_t foreign_register_size(ForeignPlace place)
{
    return place.kind == FOREIGN_VECTOR ? FOREIGN_VECTOR_SIZE : sizeof(uint64_t);
}

/* ---- Downcalls ---- */

typedef struct {
    /* Of the static method that the stub stands for. A reference and the long after it are a base,
     * which may be null, and an offset: they have one place, and the call is critical. */
    const char *descriptor;
    const ForeignPlace *arguments;
    ForeignResults results;
    bool critical; /* the thread stays RUNNING, so nothing moves */
} ForeignDowncall;

/* Returns the offset in the code cache of a stub that is called as compiled code is and is never
 * freed, or zero if there is no room. */
uint32_t foreign_downcall_new(const ForeignDowncall *call);

/* ---- Calls by an image of the registers ---- */

/* The arguments of a call, and afterwards its results. */
typedef struct {
    uint64_t integers[10];
    uint64_t vectors[8];
    char *stack;
} ForeignRegisters;

/* `place` is a register or on the stack. */
static inline uint64_t *foreign_value(ForeignRegisters *registers, ForeignPlace place)
{
    if (place.kind == FOREIGN_STACK)
        return (uint64_t *)(registers->stack + place.index);
    return &(place.kind == FOREIGN_VECTOR ? registers->vectors : registers->integers)[place.index];
}

/* The caller is SAFE. */
void foreign_call(void *function, ForeignRegisters *registers, size_t stack_size);

/* What an upcall's stub runs, on any thread and in whatever state that is. */
typedef struct ForeignUpcall {
    void (*run)(const struct ForeignUpcall *upcall, ForeignRegisters *registers);
} ForeignUpcall;

/* Returns the address of a C function, or NULL if there is no room. */
void *foreign_upcall_new(ForeignUpcall *upcall);

/* Returns what the function was made with. */
ForeignUpcall *foreign_upcall_free(void *function);
